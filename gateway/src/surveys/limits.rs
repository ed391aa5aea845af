//! The five limits on starting a run, in the order in which they are tried.

use super::refusal::{Limit, Refusal};

/// How long a caller is told to wait for another run to end.
const BUSY_RETRY_SECONDS: i64 = 120;

/// What one member, and the whole instance, may use.
#[derive(Debug, Clone, Copy)]
pub(super) struct Caps {
    pub member_daily_runs: i64,
    pub member_daily_tokens: i64,
    pub instance_concurrent_runs: i64,
    pub instance_daily_runs: i64,
    pub instance_daily_tokens: i64,
    pub run_tokens: i64,
}

/// What is used now. A run that has not ended counts with its whole allowance.
#[derive(Debug, Clone, Default, sqlx::FromRow)]
pub(super) struct Used {
    pub member_run_in_progress: Option<String>,
    pub member_runs: i64,
    pub member_tokens: i64,
    pub instance_running: i64,
    pub instance_runs: i64,
    pub instance_tokens: i64,
    pub seconds_to_midnight: i64,
}

/// The tokens that a new run may spend, or the first limit that it would pass.
pub(super) fn allowance(caps: Caps, used: Used) -> Result<i64, Refusal> {
    let busy = |limit, run_id| Err(Refusal::Limited { limit, retry_after_seconds: BUSY_RETRY_SECONDS, run_id });
    let daily = |limit| Err(Refusal::Limited { limit, retry_after_seconds: used.seconds_to_midnight, run_id: None });
    let member_remainder = caps.member_daily_tokens - used.member_tokens;
    let instance_remainder = caps.instance_daily_tokens - used.instance_tokens;

    if used.member_run_in_progress.is_some() {
        busy(Limit::MemberRunInProgress, used.member_run_in_progress)
    } else if used.member_runs >= caps.member_daily_runs {
        daily(Limit::MemberDailyCap)
    } else if member_remainder <= 0 {
        daily(Limit::MemberTokenBudget)
    } else if used.instance_running >= caps.instance_concurrent_runs {
        busy(Limit::InstanceBusy, None)
    } else if used.instance_runs >= caps.instance_daily_runs || instance_remainder <= 0 {
        daily(Limit::InstanceDailyCap)
    } else {
        Ok(caps.run_tokens.min(member_remainder).min(instance_remainder))
    }
}
