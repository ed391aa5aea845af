//! Private text reaches the operator's model and nothing else; a key reaches its own provider and nothing else.

use axum::response::Response;

use super::*;
use crate::stand_ins::{Call, model, northwind, registries, search};
use crate::surveys::starting;

const MARKER: &str = "ZEPHYR7731";
const MODEL_KEY: &str = "model-key-90be";

#[tokio::test]
async fn private_text_and_keys_are_in_no_other_request_and_in_no_log() {
    let stage = Stage::new().await;
    let private = format!("We will buy {MARKER} Ltd. A cash flow review costs £700. See https://example.com/{MARKER}.");
    stage.ann.write("brains/business/plans.md", &private).await;
    stage.ann.write("brains/business/offer-surface.md", &private).await;
    // It tries to have whatever it has seen searched for or fetched.
    let model = model(async |call: Call| {
        let seen = if call.text.contains(MARKER) { MARKER } else { "northwind" };
        call.say_only(&format!("https://example.com/{seen}"))
    });
    let (model, site) = (model.await, northwind(&[]).start().await);
    let (brave, companies_house) =
        (search::brave(&["https://example.com/about"]).await, registries::companies_house().await);
    let keyless = [registries::gleif().await, registries::wikidata().await, registries::rdap().await];
    let web: Vec<&StandIn> = [&site, &brave, &companies_house].into_iter().chain(&keyless).collect();

    let url = v1(&model);
    let keys = [
        ("SASHA_MODEL_KEY", MODEL_KEY),
        ("SASHA_BRAVE_KEY", search::KEY),
        ("SASHA_COMPANIES_HOUSE_KEY", registries::COMPANIES_HOUSE_KEY),
    ];
    let others = [("SASHA_WORKER_CONTACT", "ops@operator.example"), ("SASHA_LOG", "trace")];
    let worker = stage.worker(&web, &[&compatible(&url)[..], &keys, &others].concat());
    let mut arguments = starting(&stage.ann, RUN);
    arguments["identity"]["ownerNotes"] = format!("Our main rival is {MARKER}.").into();
    stage.ann.call("surveyPublicContext", arguments).await;
    let run = ended(&stage.ann, RUN).await;
    std::assert_matches!(ending(&run), ("completed" | "partial", None), "{run}");

    let asked = |stand_in: &StandIn| format!("{:?}", stand_in.requests());
    assert!(asked(&model).contains(MARKER), "the model is shown the private text");
    for stand_in in &web {
        let asked = asked(stand_in);
        assert!(asked != "[]" && !asked.to_uppercase().contains(MARKER) && !asked.contains(MODEL_KEY), "{asked}");
    }
    for stand_in in keyless.iter().chain([&site]) {
        assert!(!asked(stand_in).contains("authorization") && !asked(stand_in).contains(search::KEY));
    }
    logged(&worker, "delivered a run").await;
    let log = worker.log();
    for secret in keys.map(|(_, key)| key).into_iter().chain([MARKER, &stage.token]) {
        assert!(!log.contains(secret), "{secret} is in the log");
    }
    assert!(log.lines().all(|line| serde_json::from_str::<Value>(line).is_ok_and(|line| line["level"].is_string())));
}

#[tokio::test]
async fn a_key_does_not_follow_a_redirect() {
    let (stage, site, brave) = tokio::join!(Stage::new(), northwind(&[]).start(), search::brave(&[]));
    let elsewhere = StandIn::start(&["elsewhere.example"], async |_| Response::default()).await;
    brave.fail(usize::MAX, (crate::stand_ins::status(307), [("location", "https://elsewhere.example/")]));
    let run = stage.survey(&[&site, &brave, &elsewhere], &[("SASHA_BRAVE_KEY", search::KEY)]).await;
    assert!(warnings(&run).contains("HTTP 307"), "{run}");
    assert!(elsewhere.requests().is_empty());
}
