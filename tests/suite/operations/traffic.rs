//! A member who keeps changing a document and a table, retries as a client should, and knows what was acknowledged.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::{Client, MODERN, Sasha, new_id, with};

const LOG: &str = "log.md";
const END: &str = "the end";

/// Step n adds the line n to the log, and then a row with the note n.
pub struct Writer {
    pub client: Client,
    /// The log's version before the first step, and after each one that was acknowledged.
    versions: Mutex<Vec<Value>>,
    rows: Mutex<Vec<Value>>,
}

impl Writer {
    /// On an instance that has the timesheet app.
    pub async fn new(sasha: &Sasha, member: Client) -> Self {
        sasha.run(&["app", "grant", "timesheet", &member.email, "use"]).await;
        let version = member.write(LOG, END).await;
        Self {
            client: member.speaking(MODERN, true).await,
            versions: Mutex::new(vec![version]),
            rows: Mutex::default(),
        }
    }

    pub fn steps(&self) -> usize {
        self.rows.lock().unwrap().len()
    }

    pub async fn step(&self) {
        let (step, version) = (self.steps() + 1, self.versions.lock().unwrap().last().cloned());
        let edit = json!({
            "operationId": new_id(), "project": self.client.home, "path": LOG, "reason": "Test",
            "oldString": END, "newString": format!("{step}\n{END}"), "expectedVersion": version,
        });
        let edited = insist(&self.client, "editDoc", edit).await.unwrap();
        self.versions.lock().unwrap().push(edited["version"].clone());

        let values = json!({ "date": "2026-10-01", "project": "Audit", "hours": 1, "note": step.to_string() });
        let create = json!({ "values": values, "idempotencyKey": new_id() });
        let created = insist(&self.client, "app__timesheet__entries__create", create).await.unwrap();
        self.rows.lock().unwrap().push(created["row"].clone());
    }

    /// Checks that the instance at `url` holds the acknowledged changes up to some moment, each once and with the
    /// version that it was given. Returns the number of whole steps.
    pub async fn verify(&self, url: &str) -> usize {
        let client = self.client.at(url);
        let log = insist(&client, "readDoc", json!({ "project": client.home, "path": LOG })).await.unwrap();
        let edits = log["content"].as_str().unwrap().lines().count() - 1;
        assert_eq!(log["content"], String::from_iter((1..=edits).map(|step| format!("{step}\n"))) + END);
        assert_eq!(log["version"], self.versions.lock().unwrap()[edits]);

        let (mut rows, mut query) = (Vec::new(), json!({ "limit": 200 }));
        loop {
            let page = insist(&client, "app__timesheet__entries__list", json!({ "query": query })).await.unwrap();
            rows.extend_from_slice(page["rows"].as_array().unwrap());
            let Some(cursor) = page.get("nextCursor") else { break };
            query["cursor"] = cursor.clone();
        }
        assert!(rows.len() == edits || rows.len() + 1 == edits, "{} rows after {edits} edits", rows.len());
        assert_eq!(rows, self.rows.lock().unwrap()[..rows.len()]);
        rows.len()
    }
}

pub async fn install_timesheet(sasha: &Sasha) {
    sasha.run(&["app", "install", concat!(env!("CARGO_MANIFEST_DIR"), "/examples/apps/timesheet")]).await;
}

/// Repeats a call, approving any question, until it gets a result or a refusal that no retry would change.
pub async fn insist(client: &Client, tool: &str, arguments: Value) -> Result<Value, String> {
    let (call, deadline) = (json!({ "name": tool, "arguments": arguments }), Instant::now() + Duration::from_secs(180));
    loop {
        assert!(Instant::now() < deadline, "gave up on {tool}");
        let mut result = send(client, call.clone()).await;
        if let Some(asked) = result.take_if(|result| result["resultType"] == "input_required") {
            let answer = json!({ "inputResponses": { "confirm": { "action": "accept" } }, "requestState": asked["requestState"] });
            result = send(client, with(call.clone(), answer)).await;
        }
        // A second question means that the first was lost in a crash, so the call starts again.
        if let Some(result) = &result
            && let Some(text) = result["content"][0]["text"].as_str()
        {
            let retryable = text.contains(": unavailable:")
                || text.contains(": repository_busy:")
                || result["structuredContent"]["error"]["retryable"] == true;
            if result["isError"] != true {
                return Ok(serde_json::from_str(text).unwrap());
            } else if !retryable {
                return Err(text.to_owned());
            }
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// None if no gateway answered in time, or it said to try again.
async fn send(client: &Client, params: Value) -> Option<Value> {
    // A connection for each call, so that a proxy spreads them.
    let request = client.request("tools/call", params).header("connection", "close");
    let response = request.timeout(Duration::from_secs(10)).send().await.ok()?;
    if response.status() == 503 {
        return None;
    }
    assert_eq!(response.status(), 200, "{:?}", response.text().await);
    let mut reply: Value = response.json().await.ok()?;
    assert!(reply["error"].is_null(), "{reply}");
    Some(reply["result"].take())
}
