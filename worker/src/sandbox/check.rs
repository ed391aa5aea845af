//! The self-check: a real sandbox is started, and must be refused everything that it tries.

use std::fmt;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use serde::Serialize;

use super::probes::{COPY, Probe, Targets};
use super::{Folder, Job, Sandbox};

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    landlock_abi: u32,
    /// From the start of the process until it was confined.
    start_micros: u128,
    probes: Vec<Probe>,
}

/// `file` and `port` stand in for the scratch file and the listener that the check makes.
pub async fn self_check(landlock_abi: u32, file: Option<PathBuf>, port: Option<u16>) -> anyhow::Result<Report> {
    let make_folder =
        || Folder::new().with_context(|| format!("could not make a folder in {:?}", std::env::temp_dir()));
    let (folder, elsewhere) = (make_folder()?, make_folder()?);
    folder.add(COPY, COPY)?;
    let scratch = elsewhere.path().join("outside.md");
    std::fs::write(&scratch, "outside")?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("could not listen on loopback")?;
    let targets = Targets {
        file: std::path::absolute(file.unwrap_or(scratch))?,
        port: port.unwrap_or(listener.local_addr()?.port()),
        supervisor: std::process::id().cast_signed(),
    };
    let check = async {
        let started = Instant::now();
        let mut sandbox = Sandbox::start(Job::Probe { landlock_abi }, &folder).await?;
        let start_micros = started.elapsed().as_micros();
        sandbox.send(&targets).await?;
        let probes = sandbox.receive().await.context("the sandboxed process gave no report")?;
        Ok(Report { landlock_abi: sandbox.landlock_abi, start_micros, probes })
    };
    tokio::time::timeout(PATIENCE, check).await.context("the sandboxed process did not answer")?
}

impl Report {
    /// The Landlock ABI, if every probe passed.
    pub fn verdict(&self) -> anyhow::Result<u32> {
        let failed = self.probes.iter().filter(|probe| !probe.passed);
        let failed: Vec<_> = failed.map(|probe| format!("{}: {}", probe.name, probe.outcome)).collect();
        ensure!(failed.is_empty(), "the sandbox does not hold ({})", failed.join("; "));
        Ok(self.landlock_abi)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Probe { name, passed, outcome } in &self.probes {
            writeln!(f, "{:<6} {name}: {outcome}", if *passed { "ok" } else { "FAILED" })?;
        }
        let verdict = if self.verdict().is_ok() { "holds" } else { "does not hold" };
        let start_ms = self.start_micros as f64 / 1000.0;
        write!(f, "The sandbox {verdict}: Landlock ABI {} and seccomp, started in {start_ms:.1} ms.", self.landlock_abi)
    }
}
