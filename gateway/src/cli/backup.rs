//! `sasha backup` and `sasha restore`.

use std::path::Path;

use anyhow::ensure;
use indicatif::HumanBytes;
use serde_json::json;

use super::signals::until_stopped;
use super::{Instance, Report};
use crate::db::backup::Archivist;
use crate::db::schema;

async fn archivist(instance: &Instance) -> anyhow::Result<Archivist> {
    Archivist::connect(&instance.url().await?, &Instance::data_dir().unwrap_or_default()).await
}

/// Works on an older schema too, because the time to make a backup is before an upgrade.
pub async fn back_up(instance: &Instance, file: &Path, replace: bool) -> anyhow::Result<Report> {
    let mut archivist = archivist(instance).await?;
    // A job that has lost its variables must not put an empty instance in the place of a good backup.
    let place = match instance.cluster() {
        Some(_) => format!("the private database in {}", Instance::data_dir()?.display()),
        None => "the database in SASHA_DATABASE_URL".to_owned(),
    };
    ensure!(archivist.has_data().await?, "{place} has no data to back up; check SASHA_DATABASE_URL and SASHA_DATA_DIR");
    let bytes = until_stopped("nothing was saved", archivist.back_up(file, replace)).await?;
    let text =
        format!("Saved {} ({}). It holds every document, so keep it private.", file.display(), HumanBytes(bytes));
    Ok(Report::new(json!({ "file": file.to_string_lossy(), "bytes": bytes }), text))
}

pub async fn restore(instance: &Instance, file: &Path) -> anyhow::Result<Report> {
    let mut archivist = archivist(instance).await?;
    let version = until_stopped("a restore is whole or not there", archivist.restore(file)).await?;
    let next = if version < schema::latest() {
        "`sasha serve` or `sasha migrate` will upgrade it"
    } else {
        "Start or restart `sasha serve`"
    };
    let text = format!("Restored {}. {next}.", file.display());
    Ok(Report::new(json!({ "file": file.to_string_lossy(), "version": version }), text))
}
