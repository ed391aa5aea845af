//! Exports a project as it was at one moment, whatever is written to it meanwhile.

use std::path::Path;

use futures::TryStreamExt;

use super::folder::Folder;
use super::{Refusal, Summary};
use crate::db::Db;
use crate::error::Error;
use crate::knowledge::WritePermit;

/// Takes the operator's permit. `progress` is told how many documents are done, of how many.
pub async fn export(
    db: &Db,
    permit: &WritePermit,
    folder: &Path,
    replace: bool,
    progress: impl Fn(usize, usize),
) -> Result<Summary, Error<Refusal>> {
    let folder = Folder::create(folder).map_err(|cause| Refusal::Folder { folder: folder.to_owned(), cause })?;
    let mut tx = db.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
    let sql = "SELECT count(*) FROM documents WHERE project = $1";
    let total: i64 = sqlx::query_scalar(sql).bind(permit.project()).fetch_one(&mut *tx).await?;

    let (mut summary, mut done) = (Summary::default(), 0);
    let sql = "SELECT path, content FROM documents WHERE project = $1 ORDER BY folded";
    let mut documents = sqlx::query_as::<_, (String, String)>(sql).bind(permit.project()).fetch(&mut *tx);
    while let Some((path, content)) = documents.try_next().await? {
        summary.record(&path, folder.put(&path, content.as_bytes(), replace));
        done += 1;
        progress(done, total as usize);
    }
    Ok(summary)
}
