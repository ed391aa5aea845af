//! One-time links with which a person sets their password, for the first time or anew.
//!
//! Whoever holds a link can become that person. A member's home is closed to admins, so an admin can make a link
//! only for an account that nobody has used yet.

use std::time::Duration;

use sqlx::PgExecutor;

use super::{PasswordHash, Refusal, Result, throttle};
use crate::access::people::fold_email;
use crate::access::{Secret, SecretHash};
use crate::db::Db;

pub const INVITATION_DAYS: u64 = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inviter {
    Operator,
    Admin,
}

/// A SQL condition: the person `p` has no password and nothing in their home.
macro_rules! nothing_private {
    () => {
        "NOT EXISTS (SELECT FROM passwords WHERE person_id = p.id)
         AND NOT EXISTS (SELECT FROM documents WHERE project = (SELECT id FROM projects WHERE owner_id = p.id))"
    };
}

/// Makes a link under `public_url`, and ends the person's earlier one.
pub async fn invite(executor: impl PgExecutor<'_>, person_id: i64, by: Inviter, public_url: &str) -> Result<String> {
    let secret = Secret::generate("invite");
    let sql = concat!(
        "INSERT INTO invitations SELECT id, $2, $3, now() + $4 FROM people p
         WHERE id = $1 AND (NOT $3 OR NOT EXISTS (SELECT FROM tokens WHERE person_id = p.id) AND ",
        nothing_private!(),
        ") ON CONFLICT (person_id) DO UPDATE SET hash = $2, by_admin = $3, expires_at = excluded.expires_at"
    );
    let query = sqlx::query(sql).bind(person_id).bind(secret.hash()).bind(by == Inviter::Admin);
    match query.bind(Duration::from_secs(INVITATION_DAYS * 24 * 60 * 60)).execute(executor).await?.rows_affected() {
        0 => Err(Refusal::AccountInUse.into()),
        _ => Ok(format!("{public_url}/invite/{}", secret.reveal())),
    }
}

#[derive(sqlx::FromRow)]
pub struct Invitee {
    id: i64,
    pub email: String,
}

/// Whom a link is for. Looking does not use it up: mail scanners and chat previews open links too.
pub async fn invitee(executor: impl PgExecutor<'_>, secret: SecretHash) -> Result<Invitee> {
    let sql = concat!(
        "SELECT p.id, p.email FROM invitations i JOIN people p ON p.id = i.person_id
         WHERE i.hash = $1 AND i.expires_at > now() AND p.active AND (NOT i.by_admin OR ",
        nothing_private!(),
        ") FOR UPDATE OF i"
    );
    Ok(sqlx::query_as(sql).bind(secret).fetch_optional(executor).await?.ok_or(Refusal::InvitationInvalid)?)
}

/// Uses the link up, sets the password and starts a session, whose secret it returns.
pub async fn accept(db: &Db, secret: SecretHash, password: &str) -> Result<Secret> {
    // Looked at twice, so that a made-up link costs no hash and no lock is held during one.
    invitee(db, secret).await?;
    let hash = PasswordHash::of(password).await?;
    let mut tx = db.begin().await?;
    let person = invitee(&mut *tx, secret).await?;
    super::set_password(&mut tx, person.id, &hash, None).await?;
    throttle::forget(&mut *tx, &fold_email(&person.email)).await?;
    let session = super::start_session(&mut *tx, person.id).await?;
    tx.commit().await?;
    Ok(session)
}
