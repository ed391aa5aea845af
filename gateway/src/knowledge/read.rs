//! Reading a document, whole or by lines.

use chrono::{DateTime, Utc};
use sqlx::PgExecutor;

use super::permit::permit_guard;
use super::{DocPath, ReadPermit, Refusal, Result, Version};

#[derive(Debug, sqlx::FromRow)]
pub struct Document {
    pub content: String,
    pub version: Version,
    pub updated_at: DateTime<Utc>,
}

pub async fn read_document(executor: impl PgExecutor<'_>, permit: &ReadPermit, path: &DocPath) -> Result<Document> {
    let sql = concat!(
        "SELECT content, version, updated_at FROM documents WHERE project = $3 AND folded = $4 AND path = $5 AND ",
        permit_guard!()
    );
    let query = sqlx::query_as(sql).bind(permit.person_id).bind(permit.authority).bind(permit.project());
    let document = query.bind(path.folded()).bind(path.as_str()).fetch_optional(executor).await?;
    Ok(document.ok_or(Refusal::DocumentNotFound)?)
}

/// Some of a document's lines, with their line ends.
pub struct Excerpt<'a> {
    pub text: &'a str,
    pub lines: usize,
    pub total_lines: usize,
}

impl Document {
    /// Up to `max_lines` lines from `start_line`, which counts from 1. Past the end there are none.
    pub fn excerpt(&self, start_line: usize, max_lines: usize) -> Excerpt<'_> {
        let lengths = || self.content.split_inclusive('\n').map(str::len);
        let skipped = start_line.saturating_sub(1);
        let start: usize = lengths().take(skipped).sum();
        let length: usize = lengths().skip(skipped).take(max_lines).sum();
        let total_lines = lengths().count();
        let lines = total_lines.saturating_sub(skipped).min(max_lines);
        Excerpt { text: &self.content[start..start + length], lines, total_lines }
    }
}
