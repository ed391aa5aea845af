//! A run's progress while it works, and its receipt when it has ended.

use maud::{Html, html};
use sasha_shared::brain::{BrainDoc, RECEIPT_FILE};
use sasha_shared::protocol::Stage;

use super::document_title;
use crate::knowledge::brains::BrainId;
use crate::surveys::workers::{self, WorkerState};
use crate::surveys::{Brain, Failure, Receipt, Run, Status};
use crate::web::problem::Problem;
use crate::web::render::figures::{count, grouped, moment};
use crate::web::urls;
use crate::web::visit::Visit;
use crate::web::widgets::{Tone, badge, notice, post_button};

const STAGES: [(Stage, &str); 3] =
    [(Stage::Queued, "Waiting for a worker"), (Stage::Gathering, "Reading sources"), (Stage::Drafting, "Drafting")];

pub fn outcome(run: &Run) -> Html {
    let tone = match run.status {
        Status::Running => Tone::Info,
        Status::Completed => Tone::Good,
        Status::Partial | Status::Timeout => Tone::Warning,
        Status::Failed => Tone::Bad,
    };
    badge(tone, run.outcome())
}

pub async fn render(visit: &Visit, brain: &Brain, run: &Run) -> Result<Html, Problem> {
    let running = run.status == Status::Running;
    let unattended = running
        && run.claimed_at.is_none()
        && !workers::list(&visit.db).await?.iter().any(|worker| worker.state == WorkerState::Live);
    Ok(html! {
        section.panel {
            header {
                .actions { h2 { @if running { "Survey under way" } @else { "Receipt" } } (outcome(run)) }
                small {
                    @if run.attempt > 1 { "Attempt " (run.attempt) " · " }
                    @match run.finished_at {
                        Some(at) => { "Ended " (moment(at)) },
                        None => { "Started " (moment(run.started_at)) },
                    }
                }
            }
            @if unattended { (notice(Tone::Warning, "No worker is live, so the run waits. Tell whoever runs Sasha.")) }
            @if running { (progress(visit, run)) } @else { (receipt(brain, run)) }
        }
    })
}

fn progress(visit: &Visit, run: &Run) -> Html {
    let progress = &run.progress;
    let reached = STAGES.iter().position(|stage| stage.0 == progress.stage).unwrap_or(STAGES.len());
    let cancel = urls::with(&format!("/runs/{}/cancel", run.execution_id), "brain", &run.target.brain);
    html! {
        ol.steps {
            @for (index, (_, label)) in STAGES.iter().enumerate() {
                li.done[index < reached] aria-current=[(index == reached).then_some("step")] { (label) }
            }
        }
        @if let Some(waiting) = progress.waiting.as_ref().filter(|_| progress.stage != Stage::Queued) {
            (notice(Tone::Plain, waiting))
        }
        header {
            p.muted {
                (count(progress.pages_read.into(), "page")) " read, "
                (count(progress.documents_drafted.into(), "document")) " drafted. It goes on if you leave this page."
            }
            (post_button(visit, &cancel, &[], "Cancel the run"))
        }
    }
}

fn receipt(brain: &Brain, run: &Run) -> Html {
    let Receipt { created, suggested, refused, warnings, usage } = run.receipt.clone().unwrap_or_default();
    let titles = |documents: &[BrainDoc]| documents.iter().copied().map(document_title).collect::<Vec<_>>().join(", ");
    // Only an ending that a worker delivered leaves the file.
    let delivered =
        run.receipt.is_some() && run.claimed_at.is_some() && matches!(run.error, None | Some(Failure::NoSources));
    html! {
        dl.facts {
            @if let Some(summary) = &run.summary {
                // Without the procedure's name and version.
                dt { "Outcome" } dd { (summary.split_once(": ").map_or(summary.as_str(), |parts| parts.1)) }
            }
            @if !created.is_empty() { dt { "Created" } dd { (titles(&created)) } }
            @if !suggested.is_empty() { dt { "Suggested" } dd { (titles(&suggested)) } }
            @for write in &refused { dt { "Left alone" } dd { (write.path) " (" (write.reason) ")" } }
            dt { "Sources" } dd { (count(run.progress.pages_read.into(), "page")) " read" }
            dt { "Model tokens" } dd { (grouped(usage.input_tokens as i64)) " in, " (grouped(usage.output_tokens as i64)) " out" }
        }
        @if !warnings.is_empty() {
            ul.notice.warning aria-label="Warnings" { @for warning in &warnings { li { (warning) } } }
        }
        @if let Some(id) = BrainId::parse(&brain.brain).filter(|_| delivered) {
            @let file = format!("{}/{RECEIPT_FILE}", id.folder);
            p { a href=(urls::document(&brain.project, &file)) { "The receipt of every attempt" } }
        }
    }
}
