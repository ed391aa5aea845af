//! Dynamic registration, and redirect URIs.

use serde_json::json;

use super::{CALLBACK, Flow, VERIFIER, outcome, parameters, register};
use crate::harness::{Sasha, eventually, http};

#[tokio::test]
async fn a_loopback_redirect_may_use_another_port_and_any_other_matches_exactly() {
    let sasha = Sasha::start().await;
    let cursor = "cursor://anysphere.cursor-retrieval/oauth/callback";
    let uris = ["http://127.0.0.1:3000/cb", "http://localhost/cb", cursor, "https://client.example/cb?team=1"];
    let flow = Flow::start(&sasha).await.with_client(json!({ "redirect_uris": uris })).await;

    for uri in ["http://127.0.0.1:50123/cb", "http://localhost:50123/cb", cursor, uris[3]] {
        let back = flow.allow(&[("redirect_uri", uri)]).await;
        assert!(back.starts_with(uri), "{back}");
        flow.exchange(&parameters(&back)["code"], &[("redirect_uri", uri)]).await.unwrap();
    }
    let refusal = "This client cannot be connected: the redirect_uri is not one that the client registered.";
    for uri in ["http://127.0.0.1:3000/other", &format!("{cursor}/more"), "https://client.example/cb?team=2"] {
        let request = flow.request(&[("redirect_uri", uri)]);
        for page in [flow.browser.get(&request).await, flow.browser.post(&request, &[("decision", "allow")]).await] {
            assert_eq!(page.refusal(), (400, refusal.to_owned()), "{uri}");
        }
    }
}

#[tokio::test]
async fn bad_metadata_is_refused_and_not_stored() {
    let sasha = Sasha::with_defaults().await;
    for uri in ["javascript:alert(1)", "data:text/html,x", "http://client.example/cb", "https://a.example/#b", "/cb"] {
        let refused = register(sasha.url(), json!({ "redirect_uris": [CALLBACK, uri] })).await;
        assert_eq!(refused.unwrap_err(), "400 invalid_redirect_uri", "{uri}");
    }
    for metadata in [
        json!({}),
        json!("text"),
        json!({ "redirect_uris": CALLBACK }),
        json!({ "redirect_uris": vec![CALLBACK; 21] }),
        json!({ "redirect_uris": [CALLBACK], "client_name": "two\nlines\0" }),
    ] {
        assert_eq!(register(sasha.url(), metadata).await.unwrap_err(), "400 invalid_client_metadata");
    }
    let large = json!({ "redirect_uris": [CALLBACK], "logo_uri": "x".repeat(17_000) });
    assert_eq!(http().post(format!("{}/oauth/register", sasha.url())).json(&large).send().await.unwrap().status(), 413);
    let stored = sqlx::query("SELECT FROM oauth_clients").fetch_all(&mut sasha.database.connect().await).await;
    assert!(stored.unwrap().is_empty());
}

#[tokio::test]
async fn a_client_that_asks_for_a_secret_must_send_it() {
    let sasha = Sasha::start().await;
    let metadata = json!({ "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "client_secret_post" });
    let registered = register(sasha.url(), metadata).await.unwrap();
    let (id, secret) = (registered["client_id"].as_str().unwrap(), registered["client_secret"].as_str().unwrap());
    let flow = Flow { client_id: id.to_owned(), ..Flow::start(&sasha).await };

    let code = flow.code().await;
    for wrong in ["", "guess"] {
        assert_eq!(flow.exchange(&code, &[("client_secret", wrong)]).await.unwrap_err(), "401 invalid_client");
    }
    let tokens = flow.exchange(&code, &[("client_secret", secret)]).await.unwrap();
    assert_eq!(flow.refresh(&tokens, &[]).await.unwrap_err(), "401 invalid_client");

    let fields = [("grant_type", "authorization_code"), ("code", &flow.code().await), ("code_verifier", VERIFIER)];
    let basic = http().post(format!("{}/oauth/token", sasha.url())).basic_auth(id, Some(secret)).form(&fields);
    assert_eq!(flow.status(&outcome(basic.send().await.unwrap()).await.unwrap()).await, 200);
}

#[tokio::test]
async fn a_flood_of_registrations_is_slowed_and_pushes_out_no_approved_client() {
    let sasha = Sasha::start().await;
    let flow = Flow::start(&sasha).await;
    let tokens = flow.connect().await;
    let unapproved = flow.with_client(json!({ "redirect_uris": [CALLBACK] })).await;
    let flood =
        "INSERT INTO oauth_clients (id, name, redirect_uris) SELECT n, 'x', '{}' FROM generate_series(1, 9999) n";
    sasha.database.execute(flood).await;

    let from = async |address: &str| {
        let request = http().post(format!("{}/oauth/register", sasha.url())).header("x-forwarded-for", address);
        request.json(&json!({ "redirect_uris": [CALLBACK] })).send().await.unwrap()
    };
    let slowed = eventually("the limit is met", async || Some(from("10.0.0.1").await).filter(|it| it.status() != 201));
    let slowed = slowed.await;
    assert!(slowed.headers().contains_key("retry-after"));
    assert_eq!(outcome(slowed).await.unwrap_err(), "429 too_many_requests");
    assert_eq!(from("10.0.0.2").await.status(), 201);

    flow.refresh(&tokens, &[]).await.unwrap();
    assert_eq!(unapproved.exchange("any", &[]).await.unwrap_err(), "401 invalid_client");
}
