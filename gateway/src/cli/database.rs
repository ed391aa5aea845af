//! `sasha migrate` and `sasha with-database`.

use std::ffi::OsString;

use anyhow::{Context, ensure};
use serde_json::json;

use super::{Instance, Report};
use crate::db::schema::{self, Older};
use crate::db::{Limits, libpq};

pub async fn migrate(instance: &Instance) -> anyhow::Result<Report> {
    instance.open(Older::Upgrade, Limits::FOR_COMMANDS).await?;
    let version = schema::latest();
    Ok(Report::new(json!({ "version": version }), format!("The database has schema version {version}.")))
}

#[derive(clap::Args)]
pub struct WithDatabase {
    program: OsString,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl WithDatabase {
    pub async fn run(self, instance: &Instance) -> anyhow::Result<Report> {
        let url = instance.url().await?;
        let mut command = tokio::process::Command::new(&self.program);
        command.args(self.arguments).env("SASHA_DATABASE_URL", &url);
        libpq::point(&mut command, &url)?;
        // Ctrl-C is for the program; this process must live on to stop the cluster.
        let _interrupts = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::interrupt())?;
        let status = command.status().await.with_context(|| format!("cannot run {}", self.program.display()))?;
        ensure!(status.success(), "{} ended with {status}", self.program.display());
        Ok(Report::nothing())
    }
}
