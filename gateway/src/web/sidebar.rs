//! The sidebar: what one person can open.

use maud::{Html, html};

use super::icons::Icon;
use super::problem::Problem;
use super::visit::Visit;
use super::widgets::{Tone, badge};
use super::{documents, live, urls};
use crate::access::Role;
use crate::knowledge::browse::{self, Level};
use crate::knowledge::folders::{self, Folder};
use crate::knowledge::workspaces::{self, Workspace};
use crate::knowledge::{ReadPermit, brains, projects};
use crate::{apps, surveys};

/// How much of the open workspace's Knowledge section the sidebar shows.
const KNOWLEDGE_ENTRIES: usize = 15;

const ADMINISTRATION: [(&str, Icon, &str); 7] = [
    ("/admin/people", Icon::People, "People"),
    ("/admin/projects", Icon::Key, "Project access"),
    ("/admin/apps", Icon::App, "App access"),
    ("/admin/settings", Icon::Settings, "Settings"),
    ("/admin/runs", Icon::Chart, "Runs and usage"),
    ("/admin/audit", Icon::List, "Audit log"),
    ("/admin/reports", Icon::Message, "Reports"),
];

pub struct Sidebar {
    /// A member's projects or the workspaces of staff, then brains, apps and administration.
    groups: Vec<Group>,
    waiting: i64,
}

#[derive(Hash)]
struct Group {
    title: &'static str,
    add: Option<(&'static str, &'static str)>,
    links: Vec<Link>,
}

#[derive(Hash)]
struct Link {
    icon: Icon,
    name: String,
    url: Option<String>,
    children: Vec<Link>,
}

impl Link {
    fn new(icon: Icon, name: &str, url: String) -> Self {
        Self { icon, name: name.to_owned(), url: Some(url), children: Vec::new() }
    }

    fn heading(icon: Icon, name: &str, children: Vec<Link>) -> Self {
        Self { icon, name: name.to_owned(), url: None, children }
    }
}

impl Sidebar {
    pub async fn load(visit: &Visit, open_project: Option<&str>) -> Result<Self, Problem> {
        let (db, caller) = (&visit.db, &*visit.caller);
        let group = |title, links| Group { title, add: None, links };
        let mut groups = Vec::new();
        if caller.role == Role::Member {
            let workspaces = workspaces::list(db).await?;
            let name = |id| documents::display_name(caller, &workspaces, id);
            let link = |id| Link::new(documents::icon(caller, id), name(id), urls::project(id));
            groups.push(group("Projects", projects::visible(caller).iter().map(|project| link(project.id)).collect()));
        } else {
            let links = workspace_links(visit, open_project).await?;
            groups.push(Group {
                add: Some(("/workspaces/new", "New workspace or folder")),
                ..group("Workspaces", links)
            });
        }
        let brain = |id: &str| Link::new(Icon::Brain, &super::brains::title(caller, id), urls::brain(id));
        let links = brains::list(db, caller).await?.iter().map(|found| brain(&found.id)).collect();
        let add = surveys::may_survey(caller).then_some(("/brains", "New brain"));
        groups.push(Group { add, ..group("Brains", links) });

        let granted = apps::granted(db, caller).await?;
        let links = granted.iter().map(|app| Link::new(Icon::App, &app.name, format!("/apps/{}", app.id)));
        groups.push(group("Apps", links.collect()));
        let waiting = apps::pending::count(db, caller).await?;

        if caller.role == Role::Admin {
            let links = ADMINISTRATION.iter().map(|&(url, icon, name)| Link::new(icon, name, url.to_owned()));
            groups.push(group("Administration", links.collect()));
        }
        Ok(Self { groups, waiting })
    }

    pub fn stamp(&self) -> String {
        live::stamp(&(&self.groups, &self.waiting))
    }

    pub fn render(&self, visit: &Visit) -> Html {
        let here = visit.uri.path();
        let item = |url: &str, icon: Icon, name: &str, extra: Html| {
            let current = here == url || (here.starts_with(&format!("{url}/")) && !url.starts_with("/brains/"));
            html! { a.item href=(url) aria-current=[current.then_some("page")] { (icon) span.name { (name) } (extra) } }
        };
        let waiting = html! { @if self.waiting > 0 { (badge(Tone::Info, self.waiting)) } };
        html! {
            form.find action="/search" role="search" {
                (Icon::Search)
                input type="search" name="q" placeholder="Search" aria-label="Search" aria-keyshortcuts="/";
            }
            nav #places aria-label="Main" data-live=(self.stamp()) {
                (item("/", Icon::Overview, "Overview", html! {}))
                (item("/changes", Icon::Inbox, "Pending changes", waiting))
                @for group in self.groups.iter().filter(|group| !group.links.is_empty() || group.add.is_some()) {
                    h2 {
                        (group.title)
                        @if let Some((url, label)) = group.add {
                            a.button.quiet.small href=(url) aria-label=(label) title=(label) { (Icon::Plus) }
                        }
                    }
                    @if group.links.is_empty() { p { "None yet. Add one with +." } }
                    (links(&group.links, &|url, icon, name| item(url, icon, name, html! {})))
                }
            }
            footer {
                (item("/account", Icon::Person, &visit.caller.email, html! {}))
                form method="post" action="/sign-out" {
                    (visit.csrf())
                    button.quiet.small aria-label="Sign out" title="Sign out" { (Icon::SignOut) }
                }
            }
        }
    }
}

fn links(list: &[Link], item: &dyn Fn(&str, Icon, &str) -> Html) -> Html {
    html! {
        @for link in list {
            @match &link.url {
                Some(url) => (item(url, link.icon, &link.name)),
                None => .item.label { (link.icon) span.name { (link.name) } },
            }
            @if !link.children.is_empty() { .nested { (links(&link.children, item)) } }
        }
    }
}

/// Each folder with its workspaces, then the workspaces in no folder.
async fn workspace_links(visit: &Visit, open_project: Option<&str>) -> Result<Vec<Link>, Problem> {
    let (folders, workspaces) = tokio::try_join!(folders::list(&visit.db), workspaces::list(&visit.db))?;
    let knowledge = match open_project.and_then(|id| ReadPermit::for_caller(&visit.caller, id).ok()) {
        Some(permit) => Some(browse::level(&visit.db, &permit, "", "", KNOWLEDGE_ENTRIES).await?),
        None => None,
    };
    let link = |workspace: &Workspace| {
        let open = knowledge.as_ref().filter(|_| open_project == Some(&workspace.project));
        let children = open.map(|level| knowledge_section(&workspace.project, level)).into_iter().collect();
        Link { children, ..Link::new(Icon::Project, &workspace.display_name, urls::project(&workspace.project)) }
    };
    let inside = |folder: Option<&Folder>| -> Vec<Link> {
        workspaces.iter().filter(|w| w.folder_id.as_ref() == folder.map(|folder| &folder.id)).map(link).collect()
    };
    let filed = folders.iter().map(|folder| Link::heading(Icon::Folder, &folder.name, inside(Some(folder))));
    Ok(filed.chain(inside(None)).collect())
}

fn knowledge_section(project: &str, level: &Level) -> Link {
    let entries = level.entries.iter().map(|entry| {
        let (icon, url) = documents::entry_link(project, "", entry);
        Link::new(icon, &entry.name, url)
    });
    let more = level.next.as_ref().map(|_| Link::new(Icon::List, "All documents", urls::document(project, "")));
    Link::heading(Icon::List, "Knowledge", entries.chain(more).collect())
}
