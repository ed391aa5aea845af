//! The private PostgreSQL cluster in the data folder.
//!
//! The first command that needs it starts it and the last one to leave stops it; a file lock counts them, so one
//! that was killed counts no more. It listens only on a socket inside its own folder, which has mode 0700.

use std::fs::{self, DirBuilder, File};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, Uid, User};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sqlx::{Connection, PgConnection};
use tokio::process::{Child, Command};

use super::Programs;
use crate::error::is_disconnect;

const SETTINGS: &[&str] = &[
    "listen_addresses=",
    "port=5432",
    "shared_buffers=256MB",
    "max_wal_size=4GB",
    "jit=off",
    "random_page_cost=1.1",
    // So that plans soon follow a table that has just been filled.
    "autovacuum_naptime=15s",
    // A failed statement's text and context can quote what people stored.
    "log_error_verbosity=terse",
];
const LOCALE: &str = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };
/// Long enough for recovery after a crash.
const PATIENCE: Duration = Duration::from_mins(2);
const GLANCE: Duration = Duration::from_millis(5);
const START_ATTEMPTS: u32 = 20;

/// A claim on the running cluster.
pub struct Cluster {
    data_dir: PathBuf,
    folder: Folder,
    users: File,
}

impl Cluster {
    /// Makes and starts the cluster as far as needed.
    pub async fn join(data_dir: &Path) -> anyhow::Result<Self> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(data_dir)
            .with_context(|| format!("cannot make {}; choose another SASHA_DATA_DIR", data_dir.display()))?;
        let data_dir = data_dir.canonicalize()?;
        let _turn = take_turn(&data_dir).await?;
        let users = File::create(data_dir.join("users.lock"))?;
        users.lock_shared()?;
        if !data_dir.join("postgres").exists() {
            initialise(&data_dir).await?;
            tracing::info!("made a new private database in {}, as SASHA_DATABASE_URL is not set", data_dir.display());
        }
        let cluster = Self { folder: Folder::open(data_dir.join("postgres"))?, data_dir, users };
        cluster.start().await?;
        Ok(cluster)
    }

    /// Good in this process and in others of the same user, while this one lives.
    pub fn url(&self) -> String {
        let socket = self.folder.seen_from(&std::process::id().to_string());
        format!("postgres:///postgres?user=sasha&port=5432&host={}", utf8_percent_encode(&socket, NON_ALPHANUMERIC))
    }

    /// Starts the server again if it has died.
    pub async fn revive(&self) -> anyhow::Result<()> {
        if self.is_listening() {
            return Ok(());
        }
        let _turn = take_turn(&self.data_dir).await?;
        self.start().await
    }

    /// Stops the server unless another command uses it.
    pub async fn leave(self) -> anyhow::Result<()> {
        let _turn = take_turn(&self.data_dir).await?;
        self.users.unlock()?;
        if self.users.try_lock().is_err() || !self.is_listening() {
            return Ok(());
        }
        self.users.unlock()?;
        let pid_file = self.folder.path.join("postmaster.pid");
        let pid = fs::read_to_string(&pid_file)?.lines().next().unwrap_or_default().parse()?;
        kill(Pid::from_raw(pid), Signal::SIGINT)?;
        let deadline = Instant::now() + PATIENCE;
        while pid_file.exists() && Instant::now() < deadline {
            tokio::time::sleep(GLANCE).await;
        }
        Ok(())
    }

    fn is_listening(&self) -> bool {
        std::os::unix::net::UnixStream::connect(format!("{}/.s.PGSQL.5432", self.folder.seen_from("self"))).is_ok()
    }

    async fn start(&self) -> anyhow::Result<()> {
        let deadline = Instant::now() + PATIENCE;
        let mut server: Option<Child> = None;
        let mut attempts = 0;
        loop {
            match PgConnection::connect(&self.url()).await {
                Ok(connection) => return Ok(connection.close().await?),
                Err(error) if is_disconnect(&error) => {}
                Err(error) => return Err(error).context("the private database runs, but refuses a connection"),
            }
            let starting = server.as_mut().is_some_and(|server| matches!(server.try_wait(), Ok(None)));
            if Instant::now() > deadline || (!starting && attempts == START_ATTEMPTS) {
                let log = self.data_dir.join("postgres.log");
                let text = fs::read_to_string(&log).unwrap_or_default();
                let is_cause = |line: &&str| line.contains("FATAL") || line.contains("PANIC");
                let cause = text.lines().rev().take(10).find(is_cause).or(text.lines().last()).unwrap_or_default();
                bail!("PostgreSQL did not start: {cause} (see {})", log.display());
            }
            if !starting && !self.is_listening() {
                // A start fails until the last backend of a killed server has noticed and gone.
                tokio::time::sleep(Duration::from_millis(25) * attempts).await;
                server = Some(self.spawn_server()?);
                attempts += 1;
            }
            tokio::time::sleep(GLANCE).await;
        }
    }

    fn spawn_server(&self) -> anyhow::Result<Child> {
        let major = fs::read_to_string(self.folder.path.join("PG_VERSION"))?.trim().parse()?;
        let programs = Programs::find("postgres", Some(major), &self.data_dir)?;
        let log = File::options().create(true).append(true).open(self.data_dir.join("postgres.log"))?;
        let (mut command, inside, _inherited) = self.folder.command(&programs.path("postgres"))?;
        command.args(["-D", &inside, "-k", &inside]).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        // In a group of its own, so that Ctrl-C on one command does not stop it under the others.
        command.stdout(log.try_clone()?).stderr(log).process_group(0).spawn().context("cannot run postgres")
    }
}

