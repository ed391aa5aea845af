//! OAuth sign-in, as a client and its person go through it.

mod consent;
mod discovery;
mod documents;
mod registration;
mod tokens;

use std::collections::HashMap;

use reqwest::Response;
use serde_json::{Value, json};
use url::Url;

use crate::harness::{Client, Sasha, http};
use crate::web::browser::Browser;

/// The example pair of RFC 7636.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";
const CALLBACK: &str = "https://client.example/callback";
const DEFAULT_SCOPES: &str = "knowledge:read knowledge:write apps:invoke";

type Fields<'a> = [(&'a str, &'a str)];

/// A client, and a member who is signed in to approve it.
#[derive(Clone)]
struct Flow {
    url: String,
    ann: Client,
    browser: Browser,
    client_id: String,
}

impl Flow {
    async fn start(sasha: &Sasha) -> Self {
        let ann = sasha.member("ann").await;
        let browser = Browser::sign_in(sasha, &ann).await;
        let flow = Self { url: sasha.url().to_owned(), ann, browser, client_id: String::new() };
        flow.with_client(json!({ "client_name": "Notes", "redirect_uris": [CALLBACK] })).await
    }

    /// The same member with another client.
    async fn with_client(&self, metadata: Value) -> Self {
        let registered = register(&self.url, metadata).await.unwrap();
        Self { client_id: registered["client_id"].as_str().unwrap().to_owned(), ..self.clone() }
    }

    /// The path of a good authorization request with `changes`, where an empty value takes a parameter away.
    fn request(&self, changes: &Fields) -> String {
        let resource = format!("{}/mcp", self.url);
        let good = [
            ("response_type", "code"),
            ("client_id", &self.client_id),
            ("redirect_uri", CALLBACK),
            ("code_challenge", CHALLENGE),
            ("code_challenge_method", "S256"),
            ("state", "a b&c=é"),
            ("resource", &resource),
        ];
        let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(over(&good, changes)).finish();
        format!("/oauth/authorize?{query}")
    }

    /// Approves the request, and returns where the browser is sent.
    async fn allow(&self, changes: &Fields<'_>) -> String {
        self.browser.submit(&self.request(changes), &[("decision", "allow")]).await
    }

    async fn code(&self) -> String {
        parameters(&self.allow(&[]).await)["code"].clone()
    }

    async fn post(&self, endpoint: &str, fields: &Fields<'_>, changes: &Fields<'_>) -> Response {
        let fields = [fields, &[("client_id", &self.client_id)]].concat();
        http().post(format!("{}/oauth/{endpoint}", self.url)).form(&over(&fields, changes)).send().await.unwrap()
    }

    async fn exchange(&self, code: &str, changes: &Fields<'_>) -> Result<Value, String> {
        let fields = [("grant_type", "authorization_code"), ("code", code), ("code_verifier", VERIFIER)];
        outcome(self.post("token", &fields, changes).await).await
    }

    async fn connect(&self) -> Value {
        self.exchange(&self.code().await, &[("redirect_uri", CALLBACK)]).await.unwrap()
    }

    async fn refresh(&self, tokens: &Value, changes: &Fields<'_>) -> Result<Value, String> {
        let fields = [("grant_type", "refresh_token"), ("refresh_token", tokens["refresh_token"].as_str().unwrap())];
        outcome(self.post("token", &fields, changes).await).await
    }

    fn client(&self, tokens: &Value) -> Client {
        Client::new(&self.url, tokens["access_token"].as_str().unwrap())
    }

    /// The HTTP status of a tool call with the access token.
    async fn status(&self, tokens: &Value) -> u16 {
        self.client(tokens).status("listProjects", json!({})).await
    }
}

fn over<'a>(fields: &Fields<'a>, changes: &Fields<'a>) -> HashMap<&'a str, &'a str> {
    fields.iter().chain(changes).copied().collect()
}

fn parameters(url: &str) -> HashMap<String, String> {
    Url::parse(url).unwrap().query_pairs().into_owned().collect()
}

async fn register(url: &str, metadata: Value) -> Result<Value, String> {
    outcome(http().post(format!("{url}/oauth/register")).json(&metadata).send().await.unwrap()).await
}

/// The reply, or its status and error code.
async fn outcome(response: Response) -> Result<Value, String> {
    assert_eq!(response.headers()["cache-control"], "no-store");
    let (status, body): (_, Value) = (response.status(), response.json().await.unwrap());
    if status.is_success() { Ok(body) } else { Err(format!("{} {}", status.as_u16(), body["error"].as_str().unwrap())) }
}
