//! People's tokens.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgExecutor;

use super::people::Person;
use super::{Refusal, Scope, Secret, TokenKind};
use crate::db::Db;
use crate::error::{Error, Fault};
use crate::label;

#[derive(Debug, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Token {
    pub id: i64,
    pub email: String,
    pub kind: TokenKind,
    pub name: String,
    pub scopes: Vec<Scope>,
    pub created_at: DateTime<Utc>,
}

/// A token at the one moment when its secret is known.
pub struct Issued {
    pub id: i64,
    pub secret: Secret,
    pub scopes: Vec<Scope>,
}

/// Makes a token that is good until it is revoked. No scopes means the default ones.
pub async fn create(
    executor: impl PgExecutor<'_>,
    person: &Person,
    name: &str,
    scopes: &[Scope],
) -> Result<Issued, Error<Refusal>> {
    let scopes = if scopes.is_empty() { Scope::DEFAULT } else { scopes };
    if !person.active {
        return Err(Refusal::Inactive(person.email.clone()).into());
    }
    if scopes.contains(&Scope::RunContained) && !person.research {
        return Err(Refusal::ResearchNotAllowed(person.email.clone()).into());
    }
    let name = label::check(name).ok_or(Refusal::NameInvalid)?;
    Ok(issue(executor, person.id, TokenKind::Personal, name, scopes, None).await?)
}

/// Stores a token of any kind with its first secret. The rules for that kind are the caller's to check.
pub async fn issue(
    executor: impl PgExecutor<'_>,
    person_id: i64,
    kind: TokenKind,
    name: &str,
    scopes: &[Scope],
    lifetime: Option<Duration>,
) -> Result<Issued, Fault> {
    let scopes: Vec<Scope> = Scope::ALL.iter().copied().filter(|scope| scopes.contains(scope)).collect();
    let secret = Secret::generate("sasha");
    let sql = "WITH token AS (INSERT INTO tokens (person_id, kind, name, scopes) VALUES ($1, $2, $3, $4) RETURNING id)
               INSERT INTO token_secrets SELECT $5, id, now() + $6 FROM token RETURNING token_id";
    let query = sqlx::query_scalar(sql).bind(person_id).bind(kind).bind(name).bind(&scopes);
    let id = query.bind(secret.hash()).bind(lifetime).fetch_one(executor).await?;
    Ok(Issued { id, secret, scopes })
}

/// Revokes a token; with an `owner`, only if it is that person's. Revoking twice is no error.
pub async fn revoke(executor: impl PgExecutor<'_>, id: i64, owner: Option<i64>) -> Result<(), Error<Refusal>> {
    let sql = "UPDATE tokens SET revoked_at = coalesce(revoked_at, now()) WHERE id = $1 AND person_id = coalesce($2, person_id)";
    match sqlx::query(sql).bind(id).bind(owner).execute(executor).await?.rows_affected() {
        0 => Err(Refusal::UnknownToken(id).into()),
        _ => Ok(()),
    }
}

/// The bearer tokens that are not revoked, of one person or of all.
pub async fn list(db: &Db, owner: Option<i64>) -> Result<Vec<Token>, Fault> {
    let sql = "SELECT t.*, p.email FROM tokens t JOIN people p ON p.id = t.person_id
               WHERE t.revoked_at IS NULL AND t.kind <> 'browser' AND p.id = coalesce($1, p.id) ORDER BY t.id";
    Ok(sqlx::query_as(sql).bind(owner).fetch_all(db).await?)
}
