//! The start page: a person's projects, what changed last, and how to connect a client.

use maud::html;

use super::icons::Icon;
use super::layout::Frame;
use super::problem::Page;
use super::render::figures::moment;
use super::visit::Visit;
use super::widgets::{copyable, empty, row};
use super::{documents, live, urls};
use crate::access::{Access, Role};
use crate::knowledge::projects::{self, ProjectKind};
use crate::knowledge::{brains, browse, workspaces};
use crate::surveys;

const RECENT_DOCUMENTS: i64 = 8;

pub async fn show(visit: Visit) -> Page {
    let caller = &*visit.caller;
    let recent = browse::recent(&visit.db, caller, RECENT_DOCUMENTS).await?;
    let workspaces = workspaces::list(&visit.db).await?;
    let brains = if surveys::may_survey(caller) { brains::list(&visit.db, caller).await? } else { Vec::new() };
    let unstarted = brains.iter().find(|brain| !brain.exists);
    let tiles = html! {
        @for project in projects::visible(caller) {
            @let has_workspace = workspaces.iter().any(|workspace| workspace.project == project.id);
            a.row href=(urls::project(project.id)) {
                (documents::icon(caller, project.id))
                span.name {
                    (documents::display_name(caller, &workspaces, project.id))
                    small {
                        @match (project.kind, project.access) {
                            (ProjectKind::Home, _) => "Only you can see it",
                            _ if caller.role != Role::Member => (if has_workspace { "Workspace" } else { "No workspace yet" }),
                            (_, Access::Write) => "Shared, you can write",
                            (_, Access::Read) => "Shared, you can read",
                        }
                    }
                }
            }
        }
    };
    let content = html! {
        section #projects data-live=(live::stamp(&tiles.clone().into_string())) {
            h2 { "Projects" }
            @if caller.projects.is_empty() {
                (empty(Icon::Project, "No projects yet", html! {
                    a href="/workspaces/new" { "Make a workspace" } ", then give members access so that they can write in it."
                }))
            } @else {
                .tiles { (tiles) }
            }
        }
        @if let Some(brain) = unstarted {
            section.panel {
                header {
                    div {
                        h2 { "Survey your business" }
                        p.muted { "Give its name and website, and get seven cited documents for your AI clients to read." }
                    }
                    a.button.primary href=(urls::brain(&brain.id)) { "Get started" }
                }
            }
        }
        @if !recent.is_empty() {
            section {
                h2 { "Changed lately" }
                ul.rows {
                    @for document in &recent {
                        @let name = html! { (document.path) small { (documents::display_name(caller, &workspaces, &document.project)) } };
                        li { (row(&urls::document(&document.project, &document.path), Icon::Document, name, moment(document.at))) }
                    }
                }
            }
        }
        section {
            h2 { "Connect an AI client" }
            p.muted {
                "Add this address to your client as an MCP server. It will send you here to sign in. If it asks for a "
                "token instead, " a href="/account" { "make one" } "."
            }
            (copyable("MCP address", &visit.gateway.site.url("/mcp")))
        }
    };
    Frame::new("Overview").show(&visit, content).await
}
