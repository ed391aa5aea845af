//! Clients whose id is the URL of their metadata document. `client.example` is mirrored to a server on loopback.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Json, Router};
use serde_json::json;

use super::{CALLBACK, Flow};
use crate::harness::{Sasha, with};

fn id(name: &str) -> String {
    format!("https://client.example/{name}")
}

async fn document(State(fetches): State<Arc<AtomicUsize>>, Path(name): Path<String>) -> Response {
    fetches.fetch_add(1, Ordering::SeqCst);
    let changes = match name.as_str() {
        "missing" => return StatusCode::NOT_FOUND.into_response(),
        "moved" => return Redirect::temporary("/plain").into_response(),
        "prefers-keys" => json!({
            "token_endpoint_auth_method": "private_key_jwt",
            "token_endpoint_auth_methods_supported": ["private_key_jwt", "none"],
        }),
        "keys-only" => json!({ "token_endpoint_auth_method": "private_key_jwt" }),
        "impostor" => json!({ "client_id": id("plain") }),
        "large" => json!({ "logo_uri": "x".repeat(17_000) }),
        _ => json!({}),
    };
    let plain = json!({ "client_id": id(&name), "client_name": "Published", "redirect_uris": [CALLBACK] });
    let cache = if name == "uncached" { "no-store" } else { "public, max-age=3600" };
    ([("cache-control", cache)], Json(with(plain, changes))).into_response()
}

async fn start() -> (Sasha, Flow, Arc<AtomicUsize>) {
    let (listener, fetches) = (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::default());
    let mirrors = format!("client.example=http://{}", listener.local_addr().unwrap());
    let site = Router::new().route("/{name}", axum::routing::get(document)).with_state(Arc::clone(&fetches));
    tokio::spawn(axum::serve(listener, site).into_future());
    let sasha = Sasha::start_with(&[], &[("SASHA_OAUTH_MIRRORS", &mirrors)]).await;
    let flow = Flow::start(&sasha).await;
    (sasha, flow, fetches)
}

#[tokio::test]
async fn a_client_connects_by_its_url_even_if_it_would_rather_use_a_key() {
    let (_sasha, flow, fetches) = start().await;
    for (name, expected_fetches) in [("plain", 1), ("prefers-keys", 1), ("uncached", 2)] {
        let flow = Flow { client_id: id(name), ..flow.clone() };
        // Nobody who is not signed in can cause a fetch.
        assert_eq!(flow.exchange("any", &[]).await.unwrap_err(), "401 invalid_client");
        let page = flow.browser.open(&flow.request(&[])).await;
        assert!(page.shows("<bdi>Published</bdi>") && page.shows("published by <strong>client.example</strong>"));
        let renewed = flow.refresh(&flow.connect().await, &[]).await.unwrap();
        assert_eq!(flow.status(&renewed).await, 200);
        assert_eq!(fetches.swap(0, Ordering::SeqCst), expected_fetches, "{name}");
    }
    let elsewhere = flow.request(&[("client_id", &id("plain")), ("redirect_uri", "https://other.example/callback")]);
    assert!(flow.browser.get(&elsewhere).await.refusal().1.contains("not one that the client registered"));
}

#[tokio::test]
async fn a_document_that_cannot_be_trusted_is_refused_with_the_cause() {
    let (_sasha, flow, _) = start().await;
    let private = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    private.set_nonblocking(true).unwrap();
    for (client_id, cause) in [
        (id("missing"), "its server answered 404 Not Found"),
        (id("moved"), "its server answered 307 Temporary Redirect"),
        (id("impostor"), "its client_id is not its own URL"),
        (id("keys-only"), "it does not offer the token endpoint authentication method none"),
        (id("large"), "it is larger than 16 KiB"),
        (format!("https://{}/client", private.local_addr().unwrap()), "only ports 80 and 443 are fetched"),
    ] {
        let page = flow.browser.get(&flow.request(&[("client_id", &client_id)])).await;
        let expected =
            format!("This client cannot be connected: the client's metadata document cannot be used: {cause}.");
        assert_eq!(page.refusal(), (400, expected));
    }
    assert_eq!(private.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}
