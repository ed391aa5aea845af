//! Writing a new document and editing one. Whatever is refused, the person's text comes back in the editor.

use axum::Form;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use maud::{Html, html};
use serde::Deserialize;

use super::Target;
use crate::error::Error;
use crate::knowledge::{self, Change, DocPath, Expect, Reason, Refusal, Version, WritePermit};
use crate::web::problem::{Page, Problem};
use crate::web::render::diff;
use crate::web::visit::Visit;
use crate::web::widgets::Field;
use crate::web::{textarea, urls};

#[derive(Default, Deserialize)]
pub struct Draft {
    #[serde(default)]
    path: String,
    content: String,
    #[serde(default)]
    reason: String,
    /// The version that the text started from. Empty for a new document.
    #[serde(default)]
    version: String,
}

#[derive(Deserialize)]
pub struct Place {
    #[serde(default)]
    folder: String,
}

pub async fn new(visit: Visit, Path(project): Path<String>, Query(place): Query<Place>) -> Page {
    WritePermit::for_caller(&visit.caller, &project)?;
    new_page(&visit, &project, &Draft { path: place.folder, ..Draft::default() }).await
}

pub async fn create(visit: Visit, Path(project): Path<String>, Form(draft): Form<Draft>) -> Page {
    knowledge::ReadPermit::for_caller(&visit.caller, &project)?;
    let created = async {
        let (permit, path) = (WritePermit::for_caller(&visit.caller, &project)?, DocPath::parse(draft.path.trim())?);
        write(&visit, &permit, &path, &draft, "", Expect::Absent).await.map(|()| path)
    };
    match created.await {
        Ok(path) => Ok(urls::go(&urls::document(&project, path.as_str()))),
        Err(error) => new_page(&visit.refused(error)?, &project, &draft).await,
    }
}

async fn new_page(visit: &Visit, project: &str, draft: &Draft) -> Page {
    let path = Field::new("path", "Path", &draft.path).placeholder("notes/client-call.md").required().autofocus(true);
    let path = path.hint("Use / for folders, and end in .md, .txt, .csv, .json, .xml, .yaml or .yml.");
    let action = format!("{}/new", urls::project(project));
    let form = editor(visit, draft, &action, &urls::project(project), html! { (path) });
    super::frame(visit, project, "", "New document").show(visit, form).await
}

pub async fn edit(visit: Visit, target: Target) -> Page {
    target.write_permit(&visit)?;
    let document = target.read(&visit).await?;
    let draft = Draft { content: document.content, version: document.version.to_string(), ..Draft::default() };
    edit_page(&visit, &target, &draft, None).await
}

pub async fn save(visit: Visit, target: Target, Form(mut draft): Form<Draft>) -> Page {
    let expect =
        if draft.version.is_empty() { Expect::Absent } else { Expect::Version(Version::parse(&draft.version).0) };
    let saved = async {
        let original = current(&visit, &target).await?.map_or_default(|document| document.content);
        write(&visit, &target.write_permit(&visit)?, &target.path, &draft, &original, expect).await
    };
    match saved.await {
        Ok(()) | Err(Error::Refused(Refusal::NoChange)) => Ok(urls::go(&target.url("docs"))),
        Err(Error::Refused(Refusal::StaleVersion | Refusal::TargetAbsent | Refusal::TargetExists)) => {
            let newer = current(&visit, &target).await?;
            draft.version = newer.as_ref().map_or_default(|document| document.version.to_string());
            let cause = match newer {
                Some(_) => {
                    "This document changed while you were editing, so your text is not saved yet. It is kept below."
                }
                None => {
                    "This document was deleted or renamed while you were editing. Save again to put your text here."
                }
            };
            let visit = visit.refused(Problem::new(StatusCode::CONFLICT, cause))?;
            edit_page(&visit, &target, &draft, newer.as_ref().map(|document| document.content.as_str())).await
        }
        Err(error) => edit_page(&visit.refused(error)?, &target, &draft, None).await,
    }
}

async fn current(visit: &Visit, target: &Target) -> knowledge::Result<Option<knowledge::Document>> {
    match target.read(visit).await {
        Err(Error::Refused(Refusal::DocumentNotFound)) => Ok(None),
        found => found.map(Some),
    }
}

async fn write(
    visit: &Visit,
    permit: &WritePermit,
    path: &DocPath,
    draft: &Draft,
    original: &str,
    expect: Expect,
) -> knowledge::Result<()> {
    let reason = Reason::parse(if draft.reason.trim().is_empty() { "Saved in the editor" } else { &draft.reason })?;
    let action = if matches!(expect, Expect::Absent) { "create" } else { "edit" };
    let content = tokio::task::block_in_place(|| textarea::restore(original, &draft.content));
    let change = Change { action, path, content: Some(&content), expect, reason, operation: None };
    knowledge::change_document(&visit.db, permit, change).await.map(drop)
}

async fn edit_page(visit: &Visit, target: &Target, draft: &Draft, newer: Option<&str>) -> Page {
    let content = html! {
        @if let Some(newer) = newer {
            section {
                h2 { "What saving now would change" }
                p.muted { "Lines marked − are in the newer version only. Copy what should stay into your text, then save." }
                (diff::render(&textarea::shown(newer), &textarea::shown(&draft.content)))
            }
        }
        (editor(visit, draft, &target.url("edit"), &target.url("docs"), html! {}))
    };
    target.frame(visit, "Edit").compact().show(visit, content).await
}

fn editor(visit: &Visit, draft: &Draft, action: &str, cancel: &str, above: Html) -> Html {
    html! {
        form.stack method="post" action=(action) {
            (visit.csrf())
            input type="hidden" name="version" value=(draft.version);
            (above)
            textarea.editor name="content" aria-label="Content" data-unsaved[visit.refusal.is_some()] {
                // HTML drops a line end that comes straight after the tag.
                "\n" (textarea::shown(&draft.content))
            }
            .inline {
                (Field::new("reason", "Reason", &draft.reason).placeholder("Optional: one line for the audit log"))
                a.button href=(cancel) { "Cancel" }
                button.primary type="submit" { "Save" }
            }
        }
    }
}
