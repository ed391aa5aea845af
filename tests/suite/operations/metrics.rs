//! Metrics and logs.

use serde_json::{Value, json};

use super::probe;
use crate::harness::{Sasha, http};
use crate::surveys::{self, played};

#[tokio::test]
async fn metrics_count_calls_runs_tokens_and_refusals_on_their_own_address() {
    let sasha = Sasha::start_with(&["--metrics-listen", "127.0.0.1:0"], &[]).await;
    let (ann, worker) = (sasha.researcher("ann").await, played::Worker::join(&sasha).await);
    surveys::start(&ann, "first-run").await;
    worker.claim().await.deliver(played::spent(30, 12)).await;
    surveys::start(&ann, "second-run").await;
    ann.refusal("surveyPublicContext", surveys::starting(&ann, "third-run")).await;
    ann.lacks("madeUpTool").await;

    let address = sasha.gateway.announced["metricsListen"].as_str().unwrap();
    let text = http().get(format!("http://{address}/metrics")).send().await.unwrap().text().await.unwrap();
    for line in [
        r#"sasha_tool_calls_total{tool="surveyPublicContext",outcome="ok"} 2"#,
        r#"sasha_tool_calls_total{tool="surveyPublicContext",outcome="refused"} 1"#,
        r#"sasha_tool_calls_total{tool="unknown",outcome="absent"} 1"#,
        r#"sasha_tool_call_seconds_bucket{tool="surveyPublicContext",le="+Inf"} 3"#,
        r#"sasha_http_requests_total{route="/fleet/deliver",status="200"} 1"#,
        r#"sasha_refusals_total{limit="member_run_in_progress"} 1"#,
        r#"sasha_refusals_total{limit="instance_busy"} 0"#,
        r#"sasha_runs{status="completed"} 1"#,
        r#"sasha_workers{state="live"} 1"#,
        "sasha_queue_depth 1",
        "sasha_runs_active 1",
        "sasha_tokens_spent_today 42",
        "sasha_tokens_held_today 100042",
        "sasha_database_up 1",
    ] {
        assert!(text.lines().any(|found| found == line), "no {line} in\n{text}");
    }
    assert!(!text.contains("madeUpTool") && !text.contains("ann@"));
    assert_eq!(probe(&sasha, "/metrics").await, 404);
}

#[tokio::test]
async fn logs_tie_a_fault_to_its_request_and_hold_no_secret_or_text() {
    let sasha = Sasha::start_with(&[], &[("SASHA_LOG", "trace")]).await;
    let (ann, worker) = (sasha.researcher("ann").await, played::Worker::join(&sasha).await);
    let mut start = surveys::starting(&ann, "first-run");
    start["identity"]["ownerNotes"] = "Confidential notes".into();
    ann.call("surveyPublicContext", start).await;
    worker.complete().await;
    probe(&sasha, "/invite/Confidential").await;

    sasha.database.execute("ALTER TABLE documents ADD CHECK (bytes < 0) NOT VALID").await;
    let write = json!({ "name": "writeDoc", "arguments": ann.creating("Confidential.md", "Confidential text") });
    let response = ann.request("tools/call", write).header("x-request-id", "from-the-proxy").send().await.unwrap();
    assert_eq!(response.headers()["x-request-id"], "from-the-proxy");
    let reply: Value = response.json().await.unwrap();
    let text = reply["result"]["content"][0]["text"].as_str().unwrap();
    let id = text.strip_prefix("Error in writeDoc: internal:unexpected_error diagnosticId ").unwrap();

    let log = sasha.gateway.process.log();
    let line: Value = serde_json::from_str(log.lines().find(|line| line.contains(id)).unwrap()).unwrap();
    assert_eq!((&line["level"], &line["span"]["request_id"]), (&json!("ERROR"), &json!("from-the-proxy")));
    for private in ["Confidential", "It audits", &ann.token, &worker.token] {
        assert!(!log.contains(private), "{private} is in the log");
    }
    let odd = ann.request("tools/list", json!({})).header("x-request-id", "a \"quoted\" id").send().await.unwrap();
    assert!(odd.headers()["x-request-id"].to_str().unwrap().parse::<u64>().is_ok());
}
