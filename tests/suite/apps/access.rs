//! Who has an app's tools, and whose rows they reach.

use super::*;

#[tokio::test]
async fn tools_follow_grants_and_scopes_without_a_restart() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let list = ann.tool("entries__list");
    sasha.person("root", "admin").await.lacks(&list).await;
    sasha.scoped(&ann.client, &["knowledge:read"]).await.lacks(&list).await;
    ann.client.lacks(&ann.tool("entries__truncate")).await;

    let bob = User { client: sasha.member("bob").await, ..ann.clone() };
    let grant = async |access| sasha.run(&["app", "grant", "timesheet", &bob.client.email, access]).await;
    grant("none").await;
    bob.client.lacks(&list).await;
    grant("use").await;
    assert_eq!(bob.call("entries__list", json!({})).await, json!({ "rows": [] }));
    let count = json!({ "aggregation": { "metrics": { "n": { "count": true } } } });
    let calls = [
        ("entries__list", json!({})),
        ("entries__get", json!({ "id": 1 })),
        ("entries__aggregate", count),
        ("open", json!({})),
    ];
    for (tool, arguments) in calls {
        grant("use").await;
        assert!(bob.client.tool_names().await.contains(&list));
        grant("none").await;
        assert_eq!(bob.refusal(tool, arguments).await, "APP_ACCESS_DENIED");
    }
    assert!(!bob.client.tool_names().await.contains(&list));

    ann.rows("entries").await;
    sasha.run(&["token", "revoke", &ann.client.token_id]).await;
    assert_eq!(ann.client.status(&list, json!({})).await, 401);
}

#[tokio::test]
async fn an_app_that_only_reads_has_no_tool_that_changes() {
    let manifest = "---\nid: price-list\nname: Prices\ndata: read\ntables: { list-prices: { scope: shared } }\n---\n";
    let package = Package::new("", "CREATE TABLE \"list-prices\" (id integer, price real)").with("APP.md", manifest);
    let (sasha, ann) = start(package.path()).await;
    import(&sasha, &["price-list", "list-prices"], "price\n2.5\n").await.unwrap();
    let tools: Vec<_> = ann.client.tool_names().await.into_iter().filter(|name| name.starts_with("app__")).collect();
    let expected = ["open", "list_prices__list", "list_prices__get", "list_prices__aggregate"];
    assert_eq!(tools, expected.map(|tool| format!("app__price_list__{tool}")));
    assert_eq!(ann.client.call(&tools[2], json!({ "id": 1 })).await["row"]["price"], 2.5);
    ann.client.lacks("app__price_list__list_prices__update").await;
}

#[tokio::test]
async fn owner_scope_holds_in_every_operation() {
    let (sasha, ann) = start(&example("timesheet")).await;
    let bob = User::granted(&sasha, "timesheet", "bob").await;
    let (hers, his) = (ann.create("entries", entry(5)).await, bob.create("entries", entry(2)).await);
    assert_eq!(bob.rows("entries").await, [his]);
    assert!(bob.query("entries", json!({ "where": [condition("created_by", "eq", ann.client.id)] })).await.is_empty());
    let sum = json!({ "aggregation": { "metrics": { "hours": { "sum": "hours" } } } });
    assert_eq!(bob.call("entries__aggregate", sum).await["hours"], 2);
    let stale = with(deleting(&hers), json!({ "expectedVersion": 7 }));
    let calls =
        [("get", json!({ "id": hers["id"] })), ("update", updating(&hers, json!({ "hours": 1 }))), ("delete", stale)];
    for (operation, arguments) in calls {
        assert_eq!(bob.refusal(&format!("entries__{operation}"), arguments).await, "APP_RECORD_NOT_FOUND");
    }
    let as_ann = creating(with(entry(1), json!({ "created_by": ann.client.id })));
    assert_eq!(bob.refusal("entries__create", as_ann).await, "APP_FIELD_UNDECLARED created_by");
    assert_eq!(ann.rows("entries").await, [hers]);

    let shared = ann.create("projects", json!({ "name": "Audit" })).await;
    assert_eq!(bob.rows("projects").await, [shared]);
}

