//! No row changes without a person's yes.

use futures::StreamExt;
use sqlx::Executor;

use super::*;
use crate::harness::{LEGACY, events, eventually};

#[tokio::test]
async fn the_person_sees_the_effects_and_decides_on_both_protocol_generations() {
    let (sasha, ann) = start(&example("timesheet")).await;
    for version in [MODERN, LEGACY, "2025-06-18"] {
        let row = ann.create("entries", entry(8)).await;
        let (client, tool) = (ann.client.speaking(version, true).await, ann.tool("entries__update"));
        let arguments = updating(&row, json!({ "hours": 7, "note": "one\n\u{202e}two" }));
        for action in ["decline", "cancel"] {
            let error = unpack(client.answering(&tool, arguments.clone(), action).await.1).unwrap_err();
            assert_eq!(error["code"], "APP_CONFIRMATION_DECLINED");
            assert!(
                error["details"]["approvalUrl"].as_str().unwrap().starts_with(&format!("{}/changes/", sasha.url()))
            );
            assert_eq!(ann.call("entries__get", json!({ "id": row["id"] })).await["row"], row);
        }
        let (question, result) = client.answering(&tool, arguments, "accept").await;
        let effects =
            format!("Change row {} of entries\n  hours: 8 → 7\n  note: null → \"one\\n\\u202etwo\"", row["id"]);
        assert_eq!(question, format!("Approve this change in the app Timesheet?\n\n{effects}"));
        assert_eq!(unpack(result).unwrap()["row"]["hours"], 7);
    }
}

#[tokio::test]
async fn an_answer_on_a_2025_revision_counts_at_any_gateway_but_only_from_its_person() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let (replica, bob) = tokio::join!(sasha.replica(), User::granted(&sasha, "timesheet", "bob"));
    let (client, bob) = tokio::join!(ann.client.speaking(LEGACY, true), bob.client.speaking(LEGACY, true));
    for (bobs, anns, rows) in [("accept", "decline", 0), ("decline", "accept", 1)] {
        let call = json!({ "name": ann.tool("entries__create"), "arguments": creating(entry(1)) });
        let mut stream = events(client.request("tools/call", call).send().await.unwrap());
        let question = stream.next().await.unwrap();
        bob.at(&replica.url).send_answer(&question, bobs).await;
        client.at(&replica.url).send_answer(&question, anns).await;
        let result = unpack(stream.next().await.unwrap()["result"].take());
        assert_eq!((result.is_ok(), ann.rows("entries").await.len()), (rows == 1, rows));
    }
}

#[tokio::test]
async fn a_client_that_cannot_ask_gets_the_same_link_each_time() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let plain = ann.without_forms().await;
    for (tool, arguments) in
        [("entries__create", creating(entry(1))), ("log_time", keyed(json!({ "input": entry(1) })))]
    {
        let error = plain.error(tool, arguments.clone()).await;
        let link = error["details"]["approvalUrl"].as_str().unwrap();
        assert_eq!((&error["code"], &error["retryable"]), (&json!("APP_CONFIRMATION_REQUIRED"), &json!(false)));
        assert!(error["message"].as_str().unwrap().contains(link));
        let with_a_token = with(arguments.clone(), json!({ "confirmationToken": link.rsplit('/').next() }));
        for retry in [arguments.clone(), with_a_token] {
            assert_eq!(plain.error(tool, retry).await["message"], error["message"]);
        }
        sasha.database.execute("UPDATE app_pending_changes SET expires_at = now()").await;
        assert_ne!(plain.error(tool, arguments).await["details"]["approvalUrl"], link);
    }
    assert!(ann.rows("entries").await.is_empty());
}

#[tokio::test]
async fn a_yes_counts_once_for_its_own_question_and_not_for_long() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let bob = User::granted(&sasha, "timesheet", "bob").await;
    let (tool, arguments) = ("entries__create", creating(entry(1)));
    let asked = ann.begin(tool, &arguments).await;
    for other in [with(arguments.clone(), json!({ "values": entry(9) })), keyed(arguments.clone())] {
        assert!(is_question(&ann.answer(tool, &other, &asked, "accept").await));
    }
    assert!(is_question(&bob.answer(tool, &arguments, &asked, "accept").await));
    assert!(is_question(&ann.answer(tool, &arguments, &json!({ "requestState": "made up" }), "accept").await));
    unpack(ann.answer(tool, &arguments, &asked, "decline").await).unwrap_err();
    let asked_again = ann.answer(tool, &arguments, &asked, "accept").await;
    sasha.database.execute("UPDATE app_tickets SET expires_at = now()").await;
    assert!(is_question(&ann.answer(tool, &arguments, &asked_again, "accept").await));
    assert!(ann.rows("entries").await.is_empty() && bob.rows("entries").await.is_empty());
}

#[tokio::test]
async fn version_and_access_are_checked_again_after_the_answer() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let row = ann.create("entries", entry(1)).await;
    let (delete, create) = (deleting(&row), creating(entry(3)));
    let (asked_delete, asked_create) =
        (ann.begin("entries__delete", &delete).await, ann.begin("entries__create", &create).await);
    let changed = ann.call("entries__update", updating(&row, json!({ "hours": 2 }))).await["row"].take();
    let code = |result| unpack(result).unwrap_err()["code"].take();
    assert_eq!(code(ann.answer("entries__delete", &delete, &asked_delete, "accept").await), "APP_CONFLICT");
    sasha.run(&["app", "grant", "timesheet", &ann.client.email, "none"]).await;
    assert_eq!(code(ann.answer("entries__create", &create, &asked_create, "accept").await), "APP_ACCESS_DENIED");
    sasha.run(&["app", "grant", "timesheet", &ann.client.email, "use"]).await;
    assert_eq!(ann.rows("entries").await, [changed]);
}

#[tokio::test]
async fn waiting_changes_are_capped_and_old_keys_forgotten() {
    let (mut sasha, ann) = start(&example("timesheet")).await;
    let plain = ann.without_forms().await;
    let mut connection = sasha.database.connect().await;
    plain.error("entries__create", creating(entry(1))).await;
    let copies = "INSERT INTO app_pending_changes
                  SELECT gen_random_uuid(), person_id, app_id, n, digest, tool, arguments, effects, terms, client
                  FROM app_pending_changes, generate_series(1, 1000) n";
    sasha.database.execute(copies).await;
    plain.error("entries__create", creating(entry(2))).await;
    assert_eq!(connection.fetch_all("SELECT FROM app_pending_changes").await.unwrap().len(), 1000);
    sasha.database.execute("UPDATE app_pending_changes SET arguments = repeat('x', 20000)").await;
    plain.error("entries__create", creating(entry(3))).await;
    assert!((800..840).contains(&connection.fetch_all("SELECT FROM app_pending_changes").await.unwrap().len()));

    let [old, recent] = ["old", "recent"].map(|key| json!({ "values": entry(1), "idempotencyKey": key }));
    ann.call("entries__create", old.clone()).await;
    let first = ann.call("entries__create", recent.clone()).await;
    let age = "UPDATE app_changes SET made_at = now() - interval '1 day' * CASE key WHEN 'old' THEN 31 ELSE 29 END";
    sasha.database.execute(age).await;
    sasha.crash_and_restart().await;
    eventually("the old key is free", async || is_question(&ann.begin("entries__create", &old).await).then_some(()))
        .await;
    assert_eq!(unpack(ann.begin("entries__create", &recent).await), Ok(first));
}
