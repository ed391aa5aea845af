use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::harness::{Client, Gateway, SASHA, Sasha, eventually};

fn sasha_in(data: &Path) -> Command {
    let mut command = Sasha::isolated(SASHA);
    command.env("SASHA_DATA_DIR", data);
    command
}

async fn emails(data: &Path) -> Vec<Value> {
    let output = sasha_in(data).args(["user", "list", "--json"]).output().await.unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice::<Vec<Value>>(&output.stdout).unwrap().iter().map(|person| person["email"].clone()).collect()
}

#[tokio::test]
async fn the_private_cluster_serves_every_command_and_survives_being_killed() {
    // Closed to other users, with a space, and far longer than a socket's path may be.
    let parent = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir().unwrap();
    let data = parent.path().join("my data ".repeat(20));
    let pid_file = data.join("postgres/postmaster.pid");
    assert_eq!(tokio::join!(emails(&data), emails(&data)), (vec![], vec![]));
    assert!(!pid_file.exists(), "the last command to leave stops the cluster");

    let mut gateway = Gateway::spawn(&mut sasha_in(&data), &["--quickstart", "--no-worker"]).await;
    let mut member = Client::new(&gateway.url, gateway.announced["token"].as_str().unwrap());
    member.home = gateway.announced["member"]["home"].as_str().unwrap().to_owned();
    member.write("a.md", "kept").await;
    assert_eq!(emails(&data).await, ["admin@example.com", "member@example.com"]);
    assert_eq!(std::fs::metadata(data.join("postgres")).unwrap().permissions().mode() & 0o077, 0);

    let postmaster = || std::fs::read_to_string(&pid_file).ok()?.lines().next()?.parse().ok().map(Pid::from_raw);
    let first = postmaster().unwrap();
    kill(first, Signal::SIGKILL).unwrap();
    eventually("the gateway has started PostgreSQL again", async || postmaster().filter(|now| *now != first)).await;
    let read = json!({ "project": member.home, "path": "a.md" });
    assert_eq!(
        eventually("calls work", async || member.attempt("readDoc", read.clone()).await.ok()).await["content"],
        "kept"
    );

    gateway.process.kill().await;
    let mut gateway = Gateway::spawn(&mut sasha_in(&data), &["--quickstart", "--no-worker"]).await;
    assert!(gateway.announced["token"].is_null(), "a second quickstart makes nothing");
    assert_eq!(member.at(&gateway.url).read("a.md").await, "kept");
    assert!(gateway.process.stop().await.success());
    assert!(!pid_file.exists());
}
