//! Looking into a brain's folder. A file counts as there under any letter case, as it does for the write path.
//!
//! Nothing here checks authority: callers hold a permit, and confirm it before anything leaves them.

use std::collections::BTreeMap;

use sasha_shared::brain::{BrainDoc, RECEIPT_FILE, SUGGESTIONS_FILE};
use sqlx::PgExecutor;

use crate::knowledge::brains::BrainId;
use crate::knowledge::{DocPath, Version};

/// The copies that a run may read: the most files, bytes of each, and bytes in all.
const MAX_COPIES: i64 = 200;
const MAX_COPY_BYTES: usize = 128 * 1024;
const MAX_TOTAL_BYTES: i64 = 2 * 1024 * 1024;

#[derive(Debug, sqlx::FromRow)]
pub struct File {
    #[sqlx(try_from = "String")]
    pub path: DocPath,
    pub content: String,
    pub version: Version,
}

#[derive(sqlx::FromRow)]
pub(super) struct Entry {
    position: i64,
    pub path: String,
    /// Whether it still holds the text that a run gave it.
    pub drafted: bool,
}

/// A condition for what lies under the folded folder `$2` of project `$1`, in a form that the index serves. `0` is
/// the character after `/`.
macro_rules! in_folder {
    () => {
        "project = $1 AND folded > $2 AND folded < left($2, -1) || '0'"
    };
}

/// `brain` in the letter case that its files have, so that a differently typed id does not split the folder.
pub(super) async fn as_spelled(executor: impl PgExecutor<'_>, brain: BrainId) -> sqlx::Result<BrainId> {
    let sql = concat!(
        "SELECT coalesce((SELECT path FROM documents WHERE project = $1 AND folded = $2 || 'brain.md'),
                         (SELECT path FROM documents WHERE ",
        in_folder!(),
        " ORDER BY folded LIMIT 1))"
    );
    let path: Option<String> =
        sqlx::query_scalar(sql).bind(&brain.project).bind(folded(&brain)).fetch_one(executor).await?;
    let folder = path.map(|path| Vec::from_iter(path.split('/').take(brain.folder.split('/').count())).join("/"));
    Ok(folder.and_then(|folder| BrainId::parse(&format!("{}/{folder}", brain.project))).unwrap_or(brain))
}

/// Those of the seven documents that exist.
pub(super) async fn documents(
    executor: impl PgExecutor<'_>,
    brain: &BrainId,
) -> sqlx::Result<BTreeMap<BrainDoc, Entry>> {
    let sql = "SELECT position, path, EXISTS (SELECT FROM drafted_versions WHERE version = d.version) AS drafted
               FROM unnest($2) WITH ORDINALITY AS wanted (folded, position)
               JOIN documents d ON d.project = $1 AND d.folded = wanted.folded";
    let folded = BrainDoc::ALL.map(|doc| brain.document(doc).folded());
    let entries: Vec<Entry> = sqlx::query_as(sql).bind(&brain.project).bind(folded).fetch_all(executor).await?;
    Ok(entries.into_iter().map(|entry| (BrainDoc::ALL[entry.position as usize - 1], entry)).collect())
}

pub(super) async fn find(executor: impl PgExecutor<'_>, brain: &BrainId, path: &DocPath) -> sqlx::Result<Option<File>> {
    let sql = "SELECT path, content, version FROM documents WHERE project = $1 AND folded = $2";
    sqlx::query_as(sql).bind(&brain.project).bind(path.folded()).fetch_optional(executor).await
}

/// The suggestions file and the numbered files that it has rolled over into.
pub(super) async fn suggestion_files(executor: impl PgExecutor<'_>, brain: &BrainId) -> sqlx::Result<Vec<File>> {
    // `/` is the character after `-` and `.`.
    let sql = "SELECT path, content, version FROM documents WHERE project = $1 AND folded > $2 AND folded < $2 || '/'
               AND substr(folded, length($2) + 1) ~ '^(-[0-9]+)?[.]md$'";
    sqlx::query_as(sql).bind(&brain.project).bind(folded(brain) + stem(SUGGESTIONS_FILE)).fetch_all(executor).await
}

/// What a run may read, by file name: the seven documents first, then their neighbours, as far as the caps allow.
pub(super) async fn copies(executor: impl PgExecutor<'_>, brain: &BrainId) -> sqlx::Result<BTreeMap<String, String>> {
    let sql = concat!(
        "SELECT split_part(path, '/', -1), left(content, $4) FROM (
            SELECT path, content, sum(least(bytes, $4)) OVER (ORDER BY name <> ALL($3), name) AS total
            FROM documents, substr(folded, length($2) + 1) AS name
            WHERE ",
        in_folder!(),
        " AND strpos(name, '/') = 0 AND NOT name ^@ ANY($5)
        ) AS files WHERE total <= $6 ORDER BY total LIMIT $7"
    );
    let files: Vec<(String, String)> = sqlx::query_as(sql)
        .bind(&brain.project)
        .bind(folded(brain))
        .bind(BrainDoc::ALL.map(BrainDoc::file_name))
        .bind(MAX_COPY_BYTES as i32)
        .bind([RECEIPT_FILE, SUGGESTIONS_FILE].map(stem))
        .bind(MAX_TOTAL_BYTES)
        .bind(MAX_COPIES)
        .fetch_all(executor)
        .await?;
    let capped = files.into_iter().map(|(name, mut text)| {
        text.truncate(text.floor_char_boundary(MAX_COPY_BYTES));
        (name, text)
    });
    Ok(capped.collect())
}

pub(super) async fn remember_as_drafted(executor: impl PgExecutor<'_>, version: Version) -> sqlx::Result<()> {
    let sql = "INSERT INTO drafted_versions VALUES ($1) ON CONFLICT DO NOTHING";
    sqlx::query(sql).bind(version).execute(executor).await.map(drop)
}

pub(super) fn stem(file_name: &str) -> &str {
    file_name.trim_end_matches(".md")
}

/// The folder without letter case, with its `/`.
pub(super) fn folded(brain: &BrainId) -> String {
    let mut path = brain.document(BrainDoc::Brain).folded();
    path.truncate(path.len() - BrainDoc::Brain.file_name().len());
    path
}
