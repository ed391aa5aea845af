//! Handing runs to workers, and what a worker may do while it holds one.
//!
//! An attempt is claimed once and never handed on, so a lease is lost exactly when its run has ended.

use std::time::Duration;

use sasha_shared::protocol::{
    Assignment, Claim, Heartbeat, Lease, Pauses, Private, Progress, SandboxState, Stage, Usage,
};
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use super::run::select_runs;
use super::workers::{self, one_line};
use super::{Failure, POLL, RUN_QUEUED, RUNS_CHANGED, Run, Status, WorkerRefusal, admission, ending, folder};
use crate::access::Caller;
use crate::db::{self, Db, Tx};
use crate::error::{Error, Fault};
use crate::knowledge::WritePermit;

pub(super) type Result<T> = std::result::Result<T, Error<WorkerRefusal>>;

/// Far above any real count, and far below an overflow of their sums.
const MAX_TOKENS: u64 = 1_000_000_000_000;

/// The oldest waiting run, as soon as there is one. None once `give_up` is ready, or if the worker can take none.
pub async fn claim(
    db: &Db,
    worker_token: i64,
    claim: &Claim,
    give_up: impl Future<Output = ()>,
) -> std::result::Result<Option<Assignment>, Fault> {
    let mut queued = db.watch(RUN_QUEUED);
    let mut give_up = std::pin::pin!(give_up);
    workers::report(db, worker_token, &claim.worker).await?;
    loop {
        match try_claim(db, claim).await {
            Ok(Some(run)) if run.status == Status::Running => return Ok(Some(assign(db, run, claim.fence).await?)),
            Ok(Some(_)) => return Ok(None),
            Ok(None) if claim.worker.draining || matches!(claim.worker.sandbox, SandboxState::Failed { .. }) => {
                return Ok(None);
            }
            Ok(None) => tokio::select! {
                () = queued.next(POLL) => {}
                () = &mut give_up => return Ok(None),
            },
            // That run has just been ended, and the next one may be good.
            Err(Error::Refused(_) | Error::Fault(Fault::StaleAuthority)) => {}
            Err(Error::Fault(fault)) => return Err(fault),
        }
    }
}

/// The run that this fence holds, or else the next one that waits.
async fn try_claim(db: &Db, claim: &Claim) -> Result<Option<Run>> {
    let mut tx = db.begin().await?;
    // The lock puts this claim in order with a repeat of it, and with a report that the worker is draining.
    let fit = workers::lock_if_fit(&mut tx, claim.worker.id).await?;
    let held = sqlx::query_as(select_runs!("WHERE fence = $1")).bind(claim.fence).fetch_optional(&mut *tx).await?;
    if held.is_some() || !fit {
        return Ok(held);
    }
    let sql = select_runs!(
        "WHERE status = 'running' AND fence IS NULL AND expires_at > now()
         ORDER BY started_at LIMIT 1 FOR UPDATE SKIP LOCKED"
    );
    let Some(run) = sqlx::query_as(sql).fetch_optional(&mut *tx).await? else {
        return Ok(None);
    };
    let (mut tx, caller, _) = authorise(tx, &run).await?;
    let sql = "UPDATE runs SET worker_id = $2, fence = $3, progress = $4, claimed_at = now(),
                               lease_length = $5, expires_at = now() + $5, deadline = now() + $6
               WHERE execution_id = $1";
    sqlx::query(sql)
        .bind(run.execution_id)
        .bind(claim.worker.id)
        .bind(claim.fence)
        .bind(Json(Progress { stage: Stage::Gathering, ..Progress::default() }))
        .bind(Duration::from_secs(caller.settings.lease_seconds.unsigned_abs()))
        .bind(Duration::from_secs(caller.settings.timeout_seconds.unsigned_abs()))
        .execute(&mut *tx)
        .await?;
    db::notify(&mut *tx, RUNS_CHANGED).await?;
    tx.commit().await?;
    tracing::info!(execution_id = %run.execution_id, worker = %claim.worker.id, "a run was claimed");
    Ok(Some(run))
}

