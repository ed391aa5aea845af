//! How long a page takes in a project of 10,000 documents, half of them in one folder.

use hyper::Method;
use serde_json::Value;

use crate::connection::Connection;
use crate::load::{Caller, Side};
use crate::server::{Sasha, scratch};
use crate::tables::TIMESHEET;
use crate::{Bench, text};

const DOCUMENTS: u64 = 10_000;

/// Each page's name and address, and something that it must show.
fn pages() -> [(&'static str, String, &'static str); 20] {
    [
        ("Page: overview", "/".into(), "Changed lately"),
        ("Page: workspace", "/projects/large".into(), "Next page"),
        ("Page: folder of 5,000", "/projects/large/docs/flat/?from=5".into(), "5000.md"),
        ("Page: document", "/projects/large/docs/flat/5000.md".into(), "<article"),
        ("Page: search", format!("/search?q={}", text::word(50)), "<mark>"),
        ("Page: project access", "/admin/projects".into(), "10,001 documents"),
        ("Page: audit log", "/admin/audit".into(), "Older"),
        ("Page: brain", "/brains/large/flat".into(), "brain.md"),
        ("Page: app", "/apps/timesheet".into(), "<iframe"),
        ("Page: app's view", "/apps/timesheet/view".into(), "sasha-app"),
        ("Page: pending changes", "/changes".into(), "Nothing is waiting"),
        ("Page: account", "/account".into(), "Password"),
        ("Page: new workspace", "/workspaces/new".into(), "<form"),
        ("Page: people", "/admin/people".into(), Sasha::MEMBER),
        ("Page: person", "/admin/people/1".into(), Sasha::MEMBER),
        ("Page: app access", "/admin/apps".into(), "Timesheet"),
        ("Page: settings", "/admin/settings".into(), "<form"),
        ("Page: runs and usage", "/admin/runs".into(), "<svg"),
        ("Page: reports", "/admin/reports".into(), "Reports"),
        ("Page: editor", "/projects/large/edit/flat/5000.md".into(), "<textarea"),
    ]
}

pub async fn run(bench: &Bench) {
    if !bench.wants(&pages().map(|page| page.0)) {
        return;
    }
    let (sasha, files) = (Sasha::start(), scratch());
    for n in 0..DOCUMENTS {
        let folder = files.path().join(if n % 2 == 0 { "flat".to_owned() } else { format!("shelf-{}", n / 50) });
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(format!("{n}.md")), text::document(n, 4096)).unwrap();
    }
    std::fs::write(files.path().join("flat/brain.md"), "# A brain").unwrap();
    sasha.run(&["project", "add", "large"]);
    sasha.run(&["docs", "import", files.path().to_str().unwrap(), "--project", "large"]);
    sasha.run(&["project", "grant", "large", Sasha::MEMBER, "write"]);
    sasha.run(&["settings", "set", "writing.shared", "true"]);
    let admin = sign_in(sasha.run(&["user", "add", "admin@example.com", "--role", "admin"])).await;
    let member = sign_in(sasha.run(&["user", "invite", Sasha::MEMBER])).await;
    sasha.run(&["app", "install", TIMESHEET]);
    sasha.run(&["app", "grant", "timesheet", "admin@example.com", "use"]);

    for (name, path, expected) in pages() {
        let cookie = if name == "Page: editor" { &member } else { &admin };
        let open = async |connection: &mut Connection, _: &mut Caller| {
            connection.headers.insert("cookie", cookie.parse().unwrap());
            assert!(connection.send(Method::GET, &path, String::new()).await.contains(expected), "{path}");
        };
        bench.compare(name, vec![Side::new(&sasha.server, &open).connections(1)]).await;
    }
}

/// Follows an invitation, and returns the session's cookie.
async fn sign_in(invited: Value) -> String {
    let http = sasha_shared::http::client().no_proxy().build().unwrap();
    let accept = http.post(invited["inviteUrl"].as_str().unwrap()).form(&[("password", "four unrelated plain words")]);
    accept.send().await.unwrap().headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().to_owned()
}
