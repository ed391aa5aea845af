//! The two documents from which a client that knows only the MCP URL learns how to sign in.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use serde_json::{Value, json};

use crate::access::Scope;
use crate::access::oauth::AuthMethod;
use crate::server::Gateway;

/// RFC 9728.
pub async fn resource(State(gateway): State<Arc<Gateway>>, headers: HeaderMap) -> Json<Value> {
    Json(json!({
        "resource": format!("{}/mcp", gateway.site.as_reached(headers.get(header::HOST))),
        "resource_name": "Sasha",
        "authorization_servers": [gateway.site.origin()],
        "scopes_supported": Scope::ALL,
        "bearer_methods_supported": ["header"],
    }))
}

/// RFC 8414.
pub async fn server(State(gateway): State<Arc<Gateway>>) -> Json<Value> {
    let issuer = gateway.site.origin();
    Json(json!({
        "issuer": issuer,
        "authorization_endpoint": format!("{issuer}/oauth/authorize"),
        "token_endpoint": format!("{issuer}/oauth/token"),
        "registration_endpoint": format!("{issuer}/oauth/register"),
        "revocation_endpoint": format!("{issuer}/oauth/revoke"),
        "scopes_supported": Scope::ALL,
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": AuthMethod::ALL,
        "revocation_endpoint_auth_methods_supported": AuthMethod::ALL,
        "authorization_response_iss_parameter_supported": true,
        "client_id_metadata_document_supported": true,
    }))
}
