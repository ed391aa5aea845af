//! The workers' door, and what workers report.

use serde_json::json;

use super::played::Worker;
use super::*;
use crate::harness::new_id;

#[tokio::test]
async fn each_kind_of_token_is_good_at_its_own_door_only() {
    let (sasha, ann, worker) = stage().await;
    assert_eq!(Client::new(sasha.url(), &worker.token).status("listProjects", json!({})).await, 401);
    let mut person = worker.clone();
    person.token = ann.token;
    sasha.run(&["worker-token", "revoke", &worker.token_id]).await;
    for path in ["report", "claim", "heartbeat", "private", "deliver"] {
        assert_eq!((person.post(path, &json!({})).await.0, worker.post(path, &json!({})).await.0), (401, 401));
    }
    assert_eq!(sasha.run(&["workers", "list"]).await[0]["state"], "gone");
}

#[tokio::test]
async fn another_protocol_and_a_malformed_message_are_refused_clearly() {
    let (_sasha, _, worker) = stage().await;
    let response = worker.request("claim").header("sasha-protocol", "99").json(&json!({})).send().await.unwrap();
    assert_eq!(response.status(), 426);
    assert!(response.text().await.unwrap().contains("the gateway speaks protocol 1 and the worker 99"));
    let (status, problem) = worker.post("claim", &json!({})).await;
    assert!(status == 422 && problem["message"].as_str().unwrap().contains("missing field `worker`"), "{problem}");
}

#[tokio::test]
async fn a_start_says_why_no_worker_is_live() {
    let sasha = Sasha::start().await;
    let (ann, mut broken) = tokio::join!(sasha.researcher("ann"), Worker::silent(&sasha));
    broken.report["sandbox"] = json!({ "state": "failed", "reason": "no Landlock" });
    broken.post("report", &broken.report).await;
    let started = start(&ann, RUN).await;
    assert!(started["warning"].as_str().unwrap().contains("self-check failed (no Landlock)"), "{started}");
    assert_eq!(broken.claim_with(&new_id()).await, Value::Null);
    let listed = &sasha.run(&["workers", "list"]).await[0];
    assert_eq!((&listed["state"], &listed["sandboxFailure"]), (&json!("sandbox_failed"), &json!("no Landlock")));
}

#[tokio::test]
async fn a_draining_worker_keeps_its_run_and_gets_no_other() {
    let (sasha, ann, mut worker) = stage().await;
    let bob = sasha.researcher("bob").await;
    start(&ann, RUN).await;
    let job = worker.claim().await;
    start(&bob, RUN).await;
    worker.report["draining"] = true.into();
    let lease = &job.assignment["lease"];
    assert_eq!(worker.claim_with(lease["fence"].as_str().unwrap()).await["lease"], *lease);
    assert_eq!(worker.claim_with(&new_id()).await, Value::Null);
    let listed = &sasha.run(&["workers", "list"]).await[0];
    assert_eq!((&listed["state"], &listed["busy"]), (&json!("draining"), &json!(1)));
    assert_eq!(job.deliver(json!({})).await, 200);
}

#[tokio::test]
async fn a_providers_pause_reaches_every_worker() {
    let (sasha, ann, worker) = stage().await;
    let other = Worker::join(&sasha).await;
    start(&ann, RUN).await;
    worker.post("report", &with(worker.report.clone(), json!({ "pauses": { "model": 3_600_000 } }))).await;
    let job = other.claim().await;
    let (_, after_a_shorter_one) = job.heartbeat(json!({ "pauses": { "model": 1 } })).await;
    for pauses in [&job.assignment["pauses"], &after_a_shorter_one] {
        assert!((3_000_000..=3_600_000).contains(&pauses["model"].as_u64().unwrap()), "{pauses}");
    }
}
