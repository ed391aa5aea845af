//! Claims, leases and the endings that come without a delivery.

use futures::future::join_all;
use serde_json::json;

use super::*;
use crate::harness::new_id;

#[tokio::test]
async fn a_run_that_nobody_claims_times_out() {
    let sasha = Sasha::start().await;
    let ann = sasha.researcher("ann").await;
    sasha.set("research.queue_seconds", "2").await;
    assert!(start(&ann, RUN).await["warning"].as_str().unwrap().starts_with("No worker is live."));
    let run = ended(&ann, RUN).await;
    assert_eq!((ending(&run), &run["receipt"]["created"]), (("timeout", None), &json!([])));
    assert_eq!(ann.paths().await, [""; 0]);
}

#[tokio::test]
async fn a_silent_worker_loses_its_lease_and_its_late_delivery_is_refused() {
    let (mut sasha, ann, mut worker) = stage().await;
    let replica = sasha.replica().await;
    sasha.set("research.lease_seconds", "2").await;
    start(&ann, RUN).await;
    let mut late = worker.claim().await;
    // Any gateway ends it, not only the one that gave it out.
    sasha.gateway.process.kill().await;
    let ann = ann.at(&replica.url);
    (worker.url, late.worker.url) = (replica.url.clone(), replica.url.clone());
    assert_eq!(ending(&ended(&ann, RUN).await), ("failed", Some("interrupted")));

    sasha.set("research.lease_seconds", "600").await;
    start(&ann, RUN).await;
    let next = worker.claim().await;
    assert_eq!(
        (late.heartbeat(json!({})).await.0, late.private().await.0, late.deliver(json!({})).await),
        (409, 409, 409)
    );
    assert_eq!(ann.paths().await, [""; 0]);
    assert_eq!(next.deliver(json!({})).await, 200);
}

#[tokio::test]
async fn heartbeats_renew_the_lease_but_not_the_deadline() {
    let (sasha, ann, worker) = stage().await;
    start(&ann, RUN).await;
    let job = worker.claim().await;
    let progress =
        json!({ "stage": "drafting", "pagesRead": 9, "documentsDrafted": 2, "waiting": "The model's limit" });
    assert_eq!(job.heartbeat(json!({ "progress": progress })).await.0, 200);
    assert_eq!(ann.call("checkSurvey", json!({ "runId": RUN, "waitSeconds": 1 })).await["progress"], progress);
    let renewed = "SELECT expires_at > claimed_at + lease_length FROM runs";
    assert!(sqlx::query_scalar::<_, bool>(renewed).fetch_one(&mut sasha.database.connect().await).await.unwrap());

    sasha.database.execute("UPDATE runs SET deadline = now()").await;
    eventually("the lease ends", async || (job.heartbeat(json!({})).await.0 == 409).then_some(())).await;
    assert_eq!(ending(&check(&ann, RUN).await), ("timeout", None));
}

#[tokio::test]
async fn a_run_lives_through_a_restart_of_the_gateway() {
    let (mut sasha, ann, worker) = stage().await;
    start(&ann, RUN).await;
    let job = worker.claim().await;
    sasha.crash_and_restart().await;
    assert_eq!(job.deliver(json!({})).await, 200);
    assert_eq!(check(&ann, RUN).await["status"], "completed");
}

#[tokio::test]
async fn a_cancelled_run_writes_nothing() {
    let (sasha, ann, worker) = stage().await;
    let started = start(&ann, RUN).await;
    let (id, job) = (started["executionId"].as_str().unwrap(), worker.claim().await);
    assert_eq!(ending(&sasha.run(&["runs", "cancel", id]).await), ("failed", Some("cancelled")));
    assert_eq!(job.deliver(json!({})).await, 409);
    assert_eq!(ending(&check(&ann, RUN).await), ("failed", Some("cancelled")));
    assert_eq!(ann.paths().await, [""; 0]);
    assert_eq!(sasha.fail(&["runs", "cancel", id]).await, "sasha: the run has ended already, as failed\n");
    assert!(sasha.fail(&["runs", "cancel", &new_id()]).await.contains("no run has the execution id"));
}

#[tokio::test]
async fn each_run_goes_to_one_claim_and_a_repeated_claim_gets_the_same_run() {
    let (sasha, ann, worker) = stage().await;
    let members = [ann, sasha.researcher("bob").await, sasha.researcher("cat").await];
    let fences = [new_id(), new_id(), new_id()];
    let claims = join_all(fences.iter().chain(&fences).map(|fence| {
        eventually("a run is claimed", async || Some(worker.claim_with(fence).await).filter(|run| !run.is_null()))
    }));
    let (claims, starts) = tokio::join!(claims, join_all(members.iter().map(|member| start(member, RUN))));
    let claimed = Vec::from_iter(claims.iter().map(|assignment| &assignment["lease"]["execution_id"]));
    assert_eq!(claimed[..3], claimed[3..]);
    assert!(starts.iter().all(|started| claimed.contains(&&started["executionId"])));
}
