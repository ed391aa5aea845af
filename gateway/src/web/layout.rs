//! The two frames that a page can have: the sidebar with a heading, or a lone card.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::{DOCTYPE, Html, ToHtml, html};

use super::icons::Icon;
use super::live::Subject;
use super::problem::Page;
use super::sidebar::Sidebar;
use super::visit::Visit;
use super::widgets::{Tone, notice};
use super::{assets, urls};
use crate::named_enum;

named_enum! {
    /// What a form did, for the page that it leads to. A fixed list, so that a link cannot put words on a page.
    pub enum Done {
        Saved = "saved",
        Deleted = "deleted",
        Accepted = "accepted",
        Dismissed = "dismissed",
        PasswordChanged = "password",
    }
}

impl Done {
    pub fn go(self, url: &str) -> Response {
        urls::go(&urls::with(url, "done", self.name()))
    }

    fn of(visit: &Visit) -> Option<Self> {
        visit.uri.query()?.split('&').find_map(|pair| pair.strip_prefix("done=")?.parse().ok())
    }

    fn message(self) -> &'static str {
        match self {
            Self::Saved => "Saved.",
            Self::Deleted => "The document was deleted.",
            Self::Accepted => "The suggestion is accepted, and the document has the new text.",
            Self::Dismissed => "The suggestion is dismissed.",
            Self::PasswordChanged => "Your password is changed, and your other browsers are signed out.",
        }
    }
}

#[derive(Default)]
pub struct Frame {
    title: String,
    /// Labels and addresses of the pages above this one.
    trail: Vec<(String, String)>,
    about: Option<Html>,
    actions: Option<Html>,
    compact: bool,
    subject: Subject,
    subject_stamp: String,
}

impl Frame {
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    pub fn under(mut self, label: impl Into<String>, url: impl Into<String>) -> Self {
        self.trail.push((label.into(), url.into()));
        self
    }

    pub fn about(self, about: impl ToHtml) -> Self {
        Self { about: Some(about.to_html()), ..self }
    }

    pub fn actions(self, actions: Html) -> Self {
        Self { actions: Some(actions), ..self }
    }

    /// Puts the title at the end of the trail, for a page whose content has a heading of its own.
    pub fn compact(self) -> Self {
        Self { compact: true, ..self }
    }

    /// Marks the project as the open one in the sidebar.
    pub fn in_project(mut self, project: &str) -> Self {
        self.subject.project = Some(project.to_owned());
        self
    }

    /// Refreshes the page's live regions when the brain's stamp is no longer this one.
    pub fn following_brain(mut self, brain: &str, stamp: String) -> Self {
        self.subject.brain = Some(brain.to_owned());
        Self { subject_stamp: stamp, ..self }
    }

    /// Likewise for the stamp of the person's pending changes.
    pub fn following_changes(mut self, stamp: String) -> Self {
        self.subject.changes = true;
        Self { subject_stamp: stamp, ..self }
    }

    pub async fn show(self, visit: &Visit, content: Html) -> Page {
        let project = self.subject.project.as_deref();
        let sidebar = match Sidebar::load(visit, project).await {
            // Not left to a second run of the request, whose form may have done its work already.
            Err(problem) if problem.stale => Sidebar::load(&visit.renewed().await?, project).await?,
            loaded => loaded?,
        };
        let body = html! {
            body data-events=(self.subject.events_url()) data-stamp={ (sidebar.stamp()) (self.subject_stamp) } {
                a.skip.button href="#content" { "Skip to the content" }
                header.topbar {
                    button.quiet type="button" popovertarget="sidebar" aria-label="Menu" { (Icon::Menu) }
                    (brand())
                }
                aside.sidebar #sidebar popover { (brand()) (sidebar.render(visit)) }
                main.page #content tabindex="-1" {
                    div {
                        (self.heading())
                        @if let Some(refusal) = &visit.refusal {
                            (notice(Tone::Bad, &refusal.message))
                        } @else if let Some(done) = Done::of(visit) {
                            (notice(Tone::Good, done.message()))
                        }
                        (content)
                    }
                }
            }
        };
        let status = visit.refusal.as_ref().map_or(StatusCode::OK, |refusal| refusal.status);
        Ok((status, document(&self.title, body)).into_response())
    }

    fn heading(&self) -> Html {
        html! {
            header.heading.compact[self.compact] {
                @if !self.trail.is_empty() {
                    nav.trail aria-label="Breadcrumb" {
                        @for (label, url) in &self.trail { a href=(url) { (label) } }
                        @if self.compact { strong { (self.title) } }
                    }
                }
                @if !self.compact { h1 { (self.title) } }
                @if let Some(about) = &self.about { p { (about) } }
                @if let Some(actions) = &self.actions { .actions { (actions) } }
            }
        }
    }
}

pub fn card(title: &str, content: Html) -> Response {
    document(title, html! { body { main.lone { (brand()) .card.stack { h1 { (title) } (content) } } } })
}

fn brand() -> Html {
    html! { a.brand href="/" { img src=(assets::url("icon.svg")) width="22" height="22" alt=""; "Sasha" } }
}

fn document(title: &str, body: Html) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Sasha" }
                link rel="icon" href=(assets::url("icon.svg"));
                link rel="stylesheet" href=(assets::url("sasha.css"));
                script type="module" src=(assets::url("page.js")) {}
            }
            (body)
        }
    };
    axum::response::Html(page.into_string()).into_response()
}
