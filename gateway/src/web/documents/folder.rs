//! A project's documents, one folder at a time.

use axum::extract::{Path, Query};
use maud::{Html, html};
use serde::Deserialize;

use super::{display_name, entry_link, split};
use crate::access::Role;
use crate::knowledge::browse::{self, Level};
use crate::knowledge::{ReadPermit, WritePermit, workspaces};
use crate::web::icons::Icon;
use crate::web::layout::Frame;
use crate::web::problem::{Page, Problem};
use crate::web::render::figures::{moment, size};
use crate::web::urls;
use crate::web::visit::Visit;
use crate::web::widgets::{Tone, empty, notice, row};

const PAGE_ENTRIES: usize = 100;

#[derive(Deserialize)]
pub struct Paging {
    #[serde(default)]
    from: String,
}

pub async fn project(visit: Visit, Path(project): Path<String>, Query(paging): Query<Paging>) -> Page {
    show(&visit, &project, "", &paging).await
}

/// `folder` is empty or ends in `/`.
pub(super) async fn show(visit: &Visit, project: &str, folder: &str, paging: &Paging) -> Page {
    let caller = &*visit.caller;
    let permit = ReadPermit::for_caller(caller, project)?;
    let level = browse::level(&visit.db, &permit, folder, &paging.from, PAGE_ENTRIES).await?;
    let writing = WritePermit::for_caller(caller, project);
    let new_url = urls::with(&format!("{}/new", urls::project(project)), "folder", folder);
    let actions = html! {
        a.button href=(urls::with("/search", "project", project)) { (Icon::Search) "Search here" }
        @if writing.is_ok() { a.button.primary href=(new_url) { (Icon::Plus) "New document" } }
    };
    let listing = listing(project, folder, &level);
    if let Some(folder) = folder.strip_suffix('/') {
        if level.entries.is_empty() {
            return Err(Problem::not_found());
        }
        let (above, name) = split(folder);
        return super::frame(visit, project, above, name).actions(actions).show(visit, listing).await;
    }

    let workspaces = workspaces::list(&visit.db).await?;
    let about = match &writing {
        Ok(_) if caller.home().as_deref() == Some(project) => {
            "Only you and the clients that you connect can see it.".into()
        }
        Ok(_) => "Shared with staff, admins and the members who have access.".into(),
        Err(_) if caller.role != Role::Member => "Members with a write grant write here; staff and admins read.".into(),
        Err(refusal) => Problem::from(refusal.clone()).message,
    };
    let advice = match writing {
        Ok(_) => {
            html! { a href=(new_url) { "Write the first one" } ", or ask a connected AI client to save its notes here." }
        }
        Err(_) => {
            html! { "They show here once a member writes one, or the operator runs " code { "sasha docs import" } "." }
        }
    };
    let content = html! {
        @if caller.role != Role::Member && !workspaces.iter().any(|workspace| workspace.project == project) {
            (notice(Tone::Info, html! {
                "This project is not in the sidebar. "
                a href=(urls::with("/workspaces/new", "name", project)) { "Make its workspace" } "."
            }))
        }
        section {
            h2 { "Knowledge" }
            @if level.entries.is_empty() { (empty(Icon::Document, "No documents yet", advice)) } @else { (listing) }
        }
    };
    let name = display_name(caller, &workspaces, project);
    Frame::new(name).in_project(project).about(about).actions(actions).show(visit, content).await
}

fn listing(project: &str, folder: &str, level: &Level) -> Html {
    html! {
        ul.rows {
            @for entry in &level.entries {
                @let (icon, url) = entry_link(project, folder, entry);
                li { (row(&url, icon, &entry.name, html! {
                    @if !entry.is_folder { span.wide-only { (size(entry.bytes.into())) " · " } (moment(entry.updated_at)) }
                })) }
            }
        }
        @if let Some(next) = &level.next {
            p { a.button href=(urls::with(&urls::document(project, folder), "from", next)) rel="next" { "Next page" } }
        }
    }
}
