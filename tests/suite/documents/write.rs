use serde_json::{Value, json};

use crate::harness::{Sasha, new_id, with};

const MIB: usize = 1024 * 1024;

#[tokio::test]
async fn creates_replaces_and_leaves_an_audit_line() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let content = "# Client call, 2 October 2026\n\nThe client asked for the diagnostic at the standard price.\n";
    let arguments = with(ann.creating("notes/call.md", content), json!({ "reason": "  Notes from the call " }));
    let created = ann.call("writeDoc", arguments.clone()).await;
    let expected = json!({
        "operationId": arguments["operationId"], "operation": "writeDoc", "path": "notes/call.md", "bytes": 90,
        "created": true, "reason": "Notes from the call", "version": created["version"], "project": ann.home,
    });
    assert_eq!(created, expected);

    let replace = with(ann.creating("notes/call.md", "new"), json!({ "expectedVersion": created["version"] }));
    assert_eq!(ann.call("writeDoc", replace).await["created"], false);
    assert_eq!(ann.read("notes/call.md").await, "new");

    let audit = sasha.run(&["audit"]).await;
    assert_eq!(audit.as_array().unwrap().len(), 2);
    let first = ["email", "via", "action", "path", "reason"].map(|key| audit[1][key].as_str().unwrap());
    let via = format!("mcp, token {}", ann.token_id);
    assert_eq!(first, ["ann@example.com", &via, "writeDoc", "notes/call.md", "Notes from the call"]);
}

#[tokio::test]
async fn bad_input_gets_its_refusal_and_changes_nothing() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let version = ann.write("notes/plan.md", "plan").await;
    ann.write("old.md/inner.md", "inner").await;
    let invalid = |fields: &str| format!("invalid_input:arguments_invalid ({fields})");
    let mut cases: Vec<(Value, String)> = vec![
        (json!({ "operationId": "short" }), invalid("operationId")),
        (json!({ "operationId": "has:a:colon" }), invalid("operationId")),
        (json!({ "operationId": "ends-in-a-break\n" }), invalid("operationId")),
        (json!({ "operationId": "x".repeat(65), "extra": 1 }), invalid("extra, operationId")),
        (json!({ "content": null }), invalid("content")),
        (json!({ "content": 7 }), invalid("content")),
        (json!({ "reason": "  " }), invalid("reason")),
        (json!({ "reason": "two\nlines" }), invalid("reason")),
        (json!({ "reason": "é".repeat(101) }), invalid("reason")),
        (json!({ "path": "run.exe" }), "invalid_input:file_type_not_allowed".into()),
        (json!({ "path": "notes.md/readme" }), "invalid_input:file_type_not_allowed".into()),
        (json!({ "content": "a\0b" }), "invalid_input:content_invalid (content holds".into()),
        (json!({ "content": "é".repeat(MIB / 2) + "x" }), "payload_too_large:content_too_large".into()),
        (json!({ "path": "notes/plan.md" }), "version_conflict:target_exists".into()),
        (json!({ "path": "Notes/Plan.md" }), "version_conflict:target_exists (notes/plan.md exists".into()),
        (json!({ "expectedVersion": version }), "version_conflict:target_absent".into()),
        (json!({ "path": "NOTES/plan.md", "expectedVersion": version }), "version_conflict:target_absent".into()),
        (
            json!({ "path": "notes/plan.md", "expectedVersion": "made-up" }),
            "version_conflict:stale_version (recoverable: ".into(),
        ),
        (json!({ "path": "notes/plan.md", "expectedVersion": "" }), "version_conflict:stale_version".into()),
        (
            json!({ "path": "notes/plan.md", "expectedVersion": version, "content": "plan" }),
            "invalid_input:no_change".into(),
        ),
        (json!({ "project": "nowhere" }), "not_found:project_not_visible".into()),
        (json!({ "project": "a\0b" }), "not_found:project_not_visible".into()),
    ];
    let long = "n".repeat(300) + ".md";
    let paths = ["", "/a.md", "../a.md", "a/./b.md", "a//b.md", "a\\b.md", "a\0.md", "a\n.md", "a.md/", &long];
    let clashes = ["notes/plan.md/a.md", "notes/PLAN.md/deep/a.md", "old.md", "OLD.md"];
    cases.extend(
        paths.iter().chain(&clashes).map(|path| (json!({ "path": path }), "invalid_input:path_invalid (".into())),
    );

    let operation = ann.creating("new.md", "text");
    for (changes, expected) in cases {
        let refusal = ann.refusal("writeDoc", with(operation.clone(), changes.clone())).await;
        assert!(refusal.starts_with(&expected), "{:.80}: {refusal}", changes.to_string());
    }
    assert_eq!(ann.paths().await, ["notes/plan.md", "old.md/inner.md"]);
    assert_eq!(ann.read("notes/plan.md").await, "plan");
    // None of the refusals used the operation id up.
    assert_eq!(ann.call("writeDoc", operation).await["created"], true);
}

