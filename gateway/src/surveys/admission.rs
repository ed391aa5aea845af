//! Starting a run: reuse, attempts and the limits, decided one start at a time across all gateways.

use sasha_shared::brain::BrainDoc;
use sasha_shared::protocol::Progress;
use serde::Serialize;
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use super::limits::{self, Caps, Used};
use super::run::select_runs;
use super::{ConfirmedIdentity, GivenIdentity, RUN_QUEUED, RUNS_CHANGED, Refusal, Result, Run, Status, Target};
use super::{folder, workers};
use crate::access::{Caller, Need};
use crate::db::{self, Db};
use crate::knowledge::WritePermit;
use crate::knowledge::brains::BrainId;
use crate::label::is_own_id;

pub struct Start {
    pub brain: String,
    pub run_id: String,
    pub identity: GivenIdentity,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Started {
    pub run_id: String,
    pub execution_id: Uuid,
    pub attempt: i32,
    pub status: Status,
    pub target: Target,
    pub will_create: Vec<BrainDoc>,
    pub will_suggest: Vec<BrainDoc>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reused: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

impl Started {
    fn new(run: Run, reused: bool, warning: Option<String>) -> Self {
        let Run { run_id, execution_id, attempt, status, target, will_create, will_suggest, .. } = run;
        Self { run_id, execution_id, attempt, status, target, will_create, will_suggest, reused, warning }
    }
}

pub fn may_survey(caller: &Caller) -> bool {
    caller.meets(Need::RESEARCH)
}

/// The right to survey `brain`. A run is admitted on it, and is lost with it.
pub(super) fn permit(caller: &Caller, brain: &BrainId) -> Option<WritePermit> {
    WritePermit::for_caller(caller, &brain.project).ok().filter(|_| may_survey(caller))
}

pub async fn start(db: &Db, caller: &Caller, start: Start) -> Result<Started> {
    let identity = match (is_own_id(&start.run_id), start.identity.check()) {
        (true, Ok(identity)) => identity,
        (run_id_is_valid, identity) => {
            let run_id = (!run_id_is_valid).then(|| "runId".to_owned());
            let fields = run_id.into_iter().chain(identity.err().unwrap_or_default());
            return Err(Refusal::ArgumentsInvalid(fields.collect()).into());
        }
    };
    let brain = BrainId::parse(&start.brain).filter(|brain| permit(caller, brain).is_some());
    let brain = brain.ok_or(Refusal::NotFound)?;

    // The lock is what makes the caps exact: each start counts what all earlier ones committed.
    let mut tx = db.begin_with("BEGIN; SELECT pg_advisory_xact_lock(0, 4)").await?;
    let brain = folder::as_spelled(&mut *tx, brain).await?;
    let started = admit(&mut tx, caller, &brain, &start.run_id, &identity).await?;
    caller.confirm(&mut *tx).await?;
    tx.commit().await?;
    Ok(started)
}

async fn admit(
    tx: &mut PgConnection,
    caller: &Caller,
    brain: &BrainId,
    run_id: &str,
    identity: &ConfirmedIdentity,
) -> Result<Started> {
    let sql = select_runs!("WHERE ", crate::authority_guard!(), " AND person_id = $1 AND run_id = $3 ORDER BY attempt");
    let query = sqlx::query_as(sql).bind(caller.person_id).bind(caller.authority).bind(run_id);
    let earlier: Vec<Run> = query.fetch_all(&mut *tx).await?;
    if let Some(last) = earlier.last() {
        let same_brain =
            last.brain().project == brain.project && folder::folded(&last.brain()) == folder::folded(brain);
        if matches!(last.status, Status::Running | Status::Completed) {
            let warning = (!same_brain || last.identity != *identity).then(|| {
                "This runId was started with other arguments, and those still hold. Use a new runId for these.".into()
            });
            return Ok(Started::new(last.clone(), true, warning));
        }
        if !same_brain {
            return Err(Refusal::RunIdReused.into());
        }
    }

    let allowance = limits::allowance(caps(tx, caller).await?, used(tx, caller).await?).inspect_err(|refusal| {
        if let Refusal::Limited { limit, .. } = refusal {
            metrics::counter!("sasha_refusals_total", "limit" => limit.name()).increment(1);
        }
    })?;

    // What an earlier attempt drafted for another identity may be wrong, so it is drafted again.
    let receipts = earlier.iter().filter(|run| run.identity == *identity).filter_map(|run| run.receipt.as_ref());
    let done: Vec<BrainDoc> = receipts.flat_map(|receipt| receipt.created.iter().copied()).collect();
    let existing = folder::documents(&mut *tx, brain).await?;
    let (will_suggest, will_create): (Vec<_>, Vec<_>) =
        BrainDoc::ALL.into_iter().filter(|doc| !done.contains(doc)).partition(|doc| existing.contains_key(doc));

    let sql = "INSERT INTO runs (person_id, token_id, run_id, attempt, brain, identity, will_create, will_suggest,
                                 progress, allowance, expires_at)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, now() + $11 * interval '1 second')
               RETURNING *, $12 AS email";
    let run: Run = sqlx::query_as(sql)
        .bind(caller.person_id)
        .bind(caller.token_id)
        .bind(run_id)
        .bind(earlier.last().map_or(1, |last| last.attempt + 1))
        .bind(brain.to_string())
        .bind(Json(identity))
        .bind(Json(will_create))
        .bind(Json(will_suggest))
        .bind(Json(Progress { waiting: Some("Waiting for a worker".to_owned()), ..Progress::default() }))
        .bind(allowance)
        .bind(caller.settings.queue_seconds)
        .bind(&caller.email)
        .fetch_one(&mut *tx)
        .await?;
    db::notify(&mut *tx, RUN_QUEUED).await?;
    db::notify(&mut *tx, RUNS_CHANGED).await?;

