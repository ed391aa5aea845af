//! A worker in a fleet: slots, draining, deadlines, lost leases, and a gateway that goes away.

use std::process::Stdio;

use nix::sys::signal::Signal;
use tokio_util::sync::CancellationToken;

use super::*;
use crate::stand_ins::{model, northwind, status};

/// A stage whose site holds back its home page until the token is cancelled.
async fn held_stage() -> (Stage, StandIn, CancellationToken) {
    let release = CancellationToken::new();
    let (stage, site) = tokio::join!(Stage::new(), northwind(&[]).holding("/", &release).start());
    (stage, site, release)
}

async fn listed_when(stage: &Stage, what: &str, is_so: impl Fn(&Value) -> bool) -> Value {
    eventually(what, async || stage.sasha.run(&["workers", "list"]).await.get(0).cloned().filter(&is_so)).await
}

#[tokio::test]
async fn a_worker_does_as_many_runs_at_once_as_it_has_slots() {
    let (stage, site, release) = held_stage().await;
    let (bob, cat) = tokio::join!(stage.sasha.researcher("bob"), stage.sasha.researcher("cat"));
    let _worker = Process::spawn(stage.worker_command(&[&site], &[]).args(["--slots", "2"]));
    for member in [&stage.ann, &bob, &cat] {
        start(member, RUN).await;
    }
    let listed = listed_when(&stage, "both slots are busy", |worker| worker["busy"] == 2).await;
    assert_eq!(listed["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(cat.call("checkSurvey", json!({ "runId": RUN })).await["progress"]["stage"], "queued");
    release.cancel();
    for member in [&stage.ann, &bob, &cat] {
        assert_eq!(ending(&ended(member, RUN).await), ("completed", None));
    }
}

#[tokio::test]
async fn on_sigterm_it_finishes_its_run_and_claims_no_other() {
    let (stage, site, release) = held_stage().await;
    let bob = stage.sasha.researcher("bob").await;
    let mut worker = stage.worker(&[&site], &[]);
    start(&stage.ann, RUN).await;
    site.asked_for("/").await;
    worker.signal(Signal::SIGTERM);
    listed_when(&stage, "it is draining", |worker| worker["state"] == "draining").await;
    start(&bob, RUN).await;
    release.cancel();
    assert!(worker.child.wait().await.unwrap().success());
    assert_eq!(ending(&ended(&stage.ann, RUN).await), ("completed", None));
    assert_eq!(bob.call("checkSurvey", json!({ "runId": RUN })).await["progress"]["stage"], "queued");
}

#[tokio::test]
async fn a_second_signal_stops_it_at_once_and_leaves_no_folder() {
    let (stage, site, _release) = held_stage().await;
    let mut worker = stage.worker(&[&site], &[]);
    start(&stage.ann, RUN).await;
    site.asked_for("/").await;
    worker.signal(Signal::SIGINT);
    logged(&worker, "another signal stops them").await;
    assert!(!worker.stop().await.success());
    assert!(stage.run_folders().is_empty());
}

#[tokio::test]
async fn a_run_lives_through_a_restart_of_the_gateway() {
    let (mut stage, site, release) = held_stage().await;
    let worker = stage.worker(&[&site], &[]);
    start(&stage.ann, RUN).await;
    site.asked_for("/").await;
    stage.sasha.gateway.process.signal(Signal::SIGSTOP);
    release.cancel();
    site.asked_for("/legal").await;
    stage.sasha.crash_and_restart().await;
    logged(&worker, "the gateway did not answer").await;
    stage.ann.http = crate::harness::http();
    let run = ended(&stage.ann, RUN).await;
    assert_eq!((ending(&run), &run["attempt"]), (("completed", None), &json!(1)));

    start(&stage.ann, "second-run").await;
    assert_eq!(ending(&ended(&stage.ann, "second-run").await), ("completed", None));
}

#[tokio::test]
async fn at_the_deadline_it_delivers_what_it_has() {
    let (stage, site, model) = tokio::join!(Stage::new(), northwind(&[]).start(), model(|_| std::future::pending()));
    stage.sasha.set("research.timeout_seconds", "30").await;
    let run = stage.survey(&[&site], &compatible(&v1(&model))).await;
    assert_eq!(run["status"], "timeout");
    assert!(warnings(&run).contains("time limit") && run["receipt"]["usage"]["inputTokens"] != 0, "{run}");
    assert!(!run["receipt"]["created"].to_string().contains("citations"));
    assert!(stage.document("_setup-public-context-run").await.contains("time limit"));
}

#[tokio::test]
async fn a_cancelled_run_is_stopped_and_its_folder_removed() {
    let (stage, site, _release) = held_stage().await;
    let worker = stage.worker(&[&site], &[]);
    let started = start(&stage.ann, RUN).await;
    site.asked_for("/").await;
    assert_eq!(stage.run_folders().len(), 1);
    stage.sasha.run(&["runs", "cancel", started["executionId"].as_str().unwrap()]).await;
    logged(&worker, "gave up a run").await;
    assert!(stage.run_folders().is_empty());
}

#[tokio::test]
async fn a_worker_that_was_paused_past_its_lease_writes_nothing() {
    let (stage, site, release) = held_stage().await;
    stage.sasha.set("research.lease_seconds", "4").await;
    let worker = stage.worker(&[&site], &[]);
    start(&stage.ann, RUN).await;
    site.asked_for("/").await;
    worker.signal(Signal::SIGSTOP);
    release.cancel();
    assert_eq!(ending(&ended(&stage.ann, RUN).await), ("failed", Some("interrupted")));
    let before = stage.ann.paths().await;
    worker.signal(Signal::SIGCONT);
    logged(&worker, "the lease is lost").await;
    assert_eq!(stage.ann.paths().await, before);
}

#[tokio::test]
async fn the_gateways_own_worker_drains_when_let_go_and_ends_when_the_gateway_is_killed() {
    for killed in [false, true] {
        let (mut stage, site, release) = held_stage().await;
        let mut worker =
            Process::spawn(stage.worker_command(&[&site], &[]).arg("--exit-with-stdin").stdin(Stdio::piped()));
        start(&stage.ann, RUN).await;
        site.asked_for("/").await;
        drop(worker.child.stdin.take());
        if killed {
            stage.sasha.gateway.process.kill().await;
        } else {
            release.cancel();
            assert_eq!(ending(&ended(&stage.ann, RUN).await), ("completed", None));
        }
        assert!(worker.child.wait().await.unwrap().success());
        assert_eq!(worker.log().contains("gave up a run"), killed);
        assert!(stage.run_folders().is_empty());
    }
}

#[tokio::test]
async fn a_bad_token_or_another_protocol_ends_it_with_the_gateways_words() {
    let stage = Stage::new().await;
    let output = stage.worker_command(&[], &[("SASHA_WORKER_TOKEN", &stage.ann.token)]).output().await.unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("refused this worker"));

    // The real gateway, behind a relay that makes the worker's requests those of another version.
    let gateway = stage.sasha.url().to_owned();
    let relay = StandIn::start(&[], move |request| {
        let mut headers = request.headers.clone();
        headers.insert("sasha-protocol", 99.into());
        let forwarded = crate::harness::http().post(format!("{gateway}{}", request.path())).headers(headers);
        async move {
            let reply = forwarded.body(request.body).send().await.unwrap();
            axum::response::IntoResponse::into_response((status(reply.status().as_u16()), reply.bytes().await.unwrap()))
        }
    });
    let (relay, mut worker) = (relay.await, Sasha::isolated(WORKER));
    let output =
        worker.args(["--gateway", &relay.origin]).env("SASHA_WORKER_TOKEN", &stage.token).output().await.unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("and the worker 99"));
}

