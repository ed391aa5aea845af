//! How long a page takes in a project of 10,000 documents, half of them in one folder.

use hyper::Method;

use crate::connection::Connection;
use crate::load::{Caller, Side};
use crate::server::{Sasha, scratch};
use crate::{Bench, text};

const DOCUMENTS: u64 = 10_000;

/// Each page's name and address, and something that it must show.
fn pages() -> [(&'static str, String, &'static str); 7] {
    [
        ("Page: overview", "/".into(), "Changed lately"),
        ("Page: workspace", "/projects/large".into(), "Next page"),
        ("Page: folder of 5,000", "/projects/large/docs/flat/?from=5".into(), "5000.md"),
        ("Page: document", "/projects/large/docs/flat/5000.md".into(), "<article"),
        ("Page: search", format!("/search?q={}", text::word(50)), "<mark>"),
        ("Page: project access", "/admin/projects".into(), "10,000 documents"),
        ("Page: audit log", "/admin/audit".into(), "Older"),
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
    sasha.run(&["project", "add", "large"]);
    sasha.run(&["docs", "import", files.path().to_str().unwrap(), "--project", "large"]);

    let admin = sasha.run(&["user", "add", "admin@example.com", "--role", "admin"]);
    let http = sasha_shared::http::client().no_proxy().build().unwrap();
    let accept = http.post(admin["inviteUrl"].as_str().unwrap()).form(&[("password", "four unrelated plain words")]);
    let accepted = accept.send().await.unwrap();
    let cookie = accepted.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();

    for (name, path, expected) in pages() {
        let open = async |connection: &mut Connection, _: &mut Caller| {
            connection.headers.insert("cookie", cookie.parse().unwrap());
            assert!(connection.send(Method::GET, &path, String::new()).await.contains(expected), "{path}");
        };
        bench.compare(name, vec![Side::new(&sasha.server, &open).connections(1)]).await;
    }
}
