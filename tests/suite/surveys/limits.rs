//! The five limits, and how budgets are reserved and released.

use chrono::Timelike;
use futures::future::join_all;
use regex::Regex;
use serde_json::json;

use super::played::spent;
use super::*;

/// The limit's name and the details in a refusal.
fn parts(refusal: &str) -> (String, Value) {
    let form = Regex::new(r"rate_limited:(\w+) \(recoverable: [^()]+\) (\{.*\})$").unwrap();
    let parts = form.captures(refusal).unwrap_or_else(|| panic!("{refusal}"));
    (parts[1].to_owned(), serde_json::from_str(&parts[2]).unwrap())
}

async fn limit(member: &Client) -> (String, Value) {
    parts(&member.refusal(START, starting(member, "refused-run")).await)
}

async fn refused_until_midnight(member: &Client, name: &str) {
    let to_midnight = || 86_400 - u64::from(chrono::Utc::now().num_seconds_from_midnight());
    let (most, (limit, details), least) = (to_midnight(), limit(member).await, to_midnight());
    assert_eq!((limit.as_str(), details.as_object().unwrap().len()), (name, 1));
    assert!((least..=most).contains(&details["retryAfterSeconds"].as_u64().unwrap()), "{details}");
}

#[tokio::test]
async fn the_limits_are_tried_in_order() {
    let (sasha, ann, worker) = stage().await;
    start(&ann, RUN).await;
    let caps = [
        "member_daily_runs",
        "member_daily_tokens",
        "instance_concurrent_runs",
        "instance_daily_runs",
        "instance_daily_tokens",
    ];
    for cap in caps {
        sasha.set(&format!("research.{cap}"), "0").await;
    }
    let lift = async |index: usize| sasha.set(&format!("research.{}", caps[index]), "1000000").await;

    let refusal = ann.refusal(START, starting(&ann, "second-run")).await;
    assert!(refusal.starts_with("rate_limited:member_run_in_progress (recoverable: "), "{refusal}");
    assert!(refusal.ends_with(r#") {"retryAfterSeconds":120,"runId":"first-run"}"#), "{refusal}");
    worker.complete().await;
    refused_until_midnight(&ann, "member_daily_cap").await;
    lift(0).await;
    refused_until_midnight(&ann, "member_token_budget").await;
    lift(1).await;
    assert_eq!(limit(&ann).await, ("instance_busy".to_owned(), json!({ "retryAfterSeconds": 120 })));
    lift(2).await;
    refused_until_midnight(&ann, "instance_daily_cap").await;
    lift(3).await;
    refused_until_midnight(&ann, "instance_daily_cap").await;
    lift(4).await;
    assert_eq!(start(&ann, "refused-run").await["attempt"], 1);
}

#[tokio::test]
async fn each_claimed_attempt_counts_until_the_day_ends() {
    let (sasha, ann, worker) = stage().await;
    sasha.set("research.member_daily_runs", "0").await;
    sasha.run(&["user", "set", &ann.email, "--daily-runs", "2"]).await;
    let unclaimed = start(&ann, RUN).await;
    sasha.run(&["runs", "cancel", unclaimed["executionId"].as_str().unwrap()]).await;
    for _ in 0..2 {
        start(&ann, RUN).await;
        worker.claim().await.deliver(json!({ "ending": "no_sources" })).await;
    }
    refused_until_midnight(&ann, "member_daily_cap").await;
    sasha.database.execute("UPDATE runs SET day = day - 1").await;
    assert_eq!(start(&ann, RUN).await["attempt"], 4);
}

#[tokio::test]
async fn a_run_reserves_its_allowance_and_releases_what_it_did_not_spend() {
    let (sasha, ann, worker) = stage().await;
    let (bob, cat) = tokio::join!(sasha.researcher("bob"), sasha.researcher("cat"));
    sasha.set("research.run_tokens", "1000").await;
    sasha.set("research.instance_daily_tokens", "1500").await;
    sasha.run(&["user", "set", &cat.email, "--daily-tokens", "300"]).await;
    let begin = async |member: &Client, allowance: u64| {
        start(member, RUN).await;
        let job = worker.claim().await;
        assert_eq!(job.assignment["token_allowance"], allowance);
        job
    };

    let (anns, bobs) = (begin(&ann, 1000).await, begin(&bob, 500).await);
    refused_until_midnight(&cat, "instance_daily_cap").await;
    anns.deliver(with(spent(100, 50), json!({ "ending": "internal" }))).await;
    begin(&cat, 300).await.deliver(spent(200, 100)).await;
    refused_until_midnight(&cat, "member_token_budget").await;

    // A call that was under way when the run ended is charged in full.
    bobs.heartbeat(with(spent(30, 20), json!({ "tokens_in_flight": 200 }))).await;
    sasha.run(&["runs", "cancel", bobs.assignment["lease"]["execution_id"].as_str().unwrap()]).await;
    assert_eq!(check(&bob, RUN).await["receipt"]["usage"], spent(30, 20)["usage"]);
    begin(&ann, 1500 - 150 - 300 - 250).await;
    let today = &sasha.run(&["runs", "usage", "--days", "2"]).await[1];
    assert_eq!((&today["runs"], &today["tokens"]), (&json!(4), &json!(700)));
}

#[tokio::test]
async fn fifty_racing_starts_across_gateways_admit_exactly_the_cap() {
    let sasha = Sasha::start().await;
    let replicas = [sasha.replica().await, sasha.replica().await];
    let urls = [sasha.url(), &replicas[0].url, &replicas[1].url];
    let mut members = Vec::new();
    for (number, url) in (0..50).zip(urls.iter().cycle()) {
        members.push(sasha.researcher(&format!("member{number}")).await.at(url));
    }
    let race = async |run_id, admitted: usize, limit: &str| {
        let outcomes = join_all(members.iter().map(|member| member.attempt(START, starting(member, run_id)))).await;
        let limits: Vec<String> =
            outcomes.iter().filter_map(|outcome| Some(parts(outcome.as_ref().err()?).0)).collect();
        assert_eq!(limits, vec![limit; 50 - admitted]);
        for started in outcomes.iter().flatten() {
            sasha.run(&["runs", "cancel", started["executionId"].as_str().unwrap()]).await;
        }
    };
    race("concurrent", 8, "instance_busy").await;
    sasha.set("research.instance_daily_runs", "5").await;
    race("daily-runs", 5, "instance_daily_cap").await;
    sasha.set("research.instance_daily_tokens", "250000").await;
    race("daily-tokens", 3, "instance_daily_cap").await;

    let one = Vec::from_iter(urls.map(|url| members[0].at(url)));
    let starts = (0..50).map(|number| one[number % 3].attempt(START, starting(&one[0], &format!("own-run-{number}"))));
    assert_eq!(join_all(starts).await.iter().flatten().count(), 1);
}
