use std::os::unix::fs::PermissionsExt;

use futures::future::join_all;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::serve;
use super::traffic::{Writer, install_timesheet};
use crate::harness::{Database, Sasha, eventually};
use crate::surveys::{self, played};

/// A backup from each release, which every later release must open.
const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/backups");

async fn restore_into_new_database(file: &str) -> Sasha {
    let database = Database::create().await;
    let output = Sasha::command_on(&database).args(["restore", file]).output().await.unwrap();
    assert!(output.status.success(), "{output:?}");
    serve(database).await
}

#[tokio::test]
async fn a_backup_made_under_load_restores_one_moment() {
    let sasha = Sasha::start().await;
    install_timesheet(&sasha).await;
    let writers =
        join_all(["ann", "bob", "cat"].map(async |name| Writer::new(&sasha, sasha.member(name).await).await)).await;
    let folder = tempfile::tempdir().unwrap();
    let file = format!("{}/my backup", folder.path().display());

    let done = CancellationToken::new();
    let load = join_all(writers.iter().map(async |writer| {
        while !done.is_cancelled() {
            writer.step().await;
        }
    }));
    let back_up = async {
        eventually("all are writing", async || writers.iter().all(|writer| writer.steps() >= 5).then_some(())).await;
        let before = Vec::from_iter(writers.iter().map(Writer::steps));
        sasha.run(&["backup", &file]).await;
        done.cancel();
        before
    };
    let (_, acknowledged_before) = tokio::join!(load, back_up);
    assert_eq!(std::fs::metadata(&file).unwrap().permissions().mode() & 0o077, 0);

    let restored = restore_into_new_database(&file).await;
    for (writer, before) in writers.iter().zip(acknowledged_before) {
        assert!(writer.verify(restored.url()).await >= before);
    }
    let ann = writers[0].client.at(restored.url());
    ann.write("new.md", "Quinces").await;
    for (query, path) in [("quinces", "new.md"), ("end", "log.md")] {
        assert_eq!(ann.call("searchDocs", json!({ "query": query })).await["results"][0]["path"], path);
    }
}

#[tokio::test]
async fn a_restore_destroys_nothing_and_a_backup_replaces_only_a_backup() {
    let (sasha, empty) = tokio::join!(Sasha::start(), Sasha::with_defaults());
    let ann = sasha.member("ann").await;
    ann.write("a.md", "Kept").await;
    let folder = tempfile::tempdir().unwrap();
    let [good, cut, notes] = ["good", "cut", "notes"].map(|name| format!("{}/{name}", folder.path().display()));
    sasha.run(&["backup", &good]).await;
    assert!(sasha.fail(&["backup", &good]).await.contains("is an earlier backup"));
    assert!(empty.fail(&["backup", &good, "--replace"]).await.contains("has no data to back up"));
    let bytes = std::fs::read(&good).unwrap();
    std::fs::write(&cut, &bytes[..bytes.len() - 200]).unwrap();
    std::fs::write(&notes, "My notes").unwrap();

    assert!(sasha.fail(&["backup", &notes, "--replace"]).await.contains("exists and is not a backup"));
    assert_eq!(std::fs::read_to_string(&notes).unwrap(), "My notes");
    assert!(sasha.fail(&["restore", &good]).await.contains("this instance has data"));
    assert!(empty.fail(&["restore", &notes]).await.contains("is not a file that `sasha backup` made"));
    assert!(empty.fail(&["restore", &cut]).await.contains("nothing was restored"));
    assert_eq!(empty.run(&["user", "list"]).await, json!([]));

    empty.run(&["restore", &good]).await;
    assert_eq!((ann.read("a.md").await, ann.at(empty.url()).read("a.md").await), ("Kept".into(), "Kept".into()));

    sasha.database.execute("INSERT INTO _sqlx_migrations VALUES (9999, 'later', now(), true, '', 0)").await;
    sasha.run(&["backup", &good, "--replace"]).await;
    assert!(empty.fail(&["restore", &good]).await.contains("install a newer sasha"));
}

