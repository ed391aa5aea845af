//! Starting a run and deciding on its suggestions.

use serde_json::json;

use super::browser::Browser;
use crate::harness::{Client, Sasha, with};
use crate::surveys::played::{Worker, draft};
use crate::surveys::{brain_of, ended, start};

async fn researcher_in_browser() -> (Sasha, Client, Browser, String) {
    let sasha = Sasha::start().await;
    let ann = sasha.researcher("ann").await;
    let (browser, url) = (Browser::sign_in(&sasha, &ann).await, format!("/brains/{}", brain_of(&ann)));
    (sasha, ann, browser, url)
}

#[tokio::test]
async fn a_form_sent_twice_starts_one_run_which_outlives_the_sign_out() {
    let (sasha, ann, browser, url) = researcher_in_browser().await;
    let run_id = browser.open(&url).await.field("runId");
    let leaders = "Sam Okafor, Jr - Director\r\n\r\nKim Lee\r\n";
    let form =
        |website| [("runId", &*run_id), ("legalName", "Northwind Ltd"), ("website", website), ("leaders", leaders)];
    let refused = browser.post(&url, &form("not a site")).await;
    assert_eq!(refused.refusal(), (400, "Give the website as an address, such as example.com.".into()));
    assert_eq!(refused.field("legalName"), "Northwind Ltd");

    browser.submit(&url, &form("example.com")).await;
    browser.submit(&url, &form("example.com")).await;
    assert!(browser.open(&url).await.shows("No worker is live"));
    browser.submit("/sign-out", &[]).await;

    let job = Worker::join(&sasha).await.claim().await;
    let leaders = json!([{ "name": "Sam Okafor, Jr", "role": "Director" }, { "name": "Kim Lee", "role": null }]);
    assert_eq!(job.assignment["identity"]["leaders"], leaders);
    assert_eq!(job.deliver(json!({})).await, 200);
    let run = ended(&ann, &run_id).await;
    assert_eq!((&run["status"], &run["attempt"]), (&json!("completed"), &json!(1)));
}

#[tokio::test]
async fn a_member_chooses_the_folder_of_another_brain() {
    let (_sasha, ann, browser, _) = researcher_in_browser().await;
    let choose = async |name| browser.get(&format!("/brains?project={}&name={name}", ann.home)).await;
    assert_eq!(choose("..").await.status, 400);
    let page = browser.open(choose("North+wind").await.header("location")).await;
    assert!(page.shows(&format!(r#"action="/brains/{}/brains/North%20wind""#, ann.home)));
}

#[tokio::test]
async fn a_cancelled_run_offers_its_next_attempt_and_a_cap_is_named() {
    let (sasha, ann, browser, url) = researcher_in_browser().await;
    sasha.set("research.member_daily_runs", "1").await;
    start(&ann, "first-run").await;
    Worker::join(&sasha).await.claim().await;
    let cancel = browser.open(&url).await.first(r#"action="(/runs/[^"]*)""#);
    assert_eq!(browser.submit(&cancel, &[]).await, url);

    let page = browser.open(&url).await;
    assert!(page.shows("failed (cancelled)") && page.field("runId") == "first-run");
    let again =
        browser.post(&url, &[("runId", "first-run"), ("legalName", "Northwind"), ("website", "example.com")]).await;
    assert_eq!(again.refusal(), (429, "You have had today's runs. The count starts again at midnight UTC.".into()));
}

#[tokio::test]
async fn a_suggestion_replaces_only_the_text_that_it_was_compared_with() {
    let (sasha, ann, browser, url) = researcher_in_browser().await;
    let (overview, offer) = ("brains/business/brain.md", "brains/business/offer-surface.md");
    let version = ann.write(overview, "Ours\n").await;
    ann.write(offer, "Ours\n").await;
    start(&ann, "first-run").await;
    Worker::join(&sasha).await.complete().await;
    let decide = async |page: &super::browser::Page, decision| {
        let fields = [("id", &*page.field("id")), ("version", &page.field("version")), ("decision", decision)];
        browser.post(&url.replacen("/brains/", "/suggestions/", 1), &fields).await
    };

    let shown = browser.open(&url).await;
    ann.call("writeDoc", with(ann.creating(overview, "Ours, later\n"), json!({ "expectedVersion": version }))).await;
    let refused = decide(&shown, "accept").await;
    assert_eq!(refused.refusal(), (409, "The document has changed since it was read.".into()));
    assert_eq!(ann.read(overview).await, "Ours, later\n");

    assert_eq!(decide(&refused, "accept").await.status, 303);
    assert_eq!(decide(&browser.open(&url).await, "dismiss").await.status, 303);
    assert_eq!([ann.read(overview).await, ann.read(offer).await], [draft("brain"), "Ours\n".into()]);
    assert!(!browser.open(&url).await.shows("Suggestions"));
}
