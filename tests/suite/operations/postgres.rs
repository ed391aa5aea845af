//! A PostgreSQL of one test's own, to stop, freeze and kill.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::harness::{Process, SASHA, Sasha, eventually};

pub struct Postgres {
    pub url: String,
    /// The URL is good while this command lives.
    _holder: Process,
    folder: TempDir,
}

impl Postgres {
    pub async fn create() -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let mut command = Self::with_database(&folder);
        command.args(["sh", "-c", "echo \"$SASHA_DATABASE_URL\"; exec cat"]).stdin(std::process::Stdio::piped());
        let mut holder = Process::spawn(&mut command);
        let line = BufReader::new(holder.child.stdout.take().unwrap()).lines().next_line().await.unwrap();
        Self { url: line.expect("the cluster starts"), _holder: holder, folder }
    }

    fn with_database(folder: &TempDir) -> Command {
        let mut command = Sasha::isolated(SASHA);
        command.env("SASHA_DATA_DIR", folder.path()).arg("with-database");
        command
    }

    /// Starts the server if it is down, and waits until it has recovered.
    pub async fn start(&self) {
        let output = Self::with_database(&self.folder).arg("true").output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    pub async fn stop(&self) {
        kill(self.postmaster().unwrap(), Signal::SIGINT).unwrap();
        eventually("PostgreSQL has stopped", async || self.postmaster().is_none().then_some(())).await;
    }

    /// Sends the signal to the postmaster and to each of its children.
    pub fn signal(&self, signal: Signal) {
        let Some(postmaster) = self.postmaster() else { return };
        // Stopped first, so that it starts no child that would be missed.
        let _ = kill(postmaster, Signal::SIGSTOP);
        let children = std::fs::read_to_string(format!("/proc/{postmaster}/task/{postmaster}/children"));
        for child in children.unwrap_or_default().split_whitespace() {
            let _ = kill(Pid::from_raw(child.parse().unwrap()), signal);
        }
        let _ = kill(postmaster, signal);
        if signal == Signal::SIGKILL {
            // Where nothing reaps orphans, the dead server's id would look taken to the next one.
            let _ = std::fs::remove_file(self.folder.path().join("postgres/postmaster.pid"));
            let _ = std::fs::remove_file(self.folder.path().join("postgres/.s.PGSQL.5432.lock"));
        }
    }

    fn postmaster(&self) -> Option<Pid> {
        let file = std::fs::read_to_string(self.folder.path().join("postgres/postmaster.pid")).ok()?;
        file.lines().next()?.parse().ok().map(Pid::from_raw)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
    }
}
