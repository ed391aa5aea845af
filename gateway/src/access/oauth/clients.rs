//! OAuth clients: registering them (RFC 7591), finding them, and checking their secrets.

use std::time::Duration;

use serde::Deserialize;
use uuid::Uuid;

use super::{Documents, Refusal, Result, redirect};
use crate::access::{Secret, SecretHash};
use crate::db::Db;
use crate::{label, named_enum};

const MAX_REDIRECT_URIS: usize = 20;
/// Anyone may register, so only this many clients that nobody has approved are kept.
const MAX_UNAPPROVED: i64 = 10_000;

named_enum! {
    /// How a client proves who it is at the token endpoint.
    pub enum AuthMethod {
        None = "none",
        SecretBasic = "client_secret_basic",
        SecretPost = "client_secret_post",
    }
}

/// What a client says of itself, when it registers or in its metadata document. The rest is ignored.
#[derive(Debug, Deserialize)]
pub struct Metadata {
    pub(super) client_id: Option<String>,
    client_name: Option<String>,
    redirect_uris: Option<Vec<String>>,
    pub(super) token_endpoint_auth_method: Option<String>,
    pub(super) token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

impl Metadata {
    pub fn parse(json: &[u8]) -> std::result::Result<Self, Refusal> {
        serde_json::from_slice(json).map_err(|error| Refusal::Metadata(format!("not valid client metadata: {error}")))
    }
}

#[derive(sqlx::FromRow)]
pub struct Client {
    pub id: String,
    /// As the client gave it: nothing vouches for it.
    pub name: String,
    pub redirect_uris: Vec<String>,
    /// Whether anyone here has approved it before.
    pub approved: bool,
    secret_hash: Option<SecretHash>,
    /// Whether its metadata document is due to be fetched again.
    stale: bool,
}

pub struct Registered {
    pub client: Client,
    pub method: AuthMethod,
    pub secret: Option<Secret>,
}

/// A client that names no method, or one that is not offered, is registered as a public one and told so.
pub async fn register(db: &Db, metadata: Metadata) -> Result<Registered> {
    let method = metadata.token_endpoint_auth_method.as_deref().and_then(|name| name.parse().ok());
    let method = method.unwrap_or(AuthMethod::None);
    let secret = (method != AuthMethod::None).then(|| Secret::generate("sasha_client"));
    let client = save(db, &Uuid::new_v4().to_string(), metadata, secret.as_ref(), None).await?;
    Ok(Registered { client, method, secret })
}

impl Client {
    /// The client of an authorization request. An id that is a URL is fetched, unless a fresh copy is stored.
    pub async fn find(db: &Db, documents: &Documents, id: &str) -> Result<Self> {
        match load(db, id).await? {
            Some(client) if !client.stale => Ok(client),
            _ if id.starts_with("https://") => {
                let (metadata, fresh_for) = documents.fetch(id).await?;
                save(db, id, metadata, None, Some(fresh_for)).await
            }
            _ => Err(Refusal::UnknownClient.into()),
        }
    }

    /// The client of a token request. This fetches nothing: only a person who is signed in can cause a fetch.
    pub async fn authenticate(db: &Db, id: &str, secret: Option<&str>) -> Result<Self> {
        let client = load(db, id).await?.ok_or(Refusal::UnknownClient)?;
        if client.secret_hash.is_some() && client.secret_hash != secret.map(SecretHash::of) {
            return Err(Refusal::ClientSecret.into());
        }
        Ok(client)
    }

    /// The host that serves its metadata document, which is the one thing known of such a client.
    pub fn publisher(&self) -> Option<String> {
        Some(url::Url::parse(&self.id).ok()?.authority().to_owned())
    }
}

async fn load(db: &Db, id: &str) -> sqlx::Result<Option<Client>> {
    if id.contains('\0') {
        return Ok(None);
    }
    let sql = "SELECT *, (fresh_until <= now()) IS TRUE AS stale FROM oauth_clients WHERE id = $1";
    sqlx::query_as(sql).bind(id).fetch_optional(db).await
}

async fn save(
    db: &Db,
    id: &str,
    metadata: Metadata,
    secret: Option<&Secret>,
    fresh_for: Option<Duration>,
) -> Result<Client> {
    let uris = metadata.redirect_uris.unwrap_or_default();
    if !(1..=MAX_REDIRECT_URIS).contains(&uris.len()) {
        return Err(Refusal::Metadata(format!("redirect_uris must list 1 to {MAX_REDIRECT_URIS} URIs")).into());
    }
    if uris.iter().any(|uri| redirect::parse(uri).is_none()) {
        return Err(Refusal::RedirectInvalid.into());
    }
    // Direction overrides would let a name rewrite the sentence around it on the consent page.
    let name = metadata
        .client_name
        .unwrap_or_default()
        .replace(|c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'), "");
    let name = if name.trim().is_empty() { Some("Unnamed client") } else { label::check(&name) };
    let name =
        name.ok_or_else(|| Refusal::Metadata("client_name must be one line of at most 100 characters".into()))?;

    let sql = "DELETE FROM oauth_clients WHERE NOT approved AND created_at <=
                   (SELECT created_at FROM oauth_clients WHERE NOT approved ORDER BY created_at DESC OFFSET $1 LIMIT 1)";
    sqlx::query(sql).bind(MAX_UNAPPROVED - 1).execute(db).await?;
    let sql = "INSERT INTO oauth_clients (id, name, redirect_uris, secret_hash, fresh_until)
               VALUES ($1, $2, $3, $4, now() + $5)
               ON CONFLICT (id) DO UPDATE SET name = $2, redirect_uris = $3, fresh_until = excluded.fresh_until
               RETURNING *, false AS stale";
    let query = sqlx::query_as(sql).bind(id).bind(name).bind(&uris).bind(secret.map(Secret::hash)).bind(fresh_for);
    Ok(query.fetch_one(db).await?)
}
