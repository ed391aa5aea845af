//! What an operator plans by: how soon an idle worker has a run, and what a thousand connected clients cost.

use std::cell::RefCell;
use std::process::Command;
use std::time::{Duration, Instant};

use chrono::DateTime;
use futures::future::join_all;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::connection::{Connection, field};
use crate::load::Measure;
use crate::server::Sasha;

const MEMBERS: usize = 100;
const CLIENTS: usize = 1000;
const RUNS: usize = 100;

/// From a run's admission to its claim, by the database's clock. The worker is offline, so each run ends at once.
pub async fn pickup() {
    let mut sasha = Sasha::start();
    sasha.run(&["settings", "set", "research.enabled", "true"]);
    sasha.run(&["user", "set", Sasha::MEMBER, "--research", "allow", "--daily-runs", &RUNS.to_string()]);
    let scopes = "knowledge:read,knowledge:write,skills:run-contained";
    sasha.server.token = Some(secret(sasha.run(&["token", "create", Sasha::MEMBER, "--scope", scopes])));
    let mut worker = Command::new(env!("CARGO_BIN_EXE_sasha-worker"));
    worker.env_clear().env("SASHA_WORKER_OFFLINE", "true").env("SASHA_LOG", "error");
    worker.env("SASHA_WORKER_TOKEN", secret(sasha.run(&["worker-token", "create", "bench"])));
    let mut worker = worker.args(["--gateway", &format!("http://{}", sasha.server.address)]).spawn().unwrap();
    while sasha.run(&["workers", "list"])[0]["state"] != "live" {
        assert!(worker.try_wait().unwrap().is_none(), "the worker has ended");
    }

    let mut connection = Connection::open(&sasha.server).await;
    let mut waits = Measure::default();
    for number in 0..RUNS {
        let (run_id, identity) =
            (format!("pickup-{number}"), json!({ "legalName": "Nobody", "website": "example.com" }));
        let start = json!({ "brain": format!("{}/b", sasha.home), "runId": run_id, "identity": identity });
        connection.call("surveyPublicContext", &start.to_string()).await;
        let run = connection.call("checkSurvey", &json!({ "runId": run_id, "waitSeconds": 50 }).to_string()).await;
        let [started, claimed] =
            ["startedAt", "claimedAt"].map(|name| DateTime::parse_from_rfc3339(field(&run, name)).unwrap());
        waits.latencies.push((claimed - started).to_std().unwrap());
    }
    worker.kill().unwrap();
    worker.wait().unwrap();
    let [p50, slowest] = [0.5, 1.0].map(|share| waits.percentile_ms(share));
    println!("\nAn idle worker claimed each of {RUNS} runs in {p50:.1} ms at the median, and {slowest:.1} ms at most.");
}

/// Each client keeps an event stream open, and each second reads its document or, one time in five, replaces it.
/// Any call that fails ends the benchmark.
pub async fn crowd(length: Duration) {
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    let mut sasha = Sasha::start();
    setrlimit(Resource::RLIMIT_NOFILE, most.min(8192), most).unwrap();
    let mut clients = Vec::new();
    for member in 0..MEMBERS {
        let email = format!("{member}@example.com");
        let home = sasha.run(&["user", "add", &email, "--role", "member"])["home"].take();
        sasha.server.token = Some(secret(sasha.run(&["token", "create", &email])));
        for _ in 0..CLIENTS / MEMBERS {
            clients.push((home.clone(), Connection::open(&sasha.server).await, event_stream(&sasha).await));
        }
    }

    let (started, text, period) = (Instant::now(), "word ".repeat(800), RefCell::new(Measure::default()));
    let calling = join_all(clients.iter_mut().enumerate().map(async |(number, (home, connection, _))| {
        let first = started + Duration::from_secs(1) * number as u32 / CLIENTS as u32;
        let (path, mut version) = (format!("{number}.md"), None);
        for second in 0..length.as_secs() as usize {
            tokio::time::sleep_until((first + Duration::from_secs(second as u64)).into()).await;
            let began = Instant::now();
            if second == 0 || (second + number) % 5 == 0 {
                let write = json!({
                    "operationId": format!("crowd-{number}-{second}"), "project": home, "path": path,
                    "content": format!("{second} {text}"), "reason": "Load", "expectedVersion": version,
                });
                version = Some(field(&connection.call("writeDoc", &write.to_string()).await, "version").to_owned());
            } else {
                let read = connection.call("readDoc", &json!({ "project": home, "path": path }).to_string()).await;
                assert_eq!(Some(field(&read, "version")), version.as_deref());
            }
            period.borrow_mut().latencies.push(began.elapsed());
        }
    }));
    let watching = async {
        println!(
            "\n| Seconds with {CLIENTS} clients | Calls | p50 ms | p99 ms | Gateway's memory MB |\n|--:|--:|--:|--:|--:|"
        );
        for tenth in 1..=10 {
            tokio::time::sleep_until((started + length * tenth / 10).into()).await;
            let mut calls = period.take();
            let [p50, p99] = [0.5, 0.99].map(|share| calls.percentile_ms(share));
            let (seconds, memory) = (started.elapsed().as_secs(), sasha.server.memory_mb());
            println!("| {seconds} | {} | {p50:.2} | {p99:.2} | {memory:.0} |", calls.latencies.len());
        }
    };
    tokio::join!(calling, watching);
    for (_, _, stream) in clients {
        // What is left to read ends in the chunk of no bytes only if the gateway ended the stream.
        let mut rest = [0; 4096];
        let read = stream.try_read(&mut rest).unwrap_or(1);
        assert!(read > 0 && !rest[..read].ends_with(b"\r\n0\r\n\r\n"), "an event stream was closed");
    }
}

/// The stream on which a client hears that its tool list has changed.
async fn event_stream(sasha: &Sasha) -> TcpStream {
    let (address, token) = (&sasha.server.address, sasha.server.token.as_deref().unwrap());
    let mut stream = TcpStream::connect(address).await.unwrap();
    let request = format!(
        "GET /mcp HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {token}\r\naccept: text/event-stream\r\n\r\n"
    );
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut status = [0; 12];
    stream.read_exact(&mut status).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 200");
    stream
}

fn secret(made: Value) -> String {
    made["token"].as_str().unwrap().to_owned()
}
