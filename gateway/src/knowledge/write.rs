//! Deleting and renaming documents.

use sqlx::PgExecutor;

use super::{Change, DocPath, Expect, Reason, Refusal, Result, Version, WritePermit, Written};
use super::{change_document, read_document};
use crate::db::Db;

pub async fn delete_document(
    executor: impl PgExecutor<'_>,
    permit: &WritePermit,
    path: &DocPath,
    expect: Expect,
) -> Result<()> {
    let change =
        Change { action: "delete", path, content: None, expect, reason: Reason::parse("Deleted")?, operation: None };
    change_document(executor, permit, change).await.map(drop)
}

/// Moves the document to a path where there is none. The audit log shows it leaving one and reaching the other.
pub async fn rename_document(
    db: &Db,
    permit: &WritePermit,
    from: &DocPath,
    version: Version,
    to: &DocPath,
) -> Result<Written> {
    if from == to {
        return Err(Refusal::NoChange.into());
    }
    let mut tx = db.begin().await?;
    let document = read_document(&mut *tx, permit, from).await?;
    if document.version != version {
        return Err(Refusal::StaleVersion.into());
    }
    let reason = Reason::parse("Renamed")?;
    let step = |path, content, expect| Change { action: "rename", path, content, expect, reason, operation: None };
    change_document(&mut *tx, permit, step(from, None, Expect::Version(version))).await?;
    let written = change_document(&mut *tx, permit, step(to, Some(&document.content), Expect::Absent)).await?;
    tx.commit().await?;
    Ok(written)
}
