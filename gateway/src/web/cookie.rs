//! The session cookie.

use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;

use crate::access::Secret;
use crate::access::sign_in::SESSION_LIFETIME;
use crate::server::Gateway;

/// The cookie's name and its last attribute. Over HTTPS the prefix keeps a neighbouring subdomain from setting it.
fn form(gateway: &Gateway) -> (&'static str, &'static str) {
    if gateway.site.is_https() { ("__Host-sasha_session", "; Secure") } else { ("sasha_session", "") }
}

pub fn session(gateway: &Gateway, headers: &HeaderMap) -> Option<String> {
    Some(CookieJar::from_headers(headers).get(form(gateway).0)?.value().to_owned())
}

/// Sets the cookie, or clears it, and sends the browser on.
pub fn set_and_go(gateway: &Gateway, session: Option<&Secret>, to: &str) -> Response {
    let (name, secure) = form(gateway);
    let (value, seconds) = session.map_or(("", 0), |session| (session.reveal(), SESSION_LIFETIME.as_secs()));
    // Lax, because people arrive by links in their MCP clients.
    let cookie = format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    ([(header::SET_COOKIE, cookie)], Redirect::to(to)).into_response()
}
