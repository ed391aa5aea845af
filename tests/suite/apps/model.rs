//! Random filters, orders, pages and aggregates, against the same work done in memory.

use std::cmp::Ordering;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

const COLUMNS: [&str; 7] = ["i", "r", "n", "s", "b", "d", "at"];

/// Few values, so that rows tie. The numbers add up exactly as doubles.
fn values(column: &str) -> Vec<Value> {
    let values = match column {
        "id" => json!([1, 20, 45, 80]),
        "i" => json!([-3, 0, 2, 10]),
        "r" | "n" => json!([-1.5, 0, 0.25, 9, 10.5]),
        "s" => json!(["a", "A", "a_b", "a b", "ab%", "É", "é", "z"]),
        "b" => json!([false, true]),
        "d" => json!(["1999-12-31", "2026-01-01", "2026-01-02"]),
        _ => json!(["2026-01-01T00:00:00Z", "2026-01-01T23:59:59Z", "2026-01-02T00:00:00Z"]),
    };
    values.as_array().unwrap().iter().cloned().chain([Value::Null]).collect()
}

fn any_column() -> impl Strategy<Value = &'static str> {
    select([&COLUMNS[..], &["id"]].concat())
}

fn conditions() -> impl Strategy<Value = Vec<Value>> {
    let on_any = any_column().prop_flat_map(|field| {
        let present = select(values(field)).prop_filter("not null", |value| !value.is_null());
        prop_oneof![
            (select(&["eq", "neq"]), select(values(field))),
            (select(&["lt", "lte", "gt", "gte"]), present),
            (Just("in"), prop::collection::vec(select(values(field)), 0..4).prop_map(Value::from)),
        ]
        .prop_map(move |(operator, value)| condition(field, operator, value))
    });
    let on_text = (select(&["contains", "starts-with"]), select(&["a", "B", "_", "%", "é", ""]));
    prop::collection::vec(
        prop_oneof![6 => on_any, 1 => on_text.prop_map(|(operator, text)| condition("s", operator, text))],
        0..3,
    )
}

/// Nulls come last in either direction.
fn compare(a: &Value, b: &Value, descending: bool) -> Ordering {
    let order = match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64().partial_cmp(&b.as_f64()).unwrap(),
        (Value::String(a), Value::String(b)) => a.cmp(b),
        (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
        _ => return a.is_null().cmp(&b.is_null()),
    };
    if descending { order.reverse() } else { order }
}

fn meets(row: &Value, condition: &Value) -> bool {
    let (cell, value) = (&row[condition["field"].as_str().unwrap()], &condition["value"]);
    let lower = |text: &Value| text.as_str().unwrap().to_lowercase();
    match condition["operator"].as_str().unwrap() {
        "eq" => cell == value,
        "neq" => cell != value,
        "in" => value.as_array().unwrap().contains(cell),
        _ if cell.is_null() => false,
        "contains" => lower(cell).contains(&lower(value)),
        "starts-with" => lower(cell).starts_with(&lower(value)),
        "lt" => compare(cell, value, false).is_lt(),
        "lte" => compare(cell, value, false).is_le(),
        "gt" => compare(cell, value, false).is_gt(),
        _ => compare(cell, value, false).is_ge(),
    }
}

fn matching(rows: &[Value], conditions: &[Value], order: &[(&str, bool)]) -> Vec<Value> {
    let mut rows: Vec<_> = rows.iter().filter(|row| conditions.iter().all(|it| meets(row, it))).cloned().collect();
    rows.sort_by(|a, b| {
        order.iter().fold(Ordering::Equal, |so_far, (field, down)| so_far.then(compare(&a[field], &b[field], *down)))
    });
    rows
}

fn metric(rows: &[Value], function: &str, field: &str) -> Value {
    let mut cells: Vec<_> = rows.iter().map(|row| row[field].clone()).filter(|cell| !cell.is_null()).collect();
    cells.sort_by(|a, b| compare(a, b, false));
    let sum: f64 = cells.iter().filter_map(Value::as_f64).sum();
    match function {
        "count" => rows.len().into(),
        "countDistinct" => cells.chunk_by(Value::eq).count().into(),
        _ if cells.is_empty() => Value::Null,
        "sum" => sum.into(),
        "avg" => (sum / cells.len() as f64).into(),
        "min" => cells[0].clone(),
        _ => cells[cells.len() - 1].clone(),
    }
}