#[tokio::test]
async fn a_listing_tells_a_model_the_scope_the_columns_and_their_rules() {
    let (_sasha, ann) = start(&example("timesheet")).await;
    let tools = ann.client.tools().await;
    let tool = |name| tools.iter().find(|tool| tool["name"] == ann.tool(name)).unwrap();
    let description = |name| tool(name)["description"].as_str().unwrap();
    assert!(
        description("entries__get").contains("owner-scoped") && description("entries__get").contains("hours (numeric)")
    );
    assert!(description("projects__delete").contains("is shared"));
    let values = &tool("entries__create")["inputSchema"]["properties"]["values"];
    assert_eq!(values["required"], json!(["date", "project", "hours"]));
    assert_eq!(
        values["properties"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["date", "project", "hours", "note"]
    );
    assert!(values["properties"]["hours"]["description"].as_str().unwrap().contains("hours <= 24"));
    assert_eq!(tool("log_time")["inputSchema"]["required"], json!(["input", "idempotencyKey"]));
    assert_eq!(tool("entries__list")["annotations"]["readOnlyHint"], true);
    assert_eq!(tool("entries__delete")["annotations"]["destructiveHint"], true);
    let manual = ann.client.result("getDocs", json!({ "section": "apps" })).await;
    assert!(manual["content"][0]["text"].as_str().unwrap().contains("This person's apps: timesheet."));
}

#[tokio::test]
async fn a_view_is_a_resource_for_those_with_a_grant() {
    let (sasha, ann) = start(&example("timesheet")).await;
    sasha.run(&["app", "install", &example("equipment")]).await;
    let open = ann.client.tools().await.into_iter().find(|tool| tool["name"] == ann.tool("open")).unwrap();
    let read = async |uri: &Value| ann.client.rpc("resources/read", json!({ "uri": uri })).await;
    let view = read(&open["_meta"]["ui"]["resourceUri"]).await["result"]["contents"][0].take();
    assert_eq!(view["mimeType"], "text/html;profile=mcp-app");
    let html = view["text"].as_str().unwrap();
    assert!(html.contains("<title>Timesheet</title>") && html.contains("ui/initialize"));
    assert_eq!(ann.call("open", json!({})).await["actions"][0]["tool"], "app__timesheet__log_time");

    let grid = json!("ui://sasha/apps/equipment");
    assert!(read(&grid).await["error"].is_object());
    sasha.run(&["app", "grant", "equipment", &ann.client.email, "use"]).await;
    assert!(read(&grid).await["result"]["contents"][0]["text"].as_str().unwrap().contains("returned_on"));
}

#[tokio::test]
async fn only_staff_who_manage_an_app_read_its_files() {
    let (sasha, ann) = start(&example("timesheet")).await;
    sasha.run(&["app", "install", &example("equipment")]).await;
    let sam = sasha.person("sam", "staff").await;
    sasha.run(&["app", "grant", "timesheet", &ann.client.email, "manage"]).await;
    sasha.run(&["app", "grant", "equipment", &sam.email, "use"]).await;
    ann.client.lacks("listAppFiles").await;
    sam.lacks("listAppFiles").await;

    sasha.run(&["app", "grant", "timesheet", &sam.email, "manage"]).await;
    let listed = sam.call("listAppFiles", json!({ "app": "timesheet" })).await;
    let paths = column(listed["files"].as_array().unwrap(), "path");
    assert_eq!(paths, json!(["APP.md", "actions/log-time.js", "schema.sql", "view.html"]));
    let schema = sam.call("listAppFiles", json!({ "app": "timesheet", "path": "schema.sql" })).await;
    assert_eq!(schema["content"], std::fs::read_to_string(example("timesheet/schema.sql")).unwrap());
    assert!(sam.refusal("listAppFiles", json!({ "app": "equipment" })).await.starts_with("app_access_denied"));
}
