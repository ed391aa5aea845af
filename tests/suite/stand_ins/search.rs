//! SearXNG, Brave and Tavily. Each finds the given URLs, whatever it is asked.

use axum::http::Method;
use axum::response::IntoResponse;
use serde_json::{Value, json};

use super::{StandIn, json, status};

pub const KEY: &str = "search-key-7c1d";
/// In every result, and on no page.
pub const SNIPPET: &str = "Northwind Advisory Ltd, in a snippet that no page holds";

fn results(urls: &[&str], text_field: &str) -> Vec<Value> {
    urls.iter().map(|url| json!({ "url": url, "title": "Northwind Advisory", text_field: SNIPPET })).collect()
}

/// Give its `origin` as `SASHA_SEARXNG_URL`.
pub async fn searxng(urls: &[&str]) -> StandIn {
    let mut results = results(urls, "content");
    results.push(json!({ "url": null, "title": "An answer with no page", "content": "" }));
    StandIn::start(&[], move |request| {
        std::future::ready(match (request.path(), request.query("format").as_str()) {
            ("/search", "json") if request.query("q").is_empty() => json(400, json!({ "error": "No query" })),
            ("/search", "json") => {
                json(200, json!({ "query": request.query("q"), "results": results, "unresponsive_engines": [] }))
            }
            _ => status(404).into_response(),
        })
    })
    .await
}

pub async fn brave(urls: &[&str]) -> StandIn {
    let results = results(urls, "description");
    StandIn::start(&["api.search.brave.com"], move |request| {
        std::future::ready(if (&request.method, request.path()) != (&Method::GET, "/res/v1/web/search") {
            status(404).into_response()
        } else if request.header("x-subscription-token") != KEY {
            json(
                422,
                json!({ "type": "ErrorResponse", "error": { "status": 422, "code": "SUBSCRIPTION_TOKEN_INVALID" } }),
            )
        } else if results.is_empty() || request.query("spellcheck") != "false" {
            // With the spelling check on, it would have searched for another name.
            json(200, json!({ "type": "search", "query": { "original": request.query("q") } }))
        } else {
            let query = json!({ "original": request.query("q") });
            json(200, json!({ "type": "search", "query": query, "web": { "type": "search", "results": results } }))
        })
    })
    .await
}

pub async fn tavily(urls: &[&str]) -> StandIn {
    let results = results(urls, "content");
    StandIn::start(&["api.tavily.com"], move |request| {
        std::future::ready(if (&request.method, request.path()) != (&Method::POST, "/search") {
            status(404).into_response()
        } else if request.header("authorization") != format!("Bearer {KEY}") {
            json(401, json!({ "detail": { "error": "Unauthorized: missing or invalid API key." } }))
        } else {
            json(200, json!({ "query": request.json()["query"], "results": results, "response_time": 0.4 }))
        })
    })
    .await
}
