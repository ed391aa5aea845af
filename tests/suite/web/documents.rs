//! Browsing, writing, renaming and deleting documents.

use serde_json::json;

use super::browser::Browser;
use crate::harness::{Client, Sasha, with};

async fn member_in_browser() -> (Sasha, Client, Browser, String) {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let (browser, home) = (Browser::sign_in(&sasha, &ann).await, format!("/projects/{}", ann.home));
    (sasha, ann, browser, home)
}

const EDITOR: &str = "(?s)<textarea[^>]*>\n(.*)</textarea>";

#[tokio::test]
async fn a_member_creates_renames_and_deletes_a_document() {
    let (_sasha, ann, browser, home) = member_in_browser().await;
    let fields = [("path", "notes/50% #1?.md"), ("content", "# Plan\r\n\r\nText\r\n")];
    let url = browser.submit(&format!("{home}/new"), &fields).await;
    assert!(browser.open(&url).await.shows(r#"<h1 id="h-plan">Plan</h1>"#));
    assert_eq!(ann.read("notes/50% #1?.md").await, "# Plan\n\nText\n");

    let rename = url.replace("/docs/", "/rename/");
    let version = browser.open(&rename).await.field("version");
    let url = browser.submit(&rename, &[("version", &version), ("path", "计划.md")]).await;
    assert_eq!(ann.paths().await, ["计划.md"]);

    let delete = url.replace("/docs/", "/delete/");
    let stale = browser.post(&delete, &[("version", &version)]).await;
    assert_eq!(stale.refusal(), (409, "The document has changed since it was read.".into()));
    assert_eq!(ann.paths().await, ["计划.md"]);
    browser.submit(&delete, &[("version", &stale.field("version"))]).await;
    assert!(ann.paths().await.is_empty());
}

#[tokio::test]
async fn a_refused_document_comes_back_in_the_editor() {
    let (_sasha, ann, browser, home) = member_in_browser().await;
    ann.write("plan.md", "first").await;
    let large = "x".repeat(1024 * 1024 + 1);
    for (path, content, status, message) in [
        ("plan.md", "mine", 409, "There is a document at that path already."),
        ("Plan.md", "mine", 409, "plan.md exists, and differs only in letter case."),
        ("plan", "mine", 400, "A document's name ends in .md, .txt, .csv, .json, .xml, .yaml or .yml."),
        ("large.md", &large, 413, "A document holds at most 1 MiB."),
    ] {
        let page = browser.post(&format!("{home}/new"), &[("path", path), ("content", content)]).await;
        assert_eq!(page.refusal(), (status, message.into()));
        assert_eq!((page.field("path"), page.first(EDITOR)), (path.into(), content.into()));
    }
    let nul = browser.post(&format!("{home}/new"), &[("path", "nul.md"), ("content", "a\0b")]).await;
    assert_eq!(nul.refusal(), (400, "The text holds a NUL character.".into()));
    assert_eq!((ann.paths().await, ann.read("plan.md").await), (vec!["plan.md".into()], "first".into()));
}

#[tokio::test]
async fn the_editor_keeps_line_ends_and_a_bom() {
    let (_sasha, ann, browser, home) = member_in_browser().await;
    let originals = ["\n\none\ntwo\n", "\u{feff}one\r\ntwo\r\n", "zero\r\none\r\ntwo\nthree", "one\rtwo"];
    for (index, original) in originals.into_iter().enumerate() {
        let (path, edit) = (format!("{index}.txt"), format!("{home}/edit/{index}.txt"));
        ann.write(&path, original).await;
        let editor = browser.open(&edit).await;
        let (version, sent) = (editor.field("version"), editor.first(EDITOR).replace('\n', "\r\n"));
        browser.submit(&edit, &[("version", &version), ("content", &sent)]).await;
        assert_eq!(browser.open(&format!("{home}/download/{path}")).await.html, original);
        browser.submit(&edit, &[("version", &version), ("content", &sent.replace("one", "ONE"))]).await;
        assert_eq!(ann.read(&path).await, original.replace("one", "ONE"));
    }
}

#[tokio::test]
async fn an_edit_that_meets_a_newer_version_keeps_the_text_and_shows_the_difference() {
    let (sasha, ann, browser, home) = member_in_browser().await;
    let (version, edit) = (ann.write("plan.md", "The price is ten pounds\n").await, format!("{home}/edit/plan.md"));
    let theirs = with(ann.creating("plan.md", "The price is twelve pounds\n"), json!({ "expectedVersion": version }));
    ann.call("writeDoc", theirs).await;

    let save = async |version: &str| {
        browser.post(&edit, &[("version", version), ("content", "The price is nine pounds\r\n")]).await
    };
    let conflict = save(version.as_str().unwrap()).await;
    assert_eq!((conflict.status, conflict.first(EDITOR)), (409, "The price is nine pounds\n".into()));
    assert!(conflict.shows("<del>twelve</del>") && conflict.shows("<ins>nine</ins>"));
    assert_eq!(ann.read("plan.md").await, "The price is twelve pounds\n");

    sasha.database.execute("DELETE FROM documents").await;
    let gone = save(&conflict.field("version")).await;
    assert_eq!((gone.status, gone.first(EDITOR)), (409, "The price is nine pounds\n".into()));
    assert_eq!(save(&gone.field("version")).await.status, 303);
    assert_eq!(ann.read("plan.md").await, "The price is nine pounds\n");
}

#[tokio::test]
async fn browsing_reaches_every_document_once() {
    let (_sasha, ann, browser, home) = member_in_browser().await;
    // Names that sort just before and after a folder's own documents.
    let tricky = ["a/x.md", "a/b/y.md", "a-b.md", "a.md", "a0.md", "a0/z.md", "Z.md", "z.md.txt"].map(String::from);
    let many = (0..130).map(|n| if n % 3 == 0 { format!("many/{n}/in.md") } else { format!("many/{n}.md") });
    let mut written: Vec<String> = many.chain(tricky).collect();
    for path in &written {
        ann.write(path, "text").await;
    }

    let (mut to_open, mut reached) = (vec![home.clone()], Vec::new());
    while let Some(url) = to_open.pop() {
        let page = browser.open(&url).await;
        to_open.extend(page.all(r#"href="([^"]*)" rel="next""#));
        for link in page.all(r#"<a class="row" href="([^"]*)""#) {
            match link.ends_with('/') {
                true => to_open.push(link),
                false => reached.push(link.strip_prefix(&format!("{home}/docs/")).unwrap().to_owned()),
            }
        }
    }
    written.sort();
    reached.sort();
    assert_eq!(reached, written);
}
