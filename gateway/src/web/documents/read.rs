//! A document, rendered or as a download.

use axum::extract::{Path, Query};
use axum::http::header;
use axum::response::IntoResponse;
use maud::html;
use tokio::task::block_in_place;

use super::folder::{self, Paging};
use super::{Target, split};
use crate::web::problem::Page;
use crate::web::render::figures::{moment, size};
use crate::web::render::markdown;
use crate::web::visit::Visit;

pub async fn show(visit: Visit, Path((project, path)): Path<(String, String)>, Query(paging): Query<Paging>) -> Page {
    if path.ends_with('/') {
        return folder::show(&visit, &project, &path, &paging).await;
    }
    let target = Target::new(&visit, &project, &path)?;
    let document = target.read(&visit).await?;
    let content = html! {
        @if document.content.is_empty() {
            p.muted { "This document is empty." }
        } @else if path.to_ascii_lowercase().ends_with(".md") {
            article.prose { (block_in_place(|| markdown::render(&document.content))) }
        } @else {
            // HTML drops a line end that comes straight after the tag.
            pre.plain { "\n" (document.content) }
        }
    };
    let actions = html! {
        a.button.quiet href=(target.url("download")) { "Download" }
        @if target.write_permit(&visit).is_ok() {
            a.button.quiet href=(target.url("rename")) { "Rename" }
            a.button.quiet href=(target.url("delete")) { "Delete" }
            a.button href=(target.url("edit")) { "Edit" }
        }
    };
    let about = html! { "Changed " (moment(document.updated_at)) " · " (size(document.content.len() as i64)) };
    let (folder, name) = split(&path);
    super::frame(&visit, &project, folder, name).compact().about(about).actions(actions).show(&visit, content).await
}

/// The browser takes the file's name from the end of the address.
pub async fn download(visit: Visit, target: Target) -> Page {
    let headers = [(header::CONTENT_TYPE, "application/octet-stream"), (header::CONTENT_DISPOSITION, "attachment")];
    Ok((headers, target.read(&visit).await?.content).into_response())
}
