//! Sidebar folders, which group workspaces.

use serde::Serialize;
use sqlx::Postgres;
use sqlx::postgres::PgArguments;
use sqlx::query::QueryAs;

use super::workspaces::SIDEBAR_TOPIC;
use super::{Refusal, Result};
use crate::db::{self, Db};
use crate::error::Fault;
use crate::label;

#[derive(Debug, Serialize, sqlx::FromRow)]
pub struct Folder {
    pub id: String,
    pub name: String,
}

pub async fn add(db: &Db, name: &str) -> Result<Folder> {
    change(db, sqlx::query_as("INSERT INTO folders (name) VALUES ($1) RETURNING *").bind(checked(name)?)).await
}

pub async fn rename(db: &Db, id: &str, name: &str) -> Result<Folder> {
    change(db, sqlx::query_as("UPDATE folders SET name = $2 WHERE id = $1 RETURNING *").bind(id).bind(checked(name)?))
        .await
}

/// The folder's workspaces stay, in no folder.
pub async fn remove(db: &Db, id: &str) -> Result<Folder> {
    change(db, sqlx::query_as("DELETE FROM folders WHERE id = $1 RETURNING *").bind(id)).await
}

pub async fn list(db: &Db) -> std::result::Result<Vec<Folder>, Fault> {
    Ok(sqlx::query_as("SELECT * FROM folders ORDER BY lower(name), id").fetch_all(db).await?)
}

fn checked(name: &str) -> std::result::Result<&str, Refusal> {
    label::check(name).ok_or(Refusal::ArgumentsInvalid("name"))
}

async fn change(db: &Db, query: QueryAs<'_, Postgres, Folder, PgArguments>) -> Result<Folder> {
    let folder = query.fetch_optional(db).await?.ok_or(Refusal::FolderNotFound)?;
    db::notify(db, SIDEBAR_TOPIC).await?;
    Ok(folder)
}
