//! The style sheet, scripts and icon, embedded in the program.

use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

const STYLE: &str = concat!(
    include_str!("assets/base.css"),
    include_str!("assets/layout.css"),
    include_str!("assets/parts.css"),
    include_str!("assets/documents.css"),
);

/// Name, media type and content.
const ASSETS: [(&str, &str, &str); 4] = [
    ("sasha.css", "text/css; charset=utf-8", STYLE),
    ("page.js", "text/javascript; charset=utf-8", include_str!("assets/page.js")),
    ("app-host.js", "text/javascript; charset=utf-8", include_str!("assets/app-host.js")),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

static REVISION: LazyLock<String> = LazyLock::new(|| {
    let digest = ASSETS.iter().fold(Sha256::new(), |digest, (_, _, content)| digest.chain_update(content));
    hex::encode(&digest.finalize()[..6])
});

/// The address of an asset. It changes with the content, so that a browser may keep it for good.
pub fn url(name: &str) -> String {
    format!("/assets/{}/{name}", *REVISION)
}

pub async fn serve(Path((revision, name)): Path<(String, String)>) -> Response {
    let Some(&(_, media_type, content)) = ASSETS.iter().find(|asset| asset.0 == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    // During an upgrade a page from one replica may ask another for its assets.
    let keep = if revision == *REVISION { "public, max-age=31536000, immutable" } else { "no-store" };
    ([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, keep)], content).into_response()
}
