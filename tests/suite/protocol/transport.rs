use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Client, LEGACY, MODERN, Sasha, http};

fn list_projects() -> Value {
    json!({ "name": "listProjects" })
}

#[tokio::test]
async fn only_a_persons_good_token_gets_in() {
    let sasha = Sasha::start().await;
    let worker = sasha.run(&["worker-token", "create", "w"]).await;
    for token in ["", "sasha_unknown", worker["token"].as_str().unwrap()] {
        let stranger = Client::new(sasha.url(), token);
        for (method, params) in [("tools/call", list_projects()), ("tools/list", json!({})), ("initialize", json!({}))]
        {
            assert_eq!(stranger.request(method, params).send().await.unwrap().status(), 401, "{method}");
        }
        assert_eq!(stranger.bare(Method::GET).send().await.unwrap().status(), 401);
    }
    let response = http().post(format!("{}/mcp", sasha.url())).send().await.unwrap();
    assert_eq!(response.status(), 401);
    let metadata = format!("resource_metadata=\"{}/.well-known/oauth-protected-resource/mcp\"", sasha.url());
    assert!(response.headers()["www-authenticate"].to_str().unwrap().contains(&metadata));
}

#[tokio::test]
async fn a_foreign_host_or_origin_is_refused() {
    let sasha = Sasha::start_with(&["--public-url", "https://sasha.example.com"], &[]).await;
    let ann = sasha.member("ann").await;
    let cases = [
        ("host", "sasha.example.com", 200),
        ("host", "localhost:1234", 200),
        ("host", "other.example.com", 403),
        ("host", "sasha.example.com.other.example", 403),
        ("origin", "https://sasha.example.com", 200),
        ("origin", sasha.url(), 200),
        ("origin", "https://other.example.com", 403),
        ("origin", "http://127.0.0.1:1", 403),
        ("origin", "null", 403),
    ];
    for (name, value, status) in cases {
        let response = ann.request("tools/call", list_projects()).header(name, value).send().await.unwrap();
        assert_eq!(response.status(), status, "{name}: {value}");
    }
}

#[tokio::test]
async fn every_revision_calls_tools_and_goes_on_after_a_restart() {
    let mut sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let mut clients = Vec::new();
    for version in ["2025-03-26", "2025-06-18", LEGACY, MODERN] {
        clients.extend([ann.speaking(version, false).await, ann.speaking(version, true).await]);
    }
    sasha.crash_and_restart().await;
    for mut client in clients {
        client.http = http();
        let result = client.result("listProjects", json!({})).await;
        assert_eq!(result["resultType"], json!((client.version == MODERN).then_some("complete")));
        assert!(result["content"][0]["text"].as_str().unwrap().contains(&ann.home));
        client.lacks("createProject").await;
    }
}

#[tokio::test]
async fn a_session_is_its_persons_alone() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await.speaking(LEGACY, true).await;
    let bob = Client { session: ann.session.clone(), version: LEGACY, ..sasha.member("bob").await };
    assert_eq!(bob.status("listProjects", json!({})).await, 404);
    assert_eq!(ann.status("listProjects", json!({})).await, 200);
}

#[tokio::test]
async fn unusual_requests_get_an_answer_or_a_reason() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let send = async |method: &str, params: Value, name: &'static str, value: &str| {
        let mut request = ann.request(method, params).build().unwrap();
        request.headers_mut().insert(name, value.parse().unwrap());
        let response = ann.http.execute(request).await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    };
    assert_eq!(send("tools/list", json!({}), "accept", "*/*").await.0, 200);
    let (status, body) = send("tools/call", list_projects(), "mcp-name", "=?base64?bGlzdFByb2plY3Rz?=").await;
    assert!(status == 200 && body.contains(&ann.home), "{body}");
    assert_eq!(send("tools/call", list_projects(), "mcp-name", "readDoc").await.0, 400);
    assert_eq!(send("tools/call", list_projects(), "mcp-protocol-version", "1999-01-01").await.0, 400);
    assert_eq!(send("tools/call", list_projects(), "content-type", "text/plain").await.0, 415);
    let broken = ann.bare(Method::POST).header("content-type", "application/json").body("{");
    assert!(broken.send().await.unwrap().status().is_client_error());
    assert_eq!(ann.call("listProjects", Value::Null).await["projects"][0]["id"], ann.home);
}

#[tokio::test]
async fn a_request_of_countless_tiny_values_is_refused_but_a_document_of_them_is_not() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let many = json!(vec![[r#"\""#]; 60_000]);
    assert_eq!(ann.status("getDocs", json!({ "section": many })).await, 413);
    let text = many.to_string();
    ann.write("many.json", &text).await;
    assert!(ann.read("many.json").await == text);
}
