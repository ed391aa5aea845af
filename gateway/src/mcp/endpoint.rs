//! `/mcp` over HTTP: who may ask, and which part answers.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;

use super::direct::ToolCall;
use super::dispatch::Bearer;
use super::handler::Handler;
use super::message::Message;
use super::{elicitation, listen, session};
use crate::access::SecretHash;
use crate::error::Fault;
use crate::json;
use crate::server::{Gateway, lanes};

/// A document of 1 MiB can take 6 MiB as JSON, and an edit can hold two.
pub const MAX_BODY_BYTES: usize = 13 * 1024 * 1024;

struct Door {
    gateway: Arc<Gateway>,
    rmcp: StreamableHttpService<Handler, NeverSessionManager>,
}

pub fn router(gateway: Arc<Gateway>) -> Router {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_BODY_BYTES)
        .with_cancellation_token(gateway.stopping.child_token())
        // Checked before rmcp sees the request.
        .disable_allowed_hosts()
        .disable_allowed_origins();
    let rmcp = StreamableHttpService::new(|| Ok(Handler), Arc::default(), config);
    let serve = axum::routing::any(serve);
    Router::new().route("/mcp", serve.clone()).route("/mcp/", serve).with_state(Arc::new(Door { gateway, rmcp }))
}

/// Why a request gets no answer from MCP.
pub enum Rejection {
    Foreign(String),
    NoToken,
    BadToken,
    OthersSession,
    TooLarge,
    Full(lanes::Full),
    Method,
    Fault(Fault),
}

impl From<Fault> for Rejection {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

async fn serve(State(door): State<Arc<Door>>, request: Request) -> Response {
    let host = request.headers().get(header::HOST).cloned();
    door.answer(request)
        .await
        .unwrap_or_else(|rejection| rejection.into_response(&door.gateway.site.as_reached(host.as_ref())))
}

impl Door {
    async fn answer(&self, request: Request) -> Result<Response, Rejection> {
        let (parts, body) = request.into_parts();
        let site = &self.gateway.site;
        site.check_host(&parts).and_then(|()| site.check_origin(&parts)).map_err(Rejection::Foreign)?;
        let authorization = parts.headers.get(header::AUTHORIZATION).ok_or(Rejection::NoToken)?;
        let secret = SecretHash::of_bearer(authorization.as_bytes()).ok_or(Rejection::BadToken)?;
        let bearer = Bearer { gateway: self.gateway.clone(), secret };
        // No body is read for a token that was never good. What the token may do now is settled later.
        let person_id = match bearer.unconfirmed() {
            Some(caller) => caller.person_id,
            None => bearer.caller().await?.ok_or(Rejection::BadToken)?.person_id,
        };
        if session::person(&parts.headers).is_some_and(|opened_for| opened_for != person_id) {
            return Err(Rejection::OthersSession);
        }
        let mut place = self.gateway.lanes.enter(person_id).map_err(Rejection::Full)?;
        if parts.method == Method::POST {
            let body = place.read(body, MAX_BODY_BYTES).await.ok_or(Rejection::TooLarge)?;
            return place.answer(self.post(bearer, parts, body)).await;
        }
        let listen = async {
            let caller = bearer.caller().await?.ok_or(Rejection::BadToken)?;
            listen::open_stream(bearer, caller, &parts).await?.ok_or(Rejection::Method)
        };
        place.answer(listen).await
    }

    async fn post(&self, bearer: Bearer, mut parts: Parts, body: Bytes) -> Result<Response, Rejection> {
        if !json::is_within_bounds(&body) {
            return Err(Rejection::TooLarge);
        }
        let message: Option<Message> = serde_json::from_slice(&body).ok();
        if let Some(call) = message.as_ref().and_then(|message| ToolCall::recognise(&parts.headers, message)) {
            return call.answer(bearer).await.ok_or(Rejection::BadToken);
        }
        let caller = bearer.caller().await?.ok_or(Rejection::BadToken)?;
        let mut new_session = None;
        match message {
            Some(Message { method: None, id: Some(id), result, .. }) => {
                elicitation::relay_answer(&self.gateway.db, &caller, &id, result.as_ref()).await?;
                return Ok(StatusCode::ACCEPTED.into_response());
            }
            Some(Message { method: Some(method), params: Some(params), .. }) if method == "initialize" => {
                new_session =
                    params.capabilities.filter(|offered| offered.offers_forms()).map(|_| session::open(&caller));
            }
            _ => {}
        }
        // rmcp wants both types named, though it answers in JSON. Clients that send `*/*` or only JSON work too.
        parts.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        parts.extensions.insert((bearer, caller));
        let mut response = self.rmcp.handle(Request::from_parts(parts, Body::from(body))).await.into_response();
        if let Some(id) = new_session.filter(|_| response.status().is_success()) {
            response.headers_mut().insert(session::HEADER, id);
        }
        Ok(response)
    }
}

impl Rejection {
    fn into_response(self, origin: &str) -> Response {
        let challenge = |error: &str| {
            let metadata = format!("{origin}/.well-known/oauth-protected-resource/mcp");
            Some((header::WWW_AUTHENTICATE, format!("Bearer {error}resource_metadata=\"{metadata}\"")))
        };
        let (status, message, extra) = match self {
            Self::Foreign(cause) => (StatusCode::FORBIDDEN, cause, None),
            Self::NoToken => {
                (StatusCode::UNAUTHORIZED, "Send a token as `Authorization: Bearer TOKEN`".into(), challenge(""))
            }
            Self::BadToken => {
                let message = "The token is unknown, expired or revoked, or its person is not active";
                (StatusCode::UNAUTHORIZED, message.into(), challenge("error=\"invalid_token\", "))
            }
            Self::OthersSession => (StatusCode::NOT_FOUND, "Session not found".into(), None),
            Self::TooLarge => {
                let message =
                    format!("A request has at most {} MiB and {} JSON values", MAX_BODY_BYTES >> 20, json::MAX_VALUES);
                (StatusCode::PAYLOAD_TOO_LARGE, message, None)
            }
            Self::Full(full) => {
                (StatusCode::TOO_MANY_REQUESTS, full.to_string(), Some((header::RETRY_AFTER, "1".into())))
            }
            Self::Method => (StatusCode::METHOD_NOT_ALLOWED, "Use POST".into(), Some((header::ALLOW, "POST".into()))),
            Self::Fault(fault) if fault.is_retryable() => {
                let message = format!("Not available now; try again (diagnosticId {})", fault.report());
                (StatusCode::SERVICE_UNAVAILABLE, message, Some((header::RETRY_AFTER, "1".into())))
            }
            Self::Fault(fault) => {
                (StatusCode::INTERNAL_SERVER_ERROR, format!("Internal error (diagnosticId {})", fault.report()), None)
            }
        };
        let body = json!({ "jsonrpc": "2.0", "id": null, "error": { "code": -32000, "message": message } });
        (status, extra.map(|pair| [pair]), Json(body)).into_response()
    }
}
