//! Codes, access tokens, refreshes and revocation.

use serde_json::{Value, json};

use super::{CALLBACK, DEFAULT_SCOPES, Flow, parameters};
use crate::harness::Sasha;

const INVALID_GRANT: &str = "400 invalid_grant";

async fn assert_ended(flow: &Flow, tokens: &Value) {
    assert_eq!(flow.status(tokens).await, 401);
    assert_eq!(flow.refresh(tokens, &[]).await.unwrap_err(), INVALID_GRANT);
}

#[tokio::test]
async fn a_code_needs_its_own_client_verifier_redirect_and_audience_and_works_once() {
    let sasha = Sasha::start().await;
    let flow = Flow::start(&sasha).await;
    let other = flow.with_client(json!({ "redirect_uris": [CALLBACK] })).await;
    let (code, wrong_verifier) = (flow.code().await, "x".repeat(43));
    for (change, expected) in [
        (("code_verifier", wrong_verifier.as_str()), INVALID_GRANT),
        (("code_verifier", ""), "400 invalid_request"),
        (("code", "guess"), INVALID_GRANT),
        (("client_id", &other.client_id), INVALID_GRANT),
        (("client_id", "nobody\0"), "401 invalid_client"),
        (("redirect_uri", "https://client.example/other"), INVALID_GRANT),
        (("resource", "https://other.example/mcp"), "400 invalid_target"),
        (("grant_type", "password"), "400 unsupported_grant_type"),
    ] {
        assert_eq!(flow.exchange(&code, &[change]).await.unwrap_err(), expected, "{change:?}");
    }

    let tokens = flow.exchange(&code, &[]).await.unwrap();
    assert_eq!((&tokens["token_type"], &tokens["expires_in"]), (&json!("Bearer"), &json!(3600)));
    assert_eq!(tokens["scope"], DEFAULT_SCOPES);
    assert_eq!(flow.exchange(&code, &[("code_verifier", &wrong_verifier)]).await.unwrap_err(), INVALID_GRANT);
    assert_eq!(flow.client(&tokens).call("listProjects", json!({})).await["projects"][0]["id"], flow.ann.home);

    assert_eq!(flow.exchange(&code, &[]).await.unwrap_err(), INVALID_GRANT);
    assert_ended(&flow, &tokens).await;
}

#[tokio::test]
async fn codes_and_tokens_expire() {
    let sasha = Sasha::start().await;
    let flow = Flow::start(&sasha).await;
    let (tokens, code) = (flow.connect().await, flow.code().await);
    let expire = async |table: &str| {
        let of_oauth = "token_id IS NULL OR token_id IN (SELECT token_id FROM oauth_grants)";
        sasha.database.execute(&format!("UPDATE {table} SET expires_at = now() WHERE {of_oauth}")).await;
    };
    expire("oauth_codes").await;
    assert_eq!(flow.exchange(&code, &[]).await.unwrap_err(), INVALID_GRANT);

    expire("token_secrets").await;
    assert_eq!(flow.status(&tokens).await, 401);
    let renewed = flow.refresh(&tokens, &[]).await.unwrap();
    assert_eq!(flow.status(&renewed).await, 200);

    expire("oauth_refresh_tokens").await;
    assert_eq!(flow.refresh(&renewed, &[]).await.unwrap_err(), INVALID_GRANT);
}

