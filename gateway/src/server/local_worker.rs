//! Keeps one `sasha-worker` running beside the gateway.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::Context;
use tokio::process::{Child, Command};
use tokio_util::sync::CancellationToken;

use super::Site;
use crate::access::{Secret, worker_tokens};
use crate::db::Db;

/// The worker gets the variables that start with these and no others, so it holds no database credentials.
const HANDED_ON: &[&str] = &[
    "SASHA_WORKER_",
    "SASHA_MODEL",
    "SASHA_SEARXNG_",
    "SASHA_BRAVE_",
    "SASHA_TAVILY_",
    "SASHA_COMPANIES_HOUSE_",
    "SASHA_LOG",
    "TMPDIR",
    "XDG_RUNTIME_DIR",
    "SSL_CERT_",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "NO_PROXY",
    "no_proxy",
];
/// How long it may take over its runs once the gateway is told to stop.
const DRAIN: Duration = Duration::from_secs(20);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub struct LocalWorker {
    program: PathBuf,
    gateway: Site,
    token_id: i64,
    token: Secret,
}

impl LocalWorker {
    /// `gateway` is the address that this process listens on.
    pub async fn prepare(db: &Db, gateway: Site) -> anyhow::Result<Self> {
        let program = std::env::current_exe()?.with_file_name("sasha-worker");
        anyhow::ensure!(program.is_file(), "{} is missing; install it there, or pass --no-worker", program.display());
        let (token_id, token) = worker_tokens::create(db, "local worker").await?;
        Ok(Self { program, gateway, token_id, token })
    }

    /// Restarts the worker whenever it ends, until `stop`; then lets it drain, and revokes its token.
    pub async fn keep_running(self, db: &Db, stop: &CancellationToken) {
        let mut pause = FIRST_PAUSE;
        while !stop.is_cancelled() {
            let started = Instant::now();
            if let Err(error) = self.run_once(stop).await {
                tracing::warn!("{error:#}");
            }
            pause = if started.elapsed() > LONGEST_PAUSE { FIRST_PAUSE } else { LONGEST_PAUSE.min(pause * 2) };
            stop.run_until_cancelled(tokio::time::sleep(pause)).await;
        }
        if let Err(error) = worker_tokens::revoke(db, self.token_id).await {
            tracing::warn!("cannot revoke the local worker's token: {error}");
        }
    }

    async fn run_once(&self, stop: &CancellationToken) -> anyhow::Result<()> {
        let mut worker = self.spawn().context("cannot start sasha-worker")?;
        // The worker stops when this pipe closes, which it does however the gateway ends.
        let lifeline = worker.stdin.take();
        if let Some(status) = stop.run_until_cancelled(worker.wait()).await {
            anyhow::bail!("the local worker ended ({}); it will be started again", status?);
        }
        drop(lifeline);
        tokio::time::timeout(DRAIN, worker.wait())
            .await
            .context("the local worker was stopped with a run unfinished")??;
        Ok(())
    }

    fn spawn(&self) -> std::io::Result<Child> {
        let handed_on =
            |(name, _): &(OsString, OsString)| HANDED_ON.iter().any(|start| name.to_string_lossy().starts_with(start));
        Command::new(&self.program)
            .args(["--gateway", self.gateway.origin(), "--exit-with-stdin"])
            .env_clear()
            .envs(std::env::vars_os().filter(handed_on))
            .env("SASHA_WORKER_TOKEN", self.token.reveal())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .process_group(0)
            .kill_on_drop(true)
            .spawn()
    }
}
