//! Why a request about a run is refused. Clients match on these texts.

use serde_json::json;

use super::Status;
use crate::{knowledge, named_enum};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// One answer for what does not exist and what is someone else's.
    #[error("Not found")]
    NotFound,
    #[error("invalid_input:arguments_invalid ({})", .0.join(", "))]
    ArgumentsInvalid(Vec<String>),
    #[error("idempotency_conflict:run_id_reused")]
    RunIdReused,
    #[error("rate_limited:{limit} (recoverable: {}) {}", limit.remedy(), details(*retry_after_seconds, run_id))]
    Limited { limit: Limit, retry_after_seconds: i64, run_id: Option<String> },
    #[error("the run has ended already, as {0}")]
    Ended(Status),
    #[error("that suggestion is not pending any more")]
    NotPending,
    #[error("{}", .0.in_words())]
    Write(knowledge::Refusal),
}

impl crate::error::Refusal for Refusal {}

fn details(retry_after_seconds: i64, run_id: &Option<String>) -> serde_json::Value {
    match run_id {
        Some(run_id) => json!({ "retryAfterSeconds": retry_after_seconds, "runId": run_id }),
        None => json!({ "retryAfterSeconds": retry_after_seconds }),
    }
}

named_enum! {
    pub enum Limit {
        MemberRunInProgress = "member_run_in_progress",
        MemberDailyCap = "member_daily_cap",
        MemberTokenBudget = "member_token_budget",
        InstanceBusy = "instance_busy",
        InstanceDailyCap = "instance_daily_cap",
    }
}

impl Limit {
    fn remedy(self) -> &'static str {
        match self {
            Self::MemberRunInProgress => "follow the named run with checkSurvey, and start this one once it has ended",
            Self::InstanceBusy => "too many runs are under way; send the same call again after the wait",
            Self::MemberDailyCap => "this person has had today's runs; send the same call again after midnight UTC",
            Self::MemberTokenBudget => {
                "this person has spent today's tokens; send the same call again after midnight UTC"
            }
            Self::InstanceDailyCap => {
                "the instance has used today's runs or tokens; send the same call again after midnight UTC"
            }
        }
    }
}

/// Why a worker's call is refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum WorkerRefusal {
    #[error("the lease is lost: the run has ended, or was never this worker's")]
    LeaseLost,
    #[error("the draft of {0} is blank, too large or holds a NUL character")]
    DraftInvalid(&'static str),
}

impl crate::error::Refusal for WorkerRefusal {}
