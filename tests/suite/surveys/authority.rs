//! A run keeps only the authority that its person still has, and sees only its own brain.

use serde_json::json;

use super::played::spent;
use super::*;

#[tokio::test]
async fn a_run_whose_authority_is_withdrawn_writes_nothing() {
    let sasha = Sasha::start().await;
    let worker = played::Worker::join(&sasha).await;
    let withdrawals = [
        "user set EMAIL --active false",
        "user set EMAIL --role staff",
        "user set EMAIL --research deny",
        "token revoke TOKEN",
        "project grant NAME EMAIL read",
        "project delete NAME --yes",
        "settings set writing.shared false",
        "settings set research.enabled false",
    ];
    for (number, withdrawal) in withdrawals.into_iter().enumerate() {
        let name = format!("case{number}");
        let member = sasha.researcher(&name).await;
        sasha.project(&name, &[(&member, "write")]).await;
        sasha.set("writing.shared", "true").await;
        member.call(START, with(starting(&member, RUN), json!({ "brain": format!("{name}/b") }))).await;
        let job = worker.claim().await;

        let command =
            withdrawal.replace("EMAIL", &member.email).replace("TOKEN", &member.token_id).replace("NAME", &name);
        sasha.run(&Vec::from_iter(command.split(' '))).await;
        assert_eq!(job.deliver(spent(5, 2)).await, 409, "{withdrawal}");
        let run = &sasha.run(&["runs", "list", &member.email]).await[0];
        assert_eq!((ending(run), &run["tokensSpent"]), (("failed", Some("authority_lost")), &json!(7)), "{withdrawal}");
    }
    assert_eq!(sasha.run(&["audit"]).await, json!([]));
}

#[tokio::test]
async fn a_loss_stops_the_run_at_the_workers_next_call() {
    let (sasha, ann, worker) = stage().await;
    let bob = sasha.researcher("bob").await;
    let switch = async |to| sasha.run(&["user", "set", &ann.email, "--research", to]).await;
    for call in ["claim", "heartbeat", "private"] {
        start(&ann, RUN).await;
        if call == "claim" {
            let bobs = start(&bob, RUN).await;
            switch("deny").await;
            assert_eq!(worker.claim().await.assignment["lease"]["execution_id"], bobs["executionId"]);
        } else {
            let job = worker.claim().await;
            switch("deny").await;
            assert_eq!(if call == "private" { job.private().await.0 } else { job.heartbeat(json!({})).await.0 }, 409);
        }
        switch("allow").await;
        assert_eq!(ending(&check(&ann, RUN).await), ("failed", Some("authority_lost")), "{call}");
    }
}

#[tokio::test]
async fn an_expired_secret_is_no_loss() {
    let (sasha, ann, worker) = stage().await;
    start(&ann, RUN).await;
    sasha.database.execute("UPDATE token_secrets SET expires_at = now()").await;
    assert_eq!(ann.status("checkSurvey", json!({ "runId": RUN })).await, 401);
    worker.complete().await;
    assert_eq!(sasha.run(&["runs", "list"]).await[0]["status"], "completed");
}

#[tokio::test]
async fn a_lease_gives_the_notes_and_its_own_folder_and_no_more() {
    let (sasha, ann, worker) = stage().await;
    let bob = sasha.researcher("bob").await;
    bob.write(&path_of("bobs"), "Other").await;
    for path in ["notes.md", "brains/business-2/a.md", "brains/business/deep/a.md", RECEIPT, SUGGESTIONS] {
        ann.write(path, "Other").await;
    }
    ann.write(&SUGGESTIONS.replace(".md", "-1.md"), "Other").await;
    ann.write("brains/business/Prices.csv", "a,b").await;
    ann.write(&path_of("brain"), &"€".repeat(100_000)).await;
    ann.call(START, starting_as(&ann, RUN, json!({ "ownerNotes": "Private" }))).await;
    let mut job = worker.claim().await;

    let documents = json!({ "Prices.csv": "a,b", "brain.md": "€".repeat(128 * 1024 / 3) });
    assert!(job.private().await == (200, json!({ "owner_notes": "Private", "documents": documents })));
    job.assignment["lease"]["execution_id"] = start(&bob, RUN).await["executionId"].take();
    worker.claim().await;
    assert_eq!((job.private().await.0, job.deliver(json!({})).await), (409, 409));
}
