//! Each search provider's client.

use super::*;
use crate::stand_ins::search::{self, KEY, SNIPPET};
use crate::stand_ins::{Site, northwind, status};

const ARTICLE: &str = "https://press.example/northwind";

async fn press() -> StandIn {
    let article = "<html><title>Northwind Advisory opens in York</title><article><h1>Northwind Advisory opens in York</h1>\
                   <p>Northwind Advisory Ltd (example.com) has opened a second office in York, the firm said on Monday.</p>";
    Site::at("press.example").page("/northwind", article).start().await
}

#[tokio::test]
async fn each_provider_leads_to_a_page_that_is_cited_in_place_of_its_snippet() {
    let (site, press) = tokio::join!(northwind(&[]).start(), press());
    let (searxng, brave, tavily) =
        tokio::join!(search::searxng(&[ARTICLE]), search::brave(&[ARTICLE]), search::tavily(&[ARTICLE]));
    for variable in
        [("SASHA_SEARXNG_URL", searxng.origin.as_str()), ("SASHA_BRAVE_KEY", KEY), ("SASHA_TAVILY_KEY", KEY)]
    {
        let stage = Stage::new().await;
        stage.survey(&[&site, &press, &brave, &tavily], &[variable]).await;
        let documents = stage.documents().await;
        assert!(documents.contains(&format!("<{ARTICLE}> (fetched")), "{variable:?}: {documents}");
        assert!(!documents.contains(SNIPPET));
    }
}

#[tokio::test]
async fn a_provider_that_fails_gives_way_to_the_next() {
    let (stage, site, press) = tokio::join!(Stage::new(), northwind(&[]).start(), press());
    let (searxng, brave, tavily) = tokio::join!(search::searxng(&[]), search::brave(&[]), search::tavily(&[ARTICLE]));
    searxng.fail(usize::MAX, axum::Json(json!({ "results": [], "unresponsive_engines": [["duckduckgo", "timeout"]] })));
    let month_used_up =
        [("x-ratelimit-limit", "1, 2000"), ("x-ratelimit-remaining", "1, 0"), ("x-ratelimit-reset", "1, 900000")];
    brave.fail(usize::MAX, (status(429), month_used_up));
    let variables =
        [("SASHA_SEARXNG_URL", searxng.origin.as_str()), ("SASHA_BRAVE_KEY", KEY), ("SASHA_TAVILY_KEY", KEY)];
    stage.survey(&[&site, &press, &brave, &tavily], &variables).await;
    assert!(stage.documents().await.contains(ARTICLE));
    let mut asked_of_brave: Vec<String> = brave.requests().iter().map(|request| request.query("q")).collect();
    let times = asked_of_brave.len();
    asked_of_brave.sort();
    asked_of_brave.dedup();
    assert!(times > 0 && asked_of_brave.len() == times, "a used-up month is not retried");
}

#[tokio::test]
async fn when_every_provider_fails_the_receipt_says_why() {
    let (stage, site) = tokio::join!(Stage::new(), northwind(&[]).start());
    let (searxng, brave, tavily) = tokio::join!(search::searxng(&[]), search::brave(&[]), search::tavily(&[]));
    searxng.fail(usize::MAX, status(403));
    tavily.fail(usize::MAX, status(432));
    let variables =
        [("SASHA_SEARXNG_URL", searxng.origin.as_str()), ("SASHA_BRAVE_KEY", "wrong"), ("SASHA_TAVILY_KEY", KEY)];
    let run = stage.survey(&[&site, &brave, &tavily], &variables).await;
    assert_eq!(ending(&run), ("completed", None));
    for reason in
        ["among its search formats (HTTP 403)", "the key or the query (HTTP 422)", "limit is reached (HTTP 432)"]
    {
        assert!(warnings(&run).contains(reason), "{run}");
    }
}
