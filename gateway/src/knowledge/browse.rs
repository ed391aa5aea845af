//! Documents as a person browses them: one folder at a time, or by what changed last.

use chrono::{DateTime, Utc};

use super::permit::permit_guard;
use super::{ReadPermit, Result, path};
use crate::access::Caller;
use crate::db::Db;

/// How far back in the instance's log [`recent`] looks, which bounds its cost.
const RECENT_CHANGES: i64 = 2000;

/// A document or a folder.
#[derive(Debug, Hash, sqlx::FromRow)]
pub struct Entry {
    pub name: String,
    pub is_folder: bool,
    /// For a folder, these are its first document's.
    pub bytes: i32,
    pub updated_at: DateTime<Utc>,
    next: String,
}

#[derive(Debug, Hash)]
pub struct Level {
    /// Folders first.
    pub entries: Vec<Entry>,
    /// Where the next page starts, if there is one.
    pub next: Option<String>,
}

/// Up to `limit` entries directly inside `folder`, which is empty or ends in `/`, starting at an earlier page's
/// `next`. Each entry costs one step in the index, however many documents lie below it.
pub async fn level(db: &Db, permit: &ReadPermit, folder: &str, from: &str, limit: usize) -> Result<Level> {
    let folded = path::fold(&path::normalise(folder));
    // U+0001 sorts first, so it steps past one document; '0' is the character after '/', so it steps past a folder.
    let sql = concat!(
        r#"WITH RECURSIVE step (n, name, is_folder, bytes, updated_at, next) AS (
               SELECT 0, '' COLLATE "C", false, 0, now(), ($4::text || $5::text) COLLATE "C"
               UNION ALL
               SELECT n + 1, split_part(d.path, '/', $6), d.is_folder, d.bytes, d.updated_at,
                   $4 || split_part(d.folded, '/', $6) || CASE WHEN d.is_folder THEN '0' ELSE chr(1) END
               FROM step, LATERAL (
                   SELECT path, folded, bytes, updated_at, split_part(folded, '/', $6 + 1) <> '' AS is_folder
                   FROM documents WHERE project = $3 AND folded >= step.next ORDER BY folded LIMIT 1
               ) d
               WHERE n <= $7 AND starts_with(d.folded, $4)
           )
           SELECT * FROM step WHERE n > 0 AND "#,
        permit_guard!(),
        " ORDER BY n"
    );
    let depth = folded.matches('/').count() as i32 + 1;
    let query = sqlx::query_as(sql).bind(permit.person_id).bind(permit.authority).bind(permit.project());
    let mut entries: Vec<Entry> = query.bind(&folded).bind(from).bind(depth).bind(limit as i32).fetch_all(db).await?;
    let more = entries.len() > limit;
    entries.truncate(limit);
    let next = entries.last().filter(|_| more).map(|last| last.next[folded.len()..].to_owned());
    entries.sort_by_key(|entry| !entry.is_folder);
    Ok(Level { entries, next })
}

#[derive(Debug, sqlx::FromRow)]
pub struct Recent {
    pub project: String,
    pub path: String,
    pub at: DateTime<Utc>,
}

/// The documents that changed last in the caller's projects, newest first.
pub async fn recent(db: &Db, caller: &Caller, limit: i64) -> Result<Vec<Recent>> {
    let sql = concat!(
        "SELECT project, path, at FROM (
             SELECT DISTINCT ON (project, path) * FROM (
                 SELECT id, project, path, at, version FROM document_changes ORDER BY id DESC LIMIT $4
             ) latest WHERE project = ANY($3) ORDER BY project, path, id DESC
         ) last_changes WHERE version IS NOT NULL AND ",
        crate::authority_guard!(),
        " ORDER BY id DESC LIMIT $5"
    );
    let projects: Vec<&str> = caller.projects.keys().map(String::as_str).collect();
    let query = sqlx::query_as(sql).bind(caller.person_id).bind(caller.authority).bind(projects);
    Ok(query.bind(RECENT_CHANGES).bind(limit).fetch_all(db).await?)
}
