use serde_json::json;

use crate::harness::{Sasha, with};

#[tokio::test]
async fn the_write_tools_need_a_switch_a_member_and_both_scopes() {
    let sasha = Sasha::with_defaults().await;
    let ann = sasha.member("ann").await;
    ann.lacks("writeDoc").await;
    sasha.set("writing.home", "true").await;
    ann.write("a.md", "x").await;
    let others = [
        sasha.person("sam", "staff").await,
        sasha.person("ada", "admin").await,
        sasha.scoped(&ann, &["knowledge:read"]).await,
        sasha.scoped(&ann, &["knowledge:write"]).await,
    ];
    for client in &others {
        client.lacks("writeDoc").await;
        client.lacks("editDoc").await;
    }
    others[3].lacks("readDoc").await;
    ann.lacks("neverExisted").await;
}

#[tokio::test]
async fn switches_and_grants_decide_where_a_member_writes() {
    let sasha = Sasha::start().await;
    let (ann, bob) = (sasha.member("ann").await, sasha.member("bob").await);
    sasha.project("open", &[(&ann, "write")]).await;
    sasha.project("handbook", &[(&ann, "read")]).await;
    sasha.project("closed", &[]).await;
    let write_in = |project: &str| with(ann.creating("a.md", "x"), json!({ "project": project }));
    let expected = json!([
        { "id": ann.home, "kind": "home", "access": "write" },
        { "id": "handbook", "kind": "shared", "access": "read" },
        { "id": "open", "kind": "shared", "access": "write" },
    ]);
    assert_eq!(ann.call("listProjects", json!({})).await["projects"], expected);

    assert_eq!(ann.refusal("writeDoc", write_in("handbook")).await, "forbidden:path_denied");
    assert_eq!(ann.refusal("writeDoc", write_in("closed")).await, "not_found:project_not_visible");
    assert_eq!(ann.refusal("writeDoc", write_in(&bob.home)).await, "not_found:project_not_visible");
    sasha.set("writing.shared", "false").await;
    assert_eq!(ann.refusal("writeDoc", write_in("open")).await, "forbidden:not_a_member_home");
    assert_eq!(ann.refusal("writeDoc", write_in("closed")).await, "not_found:project_not_visible");
    sasha.set("writing.shared", "true").await;
    sasha.set("writing.home", "false").await;
    assert_eq!(ann.refusal("writeDoc", write_in(&ann.home)).await, "forbidden:home_writes_disabled");
    assert_eq!(sasha.run(&["audit"]).await, json!([]));
    assert_eq!(ann.call("writeDoc", write_in("open")).await["project"], "open");
}

#[tokio::test]
async fn a_home_is_its_owners_alone() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    ann.write("a.md", "private").await;
    for other in [sasha.member("bob").await, sasha.person("sam", "staff").await, sasha.person("ada", "admin").await] {
        assert_eq!(
            other.refusal("readDoc", json!({ "project": ann.home, "path": "a.md" })).await,
            "not_found:project_not_visible"
        );
        assert_eq!(other.refusal("listDocs", json!({ "project": ann.home })).await, "not_found:project_not_visible");
        assert!(!other.call("listProjects", json!({})).await.to_string().contains(&ann.home));
    }
}

#[tokio::test]
async fn a_change_of_rights_holds_from_the_next_call_on_every_gateway() {
    let sasha = Sasha::start().await;
    let replica = sasha.replica().await;
    let ann = sasha.member("ann").await;
    sasha.project("team", &[(&ann, "write")]).await;
    let write = with(ann.creating("a.md", "x"), json!({ "project": "team" }));
    let read = json!({ "project": "team", "path": "a.md" });
    let clients = [ann.clone(), ann.at(&replica.url)];
    for client in &clients {
        client.call("writeDoc", write.clone()).await;
    }

    // Not even a retry is answered without the right.
    sasha.run(&["project", "grant", "team", &ann.email, "read"]).await;
    for client in &clients {
        assert_eq!(client.refusal("writeDoc", write.clone()).await, "forbidden:path_denied");
    }
    sasha.run(&["project", "grant", "team", &ann.email, "none"]).await;
    for client in &clients {
        assert_eq!(client.refusal("readDoc", read.clone()).await, "not_found:project_not_visible");
    }
    sasha.run(&["project", "grant", "team", &ann.email, "read"]).await;
    for client in &clients {
        assert_eq!(client.call("readDoc", read.clone()).await["content"], "x");
    }
    sasha.run(&["user", "set", &ann.email, "--active", "false"]).await;
    for client in &clients {
        assert_eq!(client.status("readDoc", read.clone()).await, 401);
    }
    sasha.run(&["user", "set", &ann.email, "--active", "true"]).await;
    for client in &clients {
        assert_eq!(client.status("readDoc", read.clone()).await, 200);
    }
    sasha.run(&["token", "revoke", &ann.token_id]).await;
    // One that matches no row, and one that reaches no statement.
    assert_eq!(clients[0].status("readDoc", with(read, json!({ "path": "missing.md" }))).await, 401);
    assert_eq!(clients[1].status("readDoc", json!({})).await, 401);
}

#[tokio::test]
async fn a_deleted_project_is_gone_for_everyone() {
    let sasha = Sasha::start().await;
    let (ann, sam) = (sasha.member("ann").await, sasha.person("sam", "staff").await);
    assert_eq!(sam.refusal("listDocs", json!({ "project": "team" })).await, "not_found:project_not_visible");
    sasha.project("team", &[(&ann, "write")]).await;
    ann.call("writeDoc", with(ann.creating("a.md", "x"), json!({ "project": "team" }))).await;
    assert_eq!(sam.call("listDocs", json!({ "project": "team" })).await["documents"][0]["path"], "a.md");

    assert!(sasha.fail(&["project", "delete", "team"]).await.contains("--yes"));
    assert_eq!(sasha.run(&["project", "delete", "team", "--yes"]).await["documents"], 1);
    for client in [ann, sam] {
        assert_eq!(client.refusal("listDocs", json!({ "project": "team" })).await, "not_found:project_not_visible");
    }
    assert!(sasha.fail(&["project", "add", "team"]).await.contains("deleted project"));
}
