//! Approval by a signed-in browser: at a change's link, and with a `confirmationToken`.

use super::*;
use crate::web::browser::{Browser, Page, path_of};

const APPROVE: &[(&str, &str)] = &[("decision", "approve")];

async fn link(user: &User, tool: &str, arguments: &Value) -> String {
    path_of(user.error(tool, arguments.clone()).await["details"]["approvalUrl"].as_str().unwrap())
}

#[tokio::test]
async fn only_the_person_signed_in_approves_at_the_link_and_then_the_retry_gets_the_result() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let (ann, bob) = (ann.without_forms().await, User::granted(&sasha, "timesheet", "bob").await);
    let (browser, bobs) = (Browser::sign_in(&sasha, &ann.client).await, Browser::sign_in(&sasha, &bob.client).await);
    let call = keyed(json!({ "input": { "project": "Audit", "hours": 2 } }));
    let path = link(&ann, "log_time", &call).await;

    assert_eq!(bobs.post(&path, APPROVE).await.status, 404);
    let (cookie_name, _) = browser.cookie.split_once('=').unwrap();
    let bearer = Browser { cookie: format!("{cookie_name}={}", ann.client.token), ..browser.clone() };
    Page::of(bearer.form(&path, APPROVE).bearer_auth(&ann.client.token)).await;
    assert_eq!(link(&ann, "log_time", &call).await, path);
    assert!(ann.rows("entries").await.is_empty());

    for _ in 0..2 {
        browser.submit(&path, APPROVE).await;
    }
    let rows = ann.rows("entries").await;
    assert_eq!(json!([ann.call("log_time", call).await["result"]["entry"]]), json!(rows));
}

#[tokio::test]
async fn a_link_never_approves_other_effects_than_it_showed() {
    let (sasha, ann) = start(&example("equipment")).await;
    let (plain, browser) = (ann.without_forms().await, Browser::sign_in(&sasha, &ann.client).await);
    let item = ann.create("items", json!({ "tag": "C1", "name": "Camera" })).await;
    let call = keyed(json!({ "input": { "tag": "C1", "due": "2999-01-01" } }));
    let first = link(&plain, "borrow", &call).await;
    ann.call("items__update", updating(&item, json!({ "tag": "C2" }))).await;
    let other = ann.create("items", json!({ "tag": "C1", "name": "Crane" })).await;
    assert_eq!(browser.post(&first, APPROVE).await.status, 409);

    let second = link(&plain, "borrow", &call).await;
    assert_eq!(browser.post(&first, APPROVE).await.status, 404);
    assert!(ann.rows("loans").await.is_empty());
    browser.submit(&second, APPROVE).await;
    assert_eq!(column(&ann.rows("loans").await, "item_id"), json!([other["id"]]));
}

#[tokio::test]
async fn a_long_value_is_cut_short_in_the_list_and_whole_on_its_own_page() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let (browser, note) = (Browser::sign_in(&sasha, &ann.client).await, "x".repeat(2500));
    let call = creating(with(entry(1), json!({ "note": note })));
    let path = link(&ann.without_forms().await, "entries__create", &call).await;
    assert!(browser.open("/changes").await.shows("x… and 500 more characters"));
    assert!(browser.open(&path).await.shows(&note));
}

#[tokio::test]
async fn a_confirmation_token_is_for_the_browser_that_got_it() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let browser = Browser::sign_in(&sasha, &ann.client).await;
    let (tool, arguments) = ("entries__create", creating(entry(2)));
    let call = async |token: Option<&str>| {
        let (name, arguments) = (ann.tool(tool), arguments.to_string());
        let mut fields = vec![("name", name.as_str()), ("arguments", &arguments)];
        fields.extend(token.map(|token| ("confirmationToken", token)));
        unpack(
            serde_json::from_str::<Value>(&browser.post("/apps/timesheet/call", &fields).await.html).unwrap()["result"]
                .take(),
        )
    };
    let confirmation = call(None).await.unwrap()["confirmation"].take();
    assert_eq!(confirmation["required"], true);
    assert_eq!(confirmation["effects"][0]["values"][2], json!({ "column": "hours", "before": null, "after": 2 }));
    let token = confirmation["confirmationToken"].as_str().unwrap();

    let with_token = with(arguments.clone(), json!({ "confirmationToken": token }));
    assert_eq!(ann.without_forms().await.refusal(tool, with_token).await, "APP_CONFIRMATION_REQUIRED");
    assert!(is_question(&ann.answer(tool, &arguments, &json!({ "requestState": token }), "accept").await));
    let clients_state = ann.begin(tool, &arguments).await["requestState"].take();
    assert_eq!(call(clients_state.as_str()).await.unwrap_err()["details"]["field"], "confirmationToken");
    assert!(ann.rows("entries").await.is_empty());
    assert_eq!(call(Some(token)).await.unwrap()["row"], ann.rows("entries").await[0]);
}
