//! Runs, workers, and use against the caps and budgets. Of a run it shows who and how much, never what about.

use axum::extract::Path;
use maud::{Html, html};
use uuid::Uuid;

use crate::knowledge::ReadPermit;
use crate::knowledge::brains::BrainId;
use crate::settings::Settings;
use crate::surveys::workers::{self, Worker, WorkerState};
use crate::surveys::{self, Run, RunFilter, Status, usage};
use crate::web::icons::Icon;
use crate::web::layout::Frame;
use crate::web::problem::Page;
use crate::web::render::chart;
use crate::web::render::figures::{compact, grouped, moment};
use crate::web::visit::Visit;
use crate::web::widgets::{Tone, badge, empty, post_button, table};
use crate::web::{brains, urls};

const CHART_DAYS: u16 = 28;

pub async fn show(visit: Visit) -> Page {
    let (db, settings) = (&visit.db, &visit.caller.settings);
    let (latest, under_way) =
        (RunFilter::default(), RunFilter { status: Some(Status::Running), limit: u32::MAX, person_id: None });
    let (days, members, workers, runs, running) = tokio::try_join!(
        usage::by_day(db, CHART_DAYS),
        usage::today_by_member(db),
        workers::list(db),
        surveys::list(db, &latest),
        surveys::list(db, &under_way),
    )?;
    let (runs_today, tokens_today) = days.last().map_or((0, 0), |today| (today.runs, today.tokens));
    let figures = [
        ("Model tokens today", tokens_today, settings.instance_daily_tokens),
        ("Runs today", runs_today, settings.instance_daily_runs),
        ("Under way", running.len() as i64, settings.instance_concurrent_runs),
    ];
    let tokens: Vec<_> = days.iter().map(|day| (day.day, day.tokens)).collect();
    let content = html! {
        dl.figures { @for (label, used, limit) in figures { .panel { dt { (label) } dd { (against(used, limit)) } } } }
        section.panel { h2 { "Model tokens each day" } (chart::render(&tokens, settings.instance_daily_tokens)) }
        @if !members.is_empty() { section { h2 { "Members today" } (member_table(&members, settings)) } }
        section {
            h2 { "Workers" }
            @if workers.is_empty() {
                (empty(Icon::Settings, "No worker has reported", html! {
                    "Runs wait until one does. Start " code { "sasha-worker" } ", or " code { "sasha serve --worker" } "."
                }))
            } @else {
                (worker_table(&workers))
            }
        }
        section {
            h2 { "Latest runs" }
            @if runs.is_empty() {
                (empty(Icon::Brain, "No runs yet", "A member who is allowed research starts one from a brain's page or an AI client."))
            } @else {
                (run_table(&visit, &runs))
            }
        }
    };
    let actions = html! { a.button href="/admin/settings" { "Caps and budgets" } };
    Frame::new("Runs and usage").about("Days start at midnight UTC.").actions(actions).show(&visit, content).await
}

pub async fn cancel(visit: Visit, Path(run): Path<Uuid>) -> Page {
    surveys::cancel(&visit.db, run, None).await?;
    Ok(urls::go("/admin/runs"))
}

fn against(used: i64, limit: i64) -> Html {
    html! {
        (grouped(used)) span.muted.limit { " of " (compact(limit)) }
        progress value=(used) max=(limit) aria-hidden="true" {}
    }
}

fn member_table(members: &[usage::Member], settings: &Settings) -> Html {
    let rows = html! {
        @for member in members {
            tr {
                th { (member.email) }
                td.short data-label="Runs" { (against(member.runs, member.daily_runs.unwrap_or(settings.member_daily_runs))) }
                td.short data-label="Tokens" { (against(member.tokens, member.daily_tokens.unwrap_or(settings.member_daily_tokens))) }
            }
        }
    };
    table(&["Member", "Runs", "Model tokens"], rows)
}

fn worker_table(workers: &[Worker]) -> Html {
    let rows = html! {
        @for worker in workers {
            @let tone = match worker.state {
                WorkerState::Live => Tone::Good,
                WorkerState::Draining => Tone::Warning,
                WorkerState::SandboxFailed => Tone::Bad,
                WorkerState::Gone => Tone::Plain,
            };
            tr {
                td.long { (worker.name) small { (worker.host) " · " (worker.version) } }
                td { (badge(tone, worker.state.name())) @if let Some(cause) = &worker.sandbox_failure { small.long { (cause) } } }
                td.short data-label="Busy" { (worker.busy) " of " (worker.slots) }
                td data-label="Model" { (worker.model.as_deref().unwrap_or("none")) }
                td.muted { (moment(worker.seen_at)) }
            }
        }
    };
    table(&["Worker", "State", "Busy", "Model", "Last heard"], rows)
}

fn run_table(visit: &Visit, runs: &[Run]) -> Html {
    let rows = html! {
        @for run in runs {
            tr {
                td.muted { (moment(run.started_at)) }
                td {
                    (run.email)
                    @let brain = &run.target.brain;
                    @if BrainId::parse(brain).is_some_and(|id| ReadPermit::for_caller(&visit.caller, &id.project).is_ok()) {
                        small { a href=(urls::brain(brain)) { (brain) } }
                    } @else {
                        small.private { (Icon::Lock) "Private" }
                    }
                }
                td { (brains::outcome(run)) }
                td.end data-label="Tokens" { (grouped(run.tokens_spent)) }
                td {
                    @if run.status == Status::Running {
                        (post_button(visit, &format!("/admin/runs/{}/cancel", run.execution_id), &[], "Cancel"))
                    }
                }
            }
        }
    };
    table(&["Started", "Member", "Status", ">Tokens", ""], rows)
}
