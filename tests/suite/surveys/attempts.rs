//! What the same run id does a second time.

use futures::future::join_all;
use serde_json::json;

use super::played::drafts;
use super::*;

#[tokio::test]
async fn a_repeat_returns_the_run_while_it_runs_and_after_it_completed() {
    let (sasha, ann, worker) = stage().await;
    sasha.set("research.member_daily_runs", "1").await;
    let starts = join_all((0..8).map(|_| start(&ann, RUN))).await;
    let (first, repeats): (Vec<_>, Vec<_>) = starts.into_iter().partition(|started| started.get("reused").is_none());
    let reused = with(first[0].clone(), json!({ "reused": true }));
    assert_eq!(repeats, vec![reused.clone(); 7]);

    worker.complete().await;
    let reused = with(reused, json!({ "status": "completed" }));
    assert_eq!(start(&ann, RUN).await, reused);
    let elsewhere = with(starting(&ann, RUN), json!({ "brain": format!("{}/other", ann.home) }));
    for different in [starting_as(&ann, RUN, json!({ "country": "Wales" })), elsewhere] {
        let mut answer = ann.call(START, different).await;
        let warning = answer.as_object_mut().unwrap().remove("warning").unwrap();
        assert!(warning.as_str().unwrap().contains("other arguments"));
        assert_eq!(answer, reused);
    }
}

#[tokio::test]
async fn each_next_attempt_does_what_is_left() {
    let (_sasha, ann, worker) = stage().await;
    let mut left = DOCUMENTS.as_slice();
    for (attempt, (how, status, saved)) in (1..).zip([
        ("partial", "partial", 2),
        ("timeout", "timeout", 1),
        ("internal", "failed", 0),
        ("completed", "completed", 4),
    ]) {
        let started = start(&ann, RUN).await;
        assert_eq!((&started["attempt"], started.get("reused")), (&json!(attempt), None));
        assert_eq!((&started["willCreate"], &started["willSuggest"]), (&json!(left), &json!([])));
        let job = worker.claim().await;
        assert_eq!(job.assignment["wanted"], json!(left));
        // The list of sources is sent each time, and saved only at the end.
        let sent = drafts(&[&left[..saved.max(1)], &["citations"]].concat());
        assert_eq!(job.deliver(json!({ "ending": how, "drafts": sent })).await, 200);
        let run = check(&ann, RUN).await;
        assert_eq!((&run["attempt"], &run["status"]), (&json!(attempt), &json!(status)));
        assert_eq!(run["receipt"]["created"], json!(left[..saved]));
        left = &left[saved..];
    }
    assert_eq!(ann.paths().await.len(), 8);
    let receipt = ann.read(RECEIPT).await;
    let attempts = receipt.lines().filter(|line| line.starts_with("# ")).map(|line| line.chars().last().unwrap());
    assert_eq!(String::from_iter(attempts), "4321");
}

#[tokio::test]
async fn a_next_attempt_may_correct_the_identity_but_not_the_brain() {
    let (_sasha, ann, worker) = stage().await;
    start(&ann, RUN).await;
    worker.claim().await.deliver(json!({ "drafts": drafts(&["brain"]) })).await;
    assert_eq!(check(&ann, RUN).await["status"], "partial");

    let elsewhere = with(starting(&ann, RUN), json!({ "brain": format!("{}/other", ann.home) }));
    assert_eq!(ann.refusal(START, elsewhere).await, "idempotency_conflict:run_id_reused");
    for attempt in [2, 3] {
        let started = ann.call(START, starting_as(&ann, RUN, json!({ "legalName": "Northwind Ltd" }))).await;
        assert_eq!((&started["attempt"], &started["willSuggest"]), (&json!(attempt), &json!(["brain"])));
        worker.claim().await.deliver(json!({ "ending": "no_sources" })).await;
    }
}
