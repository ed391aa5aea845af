//! Tokens for the workers' API. They live apart from people's, so neither is good at the other's door.

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{Refusal, Secret, SecretHash};
use crate::db::Db;
use crate::error::{Error, Fault};
use crate::label;

#[derive(Debug, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct WorkerToken {
    pub id: i64,
    pub name: String,
    pub created_at: DateTime<Utc>,
}

pub async fn create(db: &Db, name: &str) -> Result<(i64, Secret), Error<Refusal>> {
    let name = label::check(name).ok_or(Refusal::NameInvalid)?;
    let secret = Secret::generate("sashaworker");
    let sql = "INSERT INTO worker_tokens (name, hash) VALUES ($1, $2) RETURNING id";
    Ok((sqlx::query_scalar(sql).bind(name).bind(secret.hash()).fetch_one(db).await?, secret))
}

/// The id of the worker token with this secret, unless it is revoked.
pub async fn authenticate(db: &Db, secret: SecretHash) -> Result<Option<i64>, Fault> {
    let sql = "SELECT id FROM worker_tokens WHERE hash = $1 AND revoked_at IS NULL";
    Ok(sqlx::query_scalar(sql).bind(secret).fetch_optional(db).await?)
}

pub async fn revoke(db: &Db, id: i64) -> Result<(), Error<Refusal>> {
    let sql = "UPDATE worker_tokens SET revoked_at = coalesce(revoked_at, now()) WHERE id = $1";
    match sqlx::query(sql).bind(id).execute(db).await?.rows_affected() {
        0 => Err(Refusal::UnknownToken(id).into()),
        _ => Ok(()),
    }
}

pub async fn list(db: &Db) -> Result<Vec<WorkerToken>, Fault> {
    Ok(sqlx::query_as("SELECT * FROM worker_tokens WHERE revoked_at IS NULL ORDER BY id").fetch_all(db).await?)
}