async fn assign(db: &Db, run: Run, fence: Uuid) -> std::result::Result<Assignment, Fault> {
    let sql = "SELECT greatest(extract(epoch FROM deadline - now()) * 1000, 0)::bigint,
                      (extract(epoch FROM lease_length) * 1000)::bigint
               FROM runs WHERE fence = $1";
    let (timeout_ms, lease_ms): (i64, i64) = sqlx::query_as(sql).bind(fence).fetch_one(db).await?;
    Ok(Assignment {
        lease: Lease { execution_id: run.execution_id, fence },
        wanted: run.wanted(),
        identity: run.identity.public,
        token_allowance: run.allowance.unsigned_abs(),
        timeout_ms: timeout_ms.unsigned_abs(),
        lease_ms: lease_ms.unsigned_abs(),
        pauses: workers::pauses_now(db).await?,
    })
}

/// Renews the lease, and records the run's progress and spending.
pub async fn heartbeat(db: &Db, heartbeat: Heartbeat) -> Result<Pauses> {
    let Heartbeat { lease, progress, usage, tokens_in_flight, pauses } = heartbeat;
    let pauses = workers::share_pauses(db, &pauses).await?;
    let mut tx = db.begin().await?;
    let run = lock(&mut tx, lease).await?;
    record_usage(&mut tx, &run, usage, tokens_in_flight).await?;
    let (mut tx, ..) = authorise(tx, &run).await?;
    let progress = Progress { waiting: progress.waiting.as_deref().map(one_line), ..progress };
    let sql = "UPDATE runs SET progress = $2, expires_at = now() + lease_length WHERE execution_id = $1";
    sqlx::query(sql).bind(run.execution_id).bind(Json(&progress)).execute(&mut *tx).await?;
    if progress != run.progress {
        db::notify(&mut *tx, RUNS_CHANGED).await?;
    }
    tx.commit().await?;
    Ok(pauses)
}

/// The owner's notes, and copies of the documents in this run's brain.
pub async fn private(db: &Db, lease: Lease) -> Result<Private> {
    let mut tx = db.begin().await?;
    let run = lock(&mut tx, lease).await?;
    let (mut tx, caller, _) = authorise(tx, &run).await?;
    let documents = folder::copies(&mut *tx, &run.brain()).await?;
    caller.confirm(&mut *tx).await?;
    Ok(Private { owner_notes: run.identity.owner_notes, documents })
}

/// The run that `lease` was given for, locked until the transaction ends.
pub(super) async fn lock(tx: &mut PgConnection, lease: Lease) -> Result<Run> {
    let sql = select_runs!("WHERE execution_id = $1 AND fence = $2 FOR NO KEY UPDATE");
    let run = sqlx::query_as(sql).bind(lease.execution_id).bind(lease.fence).fetch_optional(tx).await?;
    Ok(run.ok_or(WorkerRefusal::LeaseLost)?)
}

/// Checks that a locked run goes on, and that it would still be admitted. If it would not, this ends it.
pub(super) async fn authorise(mut tx: Tx, run: &Run) -> Result<(Tx, Caller, WritePermit)> {
    if run.status != Status::Running {
        return Err(WorkerRefusal::LeaseLost.into());
    }
    if let Some(token) = run.token_id
        && let Some(caller) = Caller::for_token(&mut *tx, token).await?
        && let Some(permit) = admission::permit(&caller, &run.brain())
    {
        return Ok((tx, caller, permit));
    }
    ending::fail(&mut tx, run.execution_id, Failure::AuthorityLost).await?;
    tx.commit().await?;
    Err(WorkerRefusal::LeaseLost.into())
}

/// Records what a run has spent, and returns it. A message that arrives late cannot lower the count.
pub(super) async fn record_usage(
    tx: &mut PgConnection,
    run: &Run,
    usage: Usage,
    in_flight: u64,
) -> sqlx::Result<Usage> {
    let sql = "UPDATE runs SET input_tokens = greatest(input_tokens, $2), output_tokens = greatest(output_tokens, $3),
                               tokens_in_flight = $4
               WHERE execution_id = $1 RETURNING input_tokens, output_tokens";
    let [input, output, in_flight] =
        [usage.input_tokens, usage.output_tokens, in_flight].map(|n| n.min(MAX_TOKENS) as i64);
    let query = sqlx::query_as(sql).bind(run.execution_id).bind(input).bind(output).bind(in_flight);
    let (input, output): (i64, i64) = query.fetch_one(tx).await?;
    Ok(Usage { input_tokens: input.unsigned_abs(), output_tokens: output.unsigned_abs() })
}
