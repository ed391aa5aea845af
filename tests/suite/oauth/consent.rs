//! What a person is shown, and what their answer gives.

use serde_json::json;

use super::{CALLBACK, DEFAULT_SCOPES, Fields, Flow, parameters};
use crate::harness::Sasha;
use crate::web::browser::{Browser, PASSWORD};

const RESEARCH: &str = "skills:run-contained";

#[tokio::test]
async fn a_person_signs_in_sees_who_asks_for_what_and_is_sent_back_with_state_and_issuer() {
    let sasha = Sasha::start().await;
    let metadata = json!({ "client_name": "<script>alert(1)</script>\u{202e}", "redirect_uris": [CALLBACK] });
    let flow = Flow::start(&sasha).await.with_client(metadata).await;
    let request = flow.request(&[("scope", "knowledge:read offline_access"), ("redirect_uri", "")]);

    let stranger = Browser::stranger(sasha.url());
    let next = stranger.open(stranger.get(&request).await.header("location")).await.field("next");
    let credentials = [("email", flow.ann.email.as_str()), ("password", PASSWORD), ("next", &next)];
    assert_eq!(stranger.submit("/sign-in", &credentials).await, request);

    let page = flow.browser.open(&request).await;
    assert!(page.shows("<bdi>&lt;script&gt;alert(1)&lt;/script&gt;</bdi>"), "{}", page.html);
    assert!(page.shows("<strong>client.example</strong>") && page.shows(&flow.ann.email));
    assert_eq!(page.all("<strong>([a-z]+:[a-z-]+)</strong>"), ["knowledge:read"]);
    assert_eq!(page.header("x-frame-options"), "DENY");

    let back = flow.browser.submit(&page.first("<form[^>]* action=\"([^\"]*)\""), &[("decision", "allow")]).await;
    let answer = parameters(&back);
    assert!(back.starts_with(&format!("{CALLBACK}?")));
    assert_eq!((answer["state"].as_str(), answer["iss"].as_str()), ("a b&c=é", sasha.url()));
    let tokens = flow.exchange(&answer["code"], &[]).await.unwrap();
    assert_eq!(tokens["scope"], "knowledge:read");
    flow.client(&tokens).lacks("writeDoc").await;
}

#[tokio::test]
async fn research_takes_an_allowed_member_and_a_tick() {
    let sasha = Sasha::start().await;
    let flow = Flow::start(&sasha).await;
    let everything = format!("{DEFAULT_SCOPES} {RESEARCH}");
    let request = flow.request(&[("scope", &everything)]);
    let code = async |form: &Fields| parameters(&flow.browser.submit(&request, form).await)["code"].clone();
    let scope = async |code: String| flow.exchange(&code, &[]).await.unwrap()["scope"].take();
    let ticked = [("decision", "allow"), ("research", "yes")];

    assert!(!flow.browser.open(&request).await.shows(RESEARCH));
    assert_eq!(scope(code(&ticked).await).await, DEFAULT_SCOPES);

    sasha.run(&["user", "set", &flow.ann.email, "--research", "allow"]).await;
    let research_box = flow.browser.open(&request).await.first("(<input[^>]* name=\"research\"[^>]*>)");
    assert!(!research_box.contains("checked"), "{research_box}");
    assert_eq!(scope(code(&ticked[..1]).await).await, DEFAULT_SCOPES);
    assert_eq!(scope(code(&ticked).await).await, everything);

    let approved_earlier = code(&ticked).await;
    sasha.run(&["user", "set", &flow.ann.email, "--research", "deny"]).await;
    assert_eq!(scope(approved_earlier).await, DEFAULT_SCOPES);

    sasha.run(&["user", "set", &flow.ann.email, "--research", "allow", "--role", "staff"]).await;
    assert!(!flow.browser.open(&request).await.shows(RESEARCH));
}

#[tokio::test]
async fn no_code_is_given_without_the_persons_own_approval() {
    let sasha = Sasha::start().await;
    let flow = Flow::start(&sasha).await;
    let (request, allow) = (flow.request(&[]), [("decision", "allow")]);

    let denied = parameters(&flow.browser.submit(&request, &[("decision", "deny")]).await);
    assert_eq!((denied["error"].as_str(), denied["iss"].as_str()), ("access_denied", sasha.url()));
    assert_eq!(flow.browser.get(&flow.request(&allow)).await.status, 200);
    let mut forged = flow.browser.clone();
    forged.csrf = "guess".to_owned();
    assert_eq!(forged.post(&request, &allow).await.status, 403);
    let with_bearer = Browser::stranger(sasha.url()).form(&request, &allow).bearer_auth(&flow.ann.token);
    assert_eq!(with_bearer.send().await.unwrap().headers()["location"], "/sign-in");

    let codes = sqlx::query("SELECT FROM oauth_codes").fetch_all(&mut sasha.database.connect().await).await;
    assert!(codes.unwrap().is_empty());
}

#[tokio::test]
async fn a_bad_request_goes_back_with_its_error_but_only_to_a_client_that_someone_approved() {
    let sasha = Sasha::start().await;
    let flow = Flow::start(&sasha).await;
    let unknown = flow.browser.get(&flow.request(&[("client_id", "nobody")])).await;
    assert!(unknown.refusal().1.contains("the client is not known here"));
    let twice = flow.browser.get(&format!("{}&redirect_uri=https://other.example", flow.request(&[]))).await;
    assert_eq!(twice.refusal(), (400, "This client cannot be connected: redirect_uri is sent twice.".to_owned()));
    let held_back = flow.browser.get(&flow.request(&[("response_type", "token")])).await;
    assert_eq!(held_back.status, 400);
    assert_eq!(parameters(&held_back.first("href=\"(https:[^\"]*)\""))["error"], "unsupported_response_type");

    flow.connect().await;
    for (change, error) in [
        (("response_type", "token"), "unsupported_response_type"),
        (("code_challenge", ""), "invalid_request"),
        (("code_challenge", "short"), "invalid_request"),
        (("code_challenge_method", "plain"), "invalid_request"),
        (("code_challenge_method", ""), "invalid_request"),
        (("resource", "https://other.example/mcp"), "invalid_target"),
    ] {
        let request = flow.request(&[change]);
        let answer = parameters(flow.browser.get(&request).await.header("location"));
        assert_eq!((answer["error"].as_str(), answer["iss"].as_str()), (error, sasha.url()), "{change:?}");
        assert_eq!(flow.browser.post(&request, &[("decision", "allow")]).await.status, 400, "{change:?}");
    }
}
