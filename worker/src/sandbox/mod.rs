//! The sandbox: this same program started again with nothing but a socket, confined by Landlock and seccomp.
//!
//! It fails closed. The new process confines itself before it reads anything, and is sent nothing until it has said
//! that this worked. There is no switch that turns it off.

mod check;
mod confine;
mod folder;
pub mod inside;
mod probes;

use std::io;
use std::os::fd::OwnedFd;
use std::process::{ExitStatus, Stdio};

use anyhow::{Context, anyhow};
use futures::StreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::net::UnixStream;
use tokio::process::{Child, Command};

pub use self::check::self_check;
pub use self::folder::{Folder, remove_leftover_folders};
use crate::channel::frame;

/// The newest Landlock whose rights are asked for. A kernel with an older one enforces what it has.
pub const NEWEST_LANDLOCK_ABI: u32 = 10;
/// The first argument of a process that is to confine itself.
const CONFINED: &str = "confined";
/// The most that a parser may return.
const MAX_REPLY_BYTES: usize = 2 * 1024 * 1024;

/// What a sandboxed process is started for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Research,
    Parse,
    /// The self-check, which alone may be held to an older Landlock.
    Probe {
        landlock_abi: u32,
    },
}

impl Job {
    fn argument(self) -> String {
        match self {
            Self::Research => "research".to_owned(),
            Self::Parse => "parse".to_owned(),
            Self::Probe { landlock_abi } => format!("probe-{landlock_abi}"),
        }
    }

    fn from_argument(argument: &str) -> Option<Self> {
        match argument {
            "research" => Some(Self::Research),
            "parse" => Some(Self::Parse),
            _ => Some(Self::Probe { landlock_abi: argument.strip_prefix("probe-")?.parse().ok()? }),
        }
    }
}

/// A confined process, which is killed when this is dropped.
pub struct Sandbox {
    pub socket: UnixStream,
    pub landlock_abi: u32,
    process: Child,
}

impl Sandbox {
    /// Call it on one of the runtime's own threads: the kernel kills the process when the calling thread ends.
    pub async fn start(job: Job, folder: &Folder) -> anyhow::Result<Self> {
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        // This path stays the running program when an upgrade replaces its file.
        let process = Command::new("/proc/self/exe")
            .arg0("sasha-worker")
            .args([CONFINED, &job.argument()])
            .env_clear()
            .current_dir(folder.path())
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Ctrl-C goes to the terminal's group, and means "finish the runs".
            .process_group(0)
            .kill_on_drop(true)
            .spawn()
            .context("could not start a process")?;
        let mut sandbox = Self { socket: UnixStream::from_std(ours)?, landlock_abi: 0, process };
        let confined: Result<u32, String> = sandbox.receive().await.context("the process did not confine itself")?;
        sandbox.landlock_abi = confined.map_err(|reason| anyhow!(reason))?;
        Ok(sandbox)
    }

    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.send_bytes(&serde_json::to_vec(message)?).await
    }

    pub async fn send_bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        frame::write_async(&mut self.socket, bytes).await
    }

    pub async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        Ok(serde_json::from_slice(&self.receive_bytes().await?)?)
    }

    /// For the one message that is due. Whatever the process sends after it may be lost.
    pub async fn receive_bytes(&mut self) -> io::Result<Vec<u8>> {
        let reply = frame::reader(&mut self.socket, MAX_REPLY_BYTES).next().await;
        Ok(reply.ok_or(io::ErrorKind::UnexpectedEof)??.into())
    }

    /// Kills the process if it still runs, and says how it ended.
    pub async fn stop(mut self) -> io::Result<ExitStatus> {
        self.process.start_kill()?;
        self.process.wait().await
    }
}
