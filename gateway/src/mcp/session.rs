//! Session ids for clients of the 2025 revisions.
//!
//! All that a session has to remember is that its client offers form elicitation, so only such a client gets an id
//! and the id is all the state there is. It outlives restarts, works on every replica and costs no memory. It
//! gives no right: each request has its token, and the id only has to fit that token's person.

use axum::http::{HeaderMap, HeaderName, HeaderValue};

use crate::access::Caller;

pub const HEADER: HeaderName = HeaderName::from_static("mcp-session-id");

pub fn open(caller: &Caller) -> HeaderValue {
    let id = format!("forms.{}.{}", caller.person_id, uuid::Uuid::new_v4().simple());
    HeaderValue::from_str(&id).expect("letters, digits and dots")
}

/// The person for whom the request's session was opened, if it has one of ours.
pub fn person(headers: &HeaderMap) -> Option<i64> {
    headers.get(HEADER)?.to_str().ok()?.strip_prefix("forms.")?.split_once('.')?.0.parse().ok()
}
