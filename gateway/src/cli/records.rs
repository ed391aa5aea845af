//! `sasha audit` and `sasha improvements`.

use super::Report;
use crate::db::Db;
use crate::improvements;
use crate::knowledge::audit::{self, Reader};

#[derive(clap::Args)]
pub struct Audit {
    /// How many lines to show
    #[arg(long, default_value_t = 50)]
    limit: u32,
    /// Only lines older than the one with this id
    #[arg(long, value_name = "ID")]
    before: Option<i64>,
}

impl Audit {
    pub async fn run(self, db: &Db) -> anyhow::Result<Report> {
        let lines = audit::lines(db, Reader::Operator, self.before, self.limit.into()).await?;
        Ok(Report::table(lines, &["id", "at", "email", "via", "action", "project", "path", "reason"], "No changes."))
    }
}

#[derive(clap::Args)]
pub struct Improvements {
    /// How many reports to show
    #[arg(long, default_value_t = 50)]
    limit: u32,
}

impl Improvements {
    pub async fn run(self, db: &Db) -> anyhow::Result<Report> {
        let reports = improvements::list(db, self.limit.into()).await?;
        Ok(Report::table(reports, &["at", "email", "tool", "summary", "diagnosticId"], "No reports."))
    }
}
