//! Research runs at the gateway. Most tests play the worker, so that they choose each ending.

mod admission;
mod attempts;
mod authority;
mod command;
mod delivery;
mod leases;
mod limits;
pub mod played;
mod suggestions;
mod workers;

use serde_json::{Value, json};

use crate::harness::{Client, Sasha, eventually, with};

pub const DOCUMENTS: [&str; 7] = [
    "brain",
    "legal-entity-and-ownership",
    "offer-surface",
    "market-position-and-competitors",
    "public-footprint",
    "knowledge-synthesis",
    "citations",
];
const RECEIPT: &str = "brains/business/_setup-public-context-run.md";
const SUGGESTIONS: &str = "brains/business/_public-context-suggestions.md";
const RUN: &str = "first-run";
const START: &str = "surveyPublicContext";

/// An instance, a member who may do research, and a worker for the test to play.
async fn stage() -> (Sasha, Client, played::Worker) {
    let sasha = Sasha::start().await;
    let (ann, worker) = tokio::join!(sasha.researcher("ann"), played::Worker::join(&sasha));
    (sasha, ann, worker)
}

pub fn brain_of(member: &Client) -> String {
    format!("{}/brains/business", member.home)
}

/// The arguments that start a run on the member's business brain.
pub fn starting(member: &Client, run_id: &str) -> Value {
    let identity = json!({ "legalName": "Northwind Advisory Ltd", "website": "https://example.com" });
    json!({ "brain": brain_of(member), "runId": run_id, "identity": identity })
}

/// The same, with changes to the identity.
fn starting_as(member: &Client, run_id: &str, changes: Value) -> Value {
    let mut arguments = starting(member, run_id);
    arguments["identity"] = with(arguments["identity"].take(), changes);
    arguments
}

pub async fn start(member: &Client, run_id: &str) -> Value {
    member.call(START, starting(member, run_id)).await
}

async fn check(member: &Client, run_id: &str) -> Value {
    member.call("checkSurvey", json!({ "runId": run_id })).await
}

/// The run, once it has ended.
pub async fn ended(member: &Client, run_id: &str) -> Value {
    let wait = json!({ "runId": run_id, "waitSeconds": 50 });
    eventually("the run ends", async || {
        Some(member.call("checkSurvey", wait.clone()).await).filter(|run| run["status"] != "running")
    })
    .await
}

fn path_of(document: &str) -> String {
    format!("brains/business/{document}.md")
}

/// A run's status and error.
fn ending(run: &Value) -> (&str, Option<&str>) {
    (run["status"].as_str().unwrap(), run["error"].as_str())
}