#[tokio::test]
#[ignore = "writes tests/backups; run it through tests/backups/make"]
async fn make_this_releases_backup() {
    let sasha = Sasha::start().await;
    install_timesheet(&sasha).await;
    let (ann, worker) = (sasha.researcher("ann").await, played::Worker::join(&sasha).await);
    sasha.person("root", "admin").await;
    sasha.project("team", &[(&ann, "read")]).await;
    ann.write("brains/business/brain.md", "\u{feff}Café 预算\r\n").await;
    surveys::start(&ann, "first-run").await;
    worker.complete().await;
    Writer::new(&sasha, ann).await.step().await;
    let indexed = async || (super::count(&sasha, "SELECT count(*) FROM search_segments").await > 0).then_some(());
    eventually("the search index is stored", indexed).await;
    sasha.run(&["backup", "--replace", &format!("{STORED}/{}.dump", env!("CARGO_PKG_VERSION"))]).await;
}

#[tokio::test]
async fn the_backup_of_release_0_1_0_opens() {
    let sasha = restore_into_new_database(&format!("{STORED}/0.1.0.dump")).await;
    let sql = "SELECT version, encode(checksum, 'hex') FROM _sqlx_migrations ORDER BY version";
    let applied = async |database: &Database| -> Vec<(i64, String)> {
        sqlx::query_as(sql).fetch_all(&mut database.connect().await).await.unwrap()
    };
    let remedy = "a released migration has changed: add a new one or, before the release, run tests/backups/make";
    assert_eq!(applied(&sasha.database).await, applied(&Sasha::with_defaults().await.database).await, "{remedy}");

    let mut ann = crate::harness::Client::new(sasha.url(), "");
    (ann.email, ann.home) = ("ann@example.com".to_owned(), "member-1".to_owned());
    let ann = sasha.scoped(&ann, &["knowledge:read,knowledge:write,apps:invoke,skills:run-contained"]).await;
    assert_eq!(ann.read("brains/business/brain.md").await, "\u{feff}Café 预算\r\n");
    assert_eq!(
        ann.call("searchDocs", json!({ "query": "预算" })).await["results"][0]["path"],
        "brains/business/brain.md"
    );
    let projects = ann.call("listProjects", json!({})).await;
    assert_eq!((&projects["projects"][1]["id"], &projects["projects"][1]["access"]), (&json!("team"), &json!("read")));
    let brain = ann.call("getBrain", json!({ "brain": surveys::brain_of(&ann) })).await;
    assert_eq!((&brain["documents"][1]["state"], &brain["pendingSuggestions"]), (&json!("drafted"), &json!(1)));
    assert_eq!(surveys::start(&ann, "first-run").await["reused"], true);
    let rows: Value = ann.call("app__timesheet__entries__list", json!({})).await["rows"].take();
    assert_eq!((&rows[0]["note"], &rows[0]["_sasha_version"], &rows[1]), (&json!("1"), &json!(1), &Value::Null));
    ann.write("new.md", "Written after the upgrade").await;
}

#[tokio::test]
async fn postgresqls_programs_go_where_the_url_says_and_nowhere_else() {
    let url = "postgres://ann:p%40ss@[::1]:6543/team?ssl-mode=verify-full&hostaddr=127.0.0.2";
    let show = "echo $PGUSER $PGPASSWORD $PGHOST $PGHOSTADDR $PGPORT $PGDATABASE $PGSSLMODE ${PGSERVICE-none}";
    let mut command = Sasha::isolated(crate::harness::SASHA);
    command.env("SASHA_DATABASE_URL", url).env("PGSERVICE", "other").args(["with-database", "sh", "-c", show]);
    let shown = String::from_utf8(command.output().await.unwrap().stdout).unwrap();
    assert_eq!(shown, "ann p@ss ::1 127.0.0.2 6543 team verify-full none\n");
}