#[tokio::test]
async fn two_refreshes_at_once_on_two_gateways_both_work_and_a_late_one_revokes_the_family() {
    let sasha = Sasha::start().await;
    let (flow, replica) = (Flow::start(&sasha).await, sasha.replica().await);
    let elsewhere = Flow { url: replica.url.clone(), ..flow.clone() };
    let (first, unrelated) = (elsewhere.exchange(&flow.code().await, &[]).await.unwrap(), flow.connect().await);

    let (one, other) = tokio::join!(flow.refresh(&first, &[]), elsewhere.refresh(&first, &[]));
    let (one, other) = (one.unwrap(), other.unwrap());
    assert!(one["refresh_token"] != first["refresh_token"] && one["refresh_token"] != other["refresh_token"]);
    sasha.database.execute("UPDATE oauth_refresh_tokens SET first_used_at = first_used_at - interval '11 s'").await;
    let latest = [flow.refresh(&one, &[]).await.unwrap(), flow.refresh(&other, &[]).await.unwrap()];
    for tokens in &latest {
        assert_eq!(elsewhere.status(tokens).await, 200);
    }

    assert_eq!(flow.refresh(&first, &[]).await.unwrap_err(), INVALID_GRANT);
    for tokens in &latest {
        assert_ended(&elsewhere, tokens).await;
    }
    assert_eq!(flow.status(&unrelated).await, 200);
}

#[tokio::test]
async fn a_refresh_keeps_its_client_scopes_and_audience() {
    let sasha = Sasha::start().await;
    let flow = Flow::start(&sasha).await;
    let other = flow.with_client(json!({ "redirect_uris": [CALLBACK] })).await;
    let code = &parameters(&flow.allow(&[("scope", "knowledge:read")]).await)["code"];
    let tokens = flow.exchange(code, &[]).await.unwrap();

    assert_eq!(other.refresh(&tokens, &[]).await.unwrap_err(), INVALID_GRANT);
    let for_another = flow.refresh(&tokens, &[("resource", "https://other.example/mcp")]).await;
    assert_eq!(for_another.unwrap_err(), "400 invalid_target");
    let renewed = flow.refresh(&tokens, &[("scope", DEFAULT_SCOPES)]).await.unwrap();
    assert_eq!(renewed["scope"], "knowledge:read");
    flow.client(&renewed).lacks("writeDoc").await;
}

#[tokio::test]
async fn each_secret_is_good_at_its_own_door_only() {
    let sasha = Sasha::start().await;
    let flow = Flow::start(&sasha).await;
    let tokens = flow.connect().await;
    let swapped = json!({ "access_token": tokens["refresh_token"], "refresh_token": tokens["access_token"] });
    assert_ended(&flow, &swapped).await;
    assert_eq!(flow.status(&json!({ "access_token": flow.code().await })).await, 401);

    let mut browser = flow.browser.clone();
    let cookie_name = browser.cookie.split('=').next().unwrap();
    browser.cookie = format!("{cookie_name}={}", tokens["access_token"].as_str().unwrap());
    assert_eq!(browser.get("/account").await.status, 303);
}

#[tokio::test]
async fn the_client_the_person_and_the_operator_can_each_end_a_connection() {
    let sasha = Sasha::start().await;
    let flow = Flow::start(&sasha).await;
    let other = flow.with_client(json!({ "redirect_uris": [CALLBACK] })).await;
    for kind in ["access_token", "refresh_token"] {
        let tokens = flow.connect().await;
        let fields = [("token", tokens[kind].as_str().unwrap())];
        assert_eq!(other.post("revoke", &fields, &[]).await.status(), 200);
        assert_eq!(flow.status(&tokens).await, 200);
        assert_eq!(flow.post("revoke", &fields, &[]).await.status(), 200);
        assert_ended(&flow, &tokens).await;
    }

    let tokens = flow.connect().await;
    let revoke = flow.browser.open("/account").await.first(r#"(?s)Notes.*?action="(/account/tokens/\d+/revoke)""#);
    flow.browser.submit(&revoke, &[]).await;
    assert_ended(&flow, &tokens).await;

    let (tokens, code) = (flow.connect().await, flow.code().await);
    sasha.run(&["user", "set", &flow.ann.email, "--active", "false"]).await;
    assert_ended(&flow, &tokens).await;
    assert_eq!(flow.exchange(&code, &[]).await.unwrap_err(), INVALID_GRANT);
}
