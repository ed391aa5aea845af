//! `sasha survey`, with the real worker.

use std::process::Output;

use serde_json::json;

use super::*;
use crate::harness::SASHA;
use crate::stand_ins::{mirrors, northwind};

async fn survey(url: &str, token: &str, website: &str, more: &[&str]) -> Output {
    let mut command = Sasha::isolated(SASHA);
    command.env("SASHA_URL", url).env("SASHA_TOKEN", token);
    command
        .args(["survey", "--name", "Northwind Advisory Ltd", "--website", website])
        .args(more)
        .output()
        .await
        .unwrap()
}

fn complaint(output: Output) -> String {
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[tokio::test]
async fn the_command_runs_a_survey_and_saves_its_documents() {
    let (sasha, site) = tokio::join!(Sasha::start(), northwind(&[]).start());
    let (ann, _worker) =
        (sasha.researcher("ann").await, sasha.worker(&[("SASHA_WORKER_MIRRORS", &mirrors(&[&site]))]).await);
    let out = tempfile::tempdir().unwrap();
    std::fs::write(out.path().join("brain.md"), "Mine").unwrap();
    let saved = |name: &str| std::fs::read_to_string(out.path().join(name)).unwrap();

    let options = ["--json", "--leader", "Maren Holt: Founder", "--out", out.path().to_str().unwrap()];
    let output = survey(&format!("{}/mcp", sasha.url()), &ann.token, "example.com", &options).await;
    assert!(output.status.success(), "{output:?}");
    let run: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&run["status"], &run["receipt"]["created"]), (&json!("completed"), &json!(DOCUMENTS)));
    assert_eq!((saved("brain.md"), &run["kept"]), ("Mine".to_owned(), &json!([out.path().join("brain.md")])));
    let again = [&options[..], &["--replace", "--run-id", run["runId"].as_str().unwrap()]].concat();
    assert!(survey(sasha.url(), &ann.token, "example.com", &again).await.status.success());
    for document in DOCUMENTS {
        assert_eq!(saved(&format!("{document}.md")), ann.read(&path_of(document)).await);
    }
    assert!(saved("legal-entity-and-ownership.md").contains("01234567"));

    // The site has not changed, so neither has any draft.
    let output = survey(sasha.url(), &ann.token, "example.com", &["--leader", "Maren Holt: Founder"]).await;
    assert!(String::from_utf8(output.stdout).unwrap().contains("suggested changes to 7"));
    let suggestions = ann.read(SUGGESTIONS).await;
    assert_eq!(suggestions.matches("No change to ").count(), 7, "{suggestions}");

    // Another business gets a brain of its own. The worker is offline, so it can read nothing about this one.
    let failed = complaint(survey(sasha.url(), &ann.token, "www.example.org", &[]).await);
    assert!(failed.contains("/brains/example.org ") && failed.contains("the run ended as no_sources"), "{failed}");
}

#[tokio::test]
async fn the_command_names_the_cause_and_the_remedy() {
    let (mut sasha, ann, _) = stage().await;
    let (url, plain) = (sasha.url().to_owned(), sasha.scoped(&ann, &[]).await);
    for (token, website, more, expected) in [
        ("", "example.com", &[][..], "set SASHA_TOKEN"),
        ("wrong", "example.com", &[], "check SASHA_TOKEN"),
        (&plain.token, "example.com", &[], "this token does not have surveyPublicContext"),
        (&ann.token, "not a site", &[], "--website takes an address"),
        (&ann.token, "example.com", &["--brain", "nowhere/b"], "Error in surveyPublicContext: Not found"),
    ] {
        let said = complaint(survey(&url, token, website, more).await);
        assert!(said.contains(expected), "{said}");
    }
    assert_eq!(sasha.run(&["runs", "list"]).await, json!([]));
    sasha.gateway.process.kill().await;
    assert!(
        complaint(survey(&url, &ann.token, "example.com", &[]).await).contains("start `sasha serve`, or set SASHA_URL")
    );
}
