//! The log of changes to documents.

use chrono::{DateTime, Utc};
use serde::Serialize;

use crate::db::Db;
use crate::error::Fault;

#[derive(Debug, Serialize, sqlx::FromRow)]
pub struct Line {
    pub id: i64,
    pub at: DateTime<Utc>,
    /// None for the operator.
    pub email: Option<String>,
    pub via: String,
    pub action: String,
    pub project: String,
    /// None where it is withheld.
    pub path: Option<String>,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    Operator,
    /// Sees that a member changed something in their home, but not what or why.
    Admin,
}

/// Up to `limit` lines, newest first, from before the line with the id `before`.
pub async fn lines(db: &Db, reader: Reader, before: Option<i64>, limit: i64) -> Result<Vec<Line>, Fault> {
    let sql = "SELECT c.id, c.at, p.email, c.via, c.action, c.project,
                   CASE WHEN $1 OR j.kind = 'shared' THEN c.path END AS path,
                   CASE WHEN $1 OR j.kind = 'shared' THEN c.reason END AS reason
               FROM (SELECT * FROM document_changes WHERE id < $2 ORDER BY id DESC LIMIT $3) c
               JOIN projects j ON j.id = c.project LEFT JOIN people p ON p.id = c.person_id ORDER BY c.id DESC";
    let query = sqlx::query_as(sql).bind(reader == Reader::Operator).bind(before.unwrap_or(i64::MAX)).bind(limit);
    Ok(query.fetch_all(db).await?)
}
