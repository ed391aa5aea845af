//! An app's JavaScript.

use super::*;

/// A package with the shared table `t`, and actions of the given names and function bodies. Those named `peek…`
/// are not declared to change data.
fn with_actions(actions: &[(&str, &str)]) -> Package {
    let declare = |(name, _): &(&str, &str)| {
        format!("\n  {name}: {{ description: Test, changesData: {} }}", !name.starts_with("peek"))
    };
    let front =
        format!("tables: {{ t: {{ scope: shared }} }}\nactions:{}", actions.iter().map(declare).collect::<String>());
    let package =
        Package::new(&front, "CREATE TABLE t (id integer, n real CHECK (n >= 0), s text, parent integer REFERENCES t)");
    actions.iter().fold(package, |package, (name, body)| {
        package.with(
            &format!("actions/{name}.js"),
            &format!("export default async (input, {{ tables: {{ t }} }}) => {{\n{body}\n}}"),
        )
    })
}

#[tokio::test]
async fn log_time_applies_the_apps_rule() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let call = keyed(json!({ "input": with(entry(20), json!({ "note": null })) }));
    let (question, result) = ann.client.answering(&ann.tool("log_time"), call.clone(), "accept").await;
    assert!(
        question.ends_with("Add a row to entries\n  date: \"2026-10-01\"\n  project: \"Audit\"\n  hours: 20"),
        "{question}"
    );
    let result = unpack(result).unwrap();
    assert_eq!(result, json!({ "result": { "entry": ann.rows("entries").await[0], "dayTotal": 20 } }));
    assert_eq!(unpack(ann.begin("log_time", &call).await), Ok(result));
    assert_eq!(ann.refusal("log_time", with(call, json!({ "input": entry(1) }))).await, "APP_IDEMPOTENCY_MISMATCH");

    let error = ann.error("log_time", keyed(json!({ "input": entry(4.5) }))).await;
    assert!(
        error["message"].as_str().unwrap().ends_with("That would make 24.5 hours on 2026-10-01, and a day has 24.")
    );
    assert_eq!(error["details"]["place"], "actions/log-time.js:15");
    for (input, field) in [(entry("two"), "input.hours"), (json!({ "hours": 1 }), "input.project")] {
        assert_eq!(
            ann.refusal("log_time", keyed(json!({ "input": input }))).await,
            format!("APP_INPUT_INVALID {field}")
        );
    }
    let too_long = ann.error("log_time", keyed(json!({ "input": entry(9007199254740993_i64) }))).await;
    assert!(too_long["message"].as_str().unwrap().contains("more digits than JavaScript keeps"));
    assert_eq!(ann.rows("entries").await.len(), 1);
    let bob = User::granted(&sasha, "timesheet", "bob").await;
    assert_eq!(bob.call("log_time", keyed(json!({ "input": entry(20) }))).await["result"]["dayTotal"], 20);
}

#[tokio::test]
async fn equipment_is_lent_to_one_person_at_a_time() {
    let (sasha, ann) = start(&example("equipment")).await;
    let bob = User::granted(&sasha, "equipment", "bob").await;
    import(&sasha, &["equipment", "items"], "tag,name\nC1,Camera\nL1,Laptop\n").await.unwrap();
    import(&sasha, &["equipment", "loans"], "item_id,borrower,lent_on,due_on\n2,Cy,2020-01-01,2020-02-01\n")
        .await
        .unwrap();
    let borrow = || keyed(json!({ "input": { "tag": "C1", "due": "2999-01-01" } }));
    assert_eq!(ann.call("borrow", borrow()).await["result"]["borrower"], ann.client.email);
    assert!(bob.error("borrow", borrow()).await["message"].as_str().unwrap().contains("ann@example.com has Camera"));
    let by_hand = creating(json!({ "item_id": 1, "borrower": "Bob", "due_on": "2999-01-01" }));
    assert_eq!(bob.refusal("loans__create", by_hand).await, "APP_INPUT_INVALID item_id");
    ann.call("give_back", keyed(json!({ "input": { "tag": "C1" } }))).await;
    bob.call("borrow", borrow()).await;
    let late = json!([{ "tag": "L1", "name": "Laptop", "borrower": "Cy", "due_on": "2020-02-01" }]);
    assert_eq!(unpack(ann.begin("overdue", &json!({})).await).unwrap()["result"]["loans"], late);
}

