//! A ticket ties an answer to its question: it is an elicitation's state, or a browser's `confirmationToken`. It is
//! good once, for ten minutes, for the token that was asked and for exactly those arguments.

use chrono::{DateTime, Utc};

use super::refusal::Result;
use super::request::{Request, Terms};
use crate::access::{Secret, SecretHash};
use crate::authority_guard;
use crate::db::Db;

pub(super) struct Ticket {
    pub secret: Secret,
    pub expires_at: DateTime<Utc>,
}

/// Mixes in all that the ticket is good for, so that with anything else it is simply not found.
fn hash(request: &Request, secret: &str) -> SecretHash {
    let Request { caller, key, .. } = request;
    SecretHash::of(&format!("{} {} {:?} {secret}", caller.token_id, hex::encode(key.digest), key.text))
}

pub(super) async fn issue(db: &Db, request: &Request<'_>, terms: &Terms) -> Result<Ticket> {
    let secret = Secret::generate("confirm");
    let query = sqlx::query_scalar("INSERT INTO app_tickets (hash, terms) VALUES ($1, $2) RETURNING expires_at");
    let expires_at = query.bind(hash(request, secret.reveal())).bind(terms.to_text()).fetch_one(db).await?;
    Ok(Ticket { secret, expires_at })
}

pub(super) async fn spend(db: &Db, request: &Request<'_>, secret: &str) -> Result<Option<Terms>> {
    // Guarded, so that a call that must start again on a new snapshot still has its ticket.
    let sql = concat!(
        "DELETE FROM app_tickets WHERE hash = $3 AND expires_at > now() AND ",
        authority_guard!(),
        " RETURNING terms"
    );
    let query = sqlx::query_scalar(sql).bind(request.caller.person_id).bind(request.caller.authority);
    let terms: Option<String> = query.bind(hash(request, secret)).fetch_optional(db).await?;
    Ok(terms.as_deref().map(Terms::from_text).transpose()?)
}
