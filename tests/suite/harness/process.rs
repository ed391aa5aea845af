//! Programs that a test starts, which end with it.

use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

pub struct Process {
    pub child: Child,
    log: tempfile::NamedTempFile,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let stderr = std::fs::File::options().append(true).open(log.path()).unwrap();
        Self { child: command.stdout(Stdio::piped()).stderr(stderr).kill_on_drop(true).spawn().unwrap(), log }
    }

    /// What it has written to standard error.
    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().expect("still running") as i32), signal).unwrap();
    }

    /// `kill -9`.
    pub async fn kill(&mut self) {
        self.child.kill().await.unwrap();
    }

    /// SIGTERM, and the wait for its end.
    pub async fn stop(&mut self) -> std::process::ExitStatus {
        self.signal(Signal::SIGTERM);
        self.child.wait().await.unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.log());
        }
    }
}

pub struct Gateway {
    pub process: Process,
    /// Where it listens, such as `http://127.0.0.1:40123`.
    pub url: String,
    /// What `serve --json` printed.
    pub announced: Value,
}

impl Gateway {
    /// Runs `sasha` as `serve` on a free port, unless `arguments` name one.
    pub async fn spawn(sasha: &mut Command, arguments: &[&str]) -> Self {
        let mut process =
            Process::spawn(sasha.args(["serve", "--json"]).args(arguments).env("SASHA_LISTEN", "127.0.0.1:0"));
        let line = BufReader::new(process.child.stdout.take().unwrap()).lines().next_line().await.unwrap();
        let announced: Value = serde_json::from_str(&line.expect("the gateway starts")).unwrap();
        Self { url: format!("http://{}", announced["listen"].as_str().unwrap()), process, announced }
    }
}
