//! What apps do that no peer does: large tables, a person's rows among many, actions, and long tool lists.

use std::process::Command;
use std::time::Instant;

use chrono::{Days, NaiveDate};
use rand::RngExt;
use serde_json::json;

use crate::Bench;
use crate::connection::{Connection, field};
use crate::load::{Caller, Side};
use crate::server::Sasha;
use crate::tables::{PROJECTS, ROWS, TIMESHEET, approved, count, entries, import, timesheet};

pub async fn run(bench: &Bench) {
    at_a_million_rows(bench).await;
    among_others(bench, "100,000", ROWS).await;
    among_others(bench, "1,000,000", 10 * ROWS).await;
    with_fifty_apps(bench).await;
}

/// The member owns a thousand of the table's rows.
async fn among_others(bench: &Bench, size: &str, rows: u64) {
    let names = ["list 50 own rows", "sum 1,000 own rows", "action, with approval"]
        .map(|it| format!("{it}, in a table of {size}"));
    if !bench.wants(&names.each_ref().map(String::as_str)) {
        return;
    }
    let (sasha, others) = timesheet(rows - 1000);
    sasha.run(&["user", "add", "other@example.com", "--role", "member"]);
    import(&sasha, &others, "other@example.com");
    import(&sasha, &entries(&sasha, 1000), Sasha::MEMBER);

    let list = async |connection: &mut Connection, _: &mut Caller| {
        let query = r#"{"query":{"orderBy":[{"field":"date","direction":"desc"}]}}"#;
        assert_eq!(count(&connection.call("app__timesheet__entries__list", query).await, "hours"), 50);
    };
    bench.compare(&names[0], vec![Side::new(&sasha.server, &list)]).await;
    let sum = async |connection: &mut Connection, _: &mut Caller| {
        let aggregation = r#"{"aggregation":{"groupBy":["project"],"metrics":{"total":{"sum":"hours"}}}}"#;
        let reply = connection.call("app__timesheet__entries__aggregate", aggregation).await;
        assert_eq!(count(&reply, "total"), PROJECTS as usize);
    };
    bench.compare(&names[1], vec![Side::new(&sasha.server, &sum)]).await;
    let action = async |connection: &mut Connection, caller: &mut Caller| {
        let date = NaiveDate::from_ymd_opt(2030, 1, 1).unwrap() + Days::new(caller.random.random_range(0..100_000));
        let input = json!({ "hours": 0.25, "project": "Audit", "date": date, "note": "New" });
        let arguments = json!({ "input": input, "idempotencyKey": format!("{:x}", rand::random::<u128>()) });
        assert_eq!(
            field(&approved(connection, "app__timesheet__log_time", &arguments.to_string()).await, "note"),
            "New"
        );
    };
    bench.compare(&names[2], vec![Side::new(&sasha.server, &action).connections(1)]).await;
}

async fn at_a_million_rows(bench: &Bench) {
    const MILLION: u64 = 10 * ROWS;
    let names = ["import 1,000,000 rows", "first, then last page of 1,000,000 rows"];
    if !bench.wants(&names) {
        return;
    }
    let (sasha, file) = timesheet(MILLION);
    let started = Instant::now();
    let memory = import(&sasha, &file, Sasha::MEMBER);
    println!(
        "| {}, in rows a second | Sasha | {:.0} | | | | | {memory:.0} |",
        names[0],
        MILLION as f64 / started.elapsed().as_secs_f64()
    );

    let tool = "app__timesheet__entries__list";
    let mut connection = Connection::open(&sasha.server).await;
    for direction in ["asc", "desc"] {
        let page = |limit: u64, cursor: Option<&str>| {
            json!({ "query": { "orderBy": [{ "field": "date", "direction": direction }], "limit": limit, "cursor": cursor } }).to_string()
        };
        let (mut cursor, mut left) = (None, MILLION - 50);
        while left > 0 {
            let reply = connection.call(tool, &page(left.min(200), cursor.as_deref())).await;
            (cursor, left) = (Some(field(&reply, "nextCursor").to_owned()), left.saturating_sub(200));
        }
        let [first, last] = [(page(50, None), 1), (page(50, cursor.as_deref()), 0)].map(|(arguments, cursors)| {
            async move |connection: &mut Connection, _: &mut Caller| {
                let reply = connection.call(tool, &arguments).await;
                assert_eq!((count(&reply, "hours"), count(&reply, "nextCursor")), (50, cursors));
            }
        });
        let sides = vec![Side::new(&sasha.server, &first), Side::new(&sasha.server, &last)];
        bench.compare(&format!("{}, {direction}", names[1]), sides).await;
    }
}

async fn with_fifty_apps(bench: &Bench) {
    let name = "tools/list with 50 apps";
    if !bench.wants(&[name]) {
        return;
    }
    let sasha = Sasha::start();
    let package = sasha.folder.path().join("package");
    assert!(Command::new("cp").arg("-R").arg(TIMESHEET).arg(&package).status().unwrap().success());
    let manifest = std::fs::read_to_string(package.join("APP.md")).unwrap();
    for id in (1..=50).map(|n| format!("app{n}")) {
        std::fs::write(package.join("APP.md"), manifest.replace("id: timesheet", &format!("id: {id}"))).unwrap();
        sasha.run(&["app", "install", package.to_str().unwrap()]);
        sasha.run(&["app", "grant", &id, Sasha::MEMBER, "use"]);
    }
    let list = async |connection: &mut Connection, _: &mut Caller| {
        assert_eq!(connection.request("tools/list", "{}").await.matches(r#""name":"app__"#).count(), 50 * 14);
    };
    bench.compare(name, vec![Side::new(&sasha.server, &list).connections(1)]).await;
}
