//! The real worker and its sandbox, against a real gateway and stand-ins for everything outside.

mod budgets;
mod fetching;
mod lifecycle;
mod models;
mod privacy;
mod registries;
mod sandbox;
mod search;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use crate::harness::{Client, Process, Sasha, WORKER, eventually};
use crate::stand_ins::{StandIn, mirrors};
use crate::surveys::{DOCUMENTS, ended, start};

const RUN: &str = "first-run";

/// An instance with a member who may do research, and a place for its workers' folders.
pub struct Stage {
    pub sasha: Sasha,
    pub ann: Client,
    pub folders: TempDir,
    token: String,
}

impl Stage {
    pub async fn new() -> Self {
        let sasha = Sasha::start().await;
        let (ann, token) = tokio::join!(sasha.researcher("ann"), sasha.run(&["worker-token", "create", "test"]));
        Self { sasha, ann, folders: TempDir::new().unwrap(), token: token["token"].as_str().unwrap().to_owned() }
    }

    /// An offline worker that reaches these stand-ins and nothing else.
    pub fn worker_command(&self, stand_ins: &[&StandIn], variables: &[(&str, &str)]) -> Command {
        let mut command = Sasha::isolated(WORKER);
        command.args(["--gateway", self.sasha.url()]).env("SASHA_WORKER_TOKEN", &self.token);
        command.env("SASHA_WORKER_MIRRORS", mirrors(stand_ins)).env("TMPDIR", self.folders.path());
        command.envs(variables.iter().copied());
        command
    }

    pub fn worker(&self, stand_ins: &[&StandIn], variables: &[(&str, &str)]) -> Process {
        Process::spawn(&mut self.worker_command(stand_ins, variables))
    }

    /// A survey of Northwind Advisory Ltd at example.com by a worker of its own. Returns the ended run.
    pub async fn survey(&self, stand_ins: &[&StandIn], variables: &[(&str, &str)]) -> Value {
        let mut worker = self.worker(stand_ins, variables);
        start(&self.ann, RUN).await;
        let run = ended(&self.ann, RUN).await;
        worker.kill().await;
        assert_ne!(run["error"], "internal", "{}", worker.log());
        run
    }

    pub async fn document(&self, id: &str) -> String {
        self.ann.read(&format!("brains/business/{id}.md")).await
    }

    /// All seven, as one text.
    pub async fn documents(&self) -> String {
        futures::future::join_all(DOCUMENTS.map(|id| self.document(id))).await.join("\n")
    }

    /// The run, once `is_so` holds of it.
    async fn run_when(&self, what: &str, is_so: impl Fn(&Value) -> bool) -> Value {
        let check = json!({ "runId": RUN });
        eventually(what, async || Some(self.ann.call("checkSurvey", check.clone()).await).filter(&is_so)).await
    }

    fn run_folders(&self) -> Vec<std::path::PathBuf> {
        self.folders.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
    }
}

/// A run's status and error.
fn ending(run: &Value) -> (&str, Option<&str>) {
    (run["status"].as_str().unwrap(), run["error"].as_str())
}

fn warnings(run: &Value) -> String {
    run["receipt"]["warnings"].to_string()
}

/// The variables for an OpenAI-compatible server at `url`.
fn compatible(url: &str) -> [(&str, &str); 2] {
    [("SASHA_MODEL", "local-model-max"), ("SASHA_MODEL_URL", url)]
}

fn v1(model: &StandIn) -> String {
    format!("{}/v1", model.origin)
}

async fn logged(worker: &Process, words: &str) {
    eventually(words, async || worker.log().contains(words).then_some(())).await;
}
