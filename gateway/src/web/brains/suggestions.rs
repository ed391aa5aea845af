//! Drafts for documents that existed already, as differences to accept or dismiss.

use axum::Form;
use axum::extract::Path;
use maud::{Html, html};
use serde::Deserialize;

use super::document_title;
use crate::knowledge::{Version, WritePermit};
use crate::surveys::Brain;
use crate::surveys::suggestions::{self, Suggestion};
use crate::web::layout::Done;
use crate::web::problem::Page;
use crate::web::render::diff;
use crate::web::render::figures::moment;
use crate::web::visit::Visit;
use crate::web::{live, urls};

fn version(suggestion: &Suggestion) -> String {
    suggestion.current.as_ref().map_or_default(|current| current.version.to_string())
}

pub fn stamp(pending: &[Suggestion]) -> String {
    live::stamp(&pending.iter().map(|suggestion| (suggestion.id, version(suggestion))).collect::<Vec<_>>())
}

pub fn render(visit: &Visit, brain: &Brain, pending: &[Suggestion]) -> Html {
    let may_decide = WritePermit::for_caller(&visit.caller, &brain.project).is_ok();
    html! {
        @if !pending.is_empty() {
            section {
                h2 { "Suggestions" }
                p.muted { "These documents existed, so they were left as they are. Accepting replaces one with the draft, for good." }
                @for suggestion in pending {
                    section.panel {
                        header {
                            h3 { a href=(urls::document(&brain.project, &suggestion.path)) { (document_title(suggestion.document)) } }
                            small { "Drafted " (moment(suggestion.created_at)) }
                        }
                        (diff::render(suggestion.current.as_ref().map_or("", |current| &current.content), &suggestion.draft))
                        @if may_decide {
                            form.actions method="post" action=(urls::suggestions(&brain.brain)) {
                                (visit.csrf())
                                input type="hidden" name="id" value=(suggestion.id);
                                input type="hidden" name="version" value=(version(suggestion));
                                button.primary type="submit" name="decision" value="accept" { "Accept" }
                                button type="submit" name="decision" value="dismiss" { "Dismiss" }
                            }
                        }
                    }
                }
            }
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Decision {
    Accept,
    Dismiss,
}

#[derive(Deserialize)]
pub struct Answer {
    id: i64,
    /// Of the text that the difference was shown against. Empty if there was none.
    version: String,
    decision: Decision,
}

pub async fn decide(visit: Visit, Path(brain): Path<String>, Form(answer): Form<Answer>) -> Page {
    let seen = (!answer.version.is_empty()).then(|| Version::parse(&answer.version).0);
    let (done, decided) = match answer.decision {
        Decision::Accept => {
            (Done::Accepted, suggestions::accept(&visit.db, &visit.caller, &brain, answer.id, seen).await)
        }
        Decision::Dismiss => (Done::Dismissed, suggestions::dismiss(&visit.db, &visit.caller, &brain, answer.id).await),
    };
    match decided {
        Ok(()) => Ok(done.go(&urls::brain(&brain))),
        Err(error) => super::page(&visit.refused(error)?, &brain, None).await,
    }
}