    let warning = workers::why_none_can_work(&mut *tx).await?.map(|why| {
        format!("{why} The run waits {} seconds for one, then ends as timeout.", caller.settings.queue_seconds)
    });
    Ok(Started::new(run, false, warning))
}

async fn caps(tx: &mut PgConnection, caller: &Caller) -> sqlx::Result<Caps> {
    let sql = "SELECT daily_runs, daily_tokens FROM people WHERE id = $1";
    let (runs, tokens): (Option<i64>, Option<i64>) = sqlx::query_as(sql).bind(caller.person_id).fetch_one(tx).await?;
    let settings = &caller.settings;
    Ok(Caps {
        member_daily_runs: runs.unwrap_or(settings.member_daily_runs),
        member_daily_tokens: tokens.unwrap_or(settings.member_daily_tokens),
        instance_concurrent_runs: settings.instance_concurrent_runs,
        instance_daily_runs: settings.instance_daily_runs,
        instance_daily_tokens: settings.instance_daily_tokens,
        run_tokens: settings.run_tokens,
    })
}

async fn used(tx: &mut PgConnection, caller: &Caller) -> sqlx::Result<Used> {
    let sql = "
        SELECT (SELECT run_id FROM runs WHERE status = 'running' AND person_id = $1) AS member_run_in_progress,
               (SELECT count(*) FROM runs WHERE status = 'running') AS instance_running,
               count(*) FILTER (WHERE person_id = $1) AS member_runs,
               count(*) AS instance_runs,
               coalesce(sum(tokens_held) FILTER (WHERE person_id = $1), 0)::bigint AS member_tokens,
               coalesce(sum(tokens_held), 0)::bigint AS instance_tokens,
               ceil(extract(epoch FROM utc_today() + 1 - (now() AT TIME ZONE 'UTC')))::bigint AS seconds_to_midnight
        FROM counted_runs WHERE day = utc_today()";
    sqlx::query_as(sql).bind(caller.person_id).fetch_one(tx).await
}
