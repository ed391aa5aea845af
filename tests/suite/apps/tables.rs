//! The table tools' results, limits and refusals.

use super::*;

#[tokio::test]
async fn a_week_is_totalled_and_an_entry_corrected() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let csv = "id,date,project,hours\n409,2026-09-27,Client onboarding,3\n410,2026-09-28,Client onboarding,7.5\n\
               411,2026-10-04,Regional health review,14\n412,2026-10-01,Regional health review,8\n";
    import(&sasha, &["timesheet", "entries", "--owner", &ann.client.email], csv).await.unwrap();
    let week = [condition("date", "gte", "2026-09-28"), condition("date", "lte", "2026-10-04")];
    let metrics = json!({ "totalHours": { "sum": "hours" } });
    let by_project = json!({ "aggregation": { "where": week, "groupBy": ["project"], "metrics": metrics } });
    assert_eq!(
        ann.call("entries__aggregate", by_project).await.to_string(),
        r#"{"groups":[{"project":"Client onboarding","totalHours":7.5},{"project":"Regional health review","totalHours":22}]}"#
    );
    let in_all = ann.call("entries__aggregate", json!({ "aggregation": { "where": week, "metrics": metrics } })).await;
    assert_eq!(in_all, json!({ "groups": [{ "totalHours": 29.5 }], "totalHours": 29.5 }));

    assert_eq!(ann.call("entries__get", json!({ "id": 412 })).await["row"]["_sasha_version"], 1);
    let fix =
        json!({ "id": 412, "changes": { "hours": 7 }, "expectedVersion": 1, "idempotencyKey": "fix-entry-412-hours" });
    let row = json!({
        "id": 412, "created_by": ann.client.id, "date": "2026-10-01", "project": "Regional health review",
        "hours": 7, "note": null, "_sasha_version": 2,
    });
    assert_eq!(ann.call("entries__update", fix).await.to_string(), json!({ "row": row }).to_string());
    assert_eq!(ann.create("entries", entry(1)).await["id"], 413);
    assert_eq!(ann.call("entries__delete", deleting(&row)).await, json!({ "deleted": 1 }));
    assert_eq!(ann.refusal("entries__get", json!({ "id": 412 })).await, "APP_RECORD_NOT_FOUND");
}

#[tokio::test]
async fn values_come_back_exactly_whatever_the_time_zone() {
    let package = Package::of_columns("i integer, r real, n numeric, s text, b boolean, d date, at timestamp, j json");
    let (mut sasha, ann) = start(package.path()).await;
    let far_away = "DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET timezone = ''Pacific/Kiritimati''', current_database()); END $$";
    sasha.database.execute(far_away).await;
    sasha.crash_and_restart().await;
    let cases = [
        ("i", json!(9007199254740993_i64), json!("9007199254740993")),
        ("i", json!("-9223372036854775808"), json!("-9223372036854775808")),
        ("i", json!(7.0), json!(7)),
        ("r", json!(0.1), json!(0.1)),
        ("r", json!(1e300), json!(1e300)),
        ("n", json!(7.1), json!(7.1)),
        ("n", json!("12345678901234567890.120"), json!("12345678901234567890.12")),
        ("s", json!("'; -- \"é\" \\ 🙂\n"), json!("'; -- \"é\" \\ 🙂\n")),
        ("b", json!(false), json!(false)),
        ("d", json!("2026-12-31"), json!("2026-12-31")),
        ("at", json!("2026-12-31T23:30:00.25-02:00"), json!("2027-01-01T01:30:00.250Z")),
        ("at", json!("2026-12-31 23:30"), json!("2026-12-31T23:30:00Z")),
        ("j", json!({ "a": [1, null, "x"] }), json!({ "a": [1, null, "x"] })),
        ("j", json!("just text"), json!("just text")),
    ];
    for (name, sent, expected) in cases {
        let arguments = creating(json!({ name: sent }));
        let made = ann.call("t__create", arguments.clone()).await;
        assert_eq!(made["row"][name], expected);
        assert_eq!(ann.call("t__create", arguments).await, made, "the replay of {name}");
        for found_by in [condition(name, "eq", sent.clone()), condition(name, "in", [sent])] {
            assert_eq!(ann.query("t", json!({ "where": [found_by] })).await, [made["row"].clone()]);
        }
    }
    let too_deep = (0..65).fold(json!(1), |inner, _| json!([inner]));
    for (name, value) in
        [("j", too_deep), ("j", json!({ "\0": 1 })), ("i", json!(1e17)), ("r", json!("NaN")), ("d", json!("26-1-2"))]
    {
        assert_eq!(
            ann.refusal("t__create", creating(json!({ name: value }))).await,
            format!("APP_INPUT_INVALID {name}")
        );
    }
}