#[tokio::test]
async fn a_wrong_variable_is_named_at_the_start() {
    let cases: [(&[(&str, &str)], &str); 7] = [
        (&[("SASHA_WORKER_TOKEN", " ")], "SASHA_WORKER_TOKEN is not set"),
        (&[("SASHA_WORKER_OFFLINE", "ture")], "SASHA_WORKER_OFFLINE must be true or false"),
        (&[("SASHA_WORKER_MIRRORS", "example.com")], "SASHA_WORKER_MIRRORS: `example.com` is not of the form"),
        (&[("SASHA_SEARXNG_URL", "localhost:8080")], "SASHA_SEARXNG_URL must be a URL"),
        (&[("SASHA_MODEL_URL", "http://127.0.0.1:9/v1")], "SASHA_MODEL must name a model"),
        (&[("SASHA_MODEL", "claude-sonnet-4-5")], "SASHA_MODEL_KEY is needed"),
        (&[("SASHA_MODEL", "mystery")], "no provider is known for \"mystery\""),
    ];
    for (variables, complaint) in cases {
        let mut worker = Sasha::isolated(WORKER);
        worker
            .args(["--gateway", "http://127.0.0.1:9"])
            .env("SASHA_WORKER_TOKEN", "token")
            .envs(variables.iter().copied());
        let output = worker.output().await.unwrap();
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(complaint), "{output:?}");
    }
}
