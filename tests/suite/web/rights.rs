//! Every page and form, tried by everyone who has no right to it.

use regex::Regex;
use serde_json::json;
use sqlx::{AssertSqlSafe, Row};

use super::browser::{Browser, PASSWORD, Page};
use super::{NEW_ENTRY, new_entry, timesheet_for, waiting_change};
use crate::harness::{Sasha, with};
use crate::surveys::played::Worker;
use crate::surveys::{brain_of, starting};

/// In the name, text, reason or details of everything that is the owner's alone.
const SECRET: &str = "hush";
const ROLES: [&str; 4] = ["owner", "member", "staff", "admin"];

struct Case {
    path: String,
    /// None for a page.
    form: Option<Vec<(&'static str, String)>>,
    allowed: &'static [&'static str],
}

fn page(path: impl Into<String>, allowed: &'static [&'static str]) -> Case {
    Case { path: path.into(), form: None, allowed }
}

fn form(path: impl Into<String>, allowed: &'static [&'static str], fields: &[(&'static str, &str)]) -> Case {
    Case { form: Some(fields.iter().map(|&(name, value)| (name, value.to_owned())).collect()), ..page(path, allowed) }
}

impl Case {
    async fn send(&self, browser: &Browser) -> Page {
        let Some(fields) = &self.form else { return browser.get(&self.path).await };
        browser.post(&self.path, &fields.iter().map(|(name, value)| (*name, value.as_str())).collect::<Vec<_>>()).await
    }
}

/// An owner with something of everything, and a browser for each of [`ROLES`].
async fn world() -> (Sasha, Vec<Browser>, Vec<Case>) {
    let sasha = Sasha::start().await;
    let (ann, bob) = (sasha.researcher("ann").await, sasha.researcher("bob").await);
    let (staff, admin) = (sasha.person("sam", "staff").await, sasha.person("ada", "admin").await);
    let mut browsers = Vec::new();
    for person in [&ann, &bob, &staff, &admin] {
        browsers.push(Browser::sign_in(&sasha, person).await);
    }
    sasha.project("team", &[(&ann, "write")]).await;
    sasha.project("read-only", &[(&ann, "write"), (&bob, "read")]).await;
    timesheet_for(&sasha, &[&ann]).await;
    sasha.set("research.lease_seconds", "3600").await;

    const OWNER: &[&str] = &["owner"];
    const ADMIN: &[&str] = &["admin"];
    const STAFF: &[&str] = &["staff", "admin"];
    let mut cases = Vec::new();
    for (project, word, readers) in [
        (&*ann.home, SECRET, OWNER),
        ("team", "plan", &["owner", "staff", "admin"][..]),
        ("read-only", "plan", &ROLES[..]),
    ] {
        let (path, base) = (format!("{word}/{word}.md"), format!("/projects/{project}"));
        let written =
            ann.call("writeDoc", with(ann.creating(&path, word), json!({ "project": project, "reason": word }))).await;
        let fields = [("version", written["version"].as_str().unwrap()), ("path", "other.md"), ("content", "other")];
        let ends = [
            "".into(),
            "/docs/".into(),
            format!("/docs/{word}/"),
            format!("/docs/{path}"),
            format!("/download/{path}"),
        ];
        cases.extend(ends.map(|end| page(format!("{base}{end}"), readers)));
        cases.push(page(format!("/search?q={word}&project={project}"), readers));
        cases.push(page(format!("/brains/{project}/{word}"), readers));
        for end in ["new".into(), format!("edit/{path}"), format!("rename/{path}"), format!("delete/{path}")] {
            cases.extend([page(format!("{base}/{end}"), OWNER), form(format!("{base}/{end}"), OWNER, &fields)]);
        }
        let identity = [("runId", "a-web-run"), ("legalName", "Other Ltd"), ("website", "example.com")];
        cases.push(form(format!("/brains/{project}/{word}"), OWNER, &identity));
    }

    ann.write(&format!("{SECRET}/brain.md"), SECRET).await;
    let brain = brain_of(&ann).replace("brains/business", SECRET);
    let identity = json!({ "legalName": SECRET, "website": format!("{SECRET}.example"), "ownerNotes": SECRET });
    let survey = |run_id| with(starting(&ann, run_id), json!({ "brain": brain, "identity": identity }));
    ann.call("surveyPublicContext", survey("hush-first")).await;
    let worker = Worker::join(&sasha).await;
    assert_eq!(worker.claim().await.deliver(json!({ "warnings": [SECRET] })).await, 200);
    let run = ann.call("surveyPublicContext", survey("hush-second")).await["executionId"].take();
    let (run, shown) = (run.as_str().unwrap(), browsers[0].open(&format!("/brains/{brain}")).await);
    let (id, version) = (shown.field("id"), shown.field("version"));

    let change = waiting_change(&ann, SECRET).await;
    let (person, token) = (format!("/admin/people/{}", bob.id), &ann.token_id);
    cases.extend(["/", "/search", "/account", "/changes"].map(|path| page(path, &ROLES)));
    cases.extend(
        ["people", "projects", "apps", "settings", "runs", "audit", "reports"]
            .map(|end| page(format!("/admin/{end}"), ADMIN)),
    );
    cases.extend([
        page("/brains", &["owner", "member"]),
        form("/sign-out", &ROLES, &[]),
        form("/account/password", &ROLES, &[("current", PASSWORD), ("password", "another password")]),
        form("/account/tokens", &ROLES, &[("name", "mine"), ("scope", "knowledge:read")]),
        form("/account/tokens", &["owner", "member"], &[("name", "mine"), ("scope", "skills:run-contained")]),
        form(format!("/account/tokens/{token}/revoke"), OWNER, &[]),
        page(format!("/suggestions/{brain}"), OWNER),
        form(format!("/suggestions/{brain}"), OWNER, &[("id", &id), ("version", &version), ("decision", "accept")]),
        form(format!("/suggestions/{brain}"), OWNER, &[("id", &id), ("version", &version), ("decision", "dismiss")]),
        form(format!("/runs/{run}/cancel?brain=x"), OWNER, &[]),
        page("/apps/timesheet", OWNER),
        page("/apps/timesheet/view", OWNER),
        form("/apps/timesheet/call", OWNER, &[("name", NEW_ENTRY), ("arguments", &new_entry("x").to_string())]),
        page(&change, OWNER),
        form(&change, OWNER, &[("decision", "approve")]),
        form(&change, OWNER, &[("decision", "decline")]),
        form("/changes", OWNER, &[("decision", "approve"), ("id", change.trim_start_matches("/changes/"))]),
        page("/workspaces/new", STAFF),
        form("/workspaces/new", STAFF, &[("name", "mine")]),
        form("/workspaces/folders", STAFF, &[("folderName", "Mine")]),
        page("/admin", ADMIN),
        page(&person, ADMIN),
        form(&person, ADMIN, &[("role", "admin"), ("active", "true")]),
        form("/admin/people", ADMIN, &[("email", "new@example.com"), ("role", "admin")]),
        form(format!("{person}/invite"), &[], &[]),
        form(format!("{person}/tokens/{}/revoke", bob.token_id), ADMIN, &[]),
        form("/admin/projects", ADMIN, &[("id", "team"), ("email", &bob.email), ("access", "write")]),
        form("/admin/projects", &[], &[("id", &ann.home), ("email", &bob.email), ("access", "read")]),
        form("/admin/apps", ADMIN, &[("id", "timesheet"), ("email", &bob.email), ("access", "use")]),
        form("/admin/settings", ADMIN, &[("research.run_tokens", "5")]),
        form(format!("/admin/runs/{run}/cancel"), ADMIN, &[]),
    ]);
    (sasha, browsers, cases)
}

/// Every row of every table but those of the search index, which is brought up to date in the background.
async fn everything(sasha: &Sasha) -> Vec<(String, String)> {
    let sql =
        "SELECT tablename::text, query_to_xml(format('SELECT t::text FROM %I.%I t ORDER BY 1', schemaname, tablename),
                   false, false, '')::text
               FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema') AND tablename !~ '^search'
               ORDER BY 1";
    let rows = sqlx::query(AssertSqlSafe(sql)).fetch_all(&mut sasha.database.connect().await).await.unwrap();
    rows.iter().map(|row| (row.get(0), row.get(1))).collect()
}

