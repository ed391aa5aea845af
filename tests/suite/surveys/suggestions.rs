//! The suggestions file and the receipt over many attempts.

use std::collections::BTreeSet;

use serde_json::json;

use super::played::{draft, drafts};
use super::*;

async fn pending(member: &Client) -> Value {
    member.call("getBrain", json!({ "brain": brain_of(member) })).await["pendingSuggestions"].take()
}

async fn replace(member: &Client, path: &str, content: &str) {
    let version = member.call("readDoc", json!({ "project": member.home, "path": path })).await["version"].take();
    member.call("writeDoc", with(member.creating(path, content), json!({ "expectedVersion": version }))).await;
}

#[tokio::test]
async fn each_attempt_goes_on_top_with_footnotes_of_its_own() {
    let (_sasha, ann, worker) = stage().await;
    ann.write(&path_of("brain"), "Ours").await;
    ann.write(&path_of("offer-surface"), "Ours").await;
    start(&ann, RUN).await;
    worker.complete().await;
    assert_eq!(pending(&ann).await, 2);
    let edited = ann.read(SUGGESTIONS).await.replacen("Status: pending", "Status: dismissed", 1) + "\nMy note\n";
    replace(&ann, SUGGESTIONS, &edited).await;
    assert_eq!(pending(&ann).await, 1);

    start(&ann, "second-run").await;
    let later = drafts(&DOCUMENTS).to_string().replace("2027-01-02", "2027-03-04");
    worker.claim().await.deliver(json!({ "drafts": serde_json::from_str::<Value>(&later).unwrap() })).await;
    assert_eq!(check(&ann, "second-run").await["receipt"]["suggested"], json!(DOCUMENTS));
    assert_eq!(pending(&ann).await, 3);

    let file = ann.read(SUGGESTIONS).await;
    let added = file.strip_suffix(&edited).expect("the older text is kept as it was");
    assert!(added.lines().next().unwrap().contains("`second-run`"));
    assert_eq!((added.matches("No change to ").count(), added.matches("It audits.").count()), (5, 2));
    let labels: BTreeSet<&str> =
        file.lines().filter_map(|line| Some(line.strip_prefix("[^")?.split_once("]: ")?.0)).collect();
    assert_eq!(labels.len(), 4);
    assert!(labels.iter().all(|label| file.contains(&format!("It audits.[^{label}]"))));
    assert_eq!(ann.read(&path_of("citations")).await, draft("citations"));
}

#[tokio::test]
async fn a_full_file_moves_to_a_numbered_one() {
    let (_sasha, ann, worker) = stage().await;
    ann.write(&path_of("brain"), "Ours").await;
    start(&ann, RUN).await;
    worker.complete().await;
    ann.write(&RECEIPT.replace(".md", "-1.md"), "Taken").await;
    let mut full = Vec::new();
    for path in [SUGGESTIONS, RECEIPT] {
        let text = ann.read(path).await;
        full.push(text.clone() + &"x".repeat(1024 * 1024 - 100 - text.len()));
        replace(&ann, path, full.last().unwrap()).await;
    }

    start(&ann, "second-run").await;
    worker.complete().await;
    for ((path, number), old) in [(SUGGESTIONS, "-1.md"), (RECEIPT, "-2.md")].into_iter().zip(full) {
        assert!(ann.read(&path.replace(".md", number)).await == old);
        let text = ann.read(path).await;
        assert!(
            text.contains("`second-run`") && text.ends_with(&format!("{number}).\n")) && text.len() < 4096,
            "{text}"
        );
    }
    assert_eq!(ann.read(&RECEIPT.replace(".md", "-1.md")).await, "Taken");
    assert_eq!(pending(&ann).await, 2);
}

#[tokio::test]
async fn a_mark_cannot_reach_another_brains_suggestion() {
    let (sasha, ann, worker) = stage().await;
    ann.write(&path_of("brain"), "Ours").await;
    start(&ann, RUN).await;
    worker.complete().await;
    let bob = sasha.member("bob").await;
    bob.write(SUGGESTIONS, &ann.read(SUGGESTIONS).await).await;
    assert_eq!((pending(&ann).await, pending(&bob).await), (json!(1), json!(0)));
}
