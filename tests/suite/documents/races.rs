use std::sync::Mutex;

use futures::future::join_all;
use serde_json::{Value, json};
use sqlx::Executor;

use super::editing;
use crate::harness::{Client, Sasha, eventually, with};

/// Sends the calls at once, half to each gateway, and returns the results and the refusals.
async fn race(
    sasha: &Sasha,
    client: &Client,
    tool: &str,
    calls: impl Iterator<Item = Value>,
) -> (Vec<Value>, Vec<String>) {
    let replica = sasha.replica().await;
    let clients = [client.clone(), client.at(&replica.url)];
    let send = async |(call, client): (Value, &Client)| loop {
        match client.attempt(tool, call.clone()).await {
            Err(refusal) if refusal.contains("repository_busy") => {}
            outcome => break outcome,
        }
    };
    let outcomes = join_all(calls.zip(clients.iter().cycle()).map(send)).await;
    (outcomes.iter().flatten().cloned().collect(), outcomes.into_iter().filter_map(Result::err).collect())
}

#[tokio::test]
async fn of_sixteen_edits_from_one_version_one_wins() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let version = ann.write("a.md", "x").await;
    let edits = (2..18).map(|n| editing(&ann, "a.md", &version, "x", &"y".repeat(n)));
    let (won, lost) = race(&sasha, &ann, "editDoc", edits).await;
    assert_eq!(won.len(), 1);
    assert!(lost.iter().all(|text| text.starts_with("Error in editDoc: version_conflict:stale_version")), "{lost:?}");
    assert_eq!(won[0]["bytes"], ann.read("a.md").await.len());
}

#[tokio::test]
async fn sixteen_sendings_of_one_edit_apply_it_once() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let edit = editing(&ann, "a.md", &ann.write("a.md", "x").await, "x", "xy");
    let (results, refusals) = race(&sasha, &ann, "editDoc", std::iter::repeat_n(edit, 16)).await;
    assert_eq!(refusals, [""; 0]);
    assert!(results.iter().all(|result| *result == results[0]));
    assert_eq!(ann.read("a.md").await, "xy");
}

#[tokio::test]
async fn of_paths_that_exclude_each_other_one_is_created() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let paths = ["a.md", "A.md", "a.MD", "a.md/b.md", "A.md/B.md", "a.md/b.md/c.md"];
    let (won, _) = race(&sasha, &ann, "writeDoc", paths.iter().map(|path| ann.creating(path, "x"))).await;
    assert_eq!((won.len(), ann.paths().await.len()), (1, 1));

    let one_id = ann.creating("", "x");
    let creates = (0..8).map(|n| with(one_id.clone(), json!({ "path": format!("{n}.md") })));
    let (_, lost) = race(&sasha, &ann, "writeDoc", creates).await;
    assert_eq!(lost, ["Error in writeDoc: idempotency_conflict:operation_id_reused"; 7]);
    assert_eq!(ann.paths().await.len(), 2);
}

#[tokio::test]
async fn a_held_lock_is_repository_busy_and_the_retry_works() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let edit = editing(&ann, "a.md", &ann.write("a.md", "x").await, "x", "y");
    let mut holder = sasha.database.connect().await;
    holder.execute("BEGIN; SELECT FROM documents FOR UPDATE").await.unwrap();
    assert!(
        ann.refusal("editDoc", edit.clone()).await.starts_with("repository_busy:document_lock_busy (recoverable: ")
    );
    holder.execute("ROLLBACK").await.unwrap();
    ann.call("editDoc", edit).await;
    assert_eq!(ann.read("a.md").await, "y");
}

#[tokio::test]
async fn changes_that_are_committed_together_each_get_their_own_answer() {
    let sasha = Sasha::start().await;
    let (ann, bob, cat) = tokio::join!(sasha.member("ann"), sasha.member("bob"), sasha.member("cat"));
    let (old, first) = (ann.write("kept.md", "Kept").await, bob.creating("once.md", "Once"));
    let first_result = bob.call("writeDoc", first.clone()).await;
    cat.write("a.md", "Before").await;
    sasha.run(&["token", "revoke", &cat.token_id]).await;
    let mut holder = sasha.database.connect().await;
    let lock = format!("SELECT pg_advisory_lock(hashtextextended('{}/locked.md', 2))", ann.home);
    holder.execute(sqlx::AssertSqlSafe(lock)).await.unwrap();

    let round = async |n: usize| {
        let (path, text) = (format!("{n}.md"), "x".repeat(n));
        let same = with(ann.creating("kept.md", "Kept"), json!({ "expectedVersion": old }));
        let (ours, theirs, unchanged, repeated, revoked) = tokio::join!(
            ann.call("writeDoc", ann.creating(&path, &text)),
            bob.call("writeDoc", bob.creating(&path, "Bob's")),
            ann.refusal("writeDoc", same),
            bob.call("writeDoc", first.clone()),
            cat.status("writeDoc", cat.creating(&path, "After")),
        );
        assert_eq!((&ours["bytes"], &theirs["bytes"]), (&json!(n), &json!(5)));
        assert_eq!((unchanged.as_str(), &repeated, revoked), ("invalid_input:no_change", &first_result, 401));
        ann.call("editDoc", editing(&ann, &path, &ours["version"], &text, "Edited")).await;
    };
    let (busy, _) =
        tokio::join!(ann.refusal("writeDoc", ann.creating("locked.md", "x")), join_all((1..=12).map(round)));
    assert!(busy.starts_with("repository_busy"), "{busy}");
    assert_eq!((ann.paths().await.len(), bob.paths().await.len()), (13, 13));
    assert_eq!(sasha.run(&["audit", "--limit", "100"]).await.as_array().unwrap().len(), 3 + 12 * 3);
}

#[tokio::test]
async fn no_acknowledged_write_is_lost_when_the_gateway_is_killed() {
    let mut sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let acknowledged = Mutex::new(Vec::new());
    let write_until_cut_off = async |writer: usize| {
        for n in 0.. {
            let call = ann.creating(&format!("{writer}/{n}.md"), &format!("{writer} {n}"));
            let request = ann.request("tools/call", json!({ "name": "writeDoc", "arguments": call }));
            let Ok(response) = request.send().await else { return call };
            let Ok(response) = response.json::<Value>().await else { return call };
            assert_eq!(response["result"]["isError"], false, "{response}");
            acknowledged.lock().unwrap().push(call);
        }
        unreachable!()
    };
    let kill = async {
        eventually("100 writes are in", async || (acknowledged.lock().unwrap().len() >= 100).then_some(())).await;
        sasha.gateway.process.signal(nix::sys::signal::Signal::SIGKILL);
    };
    let (unanswered, ()) = tokio::join!(join_all((0..8).map(write_until_cut_off)), kill);
    sasha.crash_and_restart().await;

    // Whether or not it was written, a call that got no answer can be sent again.
    for call in &unanswered {
        assert_eq!(ann.call("writeDoc", call.clone()).await["created"], true);
    }
    for call in acknowledged.into_inner().unwrap().iter().chain(&unanswered) {
        assert_eq!(ann.read(call["path"].as_str().unwrap()).await, call["content"]);
    }
}