async fn check_list(user: &User, rows: &[Value], (conditions, order, limit): (Vec<Value>, Vec<(&str, bool)>, usize)) {
    let order_by =
        order.iter().map(|(field, down)| json!({ "field": field, "direction": if *down { "desc" } else { "asc" } }));
    let query = json!({ "where": conditions, "orderBy": order_by.collect::<Vec<_>>(), "limit": limit });
    assert_eq!(user.query("t", query.clone()).await, matching(rows, &conditions, &order), "{query}");
}

async fn check_aggregate(
    user: &User,
    rows: &[Value],
    (conditions, keys, (function, field)): (Vec<Value>, Vec<&str>, (&str, &str)),
) {
    let argument = if function == "count" { json!(true) } else { json!(field) };
    let aggregation = json!({ "where": conditions, "groupBy": keys, "metrics": { "m": { function: argument } } });
    let result = user.call("t__aggregate", json!({ "aggregation": aggregation })).await;
    let rows = matching(rows, &conditions, &keys.iter().map(|key| (*key, false)).collect::<Vec<_>>());
    let is_same_group = |a: &Value, b: &Value| keys.iter().all(|key| a[key] == b[key]);
    let groups: Vec<_> = if keys.is_empty() { vec![&rows[..]] } else { rows.chunk_by(is_same_group).collect() };
    assert_eq!(result["groups"].as_array().unwrap().len(), groups.len(), "{aggregation}");
    for (got, group) in result["groups"].as_array().unwrap().iter().zip(groups) {
        let expected = metric(group, function, field);
        let is_close = got["m"].as_f64().zip(expected.as_f64()).is_some_and(|(a, b)| (a - b).abs() < 1e-12);
        assert!(is_close || got["m"] == expected, "{aggregation}: {got}, not {expected}");
        assert!(group.iter().all(|row| is_same_group(got, row)), "{aggregation}: {got}");
    }
}

fn draw<T>(runner: &mut TestRunner, strategy: &impl Strategy<Value = T>) -> T {
    strategy.new_tree(runner).unwrap().current()
}

#[tokio::test]
async fn lists_and_aggregates_agree_with_a_model() {
    let schema = "CREATE TABLE t (id integer, owner integer, i integer, r real, n numeric, s text, b boolean, d date, at timestamp);
                  CREATE INDEX ON t (s, d DESC); CREATE INDEX ON t (n)";
    let (sasha, ann) = start(Package::new("tables: { t: { scope: owner, ownerColumn: owner } }", schema).path()).await;
    let people = [ann.client.id, ann.client.id, sasha.member("bob").await.id];
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(4), ..Config::default() });
    let (mut rows, mut csv) = (Vec::new(), format!("id,owner,{}\n", COLUMNS.join(",")));
    for id in 1..=90 {
        let mut row = json!({ "id": id, "owner": people[id % 3] });
        for name in COLUMNS {
            row[name] = draw(&mut runner, &select(values(name)));
        }
        let cells =
            row.as_object().unwrap().values().map(|cell| if cell.is_null() { String::new() } else { cell.to_string() });
        csv += &(cells.collect::<Vec<_>>().join(",") + "\n");
        rows.extend((row["owner"] == ann.client.id).then(|| with(row, json!({ "_sasha_version": 1 }))));
    }
    import(&sasha, &["demo", "t"], csv).await.unwrap();

    let lists = (conditions(), prop::collection::vec((any_column(), any::<bool>()), 0..=3), 3..40_usize);
    let metrics = prop_oneof![
        (select(&["sum", "avg"]), select(&["i", "r", "n"])),
        (select(&["count", "countDistinct", "min", "max"]), any_column()),
    ];
    let aggregates = (conditions(), prop::collection::vec(any_column(), 0..=3), metrics);
    for _ in 0..runner.config().cases {
        check_list(&ann, &rows, draw(&mut runner, &lists)).await;
        check_aggregate(&ann, &rows, draw(&mut runner, &aggregates)).await;
    }
}
