//! The model's client: each provider's API, and failures that pass or last.

use std::sync::atomic::{AtomicBool, Ordering};

use axum::response::IntoResponse;

use super::*;
use crate::stand_ins::{Call, Said, model, northwind, status};

#[tokio::test]
async fn each_provider_gets_its_key_a_schema_and_a_limit_and_its_usage_is_counted() {
    let site = northwind(&[]).start().await;
    let providers = [
        ("claude-sonnet-4-5", "/v1/messages"),
        ("gpt-4.1-mini", "/v1/chat/completions"),
        ("gpt-5-mini", "/v1/responses"),
        ("gemini-2.5-flash", "/v1beta/models/gemini-2.5-flash:generateContent"),
    ];
    for (name, path) in providers {
        let model = model(async |call: Call| Said { usage: Some((100, 7)), ..call.say_nothing() });
        let (stage, model) = tokio::join!(Stage::new(), model);
        let run = stage.survey(&[&site, &model], &[("SASHA_MODEL", name), ("SASHA_MODEL_KEY", "the-key")]).await;
        let calls = model.requests();
        assert!(!calls.is_empty() && ending(&run) == ("completed", None), "{name}: {run}");
        assert_eq!(
            run["receipt"]["usage"],
            json!({ "inputTokens": 100 * calls.len(), "outputTokens": 7 * calls.len() })
        );
        for request in calls {
            let call = Call::of(&request);
            assert_eq!((request.path(), call.key.as_str(), &call.schema["type"]), (path, "the-key", &json!("object")));
        }
    }
}

#[tokio::test]
async fn a_compatible_server_gets_the_name_as_typed_and_its_tokens_are_estimated() {
    let chatty = |call: &Call| format!("Here it is:\n```json\n{}\n```", call.say_nothing().text);
    let model = model(move |call: Call| async move { Said { usage: None, ..call.say(chatty(&call)) } });
    let (stage, site, model) = tokio::join!(Stage::new(), northwind(&[]).start(), model);
    let run = stage.survey(&[&site], &compatible(&v1(&model))).await;
    assert_eq!(ending(&run), ("completed", None));
    let bytes: usize = model.requests().iter().map(|request| Call::of(request).text.len()).sum();
    let usage = &run["receipt"]["usage"];
    assert!(usage["inputTokens"].as_u64().unwrap() >= bytes as u64 / 4 && usage["outputTokens"] != 0, "{usage}");
    for body in model.requests().iter().map(|request| request.json()) {
        assert_eq!((&body["model"], &body["reasoning_effort"]), (&json!("local-model-max"), &Value::Null));
    }
}

#[tokio::test]
async fn a_rate_limit_an_outage_and_invalid_json_are_retried() {
    let garbled = AtomicBool::new(true);
    let model = model(move |call: Call| {
        std::future::ready(if garbled.swap(false, Ordering::Relaxed) {
            call.say("{\"a\": ")
        } else {
            call.say_nothing()
        })
    });
    let (stage, site, model) = tokio::join!(Stage::new(), northwind(&[]).start(), model);
    let mut failures = [429, 503].into_iter();
    model.interrupt(move |_| failures.next().map(|code| (status(code), [("retry-after", "1")]).into_response()));
    assert_eq!(ending(&stage.survey(&[&site], &compatible(&v1(&model))).await), ("completed", None));
}

#[tokio::test]
async fn a_model_that_spends_its_output_on_reasoning_is_given_room_for_it() {
    let model = model(async |call: Call| {
        let cut_off = call.max_tokens <= 2000;
        let answer = if cut_off { String::new() } else { call.say_nothing().text };
        Said { cut_off, ..call.say(format!("<think>Let me see {{this}}.</think>{answer}")) }
    });
    let (stage, site, model) = tokio::join!(Stage::new(), northwind(&[]).start(), model);
    assert_eq!(ending(&stage.survey(&[&site], &compatible(&v1(&model))).await), ("completed", None));
    let calls: Vec<Call> = model.requests().iter().map(Call::of).collect();
    assert!(calls.iter().any(|again| again.text == calls[0].text && again.max_tokens == calls[0].max_tokens + 2000));
}

#[tokio::test]
async fn a_server_without_schemas_is_given_the_schema_in_words() {
    let model = model(async |call: Call| {
        let (_, schema) = call.text.split_once("Reply in JSON with this schema: ").unwrap();
        Call { schema: serde_json::from_str(schema.lines().next().unwrap()).unwrap(), ..call }.say_nothing()
    });
    let (stage, site, model) = tokio::join!(Stage::new(), northwind(&[]).start(), model);
    model.interrupt(|request| {
        let unknown = request.json()["response_format"]["type"] != "json_object";
        unknown.then(|| (status(400), "This response_format type is unavailable").into_response())
    });
    assert_eq!(ending(&stage.survey(&[&site], &compatible(&v1(&model))).await), ("completed", None));
}

#[tokio::test]
async fn a_model_that_stays_down_leaves_a_partial_run_that_the_next_attempt_finishes() {
    let (stage, site, model) =
        tokio::join!(Stage::new(), northwind(&[]).start(), model(async |call: Call| call.say_nothing()));
    model.fail(usize::MAX, (status(500), "the provider's own words"));
    let run = stage.survey(&[&site], &compatible(&v1(&model))).await;
    assert_eq!(ending(&run), ("partial", None));
    assert!(warnings(&run).contains("HTTP 500") && !warnings(&run).contains("own words"), "{run}");
    assert_eq!(run["receipt"]["usage"], json!({ "inputTokens": 0, "outputTokens": 0 }));
    assert!(!run["receipt"]["created"].to_string().contains("citations"));

    model.interrupt(|_| None);
    let run = stage.survey(&[&site], &compatible(&v1(&model))).await;
    assert_eq!((ending(&run), &run["attempt"]), (("completed", None), &json!(2)));
    assert!(stage.documents().await.contains("01234567"));
}
