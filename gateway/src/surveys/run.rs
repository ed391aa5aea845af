//! One attempt at a research run, as people see it.

use chrono::{DateTime, Utc};
use sasha_shared::brain::BrainDoc;
use sasha_shared::protocol::{Progress, Usage};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::identity::ConfirmedIdentity;
use crate::knowledge::brains::BrainId;
use crate::named_enum;

/// The select list for a [`Run`], from `runs`. `$tail` goes after it.
macro_rules! select_runs {
    ($($tail:expr),+) => {
        concat!(
            "SELECT runs.*, (SELECT email FROM people WHERE id = runs.person_id) AS email FROM runs ",
            $($tail),+
        )
    };
}
pub(super) use select_runs;

#[derive(Debug, Clone, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub run_id: String,
    pub execution_id: Uuid,
    pub attempt: i32,
    pub status: Status,
    #[sqlx(flatten)]
    pub target: Target,
    pub summary: Option<String>,
    pub error: Option<Failure>,
    pub started_at: DateTime<Utc>,
    pub claimed_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
    #[sqlx(json)]
    pub progress: Progress,
    #[sqlx(json(nullable))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Receipt>,
    /// What the run counts against the budgets so far.
    pub tokens_spent: i64,

    #[serde(skip)]
    pub email: String,
    /// For the run's owner alone: it holds their notes.
    #[sqlx(json)]
    #[serde(skip)]
    pub identity: ConfirmedIdentity,
    #[sqlx(json)]
    #[serde(skip)]
    pub will_create: Vec<BrainDoc>,
    #[sqlx(json)]
    #[serde(skip)]
    pub will_suggest: Vec<BrainDoc>,
    #[serde(skip)]
    pub(super) token_id: Option<i64>,
    #[serde(skip)]
    pub(super) allowance: i64,
    #[serde(skip)]
    pub(super) delivered: bool,
}

#[derive(Debug, Clone, Serialize, sqlx::FromRow)]
pub struct Target {
    pub brain: String,
}

impl Run {
    pub fn brain(&self) -> BrainId {
        BrainId::parse(&self.target.brain).expect("it was parsed before the run was admitted")
    }

    /// The status, with the error of a failed run.
    pub fn outcome(&self) -> String {
        match self.error {
            Some(error) => format!("{} ({error})", self.status),
            None => self.status.to_string(),
        }
    }

    /// The documents that this attempt is to draft, in their order.
    pub(super) fn wanted(&self) -> Vec<BrainDoc> {
        let is_wanted = |doc: &BrainDoc| self.will_create.contains(doc) || self.will_suggest.contains(doc);
        BrainDoc::ALL.into_iter().filter(is_wanted).collect()
    }
}

named_enum! {
    pub enum Status {
        Running = "running",
        Completed = "completed",
        Partial = "partial",
        Failed = "failed",
        Timeout = "timeout",
    }
}

named_enum! {
    /// Why a run failed.
    pub enum Failure {
        Interrupted = "interrupted",
        AuthorityLost = "authority_lost",
        Cancelled = "cancelled",
        NoSources = "no_sources",
        Internal = "internal",
    }
}

impl Failure {
    pub(super) fn explanation(self) -> &'static str {
        match self {
            Self::Interrupted => "the worker went away, so nothing was written",
            Self::AuthorityLost => "the access that started the run was withdrawn, so nothing was written",
            Self::Cancelled => "the run was cancelled, so nothing was written",
            Self::NoSources => "nothing about the business could be read, so no document was drafted",
            Self::Internal => "the worker hit a fault, so no document was drafted",
        }
    }
}

/// What an attempt did.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    pub created: Vec<BrainDoc>,
    pub suggested: Vec<BrainDoc>,
    pub refused: Vec<RefusedWrite>,
    pub warnings: Vec<String>,
    pub usage: Usage,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RefusedWrite {
    pub path: String,
    pub reason: String,
}

/// A run's one-line summary, with the name and version of the procedure in front.
pub(super) fn summary(outcome: &str) -> String {
    format!("setup-public-context v1: {outcome}")
}
