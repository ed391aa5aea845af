//! Accounts.

use serde::Serialize;
use sqlx::{PgConnection, PgExecutor};

use super::{Refusal, Role};
use crate::error::{Error, Fault, violates};

#[derive(Debug, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Person {
    pub id: i64,
    pub email: String,
    pub role: Role,
    pub active: bool,
    pub research: bool,
    pub daily_runs: Option<i64>,
    pub daily_tokens: Option<i64>,
}

impl Person {
    pub fn home(&self) -> Option<String> {
        (self.role == Role::Member).then(|| super::home_of(self.id))
    }
}

/// What to change about a person. `None` leaves a field as it is.
#[derive(Default)]
pub struct Changes {
    pub email: Option<String>,
    pub role: Option<Role>,
    pub research: Option<bool>,
    pub active: Option<bool>,
    /// `Some(None)` goes back to the instance's setting.
    pub daily_runs: Option<Option<i64>>,
    pub daily_tokens: Option<Option<i64>>,
}

/// The form in which emails are compared.
pub fn fold_email(email: &str) -> String {
    email.trim().to_lowercase()
}

fn check_email(email: &str) -> Result<&str, Refusal> {
    let email = email.trim();
    let plain = email.len() <= 254 && !email.chars().any(|c| c.is_whitespace() || c.is_control());
    match email.split_once('@') {
        Some((name, domain)) if plain && !name.is_empty() && !domain.is_empty() && !domain.contains('@') => Ok(email),
        _ => Err(Refusal::EmailInvalid(email.to_owned())),
    }
}

fn taken(error: sqlx::Error, email: &str) -> Error<Refusal> {
    if violates(&error, "people_email_unique") { Refusal::EmailTaken(email.to_owned()).into() } else { error.into() }
}

/// Adds a person, and a member's home. Run it in a transaction.
pub async fn add(tx: &mut PgConnection, email: &str, role: Role) -> Result<Person, Error<Refusal>> {
    let email = check_email(email)?;
    let sql = "INSERT INTO people (email, folded_email, role) VALUES ($1, $2, $3) RETURNING *";
    let query = sqlx::query_as(sql).bind(email).bind(fold_email(email)).bind(role);
    let person = query.fetch_one(&mut *tx).await.map_err(|error| taken(error, email))?;
    ensure_home(tx, &person).await?;
    Ok(person)
}

/// Someone who stops being a member keeps their home, unseen, and has it again when they become one again.
/// Run it in a transaction.
pub async fn change(tx: &mut PgConnection, id: i64, changes: &Changes) -> Result<Person, Error<Refusal>> {
    if [changes.daily_runs, changes.daily_tokens].into_iter().flatten().flatten().any(i64::is_negative) {
        return Err(Refusal::LimitNegative.into());
    }
    let email = changes.email.as_deref().map(check_email).transpose()?;
    let sql = "UPDATE people SET email = coalesce($2, email), folded_email = coalesce($3, folded_email),
                   role = coalesce($4, role), research = coalesce($5, research), active = coalesce($6, active),
                   daily_runs = CASE WHEN $7 THEN $8 ELSE daily_runs END,
                   daily_tokens = CASE WHEN $9 THEN $10 ELSE daily_tokens END
               WHERE id = $1 RETURNING *";
    let person = sqlx::query_as(sql)
        .bind(id)
        .bind(email)
        .bind(email.map(fold_email))
        .bind(changes.role)
        .bind(changes.research)
        .bind(changes.active)
        .bind(changes.daily_runs.is_some())
        .bind(changes.daily_runs.flatten())
        .bind(changes.daily_tokens.is_some())
        .bind(changes.daily_tokens.flatten())
        .fetch_optional(&mut *tx)
        .await
        .map_err(|error| taken(error, email.unwrap_or_default()))?
        .ok_or_else(|| Refusal::UnknownPerson(format!("of person {id}")))?;
    ensure_home(tx, &person).await?;
    Ok(person)
}

async fn ensure_home(tx: &mut PgConnection, person: &Person) -> sqlx::Result<()> {
    if let Some(home) = person.home() {
        let sql = "INSERT INTO projects (id, kind, owner_id) VALUES ($1, 'home', $2) ON CONFLICT DO NOTHING";
        sqlx::query(sql).bind(home).bind(person.id).execute(tx).await?;
    }
    Ok(())
}

pub async fn by_email(executor: impl PgExecutor<'_>, email: &str) -> Result<Person, Error<Refusal>> {
    let email = check_email(email)?;
    let query = sqlx::query_as("SELECT * FROM people WHERE folded_email = $1").bind(fold_email(email));
    Ok(query.fetch_optional(executor).await?.ok_or_else(|| Refusal::UnknownPerson(email.to_owned()))?)
}

/// For an option that may name a person.
pub async fn id_of(executor: impl PgExecutor<'_>, email: Option<String>) -> Result<Option<i64>, Error<Refusal>> {
    let Some(email) = email else { return Ok(None) };
    Ok(Some(by_email(executor, &email).await?.id))
}

pub async fn list(executor: impl PgExecutor<'_>) -> Result<Vec<Person>, Fault> {
    Ok(sqlx::query_as("SELECT * FROM people ORDER BY folded_email").fetch_all(executor).await?)
}
