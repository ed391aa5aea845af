//! The public contract, kept in `tools.json` and the manual so that a change to it shows in review.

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
    assert_kept("tests/suite/protocol/tools.json", |_| format!("{contract:#}\n"));
    assert_kept("docs/tools.md", |page| {
        let (before, rest) = page.split_once(TABLE_HEAD).unwrap();
        let after = rest.split_once("\n\n").unwrap().1;
        let rows: String = contract["tools"].as_object().unwrap().values().map(table_row).collect();
        format!("{before}{TABLE_HEAD}{rows}\n{after}")
    });
}

const TABLE_HEAD: &str = "| Tool | Arguments (`?` marks optional ones) | What it does |\n|---|---|---|\n";

fn table_row(tool: &Value) -> String {
    let schema = &tool["inputSchema"];
    let required = |name: &str| schema["required"].as_array().is_some_and(|names| names.contains(&name.into()));
    let names = schema["properties"].as_object().unwrap().keys();
    let arguments: Vec<_> = names.map(|name| format!("`{name}{}`", if required(name) { "" } else { "?" })).collect();
    let first_sentence = tool["description"].as_str().unwrap().split(". ").next().unwrap();
    format!("| `{}` | {} | {first_sentence} |\n", tool["name"].as_str().unwrap(), arguments.join(", "))
}

/// Asserts that the file is what `expected` makes of it.
fn assert_kept(path: &str, expected: impl FnOnce(&str) -> String) {
    let path = format!("{}/{path}", env!("CARGO_MANIFEST_DIR"));
    let kept = std::fs::read_to_string(&path).unwrap();
    let expected = expected(&kept);
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(&path, &expected).unwrap();
    }
    assert!(std::fs::read_to_string(&path).unwrap() == expected, "{path} is out of date; set UPDATE_SNAPSHOTS=1");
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
