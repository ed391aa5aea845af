//! Signing in with a browser: passwords, invitation links and sessions.
//!
//! A session is a token of kind `browser`. It holds every scope, so what it may do rests on the person's role,
//! grants and allowances alone.

pub mod invitations;
mod password;
mod throttle;

use std::time::Duration;

use sqlx::{PgConnection, PgExecutor};

pub use self::password::{MIN_PASSWORD_CHARS, PasswordHash};
use super::{Caller, Scope, Secret, SecretHash, TokenKind, tokens};
use crate::db::Db;
use crate::error::{Error, Fault};

pub const SESSION_LIFETIME: Duration = Duration::from_secs(14 * 24 * 60 * 60);

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the email or the password is wrong")]
    WrongCredentials,
    #[error("there have been too many attempts for this email; try again in {minutes} min")]
    Throttled { minutes: i32 },
    #[error("too many people are signing in at once; try again in a moment")]
    Busy,
    #[error("a password has {MIN_PASSWORD_CHARS} to {} characters, on one line", password::MAX_PASSWORD_CHARS)]
    PasswordUnfit,
    #[error("this link has been used, has expired or was withdrawn; ask whoever runs Sasha for a new one")]
    InvitationInvalid,
    #[error("this account is in use, so only the operator can make a link for it, with `sasha user invite`")]
    AccountInUse,
}

impl crate::error::Refusal for Refusal {}

type Result<T> = std::result::Result<T, Error<Refusal>>;

/// Starts a session, and returns its secret.
pub async fn with_password(db: &Db, email: &str, password: &str) -> Result<Secret> {
    let (person_id, hash) = check_password(db, email, password).await?;
    let mut tx = db.begin().await?;
    // A password that was replaced while it was being checked must not start a session that outlives the change.
    let sql = "SELECT FROM passwords WHERE person_id = $1 AND hash = $2 FOR SHARE";
    sqlx::query(sql).bind(person_id).bind(hash).fetch_optional(&mut *tx).await?.ok_or(Refusal::WrongCredentials)?;
    let session = start_session(&mut *tx, person_id).await?;
    tx.commit().await?;
    Ok(session)
}

/// Replaces the caller's password and signs their other browsers out.
pub async fn change_password(db: &Db, caller: &Caller, current: &str, new: &str) -> Result<()> {
    check_password(db, &caller.email, current).await?;
    let hash = PasswordHash::of(new).await?;
    let mut tx = db.begin().await?;
    // First, because ending the other sessions raises the caller's own authority.
    caller.confirm(&mut *tx).await?;
    set_password(&mut tx, caller.person_id, &hash, Some(caller.token_id)).await?;
    Ok(tx.commit().await?)
}

/// Stores the password, and ends the person's invitation and every session but `keep`. Run it in a transaction.
pub async fn set_password(tx: &mut PgConnection, person_id: i64, hash: &PasswordHash, keep: Option<i64>) -> Result<()> {
    let sql = "WITH spent AS (DELETE FROM invitations WHERE person_id = $1)
               INSERT INTO passwords VALUES ($1, $2) ON CONFLICT (person_id) DO UPDATE SET hash = $2";
    sqlx::query(sql).bind(person_id).bind(hash).execute(&mut *tx).await?;
    let sql = "UPDATE tokens SET revoked_at = now()
               WHERE person_id = $1 AND kind = 'browser' AND revoked_at IS NULL AND id IS DISTINCT FROM $2";
    sqlx::query(sql).bind(person_id).bind(keep).execute(tx).await?;
    Ok(())
}

/// Ends the session's secret and not its token, so that a run that was started from it goes on.
pub async fn sign_out(db: &Db, session: SecretHash) -> Result<()> {
    sqlx::query("DELETE FROM token_secrets WHERE hash = $1").bind(session).execute(db).await?;
    Ok(())
}

async fn start_session(executor: impl PgExecutor<'_>, person_id: i64) -> std::result::Result<Secret, Fault> {
    let issued = tokens::issue(executor, person_id, TokenKind::Browser, "Browser", Scope::ALL, Some(SESSION_LIFETIME));
    Ok(issued.await?.secret)
}

/// The person and their stored hash. An unknown email gets the same answer as a wrong password, in the same time.
async fn check_password(db: &Db, email: &str, password: &str) -> Result<(i64, PasswordHash)> {
    // No account has a NUL in its email, and PostgreSQL takes none.
    let email = super::people::fold_email(email).replace('\0', " ");
    throttle::count_attempt(db, &email).await?;
    let sql = "SELECT id, hash FROM people JOIN passwords ON person_id = id WHERE folded_email = $1 AND active";
    let account: Option<(i64, PasswordHash)> = sqlx::query_as(sql).bind(&email).fetch_optional(db).await?;
    let right = password::verify(account.as_ref().map(|account| account.1.clone()), password).await?;
    let account = account.filter(|_| right).ok_or(Refusal::WrongCredentials)?;
    throttle::forget(db, &email).await?;
    Ok(account)
}
