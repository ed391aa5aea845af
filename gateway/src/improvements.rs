//! Reports of what is missing, unclear or unsafe, which clients file and admins read.

use chrono::{DateTime, Utc};
use serde::Serialize;
use uuid::Uuid;

use crate::access::Caller;
use crate::db::Db;
use crate::error::{Error, Fault};

const DAILY_REPORTS: i64 = 100;

pub struct Suggestion<'a> {
    pub summary: &'a str,
    pub details: Option<&'a str>,
    pub tool: Option<&'a str>,
    pub diagnostic_id: Option<&'a str>,
}

#[derive(Debug, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Improvement {
    pub id: Uuid,
    pub at: DateTime<Utc>,
    pub email: String,
    pub summary: String,
    pub details: Option<String>,
    pub tool: Option<String>,
    pub diagnostic_id: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("rate_limited:daily_reports (a person may file {DAILY_REPORTS} reports in 24 hours)")]
    TooMany,
    #[error("invalid_input:arguments_invalid ({0})")]
    Invalid(&'static str),
}

impl crate::error::Refusal for Refusal {}

pub async fn file(db: &Db, caller: &Caller, suggestion: Suggestion<'_>) -> Result<Uuid, Error<Refusal>> {
    let Suggestion { summary, details, tool, diagnostic_id } = suggestion;
    if summary.trim().is_empty() {
        return Err(Refusal::Invalid("summary").into());
    }
    let fields = [("summary", Some(summary)), ("details", details), ("tool", tool), ("diagnosticId", diagnostic_id)];
    if let Some((field, _)) = fields.iter().find(|(_, text)| text.is_some_and(|text| text.contains('\0'))) {
        return Err(Refusal::Invalid(field).into());
    }
    let sql = concat!(
        "INSERT INTO improvements (person_id, summary, details, tool, diagnostic_id) SELECT $1, $3, $4, $5, $6
         WHERE (SELECT count(*) FROM improvements WHERE person_id = $1 AND at > now() - interval '1 day') < $7 AND ",
        crate::authority_guard!(),
        " RETURNING id"
    );
    let id = sqlx::query_scalar(sql)
        .bind(caller.person_id)
        .bind(caller.authority)
        .bind(summary)
        .bind(details)
        .bind(tool)
        .bind(diagnostic_id)
        .bind(DAILY_REPORTS)
        .fetch_optional(db)
        .await?;
    Ok(id.ok_or(Refusal::TooMany)?)
}

/// The newest `limit` reports.
pub async fn list(db: &Db, limit: i64) -> Result<Vec<Improvement>, Fault> {
    let sql = "SELECT i.*, p.email FROM improvements i JOIN people p ON p.id = i.person_id ORDER BY at DESC LIMIT $1";
    Ok(sqlx::query_as(sql).bind(limit).fetch_all(db).await?)
}
