//! A brain's page: from confirming the identity, through a run, to its receipt and suggestions.

mod identity;
mod new;
mod run;
mod suggestions;

use axum::Form;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use maud::{Html, html};
use sasha_shared::brain::BrainDoc;
use serde::Deserialize;
use uuid::Uuid;

use self::identity::IdentityForm;
pub use self::new::choose;
pub use self::run::outcome;
pub use self::suggestions::decide;
use super::icons::Icon;
use super::layout::Frame;
use super::problem::{Page, Problem};
use super::visit::Visit;
use super::widgets::{Tone, badge, notice, row};
use super::{documents, live, urls};
use crate::access::{Caller, Need};
use crate::knowledge::WritePermit;
use crate::surveys::{self, Brain, DocumentState, Limit, Refusal, Start, Status};

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::NotFound => Self::not_found(),
            Refusal::Write(refusal) => refusal.into(),
            Refusal::ArgumentsInvalid(fields) => Self::invalid(identity::advice(&fields)),
            Refusal::Limited { limit, .. } => {
                let cause = match limit {
                    Limit::MemberRunInProgress => {
                        "Another run of yours is under way. Start this one when it has ended."
                    }
                    Limit::InstanceBusy => "Too many runs are under way. Try again in two minutes.",
                    Limit::MemberDailyCap => "You have had today's runs. The count starts again at midnight UTC.",
                    Limit::MemberTokenBudget => {
                        "You have spent today's tokens. The budget starts again at midnight UTC."
                    }
                    Limit::InstanceDailyCap => {
                        "Your team has used today's runs or tokens. Try again after midnight UTC."
                    }
                };
                Self::new(StatusCode::TOO_MANY_REQUESTS, cause)
            }
            Refusal::RunIdReused | Refusal::Ended(_) | Refusal::NotPending => Self::new(StatusCode::CONFLICT, refusal),
        }
    }
}

/// The brain's folder, with its project unless that is the person's home.
pub fn title(caller: &Caller, id: &str) -> String {
    let (project, name) = (id.split('/').next().unwrap_or(id), id.rsplit('/').next().unwrap_or(id));
    if caller.home().as_deref() == Some(project) { name.to_owned() } else { format!("{name} · {project}") }
}

pub fn stamp(brain: &Brain) -> String {
    live::stamp(&serde_json::json!(brain).to_string())
}

fn document_title(document: BrainDoc) -> &'static str {
    match document {
        BrainDoc::Brain => "Overview",
        BrainDoc::Legal => "Legal entity and ownership",
        BrainDoc::Offer => "Offer",
        BrainDoc::Market => "Market position and competitors",
        BrainDoc::Footprint => "Public footprint",
        BrainDoc::Synthesis => "Synthesis",
        BrainDoc::Citations => "Citations",
    }
}

pub async fn show(visit: Visit, Path(id): Path<String>) -> Page {
    page(&visit, &id, None).await
}

pub async fn start(visit: Visit, Path(id): Path<String>, Form(form): Form<IdentityForm>) -> Page {
    let start = Start { brain: id.clone(), run_id: form.run_id.clone(), identity: form.identity() };
    match surveys::start(&visit.db, &visit.caller, start).await {
        Ok(_) => Ok(urls::go(&urls::brain(&id))),
        Err(error) => page(&visit.refused(error)?, &id, Some(form)).await,
    }
}

#[derive(Deserialize)]
pub struct Origin {
    brain: String,
}

pub async fn cancel(visit: Visit, Path(run): Path<Uuid>, Query(origin): Query<Origin>) -> Page {
    surveys::cancel(&visit.db, run, Some(visit.caller.person_id)).await?;
    Ok(urls::go(&urls::brain(&origin.brain)))
}

/// `typed` is a form that was refused.
async fn page(visit: &Visit, id: &str, typed: Option<IdentityForm>) -> Page {
    let brain = surveys::brain(&visit.db, &visit.caller, id).await?;
    let last = brain.last_run.as_ref();
    let running = last.is_some_and(|run| run.status == Status::Running);
    let pending = surveys::suggestions::pending(&visit.db, &visit.caller, id).await?;
    let states: Vec<DocumentState> = brain.documents.iter().map(|document| document.state).collect();
    let has_documents = states.iter().any(|state| *state != DocumentState::Missing);
    let form = typed.unwrap_or_else(|| IdentityForm::after(last));
    let progress = match last {
        Some(run) => run::render(visit, &brain, run).await?,
        None => html! {},
    };
    let listing = html! {
        .sections #documents data-live=(live::stamp(&states)) { @if has_documents { (document_list(&brain)) } }
    };
    // Until the brain has its overview or a run, the form is what the person came for.
    let surveyed = last.is_some() || states[0] != DocumentState::Missing;
    let content = html! {
        // A screen reader follows an element that stays, not one that is replaced.
        div aria-live="polite" { .sections #run data-live=(live::stamp(&progress.clone().into_string())) { (progress) } }
        .sections #suggestions data-live=(suggestions::stamp(&pending)) { (suggestions::render(visit, &brain, &pending)) }
        @if surveyed { (listing) }
        .sections #survey data-live=(live::stamp(&last.map(|run| (run.execution_id, run.status)))) {
            @if let Some(obstacle) = obstacle(&visit.caller, &brain) {
                (notice(Tone::Plain, obstacle))
            } @else if !running {
                (form.render(visit, &brain))
            }
        }
        @if !surveyed { (listing) }
    };
    let name = last.map_or_else(|| title(&visit.caller, id), |run| run.identity.public.legal_name.clone());
    let frame = Frame::new(name).under(documents::title(&visit.caller, &brain.project), urls::project(&brain.project));
    let about = "A brain is what your AI clients know about a business. A survey drafts it from public sources, and cites them.";
    frame.about(about).following_brain(id, stamp(&brain)).show(visit, content).await
}

/// Why the person cannot start a run here.
fn obstacle(caller: &Caller, brain: &Brain) -> Option<String> {
    let cause = match Need::RESEARCH.iter().find(|need| !need.is_met(caller)) {
        Some(Need::Member) => "Only members can survey a business.".to_owned(),
        Some(Need::ResearchAllowed) => "To survey a business, ask an admin to allow you research.".to_owned(),
        Some(need) => format!("You cannot start a survey: {}.", need.remedy()),
        None => Problem::from(WritePermit::for_caller(caller, &brain.project).err()?).message,
    };
    Some(cause)
}

fn document_list(brain: &Brain) -> Html {
    html! {
        section {
            h2 { "Documents" }
            ul.rows {
                @for document in &brain.documents {
                    @let name = document_title(document.id);
                    @if document.state == DocumentState::Missing {
                        li.row { (Icon::Document) span.name.muted { (name) } (badge(Tone::Plain, "missing")) }
                    } @else {
                        @let tone = if document.state == DocumentState::Drafted { Tone::Info } else { Tone::Good };
                        @let url = urls::document(&brain.project, &document.path);
                        li { (row(&url, Icon::Document, name, badge(tone, document.state.name()))) }
                    }
                }
            }
        }
    }
}
