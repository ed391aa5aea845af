use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::harness::{Sasha, with};

#[tokio::test]
async fn reads_whole_or_by_lines() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let version = ann.write("a.md", "one\r\ntwo\nthree").await;
    let at = json!({ "project": ann.home, "path": "a.md" });
    let whole = with(at.clone(), json!({ "content": "one\r\ntwo\nthree", "version": version, "bytes": 14 }));
    for lines in [json!({}), json!({ "startLine": null, "maxLines": null }), json!({ "startLine": 1.0, "maxLines": 3 })]
    {
        assert_eq!(ann.call("readDoc", with(at.clone(), lines)).await, whole);
    }
    for (lines, text) in
        [(json!({ "maxLines": 1 }), "one\r\n"), (json!({ "startLine": 3 }), "three"), (json!({ "startLine": 9 }), "")]
    {
        let part = ann.call("readDoc", with(at.clone(), lines)).await;
        assert_eq!((&part["content"], &part["partial"], &part["bytes"]), (&json!(text), &json!(true), &json!(14)));
    }
    assert_eq!(
        ann.refusal("readDoc", with(at.clone(), json!({ "startLine": 0 }))).await,
        "invalid_input:arguments_invalid (startLine)"
    );
    assert_eq!(ann.refusal("readDoc", with(at, json!({ "path": "A.md" }))).await, "not_found:document_not_found");
}

#[tokio::test]
async fn any_page_size_and_prefix_lists_each_document_once() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let mut random = StdRng::seed_from_u64(7);
    let parts = ["a", "A", "a/", "b/", "_", "%", "é", "É", " ", "字"];
    let mut paths = Vec::new();
    for n in 0..40 {
        paths.push(format!("{}{}{n}.md", parts.choose(&mut random).unwrap(), parts.choose(&mut random).unwrap()));
        ann.write(&paths[n], "x").await;
    }
    paths.sort_by_key(|path| path.to_lowercase());
    for prefix in parts.iter().chain(&[""]) {
        let query = json!({ "project": ann.home, "prefix": prefix, "limit": random.random_range(1..6) });
        let (mut listed, mut cursor) = (Vec::new(), Value::Null);
        loop {
            let mut page = ann.call("listDocs", with(query.clone(), json!({ "cursor": cursor }))).await;
            listed.extend(page["documents"].as_array().unwrap().iter().map(|d| d["path"].as_str().unwrap().to_owned()));
            cursor = page["nextCursor"].take();
            if cursor.is_null() {
                break;
            }
        }
        assert_eq!(listed, Vec::from_iter(paths.iter().filter(|path| path.starts_with(prefix)).cloned()), "{prefix}");
    }
    let cursor = ann.call("listDocs", json!({ "project": ann.home, "limit": 1 })).await["nextCursor"].take();
    for changes in [json!({ "cursor": "junk" }), json!({ "cursor": cursor, "prefix": "b/" })] {
        let refusal = ann.refusal("listDocs", with(json!({ "project": ann.home }), changes)).await;
        assert_eq!(refusal, "invalid_input:arguments_invalid (cursor)");
    }
}

#[tokio::test]
async fn brains_are_folders_with_a_brain_md() {
    let sasha = Sasha::start().await;
    let (ann, bob) = (sasha.member("ann").await, sasha.member("bob").await);
    let to_start = |home: &str| json!({ "brains": [{ "id": format!("{home}/brains/business"), "exists": false }] });
    assert_eq!(ann.call("listBrains", json!({})).await, to_start(&ann.home));
    for path in ["clients/acme/Brain.md", "brain.md", "x/my-brain.md"] {
        ann.write(path, "x").await;
    }
    let acme = json!({ "id": format!("{}/clients/acme", ann.home), "exists": true });
    assert_eq!(ann.call("listBrains", json!({})).await, json!({ "brains": [acme] }));
    assert_eq!(bob.call("listBrains", json!({})).await, to_start(&bob.home));
}

#[tokio::test]
async fn documents_are_resources_for_those_who_may_read_them() {
    let sasha = Sasha::start().await;
    let (ann, bob) = (sasha.member("ann").await, sasha.member("bob").await);
    ann.write("notes/café #1?.md", "menu").await;
    let listed = ann.rpc("resources/list", json!({})).await["result"]["resources"].take();
    let uri = format!("sasha://docs/{}/notes/caf%C3%A9%20%231%3F.md", ann.home);
    assert_eq!((&listed[0]["uri"], &listed[0]["mimeType"]), (&json!(uri), &json!("text/markdown")));
    assert_eq!(ann.rpc("resources/read", json!({ "uri": uri })).await["result"]["contents"][0]["text"], "menu");
    for stranger in [bob, sasha.scoped(&ann, &["apps:invoke"]).await] {
        assert_eq!(stranger.rpc("resources/list", json!({})).await["result"]["resources"], json!([]));
        assert_eq!(
            stranger.rpc("resources/read", json!({ "uri": uri })).await["error"]["message"],
            "Resource not found"
        );
    }
}
