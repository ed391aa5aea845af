//! Installs, upgrades and removes apps, each in one transaction.

use sqlx::postgres::PgDatabaseError;
use sqlx::types::Json;
use sqlx::{AssertSqlSafe, PgConnection};
use uuid::Uuid;

use super::model::{App, schema_of};
use super::package::{self, Flaw, MANIFEST, SCHEMA};
use super::refusal::Refusal;
use super::{ddl, registry};
use crate::db::{Db, Tx};
use crate::error::Error;

impl crate::error::Refusal for Flaw {}

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Installed,
    Upgraded,
    Unchanged,
}

/// Installs take turns. One that waits for a table would make every call wait behind it, so it soon gives up.
async fn begin(db: &Db) -> sqlx::Result<Tx> {
    db.begin_with(
        "BEGIN; SET LOCAL statement_timeout = 0; SELECT pg_advisory_xact_lock(hashtext('apps'), 0);
         SET LOCAL lock_timeout = '10s'",
    )
    .await
}

/// Has PostgreSQL judge what only it can, such as the types in a `CHECK`, on empty tables that are never committed.
pub async fn try_out(db: &Db, app: &App) -> Result<(), Error<Flaw>> {
    let trial = App { id: Uuid::new_v4().simple().to_string(), ..package::parse(app.files.clone(), 0)? };
    let mut tx = db.begin().await?;
    apply(&mut tx, &trial, None).await?;
    Ok(tx.rollback().await?)
}

pub async fn install(db: &Db, app: &App) -> Result<Status, Error<Flaw>> {
    let mut tx = begin(db).await?;
    let sql = "SELECT id FROM apps WHERE id <> $1 AND replace(id, '-', '_') = replace($1, '-', '_')";
    if let Some(other) = sqlx::query_scalar::<_, String>(sql).bind(&app.id).fetch_optional(&mut *tx).await? {
        let problem = format!("the tools of {} would collide with those of the installed app {other}", app.id);
        return Err(Flaw::new(MANIFEST, 0, problem, "Choose another id").into());
    }
    let installed = registry::read(&mut *tx, &app.id).await?;
    if installed.as_ref().is_some_and(|old| old.files == app.files) {
        return Ok(Status::Unchanged);
    }
    apply(&mut tx, app, installed.as_ref()).await?;
    let sql = "INSERT INTO apps (id, name, description, files, version) VALUES ($1, $2, $3, $4, $5)
               ON CONFLICT (id) DO UPDATE SET (name, description, files, version, updated_at) = ($2, $3, $4, $5, now())";
    let query = sqlx::query(sql).bind(&app.id).bind(&app.name).bind(&app.description).bind(Json(&app.files));
    query.bind(rand::random_range(1..i64::MAX)).execute(&mut *tx).await?;
    tx.commit().await?;
    Ok(if installed.is_some() { Status::Upgraded } else { Status::Installed })
}

async fn apply(tx: &mut PgConnection, app: &App, installed: Option<&App>) -> Result<(), Error<Flaw>> {
    // Sasha starts the name of each constraint and index that it manages with an underscore.
    let sql = r"SELECT tablename::text AS table_name, indexname::text AS name, true AS is_index
                FROM pg_indexes WHERE schemaname = $1 AND indexname LIKE '\_%'
                UNION ALL SELECT relname::text, conname::text, false
                FROM pg_constraint JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace n ON n.oid = relnamespace
                WHERE nspname = $1 AND conname LIKE '\_%'";
    let existing = sqlx::query_as(sql).bind(app.schema()).fetch_all(&mut *tx).await?;
    for step in ddl::plan(app, installed, &existing)? {
        let outcome = sqlx::query(AssertSqlSafe(step.sql)).persistent(false).execute(&mut *tx).await;
        outcome.map_err(|error| blame(error, step.line))?;
    }
    Ok(())
}

fn blame(error: sqlx::Error, line: u64) -> Error<Flaw> {
    let Some(cause) = error.as_database_error().and_then(|it| it.try_downcast_ref::<PgDatabaseError>()) else {
        return error.into();
    };
    let (problem, remedy) = match &cause.code()[..2] {
        "23" => (
            format!("rows that are already there do not meet this ({})", cause.detail().unwrap_or(cause.message())),
            "Correct those rows first, or give a new NOT NULL column a DEFAULT",
        ),
        "22" | "42" | "54" if line > 0 => (cause.message().to_owned(), "Correct this definition"),
        _ => return error.into(),
    };
    Flaw::new(SCHEMA, line, problem, remedy).into()
}

/// Removes an app with all of its rows, grants and pending changes.
pub async fn remove(db: &Db, id: &str) -> Result<(), Error<Refusal>> {
    let mut tx = begin(db).await?;
    if sqlx::query("SELECT FROM apps WHERE id = $1").bind(id).fetch_optional(&mut *tx).await?.is_none() {
        return Err(Refusal::NotInstalled(id.to_owned()).into());
    }
    // The tables go first: once they are locked, no change can still add a key.
    sqlx::raw_sql(AssertSqlSafe(format!("DROP SCHEMA {} CASCADE", schema_of(id)))).execute(&mut *tx).await?;
    let sql = "WITH keys AS (DELETE FROM app_changes WHERE app_id = $1) DELETE FROM apps WHERE id = $1";
    sqlx::query(sql).bind(id).execute(&mut *tx).await?;
    Ok(tx.commit().await?)
}
