use serde_json::Value;

use crate::harness::{Database, SASHA, Sasha};
use crate::surveys::played;

/// The checks that did not pass, as `check: verdict`.
pub fn complaints(report: &Value) -> Vec<String> {
    let checks = report["checks"].as_array().unwrap().iter().filter(|check| check["verdict"] != "ok");
    checks
        .map(|check| format!("{}: {}", check["check"].as_str().unwrap(), check["verdict"].as_str().unwrap()))
        .collect()
}

#[tokio::test]
async fn the_doctor_names_what_is_wrong_until_it_is_put_right() {
    let sasha = Sasha::start().await;
    let found = async || {
        // The other tests use this server's connections too.
        let complaints = complaints(&sasha.run(&["doctor"]).await);
        Vec::from_iter(complaints.into_iter().filter(|complaint| complaint != "database: warning"))
    };
    assert_eq!(found().await, ["people: warning", "workers: warning"]);
    sasha.person("root", "admin").await;
    played::Worker::join(&sasha).await;
    assert_eq!(found().await, [""; 0]);

    let unsafe_commits =
        "DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET synchronous_commit = off', current_database()); END $$";
    sasha.database.execute(unsafe_commits).await;
    assert!(sasha.fail(&["doctor"]).await.contains("turn on synchronous_commit"));
}

#[tokio::test]
async fn the_doctor_reports_a_database_that_is_not_there() {
    let folder = tempfile::tempdir().unwrap();
    let nowhere = Database::elsewhere(&format!("postgres:///sasha?user=sasha&host={}", folder.path().display()));
    let output = Sasha::command_on(&nowhere).args(["doctor", "--json"]).output().await.unwrap();
    assert!(!output.status.success());
    assert_eq!(complaints(&serde_json::from_slice(&output.stdout).unwrap()), ["database: failure"]);
}

#[tokio::test]
async fn bash_completes_a_command() {
    let script = r#"source <("$0" completions bash); COMP_WORDS=(sasha runs ca); COMP_CWORD=2
                    _sasha sasha ca runs; echo "${COMPREPLY[@]}""#;
    let output = Sasha::isolated("bash").args(["-c", script, SASHA]).output().await.unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "cancel\n", "{output:?}");
}
