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

#[tokio::test]
async fn each_client_approves_and_declines_a_change() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    crate::install_examples(&sasha, &[&ann]).await;
    let create = |note: &str| {
        let values = json!({ "date": "2026-10-01", "project": "Audit", "hours": 7.5, "note": note });
        json!({ "values": values, "idempotencyKey": new_id() })
    };
    for client in &mut Puppet::all(&ann).await {
        let declined = client.answering("app__timesheet__entries__create", create("declined"), "decline").await;
        assert_eq!(declined["structuredContent"]["error"]["code"], "APP_CONFIRMATION_DECLINED");
        let approved = client.answering("app__timesheet__entries__create", create("approved"), "accept").await;
        assert_eq!(approved["structuredContent"]["row"]["hours"], 7.5);
        assert!(
            matches!(approved["questions"].as_array().unwrap().as_slice(), [only] if only.to_string().contains("Audit"))
        );
    }
    let rows = ann.call("app__timesheet__entries__list", json!({ "query": { "select": ["note"] } })).await;
    assert_eq!(rows["rows"], json!(vec![json!({ "note": "approved", "_sasha_version": 1 }); 4]));
}
