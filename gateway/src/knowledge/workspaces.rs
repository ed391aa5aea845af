//! Workspaces: how a shared project shows in the sidebar of staff and admins.

use serde::Serialize;

use super::projects::{self, ProjectName, busy};
use super::{Refusal, Result};
use crate::access::Caller;
use crate::db::{self, Db};
use crate::error::Fault;
use crate::label;

/// Hinted whenever a workspace or folder comes, goes or changes.
pub const SIDEBAR_TOPIC: &str = "sidebar";

#[derive(Debug, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Workspace {
    pub project: String,
    pub display_name: String,
    pub folder_id: Option<String>,
}

/// Makes the workspace, and its project where there is none. With false, it existed and is returned unchanged.
pub async fn create(
    db: &Db,
    caller: &Caller,
    name: &str,
    display_name: Option<&str>,
    folder_id: Option<&str>,
) -> Result<(bool, Workspace)> {
    let project = ProjectName::clean(name)?;
    let mut tx = projects::begin(db).await?;
    // First, because making the project raises the caller's own authority.
    caller.confirm(&mut *tx).await?;
    let existing = sqlx::query_as("SELECT * FROM workspaces WHERE project = $1").bind(project.as_str());
    if let Some(workspace) = existing.fetch_optional(&mut *tx).await.map_err(busy)? {
        return Ok((false, workspace));
    }
    let display_name = match display_name {
        Some(given) => label::check(given).ok_or(Refusal::ArgumentsInvalid("displayName"))?,
        None if name.contains(char::is_control) => project.as_str(),
        None => name,
    };
    projects::ensure(&mut tx, &project).await?;
    if let Some(id) = folder_id {
        let folder = sqlx::query("SELECT FROM folders WHERE id = $1 FOR KEY SHARE").bind(id);
        if id.contains('\0') || folder.fetch_optional(&mut *tx).await.map_err(busy)?.is_none() {
            return Err(Refusal::FolderNotFound.into());
        }
    }
    let insert = sqlx::query_as("INSERT INTO workspaces VALUES ($1, $2, $3) RETURNING *").bind(project.as_str());
    let workspace = insert.bind(display_name).bind(folder_id).fetch_one(&mut *tx).await.map_err(busy)?;
    db::notify(&mut *tx, SIDEBAR_TOPIC).await?;
    tx.commit().await?;
    Ok((true, workspace))
}

pub async fn list(db: &Db) -> std::result::Result<Vec<Workspace>, Fault> {
    Ok(sqlx::query_as("SELECT * FROM workspaces ORDER BY lower(display_name), project").fetch_all(db).await?)
}
