//! Registration, tokens and revocation.

use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::{Value, json};

use super::parameters;
use crate::access::oauth::{self, ACCESS_LIFETIME, Client, Exchange, Metadata, Refusal, Registered};
use crate::db::Db;
use crate::error::Error;
use crate::server::Gateway;

type Reply<T> = Result<T, Error<Refusal>>;

pub async fn register(State(gateway): State<Arc<Gateway>>, body: Bytes) -> Reply<(StatusCode, Json<Value>)> {
    let Registered { client, method, secret } = oauth::register(&gateway.db, Metadata::parse(&body)?).await?;
    let mut registration = json!({
        "client_id": client.id,
        "client_id_issued_at": chrono::Utc::now().timestamp(),
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": method,
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
    });
    if let Some(secret) = secret {
        registration["client_secret"] = secret.reveal().into();
        registration["client_secret_expires_at"] = 0.into();
    }
    Ok((StatusCode::CREATED, Json(registration)))
}

#[derive(Deserialize)]
struct TokenRequest {
    grant_type: Option<String>,
    code: Option<String>,
    code_verifier: Option<String>,
    redirect_uri: Option<String>,
    refresh_token: Option<String>,
    resource: Option<String>,
}

pub async fn token(State(gateway): State<Arc<Gateway>>, headers: HeaderMap, body: Bytes) -> Reply<Json<Value>> {
    let request: TokenRequest = parameters(&body)?;
    let (db, resource) = (&gateway.db, request.resource.as_deref());
    let tokens = match required("grant_type", &request.grant_type)? {
        "authorization_code" => {
            let (code, verifier) =
                (required("code", &request.code)?, required("code_verifier", &request.code_verifier)?);
            let exchange = Exchange { code, verifier, redirect_uri: request.redirect_uri.as_deref(), resource };
            oauth::exchange_code(db, &client(db, &headers, &body).await?, exchange).await?
        }
        "refresh_token" => {
            let token = required("refresh_token", &request.refresh_token)?;
            oauth::refresh(db, &client(db, &headers, &body).await?, token, resource).await?
        }
        _ => return Err(Refusal::GrantType.into()),
    };
    Ok(Json(json!({
        "access_token": tokens.access.reveal(),
        "token_type": "Bearer",
        "expires_in": ACCESS_LIFETIME.as_secs(),
        "refresh_token": tokens.refresh.reveal(),
        "scope": tokens.scopes.iter().map(|scope| scope.name()).collect::<Vec<_>>().join(" "),
    })))
}

#[derive(Deserialize)]
struct Revocation {
    token: Option<String>,
}

/// An unknown token is no error (RFC 7009): either way it no longer works.
pub async fn revoke(State(gateway): State<Arc<Gateway>>, headers: HeaderMap, body: Bytes) -> Reply<()> {
    let Revocation { token } = parameters(&body)?;
    let client = client(&gateway.db, &headers, &body).await?;
    Ok(oauth::revoke(&gateway.db, &client, required("token", &token)?).await?)
}

fn required<'a>(name: &'static str, value: &'a Option<String>) -> Result<&'a str, Refusal> {
    value.as_deref().ok_or(Refusal::Missing(name))
}

#[derive(Deserialize)]
struct Credentials {
    client_id: Option<String>,
    client_secret: Option<String>,
}

async fn client(db: &Db, headers: &HeaderMap, form: &[u8]) -> Reply<Client> {
    let credentials = basic_credentials(headers).map_or_else(|| parameters(form), Ok)?;
    Client::authenticate(db, required("client_id", &credentials.client_id)?, credentials.client_secret.as_deref()).await
}

fn basic_credentials(headers: &HeaderMap) -> Option<Credentials> {
    let (scheme, encoded) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let pair = String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?;
    let (id, secret) = pair.rsplit_once(':').filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    let decode = |part| Some(percent_decode_str(part).decode_utf8_lossy().into_owned());
    Some(Credentials { client_id: decode(id), client_secret: decode(secret) })
}

pub fn error_reply(status: StatusCode, code: &str, description: &str) -> Response {
    (status, Json(json!({ "error": code, "error_description": description }))).into_response()
}

impl IntoResponse for Error<Refusal> {
    fn into_response(self) -> Response {
        match self {
            Error::Refused(refusal @ (Refusal::UnknownClient | Refusal::ClientSecret)) => {
                let reply = error_reply(StatusCode::UNAUTHORIZED, refusal.code(), &refusal.description());
                ([(header::WWW_AUTHENTICATE, "Basic realm=\"Sasha\"")], reply).into_response()
            }
            Error::Refused(refusal) => error_reply(StatusCode::BAD_REQUEST, refusal.code(), &refusal.description()),
            Error::Fault(fault) => {
                let (status, code) = match fault.is_retryable() {
                    true => (StatusCode::SERVICE_UNAVAILABLE, "temporarily_unavailable"),
                    false => (StatusCode::INTERNAL_SERVER_ERROR, "server_error"),
                };
                error_reply(status, code, &format!("diagnostic id {}", fault.report()))
            }
        }
    }
}
