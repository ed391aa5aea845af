//! OAuth over HTTP: discovery, the endpoints that clients call, and the page on which a person approves one.

mod consent;
mod discovery;
mod endpoints;

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::limit::{self, Limit};
use crate::access::oauth::Refusal;
use crate::server::Gateway;

const MAX_BODY_BYTES: usize = 16 * 1024;

/// The consent page, for the router of signed-in people.
pub fn pages() -> Router<Arc<Gateway>> {
    Router::new().route("/oauth/authorize", get(consent::ask).post(consent::answer))
}

/// What clients call with no session.
pub fn endpoints() -> Router<Arc<Gateway>> {
    let refusal = || endpoints::error_reply(StatusCode::TOO_MANY_REQUESTS, "too_many_requests", "wait, then try again");
    let limited = |burst, per_minute| from_fn_with_state(Limit::new(burst, per_minute, refusal), limit::enforce);
    Router::new()
        .route("/oauth/token", post(endpoints::token))
        .route("/oauth/revoke", post(endpoints::revoke))
        .route_layer(limited(200, 600))
        .route("/oauth/register", post(endpoints::register).route_layer(limited(50, 20)))
        .route("/.well-known/oauth-protected-resource", get(discovery::resource))
        .route("/.well-known/oauth-protected-resource/mcp", get(discovery::resource))
        .route("/.well-known/oauth-authorization-server", get(discovery::server))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .route_layer(from_fn(open_to_any_origin))
}

/// For clients that run in a browser. It is safe because no cookie counts here.
async fn open_to_any_origin(request: Request, next: Next) -> Response {
    let preflight = request.method() == Method::OPTIONS;
    let mut response = if preflight { StatusCode::NO_CONTENT.into_response() } else { next.run(request).await };
    for (name, value) in [
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        // The wildcard does not cover Authorization.
        (header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, content-type, mcp-protocol-version, *"),
        (header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST"),
        (header::ACCESS_CONTROL_EXPOSE_HEADERS, "retry-after, www-authenticate"),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Reads a query or a form as RFC 6749 asks: an empty parameter is absent, and none may come twice.
fn parameters<T: DeserializeOwned>(encoded: &[u8]) -> Result<T, Refusal> {
    let mut parameters = Map::new();
    for (name, value) in url::form_urlencoded::parse(encoded).filter(|(_, value)| !value.is_empty()) {
        if parameters.insert(name.to_string(), value.into()).is_some() {
            return Err(Refusal::Malformed(format!("{name} is sent twice")));
        }
    }
    serde_json::from_value(Value::Object(parameters)).map_err(|error| Refusal::Malformed(error.to_string()))
}
