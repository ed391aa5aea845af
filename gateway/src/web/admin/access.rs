//! Grants on shared projects and on apps.

use std::str::FromStr;

use axum::Form;
use maud::{Html, html};
use serde::Deserialize;

use crate::access::people::{self, Person};
use crate::access::{Access, AppAccess, Role};
use crate::knowledge::projects::{self, ProjectKind};
use crate::web::icons::Icon;
use crate::web::layout::{Done, Frame};
use crate::web::problem::{Page, Problem};
use crate::web::render::figures::count;
use crate::web::visit::Visit;
use crate::web::widgets::{Field, Tone, badge, empty, post_button};

#[derive(Deserialize)]
pub struct Wanted {
    id: String,
    email: String,
    access: String,
}

impl Wanted {
    async fn resolve<A: FromStr<Err = String>>(&self, visit: &Visit) -> Result<(i64, Option<A>), Problem> {
        let access = (self.access != "none").then(|| self.access.parse()).transpose().map_err(Problem::invalid)?;
        Ok((people::by_email(&visit.db, &self.email).await?.id, access))
    }
}

/// A project or an app, with each grant's email and level.
struct Shared<'a> {
    id: &'a str,
    name: &'a str,
    about: String,
    grants: Vec<(&'a str, &'static str)>,
}

pub async fn projects(visit: Visit) -> Page {
    let (all, grants, mut people) =
        tokio::try_join!(projects::list(&visit.db), projects::grants(&visit.db), people::list(&visit.db))?;
    people.retain(|person| person.role == Role::Member);
    let shared = all.iter().filter(|project| project.kind == ProjectKind::Shared).map(|project| Shared {
        id: &project.id,
        name: &project.id,
        about: count(project.documents, "document"),
        grants: grants.iter().filter(|g| g.project == project.id).map(|g| (&*g.email, g.access.name())).collect(),
    });
    let levels: Vec<_> = Access::ALL.iter().map(|access| access.name()).collect();
    let content = grants_page(&visit, "Project", &shared.collect::<Vec<_>>(), &people, &levels).unwrap_or_else(|| {
        empty(
            Icon::Project,
            "No shared projects",
            html! { a href="/workspaces/new" { "Make a workspace" } " to start one." },
        )
    });
    let about = "A member sees a shared project only with a grant. Staff and admins read them all.";
    Frame::new("Project access").about(about).show(&visit, content).await
}

pub async fn grant_project(visit: Visit, Form(wanted): Form<Wanted>) -> Page {
    let (person, access) = wanted.resolve(&visit).await?;
    projects::grant(&visit.db, &wanted.id, person, access).await?;
    Ok(Done::Saved.go("/admin/projects"))
}

pub async fn apps(visit: Visit) -> Page {
    let (installed, people) = tokio::try_join!(crate::apps::installed(&visit.db), people::list(&visit.db))?;
    let shared = installed.iter().map(|app| Shared {
        id: &app.id,
        name: &app.name,
        about: app.description.clone(),
        grants: app.grants.iter().map(|grant| (&*grant.email, grant.access.name())).collect(),
    });
    let levels: Vec<_> = AppAccess::ALL.iter().map(|access| access.name()).collect();
    let content = grants_page(&visit, "App", &shared.collect::<Vec<_>>(), &people, &levels).unwrap_or_else(|| {
        empty(
            Icon::App,
            "No apps are installed",
            html! { "The operator installs one with " code { "sasha app install DIR" } "." },
        )
    });
    Frame::new("App access").about("Everyone needs a grant to use an app, admins too.").show(&visit, content).await
}

pub async fn grant_app(visit: Visit, Form(wanted): Form<Wanted>) -> Page {
    let (person, access) = wanted.resolve(&visit).await?;
    crate::apps::grant(&visit.db, &wanted.id, person, access).await?;
    Ok(Done::Saved.go("/admin/apps"))
}

/// None if there is nothing to grant.
fn grants_page(visit: &Visit, noun: &str, shared: &[Shared], people: &[Person], levels: &[&str]) -> Option<Html> {
    let action = visit.uri.path();
    let page = html! {
        form.inline.panel method="post" action=(action) {
            (visit.csrf())
            (Field::new("id", noun, "").select(shared.iter().map(|thing| (thing.id, thing.name))))
            (Field::new("email", "Person", "").select(people.iter().map(|person| (&person.email, &person.email))))
            (Field::new("access", "Access", "").select(levels.iter().map(|level| (level, *level))))
            button.primary type="submit" disabled[people.is_empty()] { "Grant" }
        }
        @for thing in shared {
            section {
                header { h2 { (thing.name) } small { (thing.about) } }
                ul.rows {
                    @if thing.grants.is_empty() { li.row { span.muted { "Nobody has a grant yet." } } }
                    @for &(email, level) in &thing.grants {
                        li.row {
                            span.name { (email) }
                            (badge(Tone::Info, level))
                            (post_button(visit, action, &[("id", thing.id), ("email", email), ("access", "none")], "Remove"))
                        }
                    }
                }
            }
        }
    };
    (!shared.is_empty()).then_some(page)
}
