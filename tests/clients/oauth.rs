//! The official clients sign in knowing nothing but the URL. The test is the person at the browser.

use std::process::Stdio;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::browser::{Browser, PASSWORD};
use crate::harness::{Process, Sasha};
use crate::here;

async fn signs_in_calls_a_tool_and_refreshes(program: &str, script: &str, host: &str) {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    Browser::sign_in(&sasha, &ann).await;
    let url = format!("{}/mcp", sasha.url().replace("127.0.0.1", host));
    let mut client = Process::spawn(Sasha::isolated(program).args([here(script), url]).stdin(Stdio::piped()));
    let mut said = BufReader::new(client.child.stdout.take().unwrap()).lines();
    let mut hear = async || said.next_line().await.unwrap().expect("the client goes on");
    let mut input = client.child.stdin.take().unwrap();

    let opened = hear().await;
    let stranger = Browser::stranger(sasha.url());
    let to_sign_in = stranger.get(opened.strip_prefix(sasha.url()).unwrap()).await;
    let next = stranger.open(to_sign_in.header("location")).await.field("next");
    let signed_in = stranger.post("/sign-in", &[("email", &ann.email), ("password", PASSWORD), ("next", &next)]).await;
    let (browser, consent) = (stranger.keeping(&signed_in).await, signed_in.header("location"));
    assert!(browser.open(consent).await.shows("Official client"));
    let back = browser.submit(consent, &[("decision", "allow")]).await;

    for (line, refreshes) in [(back.as_str(), 0), ("again", 1), ("again", 2)] {
        input.write_all(format!("{line}\n").as_bytes()).await.unwrap();
        let listed: Value = serde_json::from_str(&hear().await).unwrap();
        assert_eq!(listed["projects"][0]["id"], ann.home);
        let sql = "SELECT count(first_used_at) FROM oauth_refresh_tokens";
        let used: i64 = sqlx::query_scalar(sql).fetch_one(&mut sasha.database.connect().await).await.unwrap();
        assert_eq!(used, refreshes);
        let expire =
            "UPDATE token_secrets SET expires_at = now() WHERE token_id IN (SELECT token_id FROM oauth_grants)";
        sasha.database.execute(expire).await;
    }
}

#[tokio::test]
async fn the_python_client_signs_in_calls_a_tool_and_refreshes() {
    signs_in_calls_a_tool_and_refreshes("python3", "python_oauth.py", "127.0.0.1").await;
}

#[tokio::test]
async fn the_typescript_client_does_so_when_told_localhost() {
    signs_in_calls_a_tool_and_refreshes("node", "typescript_oauth.js", "localhost").await;
}
