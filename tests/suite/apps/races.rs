//! Calls that arrive together, at two gateways.

use futures::future::join_all;
use sqlx::Executor;

use super::*;
use crate::harness::eventually;

/// Has every call asked about first, and then says yes to all at once. Gives the results and the error codes.
async fn race(sasha: &Sasha, user: &User, tool: &str, calls: Vec<Value>) -> (Vec<Value>, Vec<Value>) {
    let replica = sasha.replica().await;
    let users = [user.clone(), User { client: user.client.at(&replica.url), ..user.clone() }];
    let mut questions = Vec::new();
    for call in &calls {
        questions.push(user.begin(tool, call).await);
    }
    let answers = calls.iter().zip(&questions).zip(users.iter().cycle());
    let results = join_all(answers.map(|((call, asked), user)| user.answer(tool, call, asked, "accept"))).await;
    let outcomes: Vec<_> = results.into_iter().map(unpack).collect();
    let codes = outcomes.iter().filter_map(|outcome| Some(outcome.as_ref().err()?["code"].clone())).collect();
    (outcomes.into_iter().flatten().collect(), codes)
}

#[tokio::test]
async fn sixteen_calls_with_one_key_change_the_data_once() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let calls = [("entries__create", creating(entry(1))), ("log_time", keyed(json!({ "input": entry(1) })))];
    for (before, (tool, call)) in calls.into_iter().enumerate() {
        let (results, codes) = race(&sasha, &ann, tool, vec![call; 16]).await;
        assert!(!results.is_empty() && results.iter().all(|result| *result == results[0]), "{results:?}");
        assert!(codes.iter().all(|code| code == "APP_BUSY"), "{codes:?}");
        assert_eq!(ann.rows("entries").await.len(), before + 1);
    }
}

#[tokio::test]
async fn of_sixteen_updates_from_one_version_one_wins() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let row = ann.create("entries", entry(20)).await;
    let updates = (1..=16).map(|hours| updating(&row, json!({ "hours": hours }))).collect();
    let (won, codes) = race(&sasha, &ann, "entries__update", updates).await;
    assert_eq!(codes, vec!["APP_CONFLICT"; 15]);
    assert_eq!(won[0]["row"]["_sasha_version"], 2);
    assert_eq!(ann.rows("entries").await, [won[0]["row"].clone()]);
}

#[tokio::test]
async fn racing_actions_never_pass_the_days_limit() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let calls = (0..16).map(|_| keyed(json!({ "input": entry(5) }))).collect();
    let (logged, codes) = race(&sasha, &ann, "log_time", calls).await;
    assert_eq!((logged.len(), codes), (4, vec![json!("APP_ACTION_FAILED"); 12]));
    assert_eq!(ann.rows("entries").await.len(), 4);
}

#[tokio::test]
async fn a_key_is_busy_while_its_change_is_under_way() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let update = updating(&ann.create("entries", entry(1)).await, json!({ "hours": 2 }));
    let (mut holder, mut watcher) = (sasha.database.connect().await, sasha.database.connect().await);
    holder.execute("BEGIN; SELECT FROM app_timesheet.entries FOR UPDATE").await.unwrap();
    let second = async {
        let waiting = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        eventually("the first call waits", async || watcher.fetch_optional(waiting).await.unwrap()).await;
        let error = ann.attempt("entries__update", update.clone()).await.unwrap_err();
        holder.execute("COMMIT").await.unwrap();
        error
    };
    let (first, error) = tokio::join!(ann.call("entries__update", update.clone()), second);
    assert_eq!((&error["code"], &error["retryable"]), (&json!("APP_BUSY"), &json!(true)));
    assert_eq!(ann.call("entries__update", update).await, first);
}
