//! What a person does with each official client.

use serde_json::json;

use crate::harness::{Sasha, new_id};
use crate::puppet::Puppet;

#[tokio::test]
async fn each_client_writes_and_edits_and_outlives_a_restart() {
    let mut sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let mut clients = Puppet::all(&ann).await;
    for (n, client) in clients.iter_mut().enumerate() {
        client.call("writeDoc", ann.creating(&format!("{n}.md"), "Launch in May")).await;
    }
    sasha.crash_and_restart().await;
    for (n, client) in clients.iter_mut().enumerate() {
        let path = format!("{n}.md");
        let read = client.call("readDoc", json!({ "project": ann.home, "path": path })).await;
        let edit = json!({
            "operationId": new_id(), "project": ann.home, "path": path, "reason": "Later",
            "oldString": "May", "newString": "June", "expectedVersion": read["version"],
        });
        client.call("editDoc", edit).await;
        assert_eq!(ann.read(&path).await, "Launch in June");
    }
}
