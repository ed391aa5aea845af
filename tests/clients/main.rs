//! Sasha under the official MCP clients and checkers, which `tests/run` installs.

#[path = "../suite/harness/mod.rs"]
mod harness;

// The page tests use the rest of it.
#[allow(dead_code)]
#[path = "../suite/web/browser.rs"]
mod browser;

mod conformance;
mod inspector;
mod oauth;
mod puppet;
mod stories;

/// A path in this folder.
fn here(path: &str) -> String {
    format!("{}/tests/clients/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// Installs the example apps, and lets these people manage them.
async fn install_examples(sasha: &harness::Sasha, people: &[&harness::Client]) {
    for app in ["timesheet", "equipment"] {
        sasha.run(&["app", "install", &here(&format!("../../examples/apps/{app}"))]).await;
        for person in people {
            sasha.run(&["app", "grant", app, &person.email, "manage"]).await;
        }
    }
}
