//! Drafts for documents that existed already, and accepting or dismissing them.

use chrono::{DateTime, Utc};
use sasha_shared::brain::BrainDoc;
use sqlx::PgConnection;

use super::brain::visible;
pub use super::folder::File;
use super::journal::Writer;
use super::wording::{self, Mark};
use super::{Refusal, Result, folder};
use crate::access::Caller;
use crate::db::Db;
use crate::error::Error;
use crate::knowledge::brains::BrainId;
use crate::knowledge::{self, Expect, Version, WritePermit};

#[derive(Debug)]
pub struct Suggestion {
    pub id: i64,
    pub document: BrainDoc,
    pub path: String,
    pub draft: String,
    /// None if the document has been deleted since.
    pub current: Option<File>,
    pub created_at: DateTime<Utc>,
}

/// What waits for a decision in a brain: the newest attempt first, each in the order of its documents.
pub async fn pending(db: &Db, caller: &Caller, brain: &str) -> Result<Vec<Suggestion>> {
    let brain = visible(db, caller, brain).await?;
    let mut tx = db.begin().await?;
    let mut suggestions = Vec::new();
    for id in pending_ids(&mut tx, &brain).await? {
        suggestions.push(load(&mut tx, &brain, id).await?);
    }
    caller.confirm(&mut *tx).await?;
    Ok(suggestions)
}

/// Replaces the document with the draft. `seen` is the version that the person compared it with, if there was one.
pub async fn accept(db: &Db, caller: &Caller, brain: &str, id: i64, seen: Option<Version>) -> Result<()> {
    decide(db, caller, brain, id, Some(seen.map_or(Expect::Absent, Expect::Version))).await
}

pub async fn dismiss(db: &Db, caller: &Caller, brain: &str, id: i64) -> Result<()> {
    decide(db, caller, brain, id, None).await
}

/// Marks the suggestion, and with `replace` writes its draft, in one transaction.
async fn decide(db: &Db, caller: &Caller, brain: &str, id: i64, replace: Option<Expect>) -> Result<()> {
    let refused = |error: Error<knowledge::Refusal>| error.map_refusal(Refusal::Write);
    let brain = visible(db, caller, brain).await?;
    let permit = WritePermit::for_caller(caller, &brain.project).map_err(Refusal::Write)?;
    let mut tx = db.begin().await?;
    let files = folder::suggestion_files(&mut *tx, &brain).await?;
    let file = files.iter().find(|file| wording::pending_in(&file.content).any(|pending| pending == id));
    let file = file.ok_or(Refusal::NotPending)?;
    let suggestion = load(&mut tx, &brain, id).await?;

    let (mark, reason) = match replace {
        Some(_) => (Mark::Accepted, format!("Accepted suggestion {id}")),
        None => (Mark::Dismissed, format!("Dismissed suggestion {id}")),
    };
    let mut writer = Writer { tx: &mut tx, permit: &permit, brain: &brain, action: "suggestion", reason: &reason };
    if let Some(expect) = replace {
        let path = suggestion.current.map_or_else(|| brain.document(suggestion.document), |current| current.path);
        match writer.write(&path, &suggestion.draft, expect).await {
            Ok(written) => folder::remember_as_drafted(&mut *writer.tx, written.version).await?,
            Err(Error::Refused(knowledge::Refusal::NoChange)) => {}
            Err(error) => return Err(refused(error)),
        }
    }
    let marked = file.content.replace(&Mark::Pending.line(id), &mark.line(id));
    writer.write(&file.path, &marked, Expect::Version(file.version)).await.map_err(refused)?;
    Ok(tx.commit().await?)
}

/// The suggestions that the brain's files mark as pending. A mark that names another brain's counts for nothing.
pub(super) async fn pending_ids(tx: &mut PgConnection, brain: &BrainId) -> sqlx::Result<Vec<i64>> {
    let files = folder::suggestion_files(&mut *tx, brain).await?;
    let marked: Vec<i64> = files.iter().flat_map(|file| wording::pending_in(&file.content)).collect();
    let sql = "SELECT id FROM suggestions JOIN runs USING (execution_id)
               WHERE id = ANY($1) AND brain = $2 ORDER BY finished_at DESC, id";
    sqlx::query_scalar(sql).bind(marked).bind(brain.to_string()).fetch_all(tx).await
}

async fn load(tx: &mut PgConnection, brain: &BrainId, id: i64) -> Result<Suggestion> {
    let sql = "SELECT document, draft, finished_at FROM suggestions JOIN runs USING (execution_id)
               WHERE id = $1 AND brain = $2";
    let row = sqlx::query_as(sql).bind(id).bind(brain.to_string()).fetch_optional(&mut *tx).await?;
    let (document, draft, created_at): (String, String, _) = row.ok_or(Refusal::NotPending)?;
    let document = BrainDoc::from_id(&document).ok_or(Refusal::NotPending)?;
    let path = brain.document(document);
    let current = folder::find(tx, brain, &path).await?;
    let path = current.as_ref().map_or(&path, |current| &current.path).to_string();
    Ok(Suggestion { id, document, path, draft, current, created_at })
}
