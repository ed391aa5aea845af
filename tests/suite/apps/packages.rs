//! Checking, installing, upgrading and removing.

use super::*;

const OWNED: &str = "tables: { t: { scope: owner, ownerColumn: owner } }";

fn owned(columns: &str, more: &str) -> Package {
    Package::new(OWNED, &format!("CREATE TABLE t (id integer, owner integer,\n{columns});\n{more}"))
}

#[tokio::test]
async fn a_flawed_package_is_named_by_file_and_line_and_installs_nothing() {
    let sasha = Sasha::with_defaults().await;
    let with_action = |name: &str, code| {
        let front = format!("tables: {{ t: {{ scope: shared }} }}\nactions:\n  {name}: {{ description: Go }}");
        Package::new(&front, "CREATE TABLE t (id integer)").with(&format!("actions/{name}.js"), code)
    };
    let cases = [
        (owned("a blob", ""), "schema.sql:2: blob is not a column type. Use integer"),
        (owned("a date CHECK (a > 5)", ""), "schema.sql:2: operator does not exist: date > integer"),
        (with_action("go", "export default () => {\n\n  let = = 1;\n}"), "actions/go.js:3: "),
        (with_action("go", "export const go = 1;"), "actions/go.js: its default export is not a function"),
        (with_action("open", "export default () => 1;"), "APP.md:7: two tools would be named app__demo__open"),
    ];
    for (package, expected) in cases {
        for verb in ["check", "install"] {
            let error = sasha.fail(&["app", verb, package.path()]).await;
            assert!(error.contains(expected), "{error}");
        }
    }
    assert_eq!(sasha.run(&["app", "check", &example("timesheet")]).await["valid"], true);
    assert_eq!(sasha.run(&["app", "list"]).await, json!([]));
    let schemas = sqlx::query(r"SELECT FROM pg_namespace WHERE nspname LIKE 'app\_%'");
    assert!(schemas.fetch_all(&mut sasha.database.connect().await).await.unwrap().is_empty());
}

#[tokio::test]
async fn two_apps_cannot_share_tool_names() {
    let sasha = Sasha::with_defaults().await;
    let named =
        |id| Package(TempDir::new().unwrap()).with("APP.md", &format!("---\nid: {id}\nname: X\ndata: none\n---\n"));
    sasha.run(&["app", "install", named("a-b").path()]).await;
    assert!(sasha.fail(&["app", "install", named("a_b").path()]).await.contains("would collide"));
}

#[tokio::test]
async fn an_upgrade_adds_and_keeps_the_rows() {
    let first = owned("a integer NOT NULL CHECK (a < 5) UNIQUE", "CREATE INDEX ON t (a)");
    let (sasha, ann) = start(first.path()).await;
    let call = creating(json!({ "a": 1 }));
    let row = ann.call("t__create", call.clone()).await["row"].take();
    assert_eq!(sasha.run(&["app", "install", first.path()]).await["status"], "unchanged");
    ann.rows("t").await;

    let schema = "CREATE TABLE t (id integer, owner integer, a numeric, b text NOT NULL DEFAULT 'new'); CREATE TABLE u (id integer)";
    let second = Package::new(&OWNED.replace("} }", "}, u: { scope: shared } }"), schema);
    assert_eq!(sasha.run(&["app", "install", second.path()]).await["status"], "upgraded");
    assert_eq!(ann.call("t__create", call).await["row"], row);
    assert_eq!(ann.rows("t").await, [with(row, json!({ "b": "new" }))]);
    for a in [json!(1), json!(7.5), Value::Null] {
        assert_eq!(ann.create("t", json!({ "a": a })).await["a"], a);
    }
    assert!(ann.client.tool_names().await.contains(&ann.tool("u__list")));
}

#[tokio::test]
async fn an_upgrade_that_would_lose_or_expose_rows_is_refused() {
    let (sasha, ann) = start(owned("a integer", "").path()).await;
    let row = ann.create("t", json!({ "a": 1 })).await;
    let schema = "CREATE TABLE t (id integer, owner integer, a integer)";
    let cases = [
        (owned("b integer", ""), "the column t.a would be lost"),
        (owned("a real", ""), "the column t.a could lose values"),
        (Package::new("tables: { u: { scope: shared } }", "CREATE TABLE u (id integer)"), "the table t would be lost"),
        (Package::new("tables: { t: { scope: shared } }", schema), "would show people each other's rows"),
        (Package::new(&OWNED.replace("Column: owner", "Column: a"), schema), "would show people each other's rows"),
        (owned("a integer, b text, c text NOT NULL", ""), "schema.sql:2: rows that are already there"),
        (owned("b text, a integer CHECK (a > 1)", ""), "schema.sql:2: rows that are already there"),
    ];
    for (package, expected) in cases {
        let error = sasha.fail(&["app", "install", package.path()]).await;
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!(ann.rows("t").await, [row]);
}

#[tokio::test]
async fn removal_takes_rows_grants_and_keys() {
    let (sasha, ann) = start(owned("a integer", "").path()).await;
    let call = creating(json!({ "a": "1" }));
    ann.call("t__create", call.clone()).await;
    assert_eq!(sasha.run(&["app", "list"]).await[0]["grants"][0]["email"], ann.client.email);
    assert!(sasha.fail(&["app", "remove", "demo"]).await.contains("--yes"));
    assert_eq!(ann.rows("t").await.len(), 1);
    sasha.run(&["app", "remove", "demo", "--yes"]).await;
    ann.client.lacks(&ann.tool("t__list")).await;

    sasha.run(&["app", "install", owned("a text", "").path()]).await;
    ann.client.lacks(&ann.tool("t__list")).await;
    sasha.run(&["app", "grant", "demo", &ann.client.email, "use"]).await;
    ann.call("t__create", call).await;
    assert_eq!(column(&ann.rows("t").await, "a"), json!(["1"]));
}
