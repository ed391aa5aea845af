//! Behind PgBouncer, which these take from the PATH. `tests/run` runs those that the installed version allows.

use std::os::unix::fs::PermissionsExt;

use futures::StreamExt;
use futures::future::join_all;
use serde_json::json;
use sqlx::postgres::PgConnectOptions;
use tokio::net::{TcpStream, UnixStream};
use tokio::process::Command;

use super::relay::Relay;
use super::serve_at;
use super::traffic::{Writer, install_timesheet};
use crate::harness::{Database, LEGACY, Process, events, eventually};
use crate::surveys::{self, played};

/// Uses every feature through a pooler with these settings, and returns the doctor's warnings.
async fn use_everything_behind(settings: &str) -> Vec<String> {
    let database = Database::create().await;
    let options: PgConnectOptions = database.url.parse().unwrap();
    // PgBouncer will not run as root, and only this user can reach the cluster's socket.
    let socket = options.get_socket().unwrap().join(".s.PGSQL.5432");
    let relay = Relay::start(move |_| UnixStream::connect(socket.clone())).await;
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let ini = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o644)).tempfile().unwrap();
    let text = format!(
        "[databases]\nsasha = host=127.0.0.1 port={} user=sasha dbname={}\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\nlog_connections = 0\nlog_disconnections = 0\n{settings}\n",
        relay.port,
        options.get_database().unwrap(),
    );
    std::fs::write(&ini, text).unwrap();
    let as_nobody = nix::unistd::Uid::effective().is_root().then_some("--user=nobody");
    let _pooler = Process::spawn(Command::new("pgbouncer").args(as_nobody).arg(ini.path()));
    eventually("PgBouncer listens", async || TcpStream::connect(("127.0.0.1", port)).await.ok()).await;

    let sasha = serve_at(&format!("postgres://sasha:unused@127.0.0.1:{port}/sasha")).await;
    let replica = sasha.replica().await;
    install_timesheet(&sasha).await;
    let (ann, worker) = (sasha.researcher("ann").await, played::Worker::join(&sasha).await);
    let writers =
        [Writer::new(&sasha, ann.clone()).await, Writer::new(&sasha, sasha.member("bob").await.at(&replica.url)).await];
    let writing = join_all(writers.iter().map(async |writer| {
        for _ in 0..20 {
            writer.step().await;
        }
        assert_eq!(writer.verify(sasha.url()).await, 20);
    }));
    let elsewhere = ann.at(&replica.url);
    tokio::join!(writing, worker.complete(), surveys::start(&elsewhere, "first-run"));
    assert_eq!(surveys::ended(&ann, "first-run").await["status"], "completed");
    assert_eq!(ann.call("searchDocs", json!({ "query": "audits" })).await["results"].as_array().unwrap().len(), 7);
    let create = json!({ "values": { "name": "Audit" }, "idempotencyKey": "asked" });
    let asker = ann.speaking(LEGACY, true).await;
    let call = json!({ "name": "app__timesheet__projects__create", "arguments": create });
    let mut stream = events(asker.request("tools/call", call).send().await.unwrap());
    asker.at(&replica.url).send_answer(&stream.next().await.unwrap(), "accept").await;
    assert_eq!(stream.next().await.unwrap()["result"]["structuredContent"]["row"]["name"], "Audit");
    sasha.run(&["token", "revoke", &ann.token_id]).await;
    assert_eq!(elsewhere.status("listProjects", json!({})).await, 401);

    let file = tempfile::NamedTempFile::new().unwrap();
    let backup = sasha.command().arg("backup").arg(file.path()).output().await.unwrap();
    let mut complaints = super::doctor::complaints(&sasha.run(&["doctor"]).await);
    complaints.retain(|complaint| complaint.starts_with("notifications") || complaint.starts_with("backups"));
    assert_eq!(backup.status.success(), complaints.is_empty(), "{backup:?}");
    complaints
}

#[tokio::test]
#[ignore = "needs PgBouncer"]
async fn everything_works_behind_session_pooling() {
    assert_eq!(use_everything_behind("pool_mode = session\ndefault_pool_size = 40").await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs PgBouncer 1.21 or later"]
async fn all_but_backups_work_behind_transaction_pooling() {
    let settings = "pool_mode = transaction\ndefault_pool_size = 4\nmax_prepared_statements = 300";
    assert_eq!(use_everything_behind(settings).await, ["notifications: warning", "backups: warning"]);
}
