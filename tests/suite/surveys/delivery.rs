//! What a delivery saves, and that it saves all of it or none.

use serde_json::json;
use sqlx::Executor;

use super::played::{draft, drafts, spent};
use super::*;

async fn states(member: &Client) -> Vec<String> {
    let brain = member.call("getBrain", json!({ "brain": brain_of(member) })).await;
    let documents = brain["documents"].as_array().unwrap().iter().zip(DOCUMENTS);
    let state = |(document, id): (&Value, &str)| {
        assert_eq!((&document["id"], &document["path"]), (&json!(id), &json!(path_of(id))));
        document["state"].as_str().unwrap().to_owned()
    };
    documents.map(state).collect()
}

#[tokio::test]
async fn a_completed_run_saves_seven_documents_and_a_receipt() {
    let (sasha, ann, worker) = stage().await;
    assert_eq!(states(&ann).await, ["missing"; 7]);
    let started = start(&ann, RUN).await;
    let job = worker.claim().await;
    let delivery = with(spent(12, 3), json!({ "warnings": ["No <b>model</b>\n# at https://www.a.b"] }));
    let (run, status) = tokio::join!(ended(&ann, RUN), job.deliver(delivery.clone()));

    assert_eq!((status, ending(&run)), (200, ("completed", None)));
    assert_eq!(
        run["summary"],
        "setup-public-context v1: drafted 7 documents, suggested changes to 0, 2 inconsistencies"
    );
    let receipt = json!({ "created": DOCUMENTS, "suggested": [], "refused": [], "warnings": ["No <b>model</b> # at https://www.a.b"] });
    assert_eq!(run["receipt"], with(receipt, spent(12, 3)));
    assert!(run["startedAt"].as_str().unwrap() < run["finishedAt"].as_str().unwrap());
    for document in DOCUMENTS {
        assert_eq!(ann.read(&path_of(document)).await, draft(document));
    }
    let file = ann.read(RECEIPT).await;
    assert!(
        file.contains("- Status: completed\n")
            && file.contains(r"- Warning: No \<b\>model\</b\> # at https\://www\.a.b"),
        "{file}"
    );

    assert_eq!(job.deliver(with(delivery, spent(999, 999))).await, 200);
    assert_eq!(check(&ann, RUN).await, run);
    let audit = sasha.run(&["audit"]).await;
    let via = format!("run {}", started["executionId"].as_str().unwrap());
    assert_eq!(Vec::from_iter(audit.as_array().unwrap().iter().map(|line| &line["via"])), [&json!(via); 8]);

    let version = ann.call("readDoc", json!({ "project": ann.home, "path": path_of("brain") })).await["version"].take();
    ann.call("writeDoc", with(ann.creating(&path_of("brain"), "Mine"), json!({ "expectedVersion": version }))).await;
    assert_eq!(states(&ann).await, [["edited"].as_slice(), &["drafted"; 6]].concat());
    let brain = ann.call("getBrain", json!({ "brain": brain_of(&ann) })).await;
    assert_eq!((&brain["lastRun"], &brain["pendingSuggestions"]), (&run, &json!(0)));
}

#[tokio::test]
async fn a_failed_run_saves_only_its_receipt() {
    let (_sasha, ann, worker) = stage().await;
    for error in ["no_sources", "internal"] {
        start(&ann, RUN).await;
        assert_eq!(worker.claim().await.deliver(json!({ "ending": error })).await, 200);
        assert_eq!(ending(&check(&ann, RUN).await), ("failed", Some(error)));
        assert_eq!(ann.paths().await, [RECEIPT]);
        assert!(ann.read(RECEIPT).await.contains(&format!("failed ({error})")));
    }
}

