//! Each registry's client, from its replies to the documents.

use axum::response::IntoResponse;

use super::*;
use crate::stand_ins::registries::{self, COMPANIES_HOUSE_KEY, LEI};
use crate::stand_ins::{northwind, status};

const KEY: (&str, &str) = ("SASHA_COMPANIES_HOUSE_KEY", COMPANIES_HOUSE_KEY);

fn assert_holds(text: &str, present: &[&str], absent: &[&str]) {
    let text = text.replace('\\', "").to_lowercase();
    for words in present {
        assert!(text.contains(&words.to_lowercase()), "{words:?} is missing from:\n{text}");
    }
    for words in absent {
        assert!(!text.contains(&words.to_lowercase()), "{words:?} is in:\n{text}");
    }
}

#[tokio::test]
async fn companies_house_is_read_to_the_last_page_and_past_people_are_left_out() {
    let (stage, site, registry) = tokio::join!(Stage::new(), northwind(&[]).start(), registries::companies_house());
    stage.survey(&[&site, &registry], &[KEY]).await;
    let present = [
        "company_status: active",
        "Okonjo",
        "Windrose Holdings Limited",
        "<https://api.company-information.service.gov.uk/company/01234567/officers?items_per_page=100&start_index=2>",
    ];
    assert_holds(&stage.document("legal-entity-and-ownership").await, &present, &["Bygone"]);
}

#[tokio::test]
async fn the_keyless_registries_are_asked_by_default_and_the_others_are_not() {
    let (stage, site) = tokio::join!(Stage::new(), northwind(&[]).start());
    let (gleif, wikidata, rdap) = tokio::join!(registries::gleif(), registries::wikidata(), registries::rdap());
    let (edgar, companies_house) = tokio::join!(registries::edgar(), registries::companies_house());
    let run = stage.survey(&[&site, &gleif, &wikidata, &rdap, &edgar, &companies_house], &[]).await;
    let present = [LEI, "Boreal Group", "Ilse Varga", "Harbour Names Ltd", "2013-11-19"];
    assert_holds(&stage.documents().await, &present, &["Bygone", "Norman Namesake", "redacted"]);
    assert_holds(&warnings(&run), &[], &["GLEIF", "Wikidata", "RDAP"]);
    assert!(edgar.requests().is_empty() && companies_house.requests().is_empty());
}

#[tokio::test]
async fn edgar_is_asked_with_the_operators_contact() {
    let home = "<html><title>Northwind Advisory</title><p>Northwind Advisory Ltd advises manufacturers.</p>";
    let site = crate::stand_ins::Site::at("example.com").page("/", home);
    let (stage, site, edgar) = tokio::join!(Stage::new(), site.start(), registries::edgar());
    stage.survey(&[&site, &edgar], &[("SASHA_WORKER_CONTACT", "ops@operator.example")]).await;
    assert_holds(&stage.documents().await, &["NWAD", "9900002"], &["000000000", "Southwind"]);
}

#[tokio::test]
async fn a_registry_that_fails_could_not_be_checked_and_one_that_knows_nothing_is_no_warning() {
    let (stage, site) = tokio::join!(Stage::new(), northwind(&[]).start());
    let (gleif, wikidata, rdap) = tokio::join!(registries::gleif(), registries::wikidata(), registries::rdap());
    let companies_house = registries::companies_house().await;
    gleif.fail(usize::MAX, status(503));
    wikidata.fail(usize::MAX, axum::Json(json!({ "error": { "code": "search-failed" } })));
    rdap.interrupt(|request| request.path().starts_with("/domain/").then(|| status(404).into_response()));
    let all = [&site, &gleif, &wikidata, &rdap, &companies_house];
    let run = stage.survey(&all, &[("SASHA_COMPANIES_HOUSE_KEY", "wrong")]).await;
    assert_eq!(ending(&run), ("completed", None));
    let reasons = ["GLEIF", "HTTP 503", "Wikidata", "search-failed", "Companies House", "refused the key"];
    assert_holds(&warnings(&run), &reasons, &["RDAP"]);
    assert_holds(&stage.document("legal-entity-and-ownership").await, &["could not be checked"], &[]);
}

#[tokio::test]
async fn a_wait_for_a_rate_limit_is_shown_and_reaches_the_other_workers() {
    let (stage, site, registry) = tokio::join!(Stage::new(), northwind(&[]).start(), registries::companies_house());
    let reset = (chrono::Utc::now().timestamp() + 110).to_string();
    registry.fail(usize::MAX, (status(429), [("x-ratelimit-remain", "0".to_owned()), ("x-ratelimit-reset", reset)]));
    let is_waiting = |run: &Value| run["progress"]["waiting"] == "waiting for the rate limit of Companies House";

    let mut first = stage.worker(&[&site, &registry], &[KEY]);
    let started = start(&stage.ann, RUN).await;
    stage.run_when("the wait is shown", is_waiting).await;
    first.kill().await;
    stage.sasha.run(&["runs", "cancel", started["executionId"].as_str().unwrap()]).await;

    let untouched = registries::companies_house().await;
    let _second = stage.worker(&[&site, &untouched], &[KEY]);
    start(&stage.ann, RUN).await;
    stage.run_when("the other worker waits too", |run| run["attempt"] == 2 && is_waiting(run)).await;
    assert!(untouched.requests().is_empty());
}

#[tokio::test]
async fn a_short_pause_is_waited_out_and_a_long_one_is_not() {
    let (stage, site) = tokio::join!(Stage::new(), northwind(&[]).start());
    let (gleif, wikidata) = tokio::join!(registries::gleif(), registries::wikidata());
    gleif.fail(1, (status(429), [("retry-after", "1")]));
    wikidata.fail(1, (status(429), [("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")]));
    let run = stage.survey(&[&site, &gleif, &wikidata], &[]).await;
    assert_holds(&stage.documents().await, &[LEI], &[]);
    assert_holds(&warnings(&run), &["Wikidata", "rate limit"], &["GLEIF"]);
}
