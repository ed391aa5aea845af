//! The official conformance suite. It fails on a check that is not in the list of expected failures, and on a listed
//! one that passes.

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::Response;

use crate::harness::{Client, LEGACY, MODERN, Sasha};
use crate::here;

#[tokio::test]
async fn the_suite_passes_on_both_generations() {
    let sasha = Sasha::start().await;
    let ann = sasha.researcher("ann").await;
    ann.write("notes/plan.md", "# Plan\n").await;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(add_token).with_state(ann)).into_future());

    for revision in [LEGACY, MODERN] {
        let mut command = Sasha::isolated(&here("node_modules/.bin/conformance"));
        command.args(["server", "--url", &url, "--suite", "all", "--spec-version", revision]);
        let output = command
            .args(["--expected-failures", &here(&format!("not-applicable-{revision}.yml"))])
            .output()
            .await
            .unwrap();
        let (report, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert!(output.status.success() && report.contains("Total:"), "{report}\n{errors}");
    }
}

/// The suite has no option for a token. All else goes through as it came, the Host header too.
async fn add_token(State(person): State<Client>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let request = person.http.request(head.method, format!("{}{}", person.url, head.uri)).headers(head.headers);
    let response = request.bearer_auth(&person.token).body(body).send().await.unwrap();
    axum::http::Response::from(response).map(Body::new)
}
