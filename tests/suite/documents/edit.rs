use serde_json::json;

use super::editing;
use crate::harness::{Sasha, with};

#[tokio::test]
async fn an_edit_is_literal_and_keeps_the_line_ends() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let cases = [
        ("cost: ?", "cost: ?", "cost: $& and $$5", "cost: $& and $$5"),
        ("a.*b axb", "a.*b", "\\1", "\\1 axb"),
        ("a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"),
        ("a\r\nb\r\n", "a\r\nb", "x\r\ny\nz", "x\r\ny\r\nz\r\n"),
        ("a\r\nb\nc", "b\nc", "x\ny", "a\r\nx\ny"),
        ("\u{feff}# Title\n", "Title", "Plan", "\u{feff}# Plan\n"),
        ("all", "all", "", ""),
    ];
    for (n, (text, old, new, expected)) in cases.into_iter().enumerate() {
        let path = format!("{n}.md");
        let version = ann.write(&path, text).await;
        let done = ann.call("editDoc", editing(&ann, &path, &version, old, new)).await;
        assert_eq!(ann.read(&path).await, expected);
        assert_eq!(
            (&done["operation"], &done["created"], &done["bytes"]),
            (&json!("editDoc"), &json!(false), &json!(expected.len()))
        );
    }
}

#[tokio::test]
async fn a_bad_edit_gets_its_refusal_and_changes_nothing() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let text = "one two two aaa";
    let version = ann.write("a.md", text).await;
    let other = ann.write("b.md", text).await;
    let cases = [
        (json!({ "oldString": "three" }), "invalid_input:edit_no_match"),
        (json!({ "oldString": "two" }), "invalid_input:edit_not_unique"),
        (json!({ "oldString": "aa" }), "invalid_input:edit_not_unique"),
        (json!({ "newString": "one" }), "invalid_input:no_change"),
        (json!({ "oldString": "" }), "invalid_input:arguments_invalid (oldString)"),
        (json!({ "expectedVersion": null }), "invalid_input:arguments_invalid (expectedVersion)"),
        (json!({ "newString": "\0" }), "invalid_input:content_invalid (newString holds"),
        (json!({ "newString": "x".repeat(1024 * 1024) }), "payload_too_large:content_too_large"),
        (json!({ "path": "missing.md" }), "version_conflict:target_absent"),
        (json!({ "expectedVersion": other }), "version_conflict:stale_version (recoverable: "),
    ];
    for (changes, expected) in cases {
        let refusal = ann.refusal("editDoc", with(editing(&ann, "a.md", &version, "one", "1"), changes)).await;
        assert!(refusal.starts_with(expected), "{refusal} is not {expected}");
    }
    assert_eq!(ann.read("a.md").await, text);
}

#[tokio::test]
async fn a_retried_edit_is_applied_once() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let edit = editing(&ann, "a.md", &ann.write("a.md", "x").await, "x", "xx");
    let first = ann.call("editDoc", edit.clone()).await;
    assert_eq!(ann.call("editDoc", edit.clone()).await, first);
    let reused = with(edit, json!({ "expectedVersion": first["version"], "oldString": "xx", "newString": "y" }));
    assert_eq!(ann.refusal("editDoc", reused).await, "idempotency_conflict:operation_id_reused");
    assert_eq!(ann.read("a.md").await, "xx");
}

#[tokio::test]
async fn an_excerpt_can_edit_but_not_replace() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    ann.write("a.md", "one\ntwo\nthree").await;
    let part = ann.call("readDoc", json!({ "project": ann.home, "path": "a.md", "startLine": 2, "maxLines": 1 })).await;
    assert_eq!((&part["content"], &part["partial"], &part["totalLines"]), (&json!("two\n"), &json!(true), &json!(3)));

    let replace = with(ann.creating("a.md", "2\n"), json!({ "expectedVersion": part["version"] }));
    assert!(ann.refusal("writeDoc", replace).await.contains("good for editDoc only"));
    ann.call("editDoc", editing(&ann, "a.md", &part["version"], "two", "2")).await;
    assert_eq!(ann.read("a.md").await, "one\n2\nthree");
}

#[tokio::test]
async fn a_text_that_one_gateway_remembers_is_never_edited_once_another_has_replaced_it() {
    let sasha = Sasha::start().await;
    let (ann, replica) = tokio::join!(sasha.member("ann"), sasha.replica());
    let (first, other) = (ann.write("a.md", "one").await, ann.write("b.md", "one more").await);
    let elsewhere = editing(&ann, "a.md", &first, "one", "one two");
    let second = ann.at(&replica.url).call("editDoc", elsewhere.clone()).await["version"].take();
    for version in [&first, &other] {
        let refusal = ann.refusal("editDoc", editing(&ann, "a.md", version, "one", "lost")).await;
        assert!(refusal.starts_with("version_conflict:stale_version"), "{refusal}");
    }
    // A retry gives the version without its text.
    assert_eq!(ann.call("editDoc", elsewhere).await["version"], second);
    let third = ann.call("editDoc", editing(&ann, "a.md", &second, "two", "2")).await["version"].take();
    ann.call("editDoc", editing(&ann, "a.md", &third, "one", "1")).await;
    assert_eq!(ann.read("a.md").await, "1 2");
}
