//! Budgets are hard, whatever the model does and whatever becomes of the worker.

use super::*;
use crate::stand_ins::{Call, Said, model, northwind};

fn total(run: &Value) -> u64 {
    let usage = &run["receipt"]["usage"];
    usage["inputTokens"].as_u64().unwrap() + usage["outputTokens"].as_u64().unwrap()
}

/// The most that a call can cost: a token for each byte, and all the output that it may have.
fn worst_case(call: &Call) -> (u64, u64) {
    (call.text.len() as u64, call.max_tokens)
}

#[tokio::test]
async fn the_costliest_possible_model_stays_within_the_allowance() {
    let site = northwind(&[]).start().await;
    for allowance in [500, 12_000] {
        let model = model(async |call: Call| Said { usage: Some(worst_case(&call)), ..call.say_nothing() });
        let (stage, model) = tokio::join!(Stage::new(), model);
        stage.sasha.set("research.run_tokens", &allowance.to_string()).await;
        let run = stage.survey(&[&site], &compatible(&v1(&model))).await;
        let billed = model.requests().iter().map(|request| worst_case(&Call::of(request))).map(|(a, b)| a + b).sum();
        assert_eq!((ending(&run), total(&run)), (("partial", None), billed));
        assert!(billed <= allowance && (billed > 0) == (allowance > 500), "{billed} of {allowance}");
        assert!(warnings(&run).contains("budget"), "{run}");
    }
}

#[tokio::test]
async fn replies_that_are_cut_off_are_paid_for_and_end_the_run_as_partial() {
    let model = model(async |call: Call| Said { cut_off: true, usage: Some((10, 20)), ..call.say("{\"a\": [") });
    let (stage, site, model) = tokio::join!(Stage::new(), northwind(&[]).start(), model);
    let run = stage.survey(&[&site], &compatible(&v1(&model))).await;
    assert_eq!((ending(&run), total(&run)), (("partial", None), 30 * model.requests().len() as u64));
}

#[tokio::test]
async fn a_call_under_way_is_charged_when_its_worker_is_killed() {
    let (stage, site, model) = tokio::join!(Stage::new(), northwind(&[]).start(), model(|_| std::future::pending()));
    let mut worker = stage.worker(&[&site], &compatible(&v1(&model)));
    let started = start(&stage.ann, RUN).await;
    model.asked_for("/v1/chat/completions").await;
    worker.kill().await;
    stage.sasha.run(&["runs", "cancel", started["executionId"].as_str().unwrap()]).await;
    let (input, output) = worst_case(&Call::of(&model.requests()[0]));
    let run = ended(&stage.ann, RUN).await;
    assert!(run["tokensSpent"].as_u64().unwrap() >= input + output, "{run}");
}
