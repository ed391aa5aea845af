//! Where a brain stands.

use sasha_shared::brain::BrainDoc;
use sasha_shared::identity::Identity;
use serde::Serialize;

use super::run::select_runs;
use super::{Refusal, Result, Run, folder, suggestions};
use crate::access::Caller;
use crate::db::Db;
use crate::knowledge::ReadPermit;
use crate::knowledge::brains::BrainId;
use crate::named_enum;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Brain {
    pub brain: String,
    pub project: String,
    pub documents: Vec<BrainDocument>,
    /// The caller's own: in a shared brain, other people's runs stay theirs.
    pub last_run: Option<Run>,
    /// Who that run took the business to be.
    pub identity: Option<Identity>,
    pub pending_suggestions: usize,
}

#[derive(Debug, Serialize)]
pub struct BrainDocument {
    pub id: BrainDoc,
    pub path: String,
    pub state: DocumentState,
}

named_enum! {
    pub enum DocumentState {
        Missing = "missing",
        /// It holds the text that a run gave it.
        Drafted = "drafted",
        Edited = "edited",
    }
}

/// The brain with this id, if the caller can see its project. Its folder may be empty.
pub(super) async fn visible(db: &Db, caller: &Caller, id: &str) -> Result<BrainId> {
    let brain = BrainId::parse(id).filter(|brain| ReadPermit::for_caller(caller, &brain.project).is_ok());
    Ok(folder::as_spelled(db, brain.ok_or(Refusal::NotFound)?).await?)
}

pub async fn brain(db: &Db, caller: &Caller, id: &str) -> Result<Brain> {
    let brain = visible(db, caller, id).await?;
    // One snapshot, so that a run's status never disagrees with its documents.
    let mut tx = db.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
    let sql = select_runs!(
        "WHERE ",
        crate::authority_guard!(),
        " AND person_id = $1 AND brain = $3 ORDER BY started_at DESC LIMIT 1"
    );
    let query = sqlx::query_as(sql).bind(caller.person_id).bind(caller.authority).bind(brain.to_string());
    let last_run: Option<Run> = query.fetch_optional(&mut *tx).await?;
    let mut existing = folder::documents(&mut *tx, &brain).await?;
    let pending_suggestions = suggestions::pending_ids(&mut tx, &brain).await?.len();
    tx.commit().await?;

    let documents = BrainDoc::ALL.map(|id| match existing.remove(&id) {
        Some(entry) if entry.drafted => BrainDocument { id, path: entry.path, state: DocumentState::Drafted },
        Some(entry) => BrainDocument { id, path: entry.path, state: DocumentState::Edited },
        None => BrainDocument { id, path: brain.document(id).to_string(), state: DocumentState::Missing },
    });
    Ok(Brain {
        brain: brain.to_string(),
        project: brain.project,
        documents: documents.into(),
        identity: last_run.as_ref().map(|run| run.identity.public.clone()),
        last_run,
        pending_suggestions,
    })
}
