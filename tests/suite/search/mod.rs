//! `searchDocs`.

mod freshness;
mod matching;
mod ranking;
mod rights;

use serde_json::{Value, json};

use crate::harness::Client;

fn paths_of(hits: &Value) -> Vec<String> {
    hits.as_array().unwrap().iter().map(|hit| hit["path"].as_str().unwrap().to_owned()).collect()
}

/// The paths of the results, best first.
pub async fn found(client: &Client, query: &str) -> Vec<String> {
    paths_of(&client.call("searchDocs", json!({ "query": query, "limit": 100 })).await["results"])
}

async fn write_all(client: &Client, documents: &[(&str, &str)]) {
    for (path, content) in documents {
        client.write(path, content).await;
    }
}
