//! What holds for every page: the security headers, and the refusal of forms that another site sends.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::problem::Problem;
use crate::server::{Gateway, Site};

macro_rules! page_policy {
    () => {
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         frame-src 'self'; base-uri 'none'; frame-ancestors 'none'"
    };
}

/// An app's view runs its own inline code, with an opaque origin even when it is opened by itself, and loads nothing.
const VIEW_POLICY: &str = "sandbox allow-scripts allow-forms; default-src 'none'; script-src 'unsafe-inline'; \
    style-src 'unsafe-inline'; img-src data: blob:; font-src data:; form-action 'none'; base-uri 'none'; \
    frame-ancestors 'self'";

/// A response extension for a page that needs another content security policy than the usual one.
#[derive(Clone, Copy)]
pub enum Policy {
    /// Browsers apply `form-action` to the redirect that answers a form, too.
    FormsMayRedirect,
    AppView,
}

pub async fn protect(State(gateway): State<Arc<Gateway>>, request: Request, next: Next) -> Response {
    let (request, body) = request.into_parts();
    let mut response = match check_sender(&gateway.site, &request) {
        Ok(()) => next.run(Request::from_parts(request, body)).await,
        Err(cause) => Problem::forbidden(cause).into_response(),
    };
    let (policy, framing) = match response.extensions().get() {
        None => (concat!(page_policy!(), "; form-action 'self'"), "DENY"),
        Some(Policy::FormsMayRedirect) => (page_policy!(), "DENY"),
        Some(Policy::AppView) => (VIEW_POLICY, "SAMEORIGIN"),
    };
    let headers = response.headers_mut();
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, policy),
        (header::X_FRAME_OPTIONS, framing),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_DNS_PREFETCH_CONTROL, "off"),
        // Not `no-referrer`, under which a browser sends `Origin: null` with our own forms.
        (header::REFERRER_POLICY, "same-origin"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}

/// A form with neither `Origin` nor `Sec-Fetch-Site` is not a browser's, so its cookie is its sender's own.
fn check_sender(site: &Site, request: &Parts) -> Result<(), String> {
    site.check_host(request)?;
    let from_elsewhere =
        request.headers.get("sec-fetch-site").is_some_and(|from| from != "same-origin" && from != "none");
    if !request.method.is_safe() && (from_elsewhere || site.check_origin(request).is_err()) {
        return Err(format!("This form was not sent from a page of {}, so nothing was changed", site.origin()));
    }
    Ok(())
}
