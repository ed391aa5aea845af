//! The audit log, and the reports that clients file.

use axum::extract::Query;
use maud::html;
use serde::Deserialize;

use crate::improvements;
use crate::knowledge::audit::{self, Reader};
use crate::web::icons::Icon;
use crate::web::layout::Frame;
use crate::web::problem::Page;
use crate::web::render::figures::moment;
use crate::web::visit::Visit;
use crate::web::widgets::{Tone, badge, empty, table};

const AUDIT_LINES: usize = 100;
const REPORTS: i64 = 200;

#[derive(Deserialize)]
pub struct Paging {
    before: Option<i64>,
}

pub async fn audit(visit: Visit, Query(paging): Query<Paging>) -> Page {
    let lines = audit::lines(&visit.db, Reader::Admin, paging.before, AUDIT_LINES as i64).await?;
    let rows = html! {
        @for line in &lines {
            tr {
                td.muted { (moment(line.at)) }
                td.short { (line.email.as_deref().unwrap_or("The operator")) small { (line.via) } }
                td { (badge(Tone::Plain, &line.action)) }
                td.long {
                    @match &line.path {
                        Some(path) => (path),
                        None => span.private { (Icon::Lock) "Private" },
                    }
                    small { (line.project) }
                }
                td.long.muted { (line.reason.as_deref().unwrap_or_default()) }
            }
        }
    };
    let content = html! {
        @if lines.is_empty() {
            (empty(Icon::List, "No changes to show", "A line appears here each time that a document is written, renamed or deleted."))
        } @else {
            (table(&["When", "Who", "What", "Document", "Reason"], rows))
        }
        @if let Some(last) = lines.get(AUDIT_LINES - 1) {
            p { a.button href={ "/admin/audit?before=" (last.id) } rel="next" { "Older" } }
        }
    };
    let about = "Every change to a document. Paths and reasons in a member's home stay private.";
    Frame::new("Audit log").about(about).show(&visit, content).await
}

pub async fn reports(visit: Visit) -> Page {
    let reports = improvements::list(&visit.db, REPORTS).await?;
    let content = html! {
        @if reports.is_empty() {
            (empty(Icon::Message, "No reports", html! {
                "When a tool is missing, unclear or unsafe, an AI client can say so with " code { "suggestImprovement" } "."
            }))
        }
        @for report in &reports {
            section.panel {
                header { h2 { (report.summary) } @if let Some(tool) = &report.tool { code.muted { (tool) } } }
                @if let Some(details) = &report.details { p.long { (details) } }
                small {
                    (report.email) " · " (moment(report.at))
                    @if let Some(id) = &report.diagnostic_id { " · diagnostic id " code { (id) } }
                }
            }
        }
    };
    Frame::new("Reports").about("What AI clients found lacking, newest first.").show(&visit, content).await
}
