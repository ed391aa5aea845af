//! Markup in anything that a person, a client or a fetched page supplies stays text on every page.

use std::collections::BTreeSet;

use serde_json::json;

use super::browser::{Browser, Page};
use super::{timesheet_for, waiting_change};
use crate::harness::{Sasha, with};
use crate::surveys::played::Worker;
use crate::surveys::starting;

/// Leaves an attribute, a `<textarea>` or a `<title>` where it can, and then makes an element.
fn markup(place: &str) -> String {
    format!("\"'></textarea></title><planted>{place}")
}

/// The same for a name, which has no `/`.
fn name(place: &str) -> String {
    format!("\"'><planted>{place}")
}

/// Every page that links lead to.
async fn crawl(browser: &Browser) -> Vec<Page> {
    let (mut to_open, mut seen, mut pages) =
        (vec!["/".to_owned(), "/search?q=planted".to_owned()], BTreeSet::new(), Vec::new());
    while let Some(path) = to_open.pop() {
        if !path.contains("/download/") && seen.insert(path.clone()) {
            let page = browser.open(&path).await;
            to_open.extend(page.all(r#"<a [^>]*href="(/[^"]*)""#));
            pages.push(page);
        }
    }
    pages
}

#[tokio::test]
async fn markup_stays_text_on_every_page() {
    let sasha = Sasha::start().await;
    let (ann, admin) = (sasha.researcher("ann").await, sasha.person(&name("email"), "admin").await);
    let (as_ann, as_admin) = (Browser::sign_in(&sasha, &ann).await, Browser::sign_in(&sasha, &admin).await);

    let folder = sasha.run(&["folder", "add", &markup("sidebar-folder")]).await["id"].take();
    admin
        .call("createProject", json!({ "name": "team", "displayName": markup("workspace"), "folderId": folder }))
        .await;
    sasha.run(&["project", "grant", "team", &ann.email, "write"]).await;
    let markdown = format!(
        "# {}\n\n<planted>block\n\n![{}](https://other.example/a.png) [x](javascript:planted) [^1]\n\n[^1]: {}\n",
        markup("heading"),
        markup("image"),
        markup("footnote"),
    );
    for (file, content) in [("brain.md".to_owned(), markdown), (name("path.txt"), markup("plain"))] {
        let document = ann.creating(&format!("{}/{file}", name("folder")), &content);
        ann.call("writeDoc", with(document, json!({ "project": "team", "reason": markup("reason") }))).await;
    }

    let identity =
        json!({ "legalName": markup("legal-name"), "website": "example.com", "ownerNotes": markup("notes") });
    let survey = json!({ "brain": format!("team/{}", name("folder")), "identity": identity });
    ann.call("surveyPublicContext", with(starting(&ann, "first-run"), survey)).await;
    let mut worker = Worker::silent(&sasha).await;
    worker.report["host"] = markup("host").into();
    let delivery =
        json!({ "ending": "partial", "drafts": { "brain": markup("fetched") }, "warnings": [markup("warning")] });
    assert_eq!(worker.claim().await.deliver(delivery).await, 200);

    timesheet_for(&sasha, &[&ann]).await;
    let made = as_ann.post("/account/tokens", &[("name", &markup("client")), ("scope", "apps:invoke")]).await;
    let client = crate::harness::Client::new(sasha.url(), &made.first(r#"value="(sasha_[^"]*)""#));
    waiting_change(&client, &markup("row")).await;
    ann.call("suggestImprovement", json!({ "summary": markup("summary"), "details": markup("details") })).await;

    let mut pages = vec![
        made,
        Browser::stranger(sasha.url())
            .post("/sign-in", &[("email", &markup("typed")), ("next", &format!("/{}", markup("next")))])
            .await,
        as_ann.open(&format!("/search?q={}", markup("query"))).await,
        as_admin.post("/admin/people", &[("email", &markup("refusal")), ("role", "staff")]).await,
    ];
    pages.extend(crawl(&as_ann).await);
    pages.extend(crawl(&as_admin).await);
    for page in &pages {
        assert!(!page.shows("<planted") && !page.shows("href=\"javascript:"), "{}", page.html);
        assert!(page.all(r#" src="([^"]*)""#).iter().all(|source| source.starts_with("/assets/")), "{}", page.html);
    }
    let places = "email sidebar-folder workspace heading block image footnote path.txt plain folder reason legal-name \
                  notes host fetched warning client row summary details typed next query refusal";
    for place in places.split(' ') {
        assert!(pages.iter().any(|page| page.shows(&format!("&lt;planted&gt;{place}"))), "no page shows the {place}");
    }
}

#[tokio::test]
async fn a_download_is_never_shown_as_a_page() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    ann.write("a.xml", &markup("xml")).await;
    let file = Browser::sign_in(&sasha, &ann).await.open(&format!("/projects/{}/download/a.xml", ann.home)).await;
    let headers = ["content-type", "content-disposition", "x-content-type-options"].map(|name| file.header(name));
    assert_eq!(headers, ["application/octet-stream", "attachment", "nosniff"]);
}
