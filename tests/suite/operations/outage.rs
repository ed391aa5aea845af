//! The database goes away and comes back.

use nix::sys::signal::Signal;
use serde_json::json;

use super::postgres::Postgres;
use super::traffic::insist;
use super::{probe, serve_at};
use crate::harness::eventually;

#[tokio::test]
async fn without_the_database_calls_are_retryable_and_readiness_fails_until_it_is_back() {
    let postgres = Postgres::create().await;
    let sasha = serve_at(&postgres.url).await;
    let ann = sasha.member("ann").await;
    for outage in ["stopped", "killed", "frozen"] {
        ann.write(&format!("before-{outage}.md"), "Kept").await;
        match outage {
            "stopped" => postgres.stop().await,
            "killed" => postgres.signal(Signal::SIGKILL),
            _ => postgres.signal(Signal::SIGSTOP),
        }
        let write = ann.creating(&format!("during-{outage}.md"), "Retried");
        let call = ann.request("tools/call", json!({ "name": "writeDoc", "arguments": write }));
        let response = call.send().await.unwrap();
        let (status, text) = (response.status(), response.text().await.unwrap());
        assert!(status == 503 || text.contains("unavailable:try_again (recoverable: "), "{outage}: {status} {text}");
        assert_eq!((probe(&sasha, "/readyz").await, probe(&sasha, "/healthz").await), (503, 200), "{outage}");

        match outage {
            "frozen" => postgres.signal(Signal::SIGCONT),
            _ => postgres.start().await,
        }
        eventually("it is ready", async || (probe(&sasha, "/readyz").await == 200).then_some(())).await;
        insist(&ann, "writeDoc", write).await.unwrap();
    }
    assert_eq!(ann.paths().await.len(), 6);
}