/// Waits until no other command is starting or stopping the cluster.
async fn take_turn(data_dir: &Path) -> anyhow::Result<File> {
    let turn =
        File::create(data_dir.join("turn.lock")).with_context(|| format!("cannot write in {}", data_dir.display()))?;
    Ok(tokio::task::spawn_blocking(move || turn.lock().map(|()| turn)).await??)
}

/// Builds the cluster under another name first, so that an interrupted one is never taken for a whole one.
async fn initialise(data_dir: &Path) -> anyhow::Result<()> {
    let programs = Programs::find("initdb", None, data_dir)?;
    let draft = data_dir.join("postgres.new");
    if draft.exists() {
        fs::remove_dir_all(&draft)?;
    }
    DirBuilder::new().mode(0o700).create(&draft)?;
    if Uid::effective().is_root() {
        let user = ["postgres", "nobody"].into_iter().find_map(|name| User::from_name(name).ok()?);
        let user = user.context("PostgreSQL will not run as root, and there is no user `postgres` or `nobody`")?;
        std::os::unix::fs::chown(&draft, Some(user.uid.as_raw()), Some(user.gid.as_raw()))?;
    }
    let (mut command, inside, _inherited) = Folder::open(draft.clone())?.command(&programs.path("initdb"))?;
    command.args(["-D", &inside, "--username=sasha", "--auth=trust", "--encoding=UTF8", "--locale", LOCALE]);
    let output = command.output().await.context("cannot run initdb")?;
    ensure!(output.status.success(), "initdb failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    fs::rename(draft, data_dir.join("postgres"))?;
    Ok(File::open(data_dir)?.sync_all()?)
}

/// The cluster's folder. On Linux it is named by an open descriptor, which keeps the socket's path under the
/// kernel's limit and lets the unprivileged server reach a folder inside root's home.
struct Folder {
    path: PathBuf,
    handle: File,
}

impl Folder {
    fn open(path: PathBuf) -> anyhow::Result<Self> {
        Ok(Self { handle: File::open(&path).with_context(|| format!("cannot open {}", path.display()))?, path })
    }

    fn seen_from(&self, process: &str) -> String {
        self.name(process, self.handle.as_raw_fd())
    }

    fn name(&self, process: &str, descriptor: i32) -> String {
        if cfg!(target_os = "linux") {
            format!("/proc/{process}/fd/{descriptor}")
        } else {
            self.path.display().to_string()
        }
    }

    /// A command that runs as the folder's owner, the folder's name for it, and the descriptor that it inherits.
    fn command(&self, program: &Path) -> anyhow::Result<(Command, String, OwnedFd)> {
        let inherited = nix::unistd::dup(&self.handle)?;
        let mut command = Command::new(program);
        command.env_clear().env("LC_ALL", LOCALE).current_dir("/").stdin(Stdio::null());
        if Uid::effective().is_root() {
            let owner = self.handle.metadata()?;
            command.uid(owner.uid()).gid(owner.gid());
        }
        Ok((command, self.name("self", inherited.as_raw_fd()), inherited))
    }
}
