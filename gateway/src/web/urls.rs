//! The addresses of pages, with people's text encoded.

use axum::response::{IntoResponse, Redirect, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

fn encode(text: &str) -> impl std::fmt::Display {
    utf8_percent_encode(text, ENCODED)
}

pub fn project(id: &str) -> String {
    format!("/projects/{}", encode(id))
}

/// A document, or a folder if `path` ends in `/`. Relative links between documents work because of this shape.
pub fn document(project_id: &str, path: &str) -> String {
    action(project_id, "docs", path)
}

pub fn action(project_id: &str, verb: &str, path: &str) -> String {
    format!("{}/{verb}/{}", project(project_id), encode(path))
}

pub fn brain(id: &str) -> String {
    format!("/brains/{}", encode(id))
}

pub fn suggestions(brain_id: &str) -> String {
    format!("/suggestions/{}", encode(brain_id))
}

/// `url` with one more query parameter.
pub fn with(url: &str, name: &str, value: &str) -> String {
    format!("{url}{}{name}={}", if url.contains('?') { '&' } else { '?' }, encode(value))
}

pub fn go(url: &str) -> Response {
    Redirect::to(url).into_response()
}

/// `next` if it is a path on this site, else the start page. Browsers read `\` as `/` and skip tabs and line ends.
pub fn local(next: &str) -> &str {
    let plain = next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if plain && next.starts_with('/') && !next.starts_with("//") { next } else { "/" }
}
