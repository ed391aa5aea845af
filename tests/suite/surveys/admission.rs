//! Who may start a run, where, and with what.

use serde_json::json;

use super::*;

async fn lacks_both(client: &Client) {
    client.lacks(START).await;
    client.lacks("checkSurvey").await;
}

#[tokio::test]
async fn the_tools_are_absent_unless_every_condition_holds() {
    let sasha = Sasha::start().await;
    let ann = sasha.researcher("ann").await;
    let has_both = async || {
        let names = ann.tool_names().await;
        assert!([START, "checkSurvey"].iter().all(|tool| names.contains(&tool.to_string())), "{names:?}");
    };
    has_both().await;

    let all = ["knowledge:read", "knowledge:write", "skills:run-contained"];
    for missing in all {
        lacks_both(&sasha.scoped(&ann, &Vec::from_iter(all.into_iter().filter(|scope| *scope != missing))).await).await;
    }
    for (option, without, with) in
        [("--role", "staff", "member"), ("--role", "admin", "member"), ("--research", "deny", "allow")]
    {
        sasha.run(&["user", "set", &ann.email, option, without]).await;
        lacks_both(&ann).await;
        sasha.run(&["user", "set", &ann.email, option, with]).await;
    }
    sasha.set("writing.home", "false").await;
    has_both().await;
    sasha.set("writing.shared", "false").await;
    lacks_both(&ann).await;
    sasha.set("writing.home", "true").await;
    has_both().await;
    sasha.set("research.enabled", "false").await;
    lacks_both(&ann).await;
}

#[tokio::test]
async fn a_start_says_what_it_will_create_and_what_it_can_only_suggest() {
    let (_sasha, ann, worker) = stage().await;
    ann.write(&path_of("offer-surface"), "Ours").await;
    let identity = json!({ "website": " example.com ", "tradingName": null, "ownerNotes": "Private", "leaders": [{ "name": "Jo" }] });
    let mut arguments = starting_as(&ann, RUN, identity);
    arguments["identity"] = arguments["identity"].to_string().into();

    let started = ann.call(START, arguments).await;
    let will_create = Vec::from_iter(DOCUMENTS.into_iter().filter(|document| *document != "offer-surface"));
    let expected = json!({
        "runId": RUN, "executionId": started["executionId"], "attempt": 1, "status": "running",
        "target": { "brain": brain_of(&ann) }, "willCreate": will_create, "willSuggest": ["offer-surface"],
    });
    assert_eq!(started, expected);
    let run = check(&ann, RUN).await;
    assert_eq!((ending(&run), run.get("receipt")), (("running", None), None));
    assert_eq!(
        (&run["progress"]["stage"], &run["progress"]["waiting"]),
        (&json!("queued"), &json!("Waiting for a worker"))
    );

    let assignment = worker.claim().await.assignment;
    assert_eq!(assignment["lease"]["execution_id"], started["executionId"]);
    assert_eq!(assignment["identity"]["website"], "https://example.com/");
    assert_eq!(assignment["wanted"], json!(DOCUMENTS));
    assert!(!assignment.to_string().contains("Private"), "{assignment}");
}

#[tokio::test]
async fn bad_arguments_are_named_and_start_nothing() {
    let (sasha, ann, _) = stage().await;
    let identity = |changes| starting_as(&ann, RUN, changes);
    for (arguments, fields) in [
        (starting(&ann, "with:colon"), "runId"),
        (starting(&ann, "seven77"), "runId"),
        (starting(&ann, &"a".repeat(65)), "runId"),
        (with(starting(&ann, RUN), json!({ "depth": 2 })), "depth"),
        (with(starting(&ann, RUN), json!({ "identity": null })), "identity"),
        (identity(json!({ "vatNumber": "1" })), "identity.vatNumber"),
        (identity(json!({ "legalName": null, "website": null })), "identity.legalName, identity.website"),
        (identity(json!({ "legalName": "  " })), "identity.legalName"),
        (identity(json!({ "legalName": "Two\nlines" })), "identity.legalName"),
        (identity(json!({ "website": "ftp://example.com" })), "identity.website"),
        (identity(json!({ "companyNumber": 1234567 })), "identity.companyNumber"),
        (identity(json!({ "leaders": [{ "name": "Jo", "age": 40 }] })), "identity.leaders.0.age"),
        (identity(json!({ "ownerNotes": "é".repeat(1001) })), "identity.ownerNotes"),
        (identity(json!({ "ownerNotes": "a\0b" })), "identity.ownerNotes"),
    ] {
        assert_eq!(ann.refusal(START, arguments).await, format!("invalid_input:arguments_invalid ({fields})"));
    }
    let too_long = ann.refusal("checkSurvey", json!({ "runId": RUN, "waitSeconds": 51 })).await;
    assert_eq!(too_long, "invalid_input:arguments_invalid (waitSeconds)");
    assert_eq!(sasha.run(&["runs", "list"]).await, json!([]));
    ann.call(START, identity(json!({ "ownerNotes": "é".repeat(1000) }))).await;
}

#[tokio::test]
async fn a_brain_that_the_person_cannot_write_is_not_found() {
    let (sasha, ann, worker) = stage().await;
    let bob = sasha.researcher("bob").await;
    sasha.project("read-only", &[(&ann, "read")]).await;
    sasha.project("hidden", &[]).await;
    sasha.project("team", &[(&ann, "write")]).await;
    let at = |brain: &str| with(starting(&ann, RUN), json!({ "brain": brain }));

    let (outside, others) = (format!("{}/../x", ann.home), brain_of(&bob));
    for brain in ["read-only/b", "hidden/b", "nowhere/b", "", "team/a\0", &ann.home, &outside, &others] {
        assert_eq!(ann.refusal(START, at(brain)).await, "Not found", "{brain}");
    }
    sasha.set("writing.home", "false").await;
    assert_eq!(ann.refusal(START, starting(&ann, RUN)).await, "Not found");
    assert_eq!(sasha.run(&["runs", "list"]).await, json!([]));

    ann.call(START, at("team/clients/northwind")).await;
    worker.complete().await;
    ann.call("readDoc", json!({ "project": "team", "path": "clients/northwind/brain.md" })).await;
}

#[tokio::test]
async fn runs_and_brains_belong_to_their_person() {
    let (sasha, ann, _) = stage().await;
    let (bob, admin) = tokio::join!(sasha.researcher("bob"), sasha.person("root", "admin"));
    let anns = start(&ann, RUN).await;
    for run_id in [RUN, "never-started"] {
        assert_eq!(bob.refusal("checkSurvey", json!({ "runId": run_id })).await, "Not found");
    }
    for other in [&bob, &admin] {
        assert_eq!(other.refusal("getBrain", json!({ "brain": brain_of(&ann) })).await, "Not found");
    }
    assert_ne!(start(&bob, RUN).await["executionId"], anns["executionId"]);
}