#[tokio::test]
async fn a_retry_gets_the_first_result_and_other_arguments_are_refused() {
    let sasha = Sasha::start().await;
    let (ann, bob) = (sasha.member("ann").await, sasha.member("bob").await);
    let create = ann.creating("a.md", "one");
    let first = ann.call("writeDoc", create.clone()).await;
    ann.call("writeDoc", with(ann.creating("a.md", "two"), json!({ "expectedVersion": first["version"] }))).await;

    assert_eq!(ann.call("writeDoc", with(create.clone(), json!({ "expectedVersion": null }))).await, first);
    for changes in [
        json!({ "content": "1" }),
        json!({ "path": "b.md" }),
        json!({ "reason": "Other" }),
        json!({ "expectedVersion": "" }),
    ] {
        assert_eq!(
            ann.refusal("writeDoc", with(create.clone(), changes)).await,
            "idempotency_conflict:operation_id_reused"
        );
    }
    assert_eq!(ann.read("a.md").await, "two");
    // Ids belong to a person.
    assert_eq!(bob.call("writeDoc", with(create, json!({ "project": bob.home }))).await["created"], true);
}

#[tokio::test]
async fn text_is_stored_byte_for_byte() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let mut words: String = (0..200_000).map(|n| format!("w{n:x} ")).collect();
    words.truncate(MIB);
    let texts = [
        "",
        "\u{feff}---\r\ntitle: x\r\n---\r\n# Heading\rend",
        "cafe\u{301} 🙂 \\u0000",
        &words,
        &"\u{1}".repeat(MIB),
    ];
    for (n, text) in texts.into_iter().enumerate() {
        let path = format!("{n}.TXT");
        assert_eq!(ann.call("writeDoc", ann.creating(&path, text)).await["bytes"], text.len());
        assert!(ann.read(&path).await == text, "text {n} changed");
    }
    ann.call("writeDoc", with(ann.creating("r.md", "x"), json!({ "reason": "é".repeat(100) }))).await;
}

#[tokio::test]
async fn a_path_is_the_same_in_either_unicode_form() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    assert_eq!(ann.call("writeDoc", ann.creating("cafe\u{301}.md", "menu")).await["path"], "caf\u{e9}.md");
    assert_eq!(ann.read("caf\u{e9}.md").await, "menu");
    assert_eq!(ann.refusal("writeDoc", ann.creating("caf\u{e9}.md", "x")).await, "version_conflict:target_exists");
    assert!(ann.refusal("writeDoc", ann.creating("CAF\u{c9}.md", "x")).await.contains("caf\u{e9}.md exists"));
}

#[tokio::test]
async fn a_version_does_not_come_back_with_its_text() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let replace =
        |content: &str, version: &Value| with(ann.creating("a.md", content), json!({ "expectedVersion": version }));
    let first = ann.write("a.md", "one").await;
    let second = ann.call("writeDoc", replace("two", &first)).await;
    assert_ne!(ann.call("writeDoc", replace("one", &second["version"])).await["version"], first);
    assert!(ann.refusal("writeDoc", replace("three", &first)).await.starts_with("version_conflict:stale_version"));
}

#[tokio::test]
async fn half_a_surrogate_pair_is_named() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await.speaking(crate::harness::LEGACY, false).await;
    let params = json!({ "name": "writeDoc", "arguments": ann.creating("a.md", "HALF") });
    let body = json!({ "jsonrpc": "2.0", "id": new_id(), "method": "tools/call", "params": params });
    let request = ann.bare(reqwest::Method::POST).header("content-type", "application/json");
    let response: Value =
        request.body(body.to_string().replace("HALF", "\\ud83d")).send().await.unwrap().json().await.unwrap();
    assert_eq!(
        response["result"]["content"][0]["text"],
        "Error in writeDoc: invalid_input:arguments_invalid (content)"
    );
}
