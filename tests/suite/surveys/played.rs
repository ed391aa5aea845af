//! A worker that a test plays, over the workers' API.

use sasha_shared::protocol::{VERSION, VERSION_HEADER};
use serde_json::{Value, json};

use crate::harness::{Sasha, eventually, http, new_id, with};

#[derive(Clone)]
pub struct Worker {
    http: reqwest::Client,
    pub url: String,
    pub token: String,
    pub token_id: String,
    pub report: Value,
}

impl Worker {
    /// A worker that has reported as live.
    pub async fn join(sasha: &Sasha) -> Self {
        let worker = Self::silent(sasha).await;
        assert_eq!(worker.post("report", &worker.report).await.0, 200);
        worker
    }

    /// A worker with a token, of which the gateway has not heard.
    pub async fn silent(sasha: &Sasha) -> Self {
        let token = sasha.run(&["worker-token", "create", "played"]).await;
        let report = json!({
            "id": new_id(), "host": "test", "version": "0", "slots": 1, "busy": 0, "draining": false,
            "sandbox": { "state": "ready", "landlock_abi": 1 }, "model": null, "pauses": {},
        });
        let (token, token_id) = (token["token"].as_str().unwrap().to_owned(), token["id"].to_string());
        Self { http: http(), url: sasha.url().to_owned(), token, token_id, report }
    }

    pub fn request(&self, path: &str) -> reqwest::RequestBuilder {
        self.http.post(format!("{}/fleet/{path}", self.url)).bearer_auth(&self.token)
    }

    pub async fn post(&self, path: &str, message: &Value) -> (u16, Value) {
        let response = self.request(path).header(VERSION_HEADER, VERSION).json(message).send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap())
    }

    /// One claim: an assignment, or null.
    pub async fn claim_with(&self, fence: &str) -> Value {
        let (status, assignment) = self.post("claim", &json!({ "worker": self.report, "fence": fence })).await;
        assert_eq!(status, 200, "{assignment}");
        assignment
    }

    pub async fn claim(&self) -> Job {
        let claim = async || Some(self.claim_with(&new_id()).await).filter(|assignment| !assignment.is_null());
        Job { assignment: eventually("a run is claimed", claim).await, worker: self.clone() }
    }

    /// Claims a run and delivers it whole.
    pub async fn complete(&self) {
        assert_eq!(self.claim().await.deliver(json!({})).await, 200);
    }
}

pub struct Job {
    pub worker: Worker,
    pub assignment: Value,
}

impl Job {
    /// Sends a heartbeat with these fields, and returns the status and the reply.
    pub async fn heartbeat(&self, fields: Value) -> (u16, Value) {
        let quiet = with(self.common_fields(), json!({ "tokens_in_flight": 0, "pauses": {} }));
        self.worker.post("heartbeat", &with(quiet, fields)).await
    }

    pub async fn private(&self) -> (u16, Value) {
        self.worker.post("private", &self.assignment["lease"]).await
    }

    /// Delivers every wanted draft as completed, unless `fields` say otherwise, and returns the status.
    pub async fn deliver(&self, fields: Value) -> u16 {
        let wanted: Vec<&str> = self.assignment["wanted"].as_array().unwrap().iter().flat_map(Value::as_str).collect();
        let whole = json!({ "ending": "completed", "drafts": drafts(&wanted), "inconsistencies": 2, "warnings": [] });
        self.worker.post("deliver", &with(with(self.common_fields(), whole), fields)).await.0
    }

    fn common_fields(&self) -> Value {
        let progress = json!({ "stage": "gathering", "pagesRead": 3, "documentsDrafted": 0 });
        with(json!({ "lease": self.assignment["lease"], "progress": progress }), spent(0, 0))
    }
}

pub fn spent(input: u64, output: u64) -> Value {
    json!({ "usage": { "inputTokens": input, "outputTokens": output } })
}

pub fn draft(document: &str) -> String {
    format!(
        "# About {document}\n\nIt audits.[^1]\n\n## Not found\n\n- Prices\n\n\
         [^1]: \"We audit\" <https://example.com/> (fetched 2027-01-02)\n"
    )
}

pub fn drafts(documents: &[&str]) -> Value {
    documents.iter().map(|document| (document.to_string(), Value::from(draft(document)))).collect()
}
