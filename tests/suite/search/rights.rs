//! A search tells nothing of what the person may not see.

use serde_json::json;

use super::{found, write_all};
use crate::harness::{Sasha, with};

#[tokio::test]
async fn only_visible_projects_are_searched_and_a_lost_grant_holds_at_once() {
    let sasha = Sasha::start().await;
    let (ann, bob) = (sasha.member("ann").await, sasha.member("bob").await);
    let admin = sasha.person("ada", "admin").await;
    sasha.project("team", &[(&ann, "write"), (&bob, "read")]).await;
    ann.write("home.md", "merger").await;
    ann.call("writeDoc", with(ann.creating("shared.md", "merger"), json!({ "project": "team" }))).await;

    assert_eq!(found(&ann, "merger").await, ["shared.md", "home.md"]);
    let in_home = ann.call("searchDocs", json!({ "query": "merger", "project": ann.home })).await;
    assert_eq!(super::paths_of(&in_home["results"]), ["home.md"]);
    for other in [&bob, &admin] {
        assert_eq!(found(other, "merger").await, ["shared.md"]);
        for project in [&ann.home, "never-made"] {
            let refusal = other.refusal("searchDocs", json!({ "query": "merger", "project": project })).await;
            assert_eq!(refusal, "not_found:project_not_visible");
        }
    }

    sasha.run(&["project", "grant", "team", &bob.email, "none"]).await;
    assert_eq!(bob.call("searchDocs", json!({ "query": "merger plan" })).await, json!({ "results": [] }));
    sasha.run(&["project", "delete", "team", "--yes"]).await;
    assert!(found(&admin, "merger").await.is_empty());
    // With no project left to search, the token must still be checked.
    sasha.run(&["token", "revoke", &admin.token_id]).await;
    assert_eq!(admin.status("searchDocs", json!({ "query": "merger" })).await, 401);
    sasha.scoped(&ann, &["apps:invoke"]).await.lacks("searchDocs").await;
}

#[tokio::test]
async fn ranks_do_not_depend_on_hidden_documents() {
    let sasha = Sasha::start().await;
    let (ann, bob) = (sasha.member("ann").await, sasha.member("bob").await);
    let documents = [("1.md", "acme and acme and globex"), ("2.md", "acme and globex and globex"), ("3.md", "globex")];
    write_all(&ann, &documents).await;
    assert_eq!(found(&ann, "globex acme").await, ["1.md", "2.md"]);

    for number in 0..5 {
        bob.write(&format!("{number}.md"), "acme").await;
    }
    assert_eq!(found(&bob, "acme").await.len(), 5);
    assert_eq!(found(&ann, "globex acme").await, ["1.md", "2.md"]);

    // The same words where she can see them do change the order.
    for number in 4..9 {
        ann.write(&format!("{number}.md"), "acme").await;
    }
    assert_eq!(found(&ann, "globex acme").await, ["2.md", "1.md"]);
}
