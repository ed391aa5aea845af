use serde_json::json;

use super::count;
use crate::harness::{Sasha, eventually, with};
use crate::surveys::{self, played};

#[tokio::test]
async fn what_has_expired_is_deleted_and_what_is_in_use_is_kept() {
    let sasha = Sasha::start().await;
    let (ann, bob, cat) = (sasha.researcher("ann").await, sasha.researcher("bob").await, sasha.member("cat").await);
    let worker = played::Worker::join(&sasha).await;
    sasha.project("team", &[(&bob, "write")]).await;
    bob.call("writeDoc", with(bob.creating("b/brain.md", "Ours"), json!({ "project": "team" }))).await;
    let mut start = with(surveys::starting(&bob, "first-run"), json!({ "brain": "team/b" }));
    start["identity"]["ownerNotes"] = "Private".into();
    bob.call("surveyPublicContext", start).await;
    worker.complete().await;
    sasha.run(&["project", "delete", "team", "--yes"]).await;
    surveys::start(&ann, "first-run").await;

    // Ann and Bob were signed in with a browser, long ago.
    let sessions = format!("({}, {})", ann.token_id, bob.token_id);
    let long_ago = format!(
        "UPDATE tokens SET kind = 'browser', created_at = now() - interval '2 days' WHERE id IN {sessions};
         UPDATE token_secrets SET expires_at = now() WHERE token_id IN {sessions};
         UPDATE invitations SET expires_at = now() WHERE person_id <> {};
         UPDATE workers SET seen_at = now() - interval '2 days'",
        cat.id
    );
    sasha.database.execute(&long_ago).await;
    let replica = sasha.replica().await;
    let notes = "SELECT count(*) FROM runs WHERE identity ->> 'ownerNotes' = 'Private'";
    eventually("the new gateway has cleaned up", async || (count(&sasha, notes).await == 0).then_some(())).await;

    let tokens = format!("tokens WHERE id IN {sessions}");
    let secrets = format!("token_secrets WHERE token_id IN {sessions}");
    for (rows, left) in [("suggestions", 0), ("workers", 0), ("invitations", 1), (&secrets, 0), (&tokens, 1)] {
        assert_eq!(count(&sasha, &format!("SELECT count(*) FROM {rows}")).await, left, "{rows}");
    }
    assert!(!replica.process.log().contains("diagnostic_id"));
    worker.complete().await;
    cat.write("a.md", "Still here").await;
}