#[tokio::test]
async fn numeric_digits_and_sums_are_exact() {
    let (_sasha, ann) = start(Package::of_columns("n numeric").path()).await;
    let sum =
        async || ann.call("t__aggregate", json!({ "aggregation": { "metrics": { "sum": { "sum": "n" } } } })).await;
    assert_eq!(sum().await["sum"], Value::Null);
    for n in [0.1, 0.2] {
        ann.create("t", json!({ "n": n })).await;
    }
    assert_eq!(sum().await["sum"], 0.3);

    let request = ann
        .client
        .request("tools/call", json!({ "name": ann.tool("t__create"), "arguments": creating(json!({ "n": "N" })) }));
    let (http, request) = request.build_split();
    let mut request = request.unwrap();
    let body =
        str::from_utf8(request.body().unwrap().as_bytes().unwrap()).unwrap().replace("\"N\"", "12345678901234567.89");
    *request.body_mut() = Some(body.into());
    assert!(http.execute(request).await.unwrap().text().await.unwrap().contains("12345678901234567.89"));

    let long = ann.create("t", json!(r#"{"n": 12345678901234567.89}"#)).await;
    assert_eq!(long["n"], "12345678901234567.89");
    ann.create("t", json!({ "n": 12345678901234568_i64 })).await;
    let conditions = r#"[{"field": "n", "operator": "eq", "value": 12345678901234567.89}]"#;
    assert_eq!(ann.query("t", json!({ "where": conditions })).await, [long]);
}

#[tokio::test]
async fn text_operators_ignore_case_and_take_wildcards_literally() {
    let (sasha, ann) = start(Package::of_columns("s text").path()).await;
    import(&sasha, &["demo", "t"], "s\na_b\na b\n100%\n100 x\nC:\\dir\nÉCOLE\n").await.unwrap();
    let cases = [
        ("contains", "A_B", json!(["a_b"])),
        ("contains", "0%", json!(["100%"])),
        ("contains", "\\", json!(["C:\\dir"])),
        ("starts-with", "éco", json!(["ÉCOLE"])),
        ("contains", "e\u{301}c", json!(["ÉCOLE"])),
        ("starts-with", "b", json!([])),
    ];
    for (operator, text, expected) in cases {
        assert_eq!(column(&ann.query("t", json!({ "where": [condition("s", operator, text)] })).await, "s"), expected);
    }
}

#[tokio::test]
async fn paging_by_an_unselected_column_with_nulls_and_ties_gives_each_row_once() {
    let (sasha, ann) = start(Package::of_columns("rank integer").path()).await;
    import(&sasha, &["demo", "t"], "id,rank\n1,\n2,5\n3,5\n4,\n5,1\n6,5\n").await.unwrap();
    let query =
        |direction| json!({ "select": ["id"], "orderBy": [{ "field": "rank", "direction": direction }], "limit": 2 });
    assert_eq!(column(&ann.query("t", query("asc")).await, "id"), json!([5, 2, 3, 6, 1, 4]));
    assert_eq!(column(&ann.query("t", query("desc")).await, "id"), json!([2, 3, 6, 5, 1, 4]));

    let first = ann.call("t__list", json!({ "query": query("asc") })).await;
    assert_eq!(first["rows"], json!([{ "id": 5, "_sasha_version": 1 }, { "id": 2, "_sasha_version": 1 }]));
    let cursor = json!({ "cursor": first["nextCursor"] });
    let filtered = with(query("asc"), json!({ "where": [condition("id", "gt", 0)] }));
    for other in [query("desc"), filtered] {
        let refusal = ann.refusal("t__list", json!({ "query": with(other, cursor.clone()) })).await;
        assert_eq!(refusal, "APP_INPUT_INVALID query.cursor");
    }
    ann.call("t__delete", deleting(&first["rows"][1])).await;
    assert_eq!(column(&ann.query("t", with(query("asc"), cursor)).await, "id"), json!([3, 6, 1, 4]));
}

#[tokio::test]
async fn a_page_has_50_rows_and_too_many_groups_are_refused() {
    let (sasha, ann) = start(Package::of_columns("n integer").path()).await;
    let csv: String = (0..=10_000).map(|n| format!("{n}\n")).collect();
    import(&sasha, &["demo", "t"], format!("n\n{csv}")).await.unwrap();
    assert_eq!(ann.call("t__list", json!({})).await["rows"].as_array().unwrap().len(), 50);
    let from = |n| json!({ "aggregation": { "where": [condition("n", "gte", n)], "groupBy": ["n"], "metrics": { "rows": { "count": true } } } });
    assert_eq!(ann.call("t__aggregate", from(1)).await["groups"].as_array().unwrap().len(), 10_000);
    assert_eq!(ann.refusal("t__aggregate", from(0)).await, "APP_INPUT_INVALID aggregation.groupBy");
}

#[tokio::test]
async fn null_means_absent_and_an_object_may_come_as_a_string() {
    let (_sasha, ann) = start(&example("timesheet")).await;
    let made = ann
        .call(
            "entries__create",
            json!({ "values": entry(2).to_string(), "idempotencyKey": "k", "confirmationToken": null }),
        )
        .await;
    let reordered =
        json!({ "idempotencyKey": "k", "values": { "hours": 2, "project": "Audit", "date": "2026-10-01" } });
    assert_eq!(unpack(ann.begin("entries__create", &reordered).await), Ok(made.clone()));
    let nulls = json!({ "select": null, "where": null, "orderBy": null, "limit": null, "cursor": null });
    for query in [
        Value::Null,
        json!(nulls.to_string()),
        json!({ "where": json!([condition("note", "eq", Value::Null)]).to_string() }),
    ] {
        assert_eq!(ann.call("entries__list", json!({ "query": query })).await, json!({ "rows": [made["row"]] }));
    }
}

#[tokio::test]
async fn a_bad_read_is_refused_with_the_part_that_is_wrong() {
    let (_sasha, ann) = start(&example("timesheet")).await;
    let by_date = json!({ "field": "date", "direction": "asc" });
    let queries = [
        (json!({ "limit": 201 }), "APP_INPUT_INVALID query.limit"),
        (json!({ "limit": 0 }), "APP_INPUT_INVALID query.limit"),
        (json!({ "offset": 5 }), "APP_INPUT_INVALID query.offset"),
        (json!({ "cursor": "abc" }), "APP_INPUT_INVALID query.cursor"),
        (json!({ "select": vec!["id"; 51] }), "APP_INPUT_INVALID query.select"),
        (json!({ "select": ["rate"] }), "APP_FIELD_UNDECLARED rate"),
        (json!({ "orderBy": [{ "field": "date" }] }), "APP_INPUT_INVALID query.orderBy[0].direction"),
        (json!({ "orderBy": vec![by_date; 4] }), "APP_INPUT_INVALID query.orderBy"),
        (json!({ "where": vec![condition("id", "gt", 0); 21] }), "APP_INPUT_INVALID query.where"),
        (json!({ "where": [condition("rate", "eq", 1)] }), "APP_FIELD_UNDECLARED rate"),
        (json!({ "where": [condition("hours", "like", 1)] }), "APP_INPUT_INVALID query.where[0].operator"),
        (json!({ "where": [condition("hours", "contains", "1")] }), "APP_INPUT_INVALID query.where[0].operator"),
        (json!({ "where": [condition("date", "eq", "2026-02-30")] }), "APP_INPUT_INVALID query.where[0].value"),
        (json!({ "where": [condition("hours", "lt", Value::Null)] }), "APP_INPUT_INVALID query.where[0].value"),
        (json!({ "where": [condition("hours", "in", 1)] }), "APP_INPUT_INVALID query.where[0].value"),
    ];
    for (query, expected) in queries {
        assert_eq!(ann.refusal("entries__list", json!({ "query": query })).await, expected);
    }
    let count = json!({ "count": true });
    let eleven: serde_json::Map<_, _> = (0..11).map(|n| (format!("m{n}"), count.clone())).collect();
    let aggregations = [
        (json!({ "metrics": {} }), "aggregation.metrics"),
        (json!({ "metrics": eleven }), "aggregation.metrics"),
        (json!({ "metrics": { "groups": count } }), "aggregation.metrics.groups"),
        (json!({ "metrics": { "date": count }, "groupBy": ["date"] }), "aggregation.metrics.date"),
        (json!({ "metrics": { "m": count }, "groupBy": ["id", "date", "note", "hours"] }), "aggregation.groupBy"),
        (json!({ "metrics": { "m": { "count": false } } }), "aggregation.metrics.m.count"),
        (json!({ "metrics": { "m": { "sum": "note" } } }), "aggregation.metrics.m.sum"),
        (json!({ "metrics": { "m": { "min": "id", "max": "id" } } }), "aggregation.metrics.m"),
    ];
    for (aggregation, field) in aggregations {
        let refusal = ann.refusal("entries__aggregate", json!({ "aggregation": aggregation })).await;
        assert_eq!(refusal, format!("APP_INPUT_INVALID {field}"));
    }
    assert_eq!(ann.refusal("entries__get", json!({ "id": 1.5 })).await, "APP_INPUT_INVALID id");
}

#[tokio::test]
async fn a_bad_change_is_refused_before_anyone_is_asked() {
    let (_sasha, ann) = start(&example("timesheet")).await;
    let first = creating(entry(1));
    let row = ann.call("entries__create", first.clone()).await["row"].take();
    let changes = [
        (json!({}), "APP_INPUT_INVALID changes"),
        (json!({ "id": 9 }), "APP_FIELD_UNDECLARED id"),
        (json!({ "created_by": ann.client.id }), "APP_FIELD_UNDECLARED created_by"),
        (json!({ "_sasha_version": 9 }), "APP_FIELD_UNDECLARED _sasha_version"),
        (json!({ "rate": 9 }), "APP_FIELD_UNDECLARED rate"),
        (json!({ "hours": "many" }), "APP_INPUT_INVALID hours"),
        (json!({ "hours": 25 }), "APP_INPUT_INVALID hours"),
        (json!({ "project": "x".repeat(2501) }), "APP_INPUT_INVALID project"),
        (json!({ "project": null }), "APP_INPUT_INVALID project"),
        (json!({ "note": "a\0b" }), "APP_INPUT_INVALID note"),
    ];
    for (changes, expected) in changes {
        assert_eq!(ann.refusal("entries__update", updating(&row, changes)).await, expected);
    }
    let update = updating(&row, json!({ "hours": 2 }));
    let others = [
        (json!({ "idempotencyKey": "" }), "APP_INPUT_INVALID idempotencyKey"),
        (json!({ "idempotencyKey": "k".repeat(129) }), "APP_INPUT_INVALID idempotencyKey"),
        (json!({ "idempotencyKey": first["idempotencyKey"] }), "APP_IDEMPOTENCY_MISMATCH"),
        (json!({ "expectedVersion": null }), "APP_INPUT_INVALID expectedVersion"),
        (json!({ "expectedVersion": 2 }), "APP_CONFLICT"),
        (json!({ "id": 99 }), "APP_RECORD_NOT_FOUND"),
    ];
    for (wrong, expected) in others {
        assert_eq!(ann.refusal("entries__update", with(update.clone(), wrong)).await, expected);
    }
    assert_eq!(ann.refusal("entries__create", creating(json!({ "hours": 1 }))).await, "APP_INPUT_INVALID date");
    assert_eq!(ann.rows("entries").await, [row]);
    let longest_key = json!({ "idempotencyKey": "é".repeat(128) });
    assert_eq!(ann.call("entries__update", with(update, longest_key)).await["row"]["hours"], 2);
}

#[tokio::test]
async fn a_retry_gets_the_first_result_and_asks_nobody() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let create = creating(entry(1));
    let created = ann.call("entries__create", create.clone()).await;
    let update = updating(&created["row"], json!({ "hours": 2 }));
    let updated = ann.call("entries__update", update.clone()).await;
    let delete = deleting(&updated["row"]);
    let deleted = ann.call("entries__delete", delete.clone()).await;
    let calls = [
        ("entries__create", &create, created),
        ("entries__update", &update, updated),
        ("entries__delete", &delete, deleted),
    ];
    for (tool, arguments, first) in calls {
        assert_eq!(unpack(ann.begin(tool, arguments).await), Ok(first));
    }
    assert!(ann.rows("entries").await.is_empty());

    let bob = User::granted(&sasha, "timesheet", "bob").await;
    assert_eq!(bob.call("entries__create", create).await["row"]["created_by"], bob.client.id);
}
