//! The web interface, over HTTP. What needs a real browser is in `tests/browser`.

mod admin;
mod brains;
pub mod browser;
mod documents;
mod rights;
mod sign_in;
mod text;

use serde_json::{Value, json};

use self::browser::path_of;
use crate::harness::{Client, Sasha, new_id};

/// Installs the example timesheet, and lets these people use it.
async fn timesheet_for(sasha: &Sasha, people: &[&Client]) {
    sasha.run(&["app", "install", concat!(env!("CARGO_MANIFEST_DIR"), "/examples/apps/timesheet")]).await;
    for person in people {
        sasha.run(&["app", "grant", "timesheet", &person.email, "use"]).await;
    }
}

const NEW_ENTRY: &str = "app__timesheet__entries__create";

fn new_entry(project: &str) -> Value {
    json!({ "values": { "date": "2026-10-01", "project": project, "hours": 1 }, "idempotencyKey": new_id() })
}

/// Asks for a new entry, and returns the path of the page where it waits.
async fn waiting_change(person: &Client, project: &str) -> String {
    let refused = person.result(NEW_ENTRY, new_entry(project)).await;
    path_of(refused["structuredContent"]["error"]["details"]["approvalUrl"].as_str().unwrap())
}
