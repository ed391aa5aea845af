//! The search page.

use axum::extract::Query;
use maud::{Html, html};
use serde::Deserialize;

use super::icons::Icon;
use super::layout::Frame;
use super::problem::{Page, Problem};
use super::visit::Visit;
use super::widgets::{Field, empty, row};
use super::{documents, urls};
use crate::access::Caller;
use crate::knowledge::projects;
use crate::search::{self, Hit};

const RESULTS: usize = 30;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Asked {
    q: String,
    project: String,
}

impl From<search::Refusal> for Problem {
    fn from(refusal: search::Refusal) -> Self {
        match refusal {
            search::Refusal::ProjectNotVisible => Self::not_found(),
            search::Refusal::QueryEmpty => Self::invalid("Type at least one word or number."),
            search::Refusal::QueryTooLong => Self::invalid("That is too long to search for. Try fewer words."),
        }
    }
}

pub async fn show(mut visit: Visit, Query(asked): Query<Asked>) -> Page {
    let mut results =
        empty(Icon::Search, "Search every document that you can see", "Press / on any page to start a search.");
    if !asked.q.trim().is_empty() {
        let project = Some(asked.project.as_str()).filter(|project| !project.is_empty());
        match search::search(&visit.db, &visit.caller, &asked.q, project, RESULTS).await {
            Ok(found) if !found.results.is_empty() => results = hits(&visit.caller, &found.results),
            Ok(found) if !found.near_matches.is_empty() => {
                let near = hits(&visit.caller, &found.near_matches);
                results = html! { section { p.muted { "No document has every word. These have some." } (near) } };
            }
            Ok(_) => results = empty(Icon::Search, "Nothing found", "Check the spelling, or try other words."),
            Err(error) => visit = visit.refused(error)?,
        }
    }
    let visible = projects::visible(&visit.caller);
    let choices = visible.iter().map(|project| (project.id, documents::title(&visit.caller, project.id)));
    let content = html! {
        form.inline.search action="/search" {
            (Field::new("q", "Words", &asked.q).kind("search").autofocus(asked.q.is_empty()))
            (Field::new("project", "In", &asked.project).select([("", "All projects")].into_iter().chain(choices)))
            button.primary type="submit" { "Search" }
        }
        (results)
    };
    Frame::new("Search").show(&visit, content).await
}

fn hits(caller: &Caller, hits: &[Hit]) -> Html {
    html! {
        ul.rows.hits {
            @for hit in hits {
                @let text = html! { (hit.path) small { (snippet(hit)) } };
                li { (row(&urls::document(&hit.project, &hit.path), Icon::Document, text, documents::title(caller, &hit.project))) }
            }
        }
    }
}

fn snippet(hit: &Hit) -> Html {
    let gaps = std::iter::once(0).chain(hit.marks.iter().map(|mark| mark.end));
    html! {
        @for (gap, mark) in gaps.zip(&hit.marks) { (hit.snippet[gap..mark.start]) mark { (hit.snippet[mark.clone()]) } }
        (hit.snippet[hit.marks.last().map_or(0, |mark| mark.end)..])
    }
}
