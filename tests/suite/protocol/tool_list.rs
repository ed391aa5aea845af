//! The public contract, kept in `tools.json` so that a change to it shows in review. `UPDATE_SNAPSHOTS=1` rewrites it.

use serde_json::{Value, json};

use crate::harness::Sasha;

#[tokio::test]
async fn each_role_gets_the_reviewed_tool_list() {
    let sasha = Sasha::start().await;
    let people = [
        ("member", sasha.member("bob").await),
        ("member with research", sasha.researcher("ann").await),
        ("staff", sasha.person("sam", "staff").await),
        ("admin", sasha.person("ada", "admin").await),
    ];
    let mut contract = json!({ "roles": {}, "tools": {} });
    for (role, person) in people {
        contract["roles"][role] = person.tool_names().await.join(" ").into();
        for tool in person.tools().await {
            assert_eq!(tool["inputSchema"]["type"], "object");
            assert_portable(&tool["inputSchema"]);
            contract["tools"][tool["name"].as_str().unwrap()] = tool.clone();
        }
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/protocol/tools.json");
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(path, format!("{contract:#}\n")).unwrap();
    }
    assert_eq!(format!("{contract:#}\n"), std::fs::read_to_string(path).unwrap());
}

/// Some clients drop a tool, or the whole list, over a reference, a union or a schema that is just `true`.
fn assert_portable(schema: &Value) {
    assert!(schema["type"].is_string(), "{schema}");
    assert!(["$ref", "oneOf", "anyOf", "allOf"].iter().all(|key| schema.get(key).is_none()), "{schema}");
    schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.values())
        .chain(schema.get("items"))
        .for_each(assert_portable);
}
