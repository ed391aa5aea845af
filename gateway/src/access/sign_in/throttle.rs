//! The limit on guesses at a password. It is counted in the database, so every replica shares it.

use std::time::Duration;

use sqlx::PgExecutor;

use super::{Refusal, Result};
use crate::access::SecretHash;
use crate::db::Db;

const MAX_ATTEMPTS: i32 = 10;
const WINDOW: Duration = Duration::from_secs(15 * 60);

/// Counts before the password is checked, so that guesses sent together cannot pass the limit.
pub async fn count_attempt(db: &Db, folded_email: &str) -> Result<()> {
    sqlx::query("DELETE FROM sign_in_attempts WHERE resets_at <= now()").execute(db).await?;
    let sql = "INSERT INTO sign_in_attempts AS a VALUES ($1, 1, now() + $2)
               ON CONFLICT (email_hash) DO UPDATE SET attempts = a.attempts + 1
               RETURNING attempts, ceil(extract(epoch FROM resets_at - now()) / 60)::integer";
    let (attempts, minutes): (i32, i32) =
        sqlx::query_as(sql).bind(SecretHash::of(folded_email)).bind(WINDOW).fetch_one(db).await?;
    if attempts > MAX_ATTEMPTS { Err(Refusal::Throttled { minutes }.into()) } else { Ok(()) }
}

pub async fn forget(executor: impl PgExecutor<'_>, folded_email: &str) -> Result<()> {
    let sql = "DELETE FROM sign_in_attempts WHERE email_hash = $1";
    sqlx::query(sql).bind(SecretHash::of(folded_email)).execute(executor).await?;
    Ok(())
}
