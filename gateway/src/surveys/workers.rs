//! What workers report about themselves and their providers.

use chrono::{DateTime, Utc};
use sasha_shared::protocol::{Pauses, REPORT_SECONDS, SandboxState, WorkerReport};
use serde::Serialize;
use sqlx::{PgConnection, PgExecutor};
use uuid::Uuid;

use crate::db::Db;
use crate::error::Fault;
use crate::named_enum;

const MAX_LINE_CHARS: usize = 500;
const MAX_PROVIDERS: usize = 32;
const MAX_PAUSE_MS: u64 = 24 * 60 * 60 * 1000;

#[derive(Debug, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Worker {
    pub id: Uuid,
    /// The name of its worker token.
    pub name: String,
    pub host: String,
    pub version: String,
    pub state: WorkerState,
    pub slots: i64,
    pub busy: i64,
    pub landlock_abi: Option<i64>,
    pub sandbox_failure: Option<String>,
    pub model: Option<String>,
    pub started_at: DateTime<Utc>,
    pub seen_at: DateTime<Utc>,
}

named_enum! {
    pub enum WorkerState {
        /// It takes runs.
        Live = "live",
        /// It finishes the runs that it has.
        Draining = "draining",
        SandboxFailed = "sandbox_failed",
        /// It has stopped, is silent, or its token is revoked.
        Gone = "gone",
    }
}

/// The workers that have been heard from in the last day, the live ones first.
pub async fn list(executor: impl PgExecutor<'_>) -> Result<Vec<Worker>, Fault> {
    let sql = "
        SELECT w.*, t.name, busy, CASE
            WHEN seen_at < now() - $1 * interval '1 second' OR t.revoked_at IS NOT NULL OR (draining AND busy = 0)
                THEN 'gone'
            WHEN sandbox_failure IS NOT NULL THEN 'sandbox_failed'
            WHEN draining THEN 'draining'
            ELSE 'live' END AS state
        FROM workers w JOIN worker_tokens t ON t.id = w.token_id,
            LATERAL (SELECT count(*) AS busy FROM runs WHERE status = 'running' AND worker_id = w.id) AS held
        WHERE seen_at > now() - interval '1 day' ORDER BY started_at DESC";
    let mut workers: Vec<Worker> = sqlx::query_as(sql).bind(3 * REPORT_SECONDS as i64).fetch_all(executor).await?;
    workers.sort_by_key(|worker| worker.state);
    Ok(workers)
}

/// A sentence for the person who starts a run, unless some worker is live.
pub async fn why_none_can_work(executor: impl PgExecutor<'_>) -> Result<Option<String>, Fault> {
    let workers = list(executor).await?;
    if workers.iter().any(|worker| worker.state == WorkerState::Live) {
        return Ok(None);
    }
    let failed = workers.into_iter().find(|worker| worker.state == WorkerState::SandboxFailed);
    Ok(Some(match failed.and_then(|worker| worker.sandbox_failure) {
        Some(reason) => format!("No worker is live: a worker's sandbox self-check failed ({reason})."),
        None => "No worker is live.".to_owned(),
    }))
}

/// Records that the worker is there, and returns the pauses that hold for the fleet.
pub async fn report(db: &Db, token_id: i64, report: &WorkerReport) -> Result<Pauses, Fault> {
    let (landlock_abi, failure) = match &report.sandbox {
        SandboxState::Ready { landlock_abi } => (Some(i64::from(*landlock_abi)), None),
        SandboxState::Failed { reason } => (None, Some(one_line(reason))),
    };
    // A report that arrives late cannot undo a drain.
    let sql = "INSERT INTO workers (id, token_id, host, version, slots, draining, landlock_abi, sandbox_failure, model)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
               ON CONFLICT (id) DO UPDATE SET token_id = $2, draining = workers.draining OR $6, landlock_abi = $7,
                                              sandbox_failure = $8, seen_at = now()";
    sqlx::query(sql)
        .bind(report.id)
        .bind(token_id)
        .bind(one_line(&report.host))
        .bind(one_line(&report.version))
        .bind(i64::from(report.slots))
        .bind(report.draining)
        .bind(landlock_abi)
        .bind(failure)
        .bind(report.model.as_deref().map(one_line))
        .execute(db)
        .await?;
    share_pauses(db, &report.pauses).await
}

/// Locks the worker's row, and says whether it may be given a run.
pub(super) async fn lock_if_fit(tx: &mut PgConnection, id: Uuid) -> sqlx::Result<bool> {
    let sql = "SELECT NOT draining AND sandbox_failure IS NULL AND revoked_at IS NULL
               FROM workers w JOIN worker_tokens t ON t.id = w.token_id WHERE w.id = $1 FOR NO KEY UPDATE OF w";
    Ok(sqlx::query_scalar(sql).bind(id).fetch_optional(tx).await?.unwrap_or(false))
}

/// Adds one worker's pauses to the fleet's, and returns those.
pub(super) async fn share_pauses(db: &Db, pauses: &Pauses) -> Result<Pauses, Fault> {
    for (provider, left_ms) in pauses.iter().take(MAX_PROVIDERS) {
        let sql = "INSERT INTO provider_pauses VALUES ($1, now() + $2 * interval '1 millisecond')
                   ON CONFLICT (provider) DO UPDATE SET until = greatest(provider_pauses.until, excluded.until)";
        sqlx::query(sql).bind(one_line(provider)).bind(*left_ms.min(&MAX_PAUSE_MS) as i64).execute(db).await?;
    }
    pauses_now(db).await
}

/// The milliseconds that are left of each provider's pause.
pub async fn pauses_now(db: &Db) -> Result<Pauses, Fault> {
    let sql =
        "SELECT provider, (extract(epoch FROM until - now()) * 1000)::bigint FROM provider_pauses WHERE until > now()";
    let pauses: Vec<(String, i64)> = sqlx::query_as(sql).fetch_all(db).await?;
    Ok(pauses.into_iter().map(|(provider, left_ms)| (provider, left_ms.unsigned_abs())).collect())
}

/// A worker's words as one short line, fit to store and to show.
pub(super) fn one_line(text: &str) -> String {
    text.chars().take(MAX_LINE_CHARS).map(|character| if character.is_control() { ' ' } else { character }).collect()
}
