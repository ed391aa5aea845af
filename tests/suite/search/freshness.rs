//! The index follows every change at once, on every gateway, and never stands in a write's way.

use futures::future::join_all;
use serde_json::json;

use super::found;
use crate::harness::{Sasha, eventually, with};

async fn count(sasha: &Sasha, table: &str) -> i64 {
    let sql = sqlx::AssertSqlSafe(format!("SELECT count(*) FROM {table}"));
    sqlx::query_scalar(sql).fetch_one(&mut sasha.database.connect().await).await.unwrap()
}

#[tokio::test]
async fn the_next_search_on_any_gateway_finds_the_new_text_and_not_the_old() {
    let sasha = Sasha::start().await;
    let (ann, replica) = (sasha.member("ann").await, sasha.replica().await);
    let elsewhere = ann.at(&replica.url);
    let writer = async |writer| {
        let path = format!("{writer}.md");
        let mut version = ann.write(&path, &format!("w{writer}v0")).await;
        for round in 1..=15 {
            let (old, new) = (format!("w{writer}v{}", round - 1), format!("w{writer}v{round}"));
            let replacing = with(ann.creating(&path, &new), json!({ "expectedVersion": version }));
            version = ann.call("writeDoc", replacing).await["version"].take();
            let reader = if round % 2 == 0 { &ann } else { &elsewhere };
            assert_eq!(found(reader, &new).await, [path.as_str()]);
            assert!(found(reader, &old).await.is_empty());
        }
    };
    join_all((0..6).map(writer)).await;

    eventually("the segments are merged", async || (count(&sasha, "search_segments").await < 8).then_some(())).await;
    assert_eq!(found(&elsewhere, "md").await.len(), 6);
    assert_eq!(found(&elsewhere, "w3v15").await, ["3.md"]);
}

#[tokio::test]
async fn renames_and_deletions_show_at_once_and_leave_nothing_in_the_index() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    ann.write("draft.md", "quokka").await;
    assert_eq!(found(&ann, "draft").await, ["draft.md"]);

    sasha.run(&["docs", "rename", "draft.md", "final.md", "--project", &ann.home]).await;
    assert_eq!(found(&ann, "quokka final").await, ["final.md"]);
    assert!(found(&ann, "draft").await.is_empty());

    sasha.run(&["docs", "delete", "final.md", "--project", &ann.home]).await;
    assert!(found(&ann, "quokka").await.is_empty());
    // A segment that holds only a deletion may stay, with one empty block.
    let with_words = "search_blocks WHERE lists <> ''";
    eventually("the index holds no word", async || (count(&sasha, with_words).await == 0).then_some(())).await;
}

#[tokio::test]
async fn a_fault_in_the_index_fails_no_save_and_loses_no_change() {
    let mut sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    sasha.database.execute("ALTER TABLE search_blocks ADD CONSTRAINT broken CHECK (false)").await;

    ann.write("plan.md", "quokka").await;
    assert_eq!(ann.read("plan.md").await, "quokka");
    let refusal = ann.refusal("searchDocs", json!({ "query": "quokka" })).await;
    assert!(refusal.starts_with("internal:unexpected_error diagnosticId "), "{refusal}");

    sasha.database.execute("ALTER TABLE search_blocks DROP CONSTRAINT broken").await;
    sasha.crash_and_restart().await;
    eventually("the queue is indexed unasked", async || (count(&sasha, "search_queue").await == 0).then_some(())).await;
    assert_eq!(found(&ann, "quokka").await, ["plan.md"]);
}

#[tokio::test]
async fn searches_that_wait_for_a_stalled_indexer_hold_up_no_save() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let mut stalled = sasha.database.connect().await;
    sqlx::query("SELECT pg_advisory_lock(701, hashtext($1))").bind(&ann.home).execute(&mut stalled).await.unwrap();
    ann.write("plan.md", "quokka").await;

    // More searches than the gateway has connections.
    let searches = join_all((0..12).map(|_| found(&ann, "quokka")));
    let saves = async {
        for number in 0..20 {
            ann.write(&format!("{number}.md"), "text").await;
        }
        assert_eq!(count(&sasha, "search_segments").await, 0);
        drop(stalled);
    };
    let (results, ()) = tokio::join!(searches, saves);
    assert!(results.iter().all(|paths| paths == &["plan.md"]), "{results:?}");
}

#[tokio::test]
async fn a_search_indexes_a_backlog_of_several_batches_first() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let many = format!(
        "INSERT INTO documents (version, bytes, project, path, folded, content)
         SELECT n, 5, '{}', n || '.txt', n || '.txt', 'n' || n FROM generate_series(1, 4500) n",
        ann.home
    );
    sasha.database.execute(&many).await;
    assert_eq!(found(&ann, "n4500").await, ["4500.txt"]);
    assert_eq!(found(&ann, "n1").await, ["1.txt"]);
}