#[tokio::test]
async fn a_document_that_exists_or_appears_is_left_alone() {
    let (_sasha, ann, worker) = stage().await;
    let theirs =
        ["brains/business/Brain.md", "brains/business/offer-surface.md", "brains/business/citations.md/note.md"];
    ann.write(theirs[0], "Ours").await;
    assert_eq!(start(&ann, RUN).await["willSuggest"], json!(["brain"]));
    ann.write(theirs[1], "Ours").await;
    ann.write(theirs[2], "Ours").await;
    worker.complete().await;

    let run = check(&ann, RUN).await;
    assert_eq!(
        (&run["status"], &run["receipt"]["suggested"]),
        (&json!("completed"), &json!(["brain", "offer-surface", "citations"]))
    );
    let refused = json!([
        { "path": path_of("offer-surface"), "reason": "target_exists" },
        { "path": path_of("citations"), "reason": "path_invalid" },
    ]);
    assert_eq!(run["receipt"]["refused"], refused);
    for path in theirs {
        assert_eq!(ann.read(path).await, "Ours");
    }
    assert_eq!(ann.read(SUGGESTIONS).await.matches("It audits.").count(), 3);
}

#[tokio::test]
async fn a_delivery_that_cannot_finish_saves_nothing_and_can_be_repeated() {
    let (sasha, ann, worker) = stage().await;
    start(&ann, RUN).await;
    let job = worker.claim().await;
    for bad in ["a\0b".to_owned(), " \n".to_owned(), "a".repeat(128 * 1024 + 1)] {
        assert_eq!(job.deliver(json!({ "drafts": with(drafts(&DOCUMENTS), json!({ "citations": bad })) })).await, 422);
    }
    // The receipt is written last, so its lock stops a delivery that has written all seven documents.
    let mut holder = sasha.database.connect().await;
    let lock = format!("SELECT pg_advisory_lock(hashtextextended('{}/{RECEIPT}', 2))", ann.home);
    holder.execute(sqlx::AssertSqlSafe(lock)).await.unwrap();
    assert_eq!(job.deliver(json!({})).await, 503);
    assert_eq!((ann.paths().await.len(), ending(&check(&ann, RUN).await)), (0, ("running", None)));

    drop(holder);
    assert_eq!(tokio::join!(job.deliver(json!({})), job.deliver(json!({}))), (200, 200));
    assert_eq!(ann.paths().await.len(), 8);
    assert_eq!(ann.read(RECEIPT).await.matches("attempt 1").count(), 1);
}

#[tokio::test]
async fn two_runs_on_one_shared_brain_lose_nothing() {
    let (sasha, ann, worker) = stage().await;
    let bob = sasha.researcher("bob").await;
    sasha.project("team", &[(&ann, "write"), (&bob, "write")]).await;
    for (member, run_id) in [(&ann, "run-of-ann"), (&bob, "run-of-bob")] {
        member.call(START, with(starting(member, run_id), json!({ "brain": "team/b" }))).await;
    }
    let (first, second) = (worker.claim().await, worker.claim().await);
    assert_eq!(tokio::join!(first.deliver(json!({})), second.deliver(json!({}))), (200, 200));
    let receipt = ann.call("readDoc", json!({ "project": "team", "path": "b/_setup-public-context-run.md" })).await;
    let receipt = receipt["content"].as_str().unwrap();
    assert!(receipt.contains("run-of-ann") && receipt.contains("run-of-bob"), "{receipt}");
    assert_eq!(receipt.matches("target_exists").count(), 7);
    assert_eq!(ann.call("getBrain", json!({ "brain": "team/b" })).await["lastRun"]["runId"], "run-of-ann");
}

#[tokio::test]
async fn an_id_in_another_letter_case_is_the_same_brain() {
    let (_sasha, ann, worker) = stage().await;
    let typed = format!("{}/Brains/BUSINESS", ann.home);
    let start = with(starting(&ann, RUN), json!({ "brain": typed }));
    ann.call(START, start.clone()).await;
    ann.write(&path_of("brain"), "Ours").await;
    worker.complete().await;

    let paths = ann.paths().await;
    assert!(paths.len() == 9 && paths.iter().all(|path| path.starts_with("brains/business/")), "{paths:?}");
    for id in [brain_of(&ann), typed] {
        let brain = ann.call("getBrain", json!({ "brain": id })).await;
        assert_eq!((&brain["lastRun"]["runId"], &brain["pendingSuggestions"]), (&json!(RUN), &json!(1)));
    }
    assert_eq!(ann.call(START, start.clone()).await.get("warning"), None);
    let second = ann.call(START, with(start, json!({ "runId": "second-run" }))).await;
    assert_eq!(second["target"]["brain"], brain_of(&ann));
}
