//! One-time links with which a person sets their password, for the first time or anew.
//!
//! Whoever holds a link can become that person. A member's home is closed to admins, so an admin's link is made
//! and works only while nobody has used the account.

use std::time::Duration;

use sqlx::PgConnection;

use super::{PasswordHash, Refusal, Result, throttle};
use crate::access::people::fold_email;
use crate::access::{Secret, SecretHash, home_of};
use crate::apps;
use crate::db::Db;

pub const INVITATION_DAYS: u64 = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inviter {
    Operator,
    Admin,
}

/// Whether the person has no password, token or client, nothing in their home and no row of their own.
async fn is_unused(tx: &mut PgConnection, person_id: i64) -> Result<bool> {
    let sql = "SELECT NOT EXISTS (SELECT FROM passwords WHERE person_id = $1)
                   AND NOT EXISTS (SELECT FROM tokens WHERE person_id = $1)
                   AND NOT EXISTS (SELECT FROM documents WHERE project = $2)";
    let query = sqlx::query_scalar::<_, bool>(sql).bind(person_id).bind(home_of(person_id));
    Ok(query.fetch_one(&mut *tx).await? && !apps::owns_rows(tx, person_id).await?)
}

/// Makes a link under `public_url`, and ends the person's earlier one.
pub async fn invite(tx: &mut PgConnection, person_id: i64, by: Inviter, public_url: &str) -> Result<String> {
    if by == Inviter::Admin && !is_unused(tx, person_id).await? {
        return Err(Refusal::AccountInUse.into());
    }
    let secret = Secret::generate("invite");
    let sql = "INSERT INTO invitations VALUES ($1, $2, $3, now() + $4)
               ON CONFLICT (person_id) DO UPDATE SET hash = $2, by_admin = $3, expires_at = excluded.expires_at";
    let query = sqlx::query(sql).bind(person_id).bind(secret.hash()).bind(by == Inviter::Admin);
    query.bind(Duration::from_secs(INVITATION_DAYS * 24 * 60 * 60)).execute(tx).await?;
    Ok(format!("{public_url}/invite/{}", secret.reveal()))
}

#[derive(sqlx::FromRow)]
pub struct Invitee {
    id: i64,
    by_admin: bool,
    pub email: String,
    /// Whether the link would replace a password, and so end the person's tokens and clients.
    pub has_password: bool,
}

/// Whom a link is for. Looking does not use it up: mail scanners and chat previews open links too.
pub async fn invitee(db: &Db, secret: SecretHash) -> Result<Invitee> {
    let mut tx = db.begin().await?;
    let person = lock(&mut tx, secret).await?;
    tx.rollback().await?;
    Ok(person)
}

async fn lock(tx: &mut PgConnection, secret: SecretHash) -> Result<Invitee> {
    let sql = "SELECT p.id, by_admin, email, EXISTS (SELECT FROM passwords WHERE person_id = p.id) AS has_password
               FROM invitations i JOIN people p ON p.id = i.person_id
               WHERE i.hash = $1 AND i.expires_at > now() AND p.active FOR UPDATE OF i";
    let found: Option<Invitee> = sqlx::query_as(sql).bind(secret).fetch_optional(&mut *tx).await?;
    match found {
        Some(person) if !person.by_admin || is_unused(tx, person.id).await? => Ok(person),
        _ => Err(Refusal::InvitationInvalid.into()),
    }
}

/// Uses the link up, sets the password and starts a session, whose secret it returns.
pub async fn accept(db: &Db, secret: SecretHash, password: &str) -> Result<Secret> {
    // Looked at twice, so that a made-up link costs no hash and no lock is held during one.
    invitee(db, secret).await?;
    let hash = PasswordHash::of(password).await?;
    let mut tx = db.begin().await?;
    let person = lock(&mut tx, secret).await?;
    super::set_password(&mut tx, person.id, &hash, None).await?;
    if person.has_password {
        // Whoever knew the old password may have left themselves a way back in.
        for sql in [
            "DELETE FROM oauth_codes WHERE person_id = $1",
            "UPDATE tokens SET revoked_at = now() WHERE person_id = $1 AND revoked_at IS NULL",
        ] {
            sqlx::query(sql).bind(person.id).execute(&mut *tx).await?;
        }
    }
    throttle::forget(&mut *tx, &fold_email(&person.email)).await?;
    let session = super::start_session(&mut *tx, person.id).await?;
    tx.commit().await?;
    Ok(session)
}
