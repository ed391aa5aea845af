//! What the documents say, for invented sites, through the real gateway, worker and sandbox.

mod inconsistencies;
mod model;
mod reading;
mod scale;
mod whose;

use serde_json::{Value, json};

use crate::harness::with;
use crate::stand_ins::StandIn;
use crate::surveys::{ended, starting};
use crate::worker::Stage;

const LEGAL: &str = "legal-entity-and-ownership";
const OFFER: &str = "offer-surface";
const SYNTHESIS: &str = "knowledge-synthesis";

/// A survey of Northwind Advisory Ltd at example.com, with changes to that identity. Returns the ended run.
async fn survey_as(stage: &Stage, stand_ins: &[&StandIn], variables: &[(&str, &str)], changes: Value) -> Value {
    let mut worker = stage.worker(stand_ins, variables);
    let run_id = uuid::Uuid::new_v4().to_string();
    let mut arguments = starting(&stage.ann, &run_id);
    arguments["identity"] = with(arguments["identity"].take(), changes);
    stage.ann.call("surveyPublicContext", arguments).await;
    let run = ended(&stage.ann, &run_id).await;
    worker.kill().await;
    assert_ne!(run["error"], "internal", "{}", worker.log());
    run
}

/// A stage on which `site` has been surveyed under this legal name, with no model.
async fn surveyed(site: crate::stand_ins::Site, legal_name: &str) -> Stage {
    let (stage, site) = tokio::join!(Stage::new(), site.start());
    let run = survey_as(&stage, &[&site], &[], json!({ "legalName": legal_name })).await;
    assert_eq!(run["status"], "completed", "{run}");
    stage
}

/// A document without its footnotes.
fn body(document: &str) -> String {
    document.lines().filter(|line| !line.starts_with("[^")).collect::<Vec<_>>().join("\n")
}

/// What stands under one heading.
fn section(document: &str, title: &str) -> String {
    let body = body(document);
    let (_, rest) = body.split_once(&format!("## {title}\n")).unwrap_or_else(|| panic!("no {title} in:\n{document}"));
    rest.split("\n## ").next().unwrap().trim().to_owned()
}

#[track_caller]
fn assert_says(text: &str, present: &[&str], absent: &[&str]) {
    for words in present {
        assert!(text.contains(words), "{words:?} is missing from:\n{text}");
    }
    for words in absent {
        assert!(!text.contains(words), "{words:?} is in:\n{text}");
    }
}
