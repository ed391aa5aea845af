//! What staff and admins do in the browser.

use futures::StreamExt;
use reqwest::Method;
use serde_json::json;

use super::browser::{Browser, PASSWORD, path_of};
use super::timesheet_for;
use crate::harness::{Client, Sasha};

async fn admin_in_browser() -> (Sasha, Client, Browser) {
    let sasha = Sasha::start().await;
    let admin = sasha.person("ada", "admin").await;
    let browser = Browser::sign_in(&sasha, &admin).await;
    (sasha, admin, browser)
}

#[tokio::test]
async fn an_admins_link_opens_only_an_account_with_nothing_private_in_it() {
    let (sasha, _, browser) = admin_in_browser().await;
    let invite = async |email| {
        let page = browser.post("/admin/people", &[("email", email), ("role", "member")]).await;
        path_of(&page.first(r#"value="([^"]*/invite/[^"]*)""#))
    };
    let stranger = Browser::stranger(sasha.url());
    stranger.submit(&invite("ann@example.com").await, &[("password", PASSWORD)]).await;
    let (status, message) = browser.post("/admin/people/2/invite", &[]).await.refusal();
    assert!(status == 403 && message.starts_with("This account is in use"), "{message}");

    // Each is kept back until the operator has given the account a token, a document or a row.
    let (files, home) = (tempfile::tempdir().unwrap(), "member-4");
    let rows = files.path().join("rows.csv");
    std::fs::write(&rows, "date,project,hours\n2026-10-01,Audit,2\n").unwrap();
    timesheet_for(&sasha, &[]).await;
    let uses: [(&str, &[&str]); 3] = [
        ("bob@example.com", &["token", "create", "bob@example.com"]),
        ("cai@example.com", &["docs", "import", files.path().to_str().unwrap(), "--project", home]),
        (
            "dee@example.com",
            &["app", "import", "timesheet", "entries", rows.to_str().unwrap(), "--owner", "dee@example.com"],
        ),
    ];
    for (id, (email, command)) in (3..).zip(uses) {
        let kept_back = invite(email).await;
        stranger.open(&kept_back).await;
        sasha.run(command).await;
        assert_eq!(stranger.post(&kept_back, &[("password", PASSWORD)]).await.status, 410, "{email}");
        assert_eq!(browser.post(&format!("/admin/people/{id}/invite"), &[]).await.status, 403, "{email}");
    }
}

#[tokio::test]
async fn a_link_that_replaces_a_password_ends_every_token_made_under_the_old_one() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let first_holder = Browser::sign_in(&sasha, &ann).await;
    let made = first_holder.post("/account/tokens", &[("name", "Left behind"), ("scope", "knowledge:read")]).await;
    let left_behind = Client::new(sasha.url(), &made.first(r#"value="(sasha_[^"]*)""#));
    for client in [&ann, &left_behind] {
        assert_eq!(client.status("listProjects", json!({})).await, 200);
    }
    Browser::sign_in(&sasha, &ann).await;
    assert_eq!(left_behind.status("listProjects", json!({})).await, 401);
}

#[tokio::test]
async fn an_admin_changes_a_person_and_their_grants() {
    let (sasha, admin, browser) = admin_in_browser().await;
    let ann = sasha.member("ann").await;
    sasha.project("team", &[]).await;
    timesheet_for(&sasha, &[]).await;
    for (access, app_access, projects, has_app) in [("read", "use", 2, true), ("none", "none", 1, false)] {
        browser.submit("/admin/projects", &[("id", "team"), ("email", &ann.email), ("access", access)]).await;
        browser.submit("/admin/apps", &[("id", "timesheet"), ("email", &ann.email), ("access", app_access)]).await;
        assert_eq!(ann.call("listProjects", json!({})).await["projects"].as_array().unwrap().len(), projects);
        assert_eq!(ann.tool_names().await.contains(&super::NEW_ENTRY.to_owned()), has_app);
    }

    let url = format!("/admin/people/{}", ann.id);
    browser.submit(&url, &[("role", "member"), ("active", "true"), ("research", "true"), ("dailyRuns", "2")]).await;
    let wrong = browser.post(&url, &[("role", "staff"), ("dailyRuns", "many")]).await;
    assert_eq!(wrong.refusal(), (400, "A daily limit is a whole number, or empty.".into()));
    assert_eq!(browser.post(&format!("/admin/people/{}", admin.id), &[("role", "admin")]).await.status, 400);
    let people = sasha.run(&["user", "list"]).await;
    let facts = |index: usize| json!(["role", "active", "research", "dailyRuns"].map(|key| &people[index][key]));
    assert_eq!([facts(0), facts(1)], [json!(["admin", true, false, null]), json!(["member", true, true, 2])]);

    browser.submit(&format!("{url}/tokens/{}/revoke", ann.token_id), &[]).await;
    assert_eq!(ann.status("listProjects", json!({})).await, 401);
}

#[tokio::test]
async fn settings_are_saved_together_and_only_where_the_admin_changed_them() {
    let (sasha, _, browser) = admin_in_browser().await;
    let value = async |key: &str| browser.open("/admin/settings").await.field(&format!("was.{key}"));
    let bad = [("was.writing.home", "true"), ("research.lease_seconds", "1")];
    let refused = browser.post("/admin/settings", &bad).await;
    assert_eq!(
        refused.refusal(),
        (400, "`research.lease_seconds` takes a whole number from 2 to 604800, not `1`.".into())
    );
    assert_eq!(value("writing.home").await, "true");

    sasha.set("research.enabled", "false").await;
    let untouched = [("was.research.enabled", "true"), ("research.enabled", "true")];
    browser.submit("/admin/settings", &[bad[0], ("research.run_tokens", "7"), untouched[0], untouched[1]]).await;
    let saved = [value("writing.home").await, value("research.run_tokens").await, value("research.enabled").await];
    assert_eq!(saved, ["false", "7", "false"]);
}

#[tokio::test]
async fn a_workspace_made_on_one_replica_reaches_a_browser_on_another() {
    let (sasha, admin, browser) = admin_in_browser().await;
    let replica = sasha.replica().await;
    let elsewhere = Browser { url: replica.url.clone(), ..browser.clone() };
    let stamp = async || elsewhere.open("/").await.first(r#"data-stamp="(\w+)""#);
    let before = stamp().await;
    let mut events = elsewhere.request(Method::GET, "/events").send().await.unwrap().bytes_stream();
    let mut hear =
        async |stamp: &str| while !str::from_utf8(&events.next().await.unwrap().unwrap()).unwrap().contains(stamp) {};
    hear(&before).await;

    let with_folder = browser.submit("/workspaces/folders", &[("folderName", "Clients")]).await;
    let folder = browser.open(&with_folder).await.first(r#"<option value="([^"]+)" selected"#);
    let made = browser.submit("/workspaces/new", &[("name", "Board Notes"), ("folderId", &folder)]).await;
    assert_eq!(made, "/projects/board-notes");
    assert_eq!(admin.call("createProject", json!({ "name": "board-notes" })).await["project"]["folderId"], folder);
    let after = stamp().await;
    assert_ne!(after, before);
    hear(&after).await;

    browser.submit("/sign-out", &[]).await;
    while events.next().await.is_some() {}
}