#[tokio::test]
async fn without_the_right_every_page_and_form_gives_nothing_and_changes_nothing() {
    let (sasha, browsers, cases) = world().await;
    let before = everything(&sasha).await;
    for case in &cases {
        let path = &case.path;
        let stranger = case.send(&Browser::stranger(sasha.url())).await;
        assert!(stranger.header("location").starts_with("/sign-in") && stranger.html.is_empty(), "{path}");

        for (index, (role, browser)) in ROLES.iter().zip(&browsers).enumerate() {
            let page = match (case.allowed.contains(role), &case.form) {
                (true, Some(_)) => {
                    let csrf = browsers[(index + 1) % ROLES.len()].csrf.clone();
                    assert_eq!(case.send(&Browser { csrf, ..browser.clone() }).await.status, 403, "{role} {path}");
                    continue;
                }
                _ => case.send(browser).await,
            };
            let expected: &[u16] = if case.allowed.contains(role) { &[200, 303] } else { &[403, 404] };
            assert!(expected.contains(&page.status), "{role} {path}: {}", page.status);
            assert!(*role == "owner" || !page.shows(SECRET), "{role} {path}: {}", page.html);
            assert!(page.header("content-security-policy").contains("default-src 'none'"), "{path}");
        }
    }
    for (before, after) in before.iter().zip(everything(&sasha).await) {
        assert_eq!(*before, after);
    }

    // Nor does a search of everything find it, or an event stream follow it.
    let brain = cases.iter().find_map(|case| case.path.strip_prefix("/suggestions/")).unwrap();
    assert!(browsers[0].open(&format!("/search?q={SECRET}")).await.shows("hush/hush.md"));
    for browser in &browsers[1..] {
        assert!(browser.open(&format!("/search?q={SECRET}")).await.shows("Nothing found"));
        assert_eq!(browser.get(&format!("/events?brain={brain}")).await.html, "");
    }
    assert_eq!(Browser::stranger(sasha.url()).get("/events").await.status, 303);

    let routers =
        [include_str!("../../../gateway/src/web/mod.rs"), include_str!("../../../gateway/src/web/admin/mod.rs")]
            .concat();
    let tested_elsewhere = ["/sign-in", "/invite/{secret}", "/assets/{revision}/{name}", "/events"];
    let parameter = Regex::new(r"\{.*?\}").unwrap();
    for route in Regex::new(r#"\.route\("([^"]+)""#).unwrap().captures_iter(&routers).map(|found| found[1].to_owned()) {
        let pattern = Regex::new(&format!(r"^{}(\?|$)", parameter.replace_all(&route, ".+"))).unwrap();
        assert!(
            tested_elsewhere.contains(&&*route) || cases.iter().any(|case| pattern.is_match(&case.path)),
            "no case for {route}"
        );
    }
}

#[tokio::test]
async fn a_withdrawn_grant_or_switch_holds_from_the_next_request() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    sasha.project("team", &[(&ann, "write")]).await;
    let browser = Browser::sign_in(&sasha, &ann).await;
    browser.open("/projects/team/new").await;

    sasha.set("writing.shared", "false").await;
    let refused = browser.post("/projects/team/new", &[("path", "a.md"), ("content", "my words")]).await;
    assert_eq!(refused.refusal(), (403, "Writing in shared projects is turned off.".into()));
    assert!(refused.shows("my words") && browser.open("/projects/team").await.shows("No documents yet"));

    sasha.run(&["project", "grant", "team", &ann.email, "none"]).await;
    assert_eq!(browser.get("/projects/team").await.refusal(), browser.get("/projects/never-made").await.refusal());
}
