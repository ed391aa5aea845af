use futures::future::join_all;
use reqwest::Method;
use serde_json::json;
use sqlx::{Executor, PgConnection};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::traffic::install_timesheet;
use super::{count, probe};
use crate::harness::{Client, LEGACY, Sasha, eventually};

const AGGREGATE: &str = "app__timesheet__entries__aggregate";
const BLOCKED: &str =
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'";

/// Ann, whose aggregates take for as long as the connection is kept.
async fn slow_aggregates(sasha: &Sasha) -> (Client, PgConnection) {
    install_timesheet(sasha).await;
    let ann = sasha.member("ann").await;
    sasha.run(&["app", "grant", "timesheet", &ann.email, "use"]).await;
    let mut holder = sasha.database.connect().await;
    holder.execute("BEGIN; LOCK TABLE app_timesheet.entries").await.unwrap();
    (ann, holder)
}

async fn aggregate(client: &Client) -> serde_json::Value {
    client.result(AGGREGATE, json!({ "aggregation": { "metrics": { "n": { "count": true } } } })).await
}

#[tokio::test]
async fn one_persons_slow_calls_leave_room_for_the_others() {
    let sasha = Sasha::start_with(&["--query-seconds", "600"], &[]).await;
    let ((ann, _holder), bob) = tokio::join!(slow_aggregates(&sasha), sasha.member("bob"));
    let blocked = async |calls| {
        eventually("that many wait", async || (count(&sasha, BLOCKED).await == calls).then_some(())).await
    };
    let meanwhile = async {
        // Of the gateway's eight connections.
        blocked(7).await;
        bob.write("a.md", "Served").await;
        assert_eq!((bob.read("a.md").await.as_str(), probe(&sasha, "/readyz").await), ("Served", 200));
        assert_eq!(count(&sasha, BLOCKED).await, 7);
    };
    tokio::select! {
        results = join_all((0..40).map(|_| aggregate(&ann))) => panic!("{results:?}"),
        () = meanwhile => {}
    }
    // Ann has hung up, and her statements end with her.
    blocked(0).await;
}

#[tokio::test]
async fn a_statement_past_the_time_limit_is_ended_with_a_retryable_error() {
    let sasha = Sasha::start_with(&["--query-seconds", "3"], &[]).await;
    let (ann, mut holder) = slow_aggregates(&sasha).await;
    assert_eq!(aggregate(&ann).await["structuredContent"]["error"]["retryable"], true);
    holder.execute("ROLLBACK").await.unwrap();
    assert_eq!(aggregate(&ann).await["structuredContent"]["n"], 0);
}

#[tokio::test]
async fn open_requests_and_streams_are_counted_for_each_person() {
    let sasha = Sasha::start_with(&["--requests-per-person", "2"], &[]).await;
    let (ann, bob) = (sasha.member("ann").await.speaking(LEGACY, false).await, sasha.member("bob").await);
    let mut streams = join_all([(); 2].map(|()| ann.bare(Method::GET).send())).await;

    let refused = ann.request("tools/list", json!({})).send().await.unwrap();
    assert_eq!((refused.status().as_u16(), refused.headers()["retry-after"].to_str().unwrap()), (429, "1"));
    assert!(refused.text().await.unwrap().contains("has 2 requests and event streams open"));
    assert_eq!(bob.status("listProjects", json!({})).await, 200);
    streams.pop();
    eventually("there is room", async || (ann.status("listProjects", json!({})).await == 200).then_some(())).await;
}

#[tokio::test]
async fn deep_nesting_is_refused_and_large_bodies_take_turns() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await.speaking(LEGACY, false).await;
    let deep = "[".repeat(20_000) + &"]".repeat(20_000);
    let call = format!(
        r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"readDoc","arguments":{{"path":{deep}}}}}}}"#
    );
    let send = async |body: String| {
        ann.bare(Method::POST).header("content-type", "application/json").body(body).send().await.unwrap()
    };
    assert!(send(call).await.text().await.unwrap().contains("invalid_input:arguments_invalid (path)"));
    assert!(send(deep).await.status().is_client_error());

    let text = "x".repeat(100_000);
    join_all((0..40).map(async |number| ann.write(&format!("{number}.md"), &text).await)).await;
    assert_eq!(ann.paths().await.len(), 40);
}

#[tokio::test]
async fn a_body_that_is_declared_too_large_is_refused_unread() {
    let sasha = Sasha::start().await;
    let (ann, host) = (sasha.member("ann").await, sasha.url().trim_start_matches("http://"));
    let mut socket = TcpStream::connect(host).await.unwrap();
    let (token, length) = (&ann.token, 13 * 1024 * 1024 + 1);
    let head = format!(
        "POST /mcp HTTP/1.1\r\nhost: {host}\r\nauthorization: Bearer {token}\r\ncontent-length: {length}\r\n\r\n"
    );
    socket.write_all(head.as_bytes()).await.unwrap();
    let mut reply = String::new();
    socket.read_to_string(&mut reply).await.unwrap();
    assert!(reply.starts_with("HTTP/1.1 413") && reply.contains("at most 13 MiB"), "{reply}");
}
