use serde_json::json;

use crate::harness::{Client, Sasha};

async fn section(client: &Client, name: &str) -> String {
    client.result("getDocs", json!({ "section": name })).await["content"][0]["text"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn the_manual_says_why_a_tool_is_absent_and_who_can_change_that() {
    let sasha = Sasha::with_defaults().await;
    let ann = sasha.member("ann").await;
    assert!(section(&ann, "writing").await.contains("`writeDoc` is not in your list: writing is off (an admin can"));
    assert!(section(&ann, "Workspaces").await.contains("`createProject` is not in your list: it is for staff"));
    sasha.set("writing.home", "true").await;
    assert!(!section(&ann, "writing").await.contains("not in your list"));

    let bare = sasha.scoped(&ann, &["apps:invoke"]).await;
    assert!(
        section(&bare, "permissions")
            .await
            .contains("`readDoc` is not in your list: this connection lacks the scope `knowledge:read`")
    );
    let whole = section(&bare, "").await;
    for name in ["writing", "permissions", "workspaces", "surveys", "apps"] {
        assert!(whole.contains(&section(&bare, name).await), "{name}");
    }
    assert!(ann.refusal("getDocs", json!({ "section": "nothing" })).await.contains("The sections are: overview, "));
}

#[tokio::test]
async fn a_report_reaches_the_operator() {
    let sasha = Sasha::with_defaults().await;
    let ann = sasha.member("ann").await;
    assert_eq!(
        ann.refusal("suggestImprovement", json!({ "summary": "a\0" })).await,
        "invalid_input:arguments_invalid (summary)"
    );
    let filed = ann.call("suggestImprovement", json!({ "summary": "No undo", "tool": "editDoc" })).await;
    let reports = sasha.run(&["improvements"]).await;
    assert_eq!(
        (reports.as_array().unwrap().len(), &reports[0]["id"], &reports[0]["summary"]),
        (1, &filed["id"], &json!("No undo"))
    );
}

#[tokio::test]
async fn prompts_and_completions_offer_only_what_the_person_may_use() {
    let sasha = Sasha::start().await;
    let (ann, bob) = (sasha.researcher("ann").await, sasha.member("bob").await);
    ann.write("notes/plan.md", "x").await;
    let survey = json!({ "name": "survey", "arguments": { "business": "Northwind Advisory Ltd" } });
    let message = ann.rpc("prompts/get", survey.clone()).await["result"]["messages"][0]["content"]["text"].take();
    assert!(message.as_str().unwrap().ends_with("Northwind Advisory Ltd"));
    assert_eq!(bob.rpc("prompts/get", survey).await["error"]["message"], "Prompt survey not found");

    let complete = async |client: &Client, name: &str, value: &str| {
        let params = json!({
            "ref": { "type": "ref/resource", "uri": "sasha://docs/{project}/{+path}" },
            "argument": { "name": name, "value": value },
            "context": { "arguments": { "project": ann.home } },
        });
        client.rpc("completion/complete", params).await["result"]["completion"]["values"].take()
    };
    assert_eq!(complete(&ann, "path", "no").await, json!(["notes/plan.md"]));
    assert_eq!(complete(&bob, "path", "no").await, json!([]));
    assert_eq!(complete(&bob, "project", "mem").await, json!([bob.home]));
}
