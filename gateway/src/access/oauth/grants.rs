//! Grants: made from a code, kept alive by rotating refresh tokens, and revoked as a whole.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};
use sqlx::PgExecutor;
use url::Url;

use super::{Client, Refusal, Result, check_resource};
use crate::access::{Scope, Secret, SecretHash, TokenKind, tokens};
use crate::db::{Db, Tx};
use crate::error::{Error, Fault};

pub const ACCESS_LIFETIME: Duration = Duration::from_hours(1);
/// Each refresh starts it anew, so only a connection that nobody uses runs out.
const REFRESH_LIFETIME: Duration = Duration::from_hours(90 * 24);
/// Two windows of one client, or a retry after a lost reply, use a refresh token twice within moments. A later use
/// means that two parties hold it.
const REUSE_GRACE: Duration = Duration::from_secs(10);

pub struct Tokens {
    pub access: Secret,
    pub refresh: Secret,
    pub scopes: Vec<Scope>,
}

pub struct Exchange<'a> {
    pub code: &'a str,
    pub verifier: &'a str,
    pub redirect_uri: Option<&'a str>,
    pub resource: Option<&'a str>,
}

#[derive(sqlx::FromRow)]
struct Code {
    person_id: i64,
    redirect_uri: String,
    challenge: String,
    resource: String,
    scopes: Vec<Scope>,
    token_id: Option<i64>,
    /// Whether the person is still allowed research.
    research: bool,
}

pub async fn exchange_code(db: &Db, client: &Client, exchange: Exchange<'_>) -> Result<Tokens> {
    let hash = SecretHash::of(exchange.code);
    let mut tx = db.begin().await?;
    let sql = "SELECT c.*, p.research FROM oauth_codes c JOIN people p ON p.id = c.person_id
               WHERE c.hash = $1 AND c.client_id = $2 AND c.expires_at > now() AND p.active FOR UPDATE OF c";
    let code: Option<Code> = sqlx::query_as(sql).bind(hash).bind(&client.id).fetch_optional(&mut *tx).await?;
    let mut code = code.ok_or(Refusal::Code)?;
    if exchange.redirect_uri.is_some_and(|uri| !Url::parse(uri).is_ok_and(|uri| uri.as_str() == code.redirect_uri)) {
        return Err(Refusal::Code.into());
    }
    if !(43..=128).contains(&exchange.verifier.len())
        || BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(exchange.verifier)) != code.challenge
    {
        return Err(Refusal::Verifier.into());
    }
    // After the verifier, or whoever merely saw a used code could end the connection.
    if let Some(token_id) = code.token_id {
        return Err(revoke_as_reused(tx, token_id).await?.into());
    }
    check_resource(exchange.resource, &code.resource)?;

    code.scopes.retain(|&scope| scope != Scope::RunContained || code.research);
    let lifetime = Some(ACCESS_LIFETIME);
    let issued =
        tokens::issue(&mut *tx, code.person_id, TokenKind::Oauth, &client.name, &code.scopes, lifetime).await?;
    let sql = "WITH spent AS (UPDATE oauth_codes SET token_id = $1 WHERE hash = $2)
               INSERT INTO oauth_grants (token_id, client_id, resource) VALUES ($1, $3, $4)";
    sqlx::query(sql).bind(issued.id).bind(hash).bind(&client.id).bind(&code.resource).execute(&mut *tx).await?;
    let refresh = add_refresh_token(&mut *tx, issued.id).await?;
    tx.commit().await?;
    Ok(Tokens { access: issued.secret, refresh, scopes: issued.scopes })
}

#[derive(sqlx::FromRow)]
struct Grant {
    token_id: i64,
    resource: String,
    scopes: Vec<Scope>,
    reused: bool,
}

/// New tokens with the scopes that the person approved, whichever the client asks for now.
pub async fn refresh(db: &Db, client: &Client, token: &str, resource: Option<&str>) -> Result<Tokens> {
    let mut tx = db.begin().await?;
    let sql = "UPDATE oauth_refresh_tokens r SET first_used_at = coalesce(first_used_at, now())
               FROM oauth_grants g JOIN tokens t ON t.id = g.token_id JOIN people p ON p.id = t.person_id
               WHERE r.hash = $1 AND r.expires_at > now() AND g.token_id = r.token_id AND g.client_id = $2
                   AND t.revoked_at IS NULL AND p.active
               RETURNING g.token_id, g.resource, t.scopes, r.first_used_at < now() - $3 AS reused";
    let query = sqlx::query_as(sql).bind(SecretHash::of(token)).bind(&client.id).bind(REUSE_GRACE);
    let grant: Grant = query.fetch_optional(&mut *tx).await?.ok_or(Refusal::RefreshToken)?;
    if grant.reused {
        return Err(revoke_as_reused(tx, grant.token_id).await?.into());
    }
    check_resource(resource, &grant.resource)?;

    let access = Secret::generate("sasha");
    let sql = "INSERT INTO token_secrets (hash, token_id, expires_at) VALUES ($1, $2, now() + $3)";
    sqlx::query(sql).bind(access.hash()).bind(grant.token_id).bind(ACCESS_LIFETIME).execute(&mut *tx).await?;
    let refresh = add_refresh_token(&mut *tx, grant.token_id).await?;
    tx.commit().await?;
    Ok(Tokens { access, refresh, scopes: grant.scopes })
}

/// Ends the grant that an access or refresh token belongs to, if it is this client's (RFC 7009).
pub async fn revoke(db: &Db, client: &Client, token: &str) -> std::result::Result<(), Fault> {
    let sql = "UPDATE tokens SET revoked_at = now() FROM oauth_grants g
               WHERE id = g.token_id AND g.client_id = $2 AND revoked_at IS NULL AND id IN (
                   SELECT token_id FROM token_secrets WHERE hash = $1
                   UNION ALL SELECT token_id FROM oauth_refresh_tokens WHERE hash = $1)";
    sqlx::query(sql).bind(SecretHash::of(token)).bind(&client.id).execute(db).await?;
    Ok(())
}

async fn add_refresh_token(executor: impl PgExecutor<'_>, token_id: i64) -> sqlx::Result<Secret> {
    let secret = Secret::generate("sasha_refresh");
    let sql = "INSERT INTO oauth_refresh_tokens (hash, token_id, expires_at) VALUES ($1, $2, now() + $3)";
    sqlx::query(sql).bind(secret.hash()).bind(token_id).bind(REFRESH_LIFETIME).execute(executor).await?;
    Ok(secret)
}

async fn revoke_as_reused(mut tx: Tx, token_id: i64) -> Result<Refusal> {
    tracing::warn!(token_id, "an OAuth code or refresh token was used again; revoking its grant");
    if let Err(Error::Fault(fault)) = tokens::revoke(&mut *tx, token_id, None).await {
        return Err(fault.into());
    }
    tx.commit().await?;
    Ok(Refusal::Reused)
}
