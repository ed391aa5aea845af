//! The endings that come without a delivery. They write no document, and release what the run had not spent.

use std::time::{Duration, Instant};

use sqlx::PgConnection;
use uuid::Uuid;

use super::run::{select_runs, summary};
use super::{Failure, RUNS_CHANGED, Refusal, Result, Run, Status};
use crate::db::{self, Db};

const SWEEP_PERIOD: Duration = Duration::from_millis(500);
/// A sweep that comes round later than this means that this gateway or the database was away.
const ABSENCE: Duration = Duration::from_secs(3);

/// Ends a run that has not ended; with an `owner`, only if it is that person's. Its worker stops at its next call.
pub async fn cancel(db: &Db, execution_id: Uuid, owner: Option<i64>) -> Result<Run> {
    let sql = select_runs!("WHERE execution_id = $1 AND person_id = coalesce($2, person_id) FOR NO KEY UPDATE");
    let find = || sqlx::query_as::<_, Run>(sql).bind(execution_id).bind(owner);
    let mut tx = db.begin().await?;
    let run = find().fetch_optional(&mut *tx).await?.ok_or(Refusal::NotFound)?;
    if run.status != Status::Running {
        return Err(Refusal::Ended(run.status).into());
    }
    fail(&mut tx, execution_id, Failure::Cancelled).await?;
    let run = find().fetch_one(&mut *tx).await?;
    tx.commit().await?;
    Ok(run)
}

/// Ends expired runs for as long as it is polled. Every gateway does this, and one is enough.
pub async fn sweep(db: &Db) -> ! {
    let mut present_since = Instant::now();
    loop {
        let began = Instant::now();
        let present_for = present_since.elapsed();
        let swept = end_expired(db, present_for).await;
        tokio::time::sleep(SWEEP_PERIOD).await;
        if swept.inspect_err(|error| tracing::debug!("cannot end expired runs: {error}")).is_err()
            || began.elapsed() > ABSENCE
        {
            present_since = Instant::now();
        }
    }
}

async fn end_expired(db: &Db, present_for: Duration) -> sqlx::Result<()> {
    // A worker that had no gateway to call has not gone away, so after an absence it gets time to call in. And
    // finished work that comes just after the deadline is still worth saving.
    let sql = "SELECT execution_id, fence IS NOT NULL, coalesce(deadline <= expires_at, false) FROM runs
               WHERE status = 'running' AND least(expires_at, deadline + interval '2 seconds') < now()
                 AND (fence IS NULL OR $1 >= least(lease_length, interval '10 seconds'))
               FOR NO KEY UPDATE SKIP LOCKED";
    let mut tx = db.begin().await?;
    let present_for = Duration::from_secs(present_for.as_secs());
    let expired: Vec<(Uuid, bool, bool)> = sqlx::query_as(sql).bind(present_for).fetch_all(&mut *tx).await?;
    for (execution_id, claimed, overdue) in expired {
        match (claimed, overdue) {
            (false, _) => end(&mut tx, execution_id, None, "no worker took the run in time").await?,
            (true, true) => end(&mut tx, execution_id, None, "the worker delivered nothing by the deadline").await?,
            (true, false) => fail(&mut tx, execution_id, Failure::Interrupted).await?,
        }
    }
    tx.commit().await
}

pub(super) async fn fail(tx: &mut PgConnection, execution_id: Uuid, failure: Failure) -> sqlx::Result<()> {
    end(tx, execution_id, Some(failure), failure.explanation()).await
}

/// Ends a locked run as failed or, with no `failure`, as timed out.
async fn end(tx: &mut PgConnection, execution_id: Uuid, failure: Option<Failure>, why: &str) -> sqlx::Result<()> {
    let sql = r#"
        UPDATE runs SET status = $2, error = $3, summary = $4, finished_at = now(),
            progress = progress || '{"stage": "finished", "waiting": null}',
            receipt = jsonb_build_object(
                'usage', jsonb_build_object('inputTokens', input_tokens, 'outputTokens', output_tokens))
        WHERE execution_id = $1"#;
    let status = if failure.is_some() { Status::Failed } else { Status::Timeout };
    sqlx::query(sql).bind(execution_id).bind(status).bind(failure).bind(summary(why)).execute(&mut *tx).await?;
    // Whoever cancels knows, and may be a command whose standard error is a person's terminal.
    if failure != Some(Failure::Cancelled) {
        tracing::info!(%execution_id, %status, "a run ended: {why}");
    }
    db::notify(tx, RUNS_CHANGED).await
}
