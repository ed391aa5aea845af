//! Finding runs.

use std::time::{Duration, Instant};

use super::run::select_runs;
use super::{POLL, RUNS_CHANGED, Refusal, Result, Run, Status};
use crate::access::Caller;
use crate::db::Db;
use crate::error::{Error, Fault};
use crate::label::is_own_id;

/// The last attempt of one of the caller's runs. While it runs, this waits up to `wait` for it to end.
pub async fn check(db: &Db, caller: &Caller, run_id: &str, wait: Duration) -> Result<Run> {
    if !is_own_id(run_id) {
        return Err(Refusal::ArgumentsInvalid(vec!["runId".to_owned()]).into());
    }
    let sql = select_runs!(
        "WHERE ",
        crate::authority_guard!(),
        " AND person_id = $1 AND run_id = $3 ORDER BY attempt DESC LIMIT 1"
    );
    let look = || async move {
        let query = sqlx::query_as(sql).bind(caller.person_id).bind(caller.authority).bind(run_id);
        Result::<Run>::Ok(query.fetch_optional(db).await?.ok_or(Refusal::NotFound)?)
    };
    let began = Instant::now();
    let mut changes = db.watch(RUNS_CHANGED);
    let mut run = look().await?;
    while run.status == Status::Running && began.elapsed() < wait {
        changes.next(wait.saturating_sub(began.elapsed()).min(POLL)).await;
        run = match look().await {
            // The door would start the whole wait again, and outlast the client's patience.
            Err(Error::Fault(Fault::StaleAuthority)) => break,
            later => later?,
        };
    }
    Ok(run)
}

#[derive(Debug, Clone)]
pub struct RunFilter {
    pub status: Option<Status>,
    pub person_id: Option<i64>,
    pub limit: u32,
}

impl Default for RunFilter {
    fn default() -> Self {
        Self { status: None, person_id: None, limit: 100 }
    }
}

/// Everyone's attempts, newest first.
pub async fn list(db: &Db, filter: &RunFilter) -> std::result::Result<Vec<Run>, Fault> {
    let sql = select_runs!(
        "WHERE status = coalesce($1, status) AND person_id = coalesce($2, person_id) ORDER BY started_at DESC LIMIT $3"
    );
    let query = sqlx::query_as(sql).bind(filter.status).bind(filter.person_id).bind(i64::from(filter.limit));
    Ok(query.fetch_all(db).await?)
}
