use serde_json::json;
use sqlx::Executor;

use crate::harness::Sasha;

#[tokio::test]
async fn a_workspace_is_made_once() {
    let sasha = Sasha::with_defaults().await;
    let ada = sasha.person("ada", "admin").await;
    sasha.project("transcriptions", &[]).await;
    let has_workspace = async || ada.call("listProjects", json!({})).await["projects"][0]["hasWorkspace"].take();
    assert_eq!(has_workspace().await, false);

    let project =
        json!({ "id": "transcriptions", "name": "transcriptions", "displayName": "Transcriptions", "folderId": null });
    let first = ada.call("createProject", json!({ "name": "transcriptions", "displayName": "Transcriptions" })).await;
    assert_eq!(first, json!({ "created": true, "project": project }));
    let again = ada
        .call("createProject", json!({ "name": "Transcriptions", "displayName": "Other", "folderId": "none" }))
        .await;
    assert_eq!(again, json!({ "created": false, "project": project }));
    assert_eq!(has_workspace().await, true);

    let reader = sasha.scoped(&ada, &["knowledge:read"]).await;
    assert!(!reader.call("listProjects", json!({})).await.to_string().contains("hasWorkspace"));
    reader.lacks("createProject").await;
    sasha.member("ann").await.lacks("createProject").await;
}

#[tokio::test]
async fn names_are_cleaned_one_character_at_a_time() {
    let sasha = Sasha::with_defaults().await;
    let sam = sasha.person("sam", "staff").await;
    let folder = sasha.run(&["folder", "add", "Board"]).await["id"].take();
    for (name, id) in [
        ("Board Notes", "board-notes"),
        ("A  & b_c", "a----b_c"),
        ("Équipe 预算", "équipe-预算"),
        ("member-x", "member-x"),
        ("हिन्दी", "हिन्दी"),
    ] {
        let made = sam.call("createProject", json!({ "name": name, "folderId": folder })).await;
        assert_eq!(made["project"], json!({ "id": id, "name": id, "displayName": name, "folderId": folder }));
        assert_eq!(sam.call("listDocs", json!({ "project": id })).await["documents"], json!([]));
    }
}

#[tokio::test]
async fn each_refusal_makes_nothing() {
    let sasha = Sasha::with_defaults().await;
    let sam = sasha.person("sam", "staff").await;
    sasha.project("old", &[]).await;
    sasha.run(&["project", "delete", "old", "--yes"]).await;
    let cases = [
        (json!({ "name": "Member 99" }), "forbidden:name_reserved"),
        (json!({ "name": "chats-1" }), "forbidden:name_reserved"),
        (json!({ "name": "OLD" }), "forbidden:name_reserved"),
        (json!({ "name": "-_ !" }), "invalid_input:name_invalid"),
        (json!({ "name": "" }), "invalid_input:name_invalid"),
        (json!({ "name": "new", "folderId": "nowhere" }), "not_found:folder_not_found"),
        (json!({ "name": "new", "colour": "red" }), "invalid_input:arguments_invalid (colour)"),
    ];
    for (arguments, expected) in cases {
        assert_eq!(sam.refusal("createProject", arguments).await, expected);
    }
    let mut holder = sasha.database.connect().await;
    holder.execute("SELECT pg_advisory_lock(1, 0)").await.unwrap();
    assert_eq!(sam.refusal("createProject", json!({ "name": "new" })).await, "repository_busy:knowledge_lock_busy");
    assert_eq!(sam.call("listProjects", json!({})).await["projects"], json!([]));
}
