//! `sasha runs` and `sasha workers`.

use anyhow::bail;
use serde::Serialize;
use uuid::Uuid;

use super::Report;
use crate::access::people;
use crate::db::Db;
use crate::error::Error;
use crate::surveys::{self, Refusal, Run, RunFilter, Status, usage, workers};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List attempts, newest first
    List {
        /// Only this person's
        email: Option<String>,
        /// running, completed, partial, failed or timeout
        #[arg(long)]
        status: Option<Status>,
        /// How many to show
        #[arg(long, default_value_t = 50)]
        limit: u32,
    },
    /// End a run that is waiting or working; it writes nothing
    Cancel { execution_id: Uuid },
    /// Show runs and model tokens for each UTC day
    Usage {
        /// How many days to show
        #[arg(long, default_value_t = 14)]
        days: u16,
    },
}

/// A run with what its owner's view leaves out.
#[derive(Serialize)]
struct Row<'a> {
    email: &'a str,
    brain: &'a str,
    #[serde(flatten)]
    run: &'a Run,
}

impl<'a> From<&'a Run> for Row<'a> {
    fn from(run: &'a Run) -> Self {
        Self { email: &run.email, brain: &run.target.brain, run }
    }
}

impl Command {
    pub async fn run(self, db: &Db) -> anyhow::Result<Report> {
        match self {
            Self::List { email, status, limit } => {
                let person_id = people::id_of(db, email).await?;
                let runs = surveys::list(db, &RunFilter { status, person_id, limit }).await?;
                let keys = ["executionId", "startedAt", "email", "brain", "attempt", "status", "error", "tokensSpent"];
                Ok(Report::table(Vec::from_iter(runs.iter().map(Row::from)), &keys, "No runs."))
            }
            Self::Cancel { execution_id } => match surveys::cancel(db, execution_id, None).await {
                Err(Error::Refused(Refusal::NotFound)) => {
                    bail!("no run has the execution id {execution_id}; `sasha runs list` shows them")
                }
                run => Ok(Report::new(Row::from(&run?), format!("Run {execution_id} is cancelled."))),
            },
            Self::Usage { days } => {
                Ok(Report::table(usage::by_day(db, days).await?, &["day", "runs", "tokens"], "No days."))
            }
        }
    }
}

#[derive(clap::Subcommand)]
pub enum WorkersCommand {
    /// List the workers that were heard from in the last day
    List,
}

impl WorkersCommand {
    pub async fn run(self, db: &Db) -> anyhow::Result<Report> {
        let keys = ["name", "host", "version", "state", "busy", "slots", "model", "seenAt", "sandboxFailure"];
        Ok(Report::table(workers::list(db).await?, &keys, "No workers."))
    }
}