#[tokio::test]
async fn an_action_that_goes_wrong_says_how_and_changes_nothing() {
    let cases = [
        ("loops", "t.create({ n: 1 }); for (;;) try { while (true); } catch {}", "more than 2 seconds"),
        ("hoards", "t.create({ n: 1 }); const all = []; for (;;) all.push('x'.repeat(1 << 22));", "64 MiB"),
        ("recurses", "t.create({ n: 1 }); const down = () => 1 + down(); down();", "stack"),
        ("throws", "t.create({ n: 1 }); throw 'Not today';", "Not today"),
        ("hangs", "t.create({ n: 1 }); await new Promise(() => {});", "never settles"),
        ("floods", "for (;;) try { t.create({ n: 1 }); } catch {}", "200 rows"),
        ("miscounts", "t.create({ n: undefined + 1 });", "n is NaN"),
        ("imports", "t.create({ n: 1 }); await import('os');", "os"),
        ("peek", "t.create({ n: 1 });", "changesData"),
    ];
    let (_sasha, ann) = start(with_actions(&cases.map(|(name, body, _)| (name, body))).path()).await;
    for (name, _, cause) in cases {
        let error = ann.error(name, if name == "peek" { json!({}) } else { keyed(json!({})) }).await;
        assert!(
            error["code"] == "APP_ACTION_FAILED" && error["message"].as_str().unwrap().contains(cause),
            "{name}: {error}"
        );
    }
    assert!(ann.rows("t").await.is_empty());
}

#[tokio::test]
async fn looping_actions_hold_up_no_other_call() {
    let (_sasha, ann) =
        start(with_actions(&[("peek-forever", "for (;;);"), ("add", "t.create({ n: 1 });")]).path()).await;
    let loops = futures::future::join_all((0..16).map(|_| ann.error("peek_forever", json!({}))));
    let others = async {
        ann.call("add", keyed(json!({}))).await;
        ann.rows("t").await.len()
    };
    tokio::select! {
        biased;
        _ = loops => panic!("the other calls waited for every loop"),
        rows = others => assert_eq!(rows, 1),
    }
}

#[tokio::test]
async fn a_tables_refusal_can_be_caught_and_otherwise_keeps_its_code() {
    let catches = "try { t.create({ n: -1 }); } catch (error) { return t.create({ s: error.code }).s; }";
    let (_sasha, ann) = start(with_actions(&[("catches", catches), ("misses", "t.create({ n: -1 });")]).path()).await;
    assert_eq!(ann.refusal("misses", keyed(json!({}))).await, "APP_INPUT_INVALID n");
    assert_eq!(ann.call("catches", keyed(json!({}))).await, json!({ "result": "APP_INPUT_INVALID" }));
}

#[tokio::test]
async fn the_real_run_commits_only_the_effects_that_were_approved() {
    let stamps = "const { id } = t.create({ n: Math.random(), s: new Date().toISOString() + Date.now() }); t.create({ parent: id });";
    let doubles = "for (const row of t.list().rows) t.update(row.id, { n: (row.n ?? 0) * 2 }, row._sasha_version);";
    let (_sasha, ann) = start(with_actions(&[("stamps", stamps), ("doubles", doubles)]).path()).await;
    assert_eq!(
        unpack(ann.begin("doubles", &keyed(json!({}))).await),
        Ok(json!({ "result": null })),
        "nothing to approve"
    );

    let (question, _) = ann.client.answering(&ann.tool("stamps"), keyed(json!({})), "accept").await;
    let rows = ann.rows("t").await;
    assert_eq!(rows[1]["parent"], rows[0]["id"]);
    assert!(question.contains(&format!("n: {}\n  s: {}", rows[0]["n"], rows[0]["s"])), "{question}");

    let call = keyed(json!({}));
    let asked = ann.begin("doubles", &call).await;
    ann.create("t", json!({ "n": 3 })).await;
    assert_eq!(unpack(ann.answer("doubles", &call, &asked, "accept").await).unwrap_err()["code"], "APP_CONFLICT");
    assert_eq!(column(&ann.rows("t").await, "_sasha_version"), json!([1, 1, 1]));
}
