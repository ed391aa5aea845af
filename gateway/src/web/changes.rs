//! Changes to app data that an MCP client asked for and that wait for their person.

use axum::Form;
use axum::extract::Path;
use maud::{Html, html};
use serde::Deserialize;
use serde_json::Value;
use uuid::Uuid;

use super::icons::Icon;
use super::layout::{Done, Frame};
use super::problem::{Page, Problem};
use super::render::figures::moment;
use super::visit::Visit;
use super::widgets::{Tone, badge, empty, notice, table};
use super::{live, urls};
use crate::apps::pending::{self, PendingChange};
use crate::apps::{self, Effect, Operation};
use crate::error::Error;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Approve,
    Decline,
}

impl Decision {
    async fn apply(self, visit: &Visit, id: Uuid) -> apps::Result<()> {
        match self {
            Self::Approve => pending::approve(&visit.db, &visit.caller, id).await,
            Self::Decline => pending::decline(&visit.db, &visit.caller, id).await,
        }
    }
}

pub fn stamp(changes: &[PendingChange]) -> String {
    live::stamp(&changes.iter().map(|change| change.id).collect::<Vec<_>>())
}

pub async fn list(visit: Visit) -> Page {
    let changes = pending::list(&visit.db, &visit.caller).await?;
    let stamp = stamp(&changes);
    let content = html! {
        // Nothing is ticked at first, and a refresh unticks all, so that only what the person saw is approved.
        form.stack #waiting data-live=(stamp) method="post" action="/changes" {
            @if changes.is_empty() {
                (empty(Icon::Inbox, "Nothing is waiting", "When an AI client wants to change an app's data and cannot ask you itself, the change waits here."))
            } @else {
                (visit.csrf())
                @for change in &changes {
                    section.panel {
                        header {
                            label.check {
                                input type="checkbox" name="id" value=(change.id);
                                span { strong { (change.app_name) } small { (origin(change)) } }
                            }
                            .actions { (flag(change)) a href={ "/changes/" (change.id) } { "Open" } }
                        }
                        (effects(&change.effects))
                    }
                }
                .actions.sticky { (buttons(" ticked")) button.quiet type="button" data-tick-all { "Tick all" } }
            }
        }
    };
    let frame = Frame::new("Pending changes").about("Nothing here happens until you approve it.");
    frame.following_changes(stamp).show(&visit, content).await
}

pub async fn decide_many(visit: Visit, Form(fields): Form<Vec<(String, String)>>) -> Page {
    let values = |name| fields.iter().filter(move |field| field.0 == name).map(|field| field.1.as_str());
    let decision = match values("decision").next() {
        Some("approve") => Decision::Approve,
        Some("decline") => Decision::Decline,
        _ => return Err(Problem::invalid("Choose to approve or to decline.")),
    };
    let ids: Vec<Uuid> = values("id").filter_map(|id| id.parse().ok()).collect();
    if ids.is_empty() {
        return list(visit.refused(Problem::invalid("Tick at least one change."))?).await;
    }
    let mut refusals = Vec::new();
    for &id in &ids {
        match decision.apply(&visit, id).await {
            Ok(()) => {}
            Err(Error::Refused(refusal)) => refusals.push(refusal),
            Err(fault) => return Err(fault.into()),
        }
    }
    let Some(first) = refusals.first().cloned().map(Problem::from) else { return Ok(Done::Saved.go("/changes")) };
    let (status, first) = (first.status, first.message);
    let cause =
        format!("{} of {} went through. The first that did not: {first}", ids.len() - refusals.len(), ids.len());
    list(Visit { refusal: Some(Problem::new(status, cause)), ..visit }).await
}

pub async fn show(visit: Visit, Path(id): Path<Uuid>) -> Page {
    let change = pending::show(&visit.db, &visit.caller, id).await?;
    let content = html! {
        @if change.made {
            (notice(Tone::Good, "Approved, and the change is made. Tell your AI client to try again: it will get the result."))
        }
        section.panel {
            header { h2 { a href={ "/apps/" (change.app_id) } { (change.app_name) } } (flag(&change)) }
            (effects(&change.effects))
        }
        @if !change.made { form.actions method="post" action={ "/changes/" (id) } { (visit.csrf()) (buttons("")) } }
    };
    let title = if change.made { "Change approved" } else { "Approve this change?" };
    Frame::new(title).under("Pending changes", "/changes").about(origin(&change)).show(&visit, content).await
}

#[derive(Deserialize)]
pub struct Answer {
    decision: Decision,
}

pub async fn decide(visit: Visit, Path(id): Path<Uuid>, Form(answer): Form<Answer>) -> Page {
    match answer.decision.apply(&visit, id).await {
        Ok(()) if answer.decision == Decision::Approve => Ok(urls::go(&format!("/changes/{id}"))),
        Ok(()) => Ok(urls::go("/changes")),
        Err(error) => show(visit.refused(error)?, Path(id)).await,
    }
}

fn buttons(which: &str) -> Html {
    html! {
        button.primary type="submit" name="decision" value="approve" { "Approve" (which) }
        button type="submit" name="decision" value="decline" { "Decline" (which) }
    }
}

fn origin(change: &PendingChange) -> Html {
    html! {
        "Asked by " (change.client) " " (moment(change.asked_at))
        @if !change.made { " · expires " (moment(change.expires_at)) }
    }
}

fn flag(change: &PendingChange) -> Html {
    html! { @if change.identical { (badge(Tone::Warning, "Identical to another waiting change")) } }
}

/// Each row that would change, with its values before and after.
pub fn effects(effects: &[Effect]) -> Html {
    let cell = |value: &Value| match value {
        Value::Null => html! { td.muted { "empty" } },
        Value::String(text) => html! { td.value { (text) } },
        other => html! { td.value { (other) } },
    };
    html! {
        @if effects.is_empty() { p.muted { "It changes no row." } }
        @for effect in effects {
            @let (before, after) = (effect.operation != Operation::Create, effect.operation != Operation::Delete);
            @let headings = [Some("Column"), before.then_some("Before"), after.then_some("After")];
            h3 { (effect.heading()) }
            (table(&headings.into_iter().flatten().collect::<Vec<_>>(), html! {
                @for value in &effect.values {
                    tr { th { (value.column) } @if before { (cell(&value.before)) } @if after { (cell(&value.after)) } }
                }
            }))
        }
    }
}
