//! The manual that a model reads. The prose is in the Markdown files beside this one; what this connection has and
//! lacks comes from the catalog.

use std::fmt::Write;

use super::catalog::{self, CATALOG, Entry};
use crate::access::{Caller, Need, Scope};
use crate::knowledge::projects;

pub const INSTRUCTIONS: &str = include_str!("instructions.md");

struct Section {
    name: &'static str,
    /// The tools that it is about. If the caller lacks one, the section opens with why.
    tools: &'static [&'static str],
    text: &'static str,
}

const SECTIONS: [Section; 7] = [
    Section { name: "overview", tools: &[], text: INSTRUCTIONS },
    Section { name: "reading", tools: &["readDoc"], text: include_str!("reading.md") },
    Section { name: "writing", tools: &["writeDoc", "editDoc"], text: include_str!("writing.md") },
    Section { name: "permissions", tools: &[], text: include_str!("permissions.md") },
    Section { name: "workspaces", tools: &["createProject"], text: include_str!("workspaces.md") },
    Section { name: "surveys", tools: &["surveyPublicContext", "checkSurvey"], text: include_str!("surveys.md") },
    Section { name: "apps", tools: &[], text: include_str!("apps.md") },
];

#[derive(Debug, thiserror::Error)]
#[error("invalid_input:arguments_invalid (section) The sections are: {}", SECTIONS.map(|section| section.name).join(", "))]
pub struct NoSuchSection;

impl crate::error::Refusal for NoSuchSection {}

/// One section, or all.
pub fn render(caller: &Caller, wanted: Option<&str>) -> Result<String, NoSuchSection> {
    let wanted = wanted.map(str::trim).filter(|name| !name.is_empty());
    let sections = SECTIONS.iter().filter(|section| wanted.is_none_or(|name| name.eq_ignore_ascii_case(section.name)));
    let mut page = String::new();
    for section in sections {
        section.write(caller, &mut page).expect("writing to memory");
    }
    if page.is_empty() { Err(NoSuchSection) } else { Ok(page) }
}

impl Section {
    fn write(&self, caller: &Caller, page: &mut String) -> std::fmt::Result {
        writeln!(page, "## Sasha: {}\n", self.name)?;
        for reason in self.tools.iter().filter_map(|name| why_absent(catalog::find(name)?, caller)) {
            writeln!(page, "{reason}\n")?;
        }
        if self.name == "apps" {
            writeln!(page, "{}\n", granted_apps(caller))?;
        }
        writeln!(page, "{}", self.text)?;
        if self.name == "permissions" {
            describe_connection(caller, page)?;
        }
        Ok(())
    }
}

fn granted_apps(caller: &Caller) -> String {
    let ids: Vec<_> =
        caller.apps.iter().filter(|(_, grant)| grant.access.is_some()).map(|(id, _)| id.as_str()).collect();
    if !caller.holds(Scope::AppsInvoke) {
        format!("No app tool is in your list: {}.", Need::Scope(Scope::AppsInvoke).remedy())
    } else if ids.is_empty() {
        "No app tool is in your list: this person has no grant on an app (an admin can make one).".to_owned()
    } else {
        format!("This person's apps: {}.", ids.join(", "))
    }
}

fn why_absent(entry: &Entry, caller: &Caller) -> Option<String> {
    let unmet: Vec<String> = entry.needs.iter().filter(|need| !need.is_met(caller)).map(|need| need.remedy()).collect();
    (!unmet.is_empty()).then(|| format!("`{}` is not in your list: {}.", entry.name, unmet.join("; ")))
}

fn describe_connection(caller: &Caller, page: &mut String) -> std::fmt::Result {
    let on = |switch| if switch { "on" } else { "off" };
    let scopes: Vec<&str> = caller.scopes.iter().map(|scope| scope.name()).collect();
    let settings = &caller.settings;
    writeln!(page, "### This connection\n")?;
    writeln!(page, "- Role: {}. Scopes: {}.", caller.role, scopes.join(", "))?;
    if let Some(home) = caller.home() {
        writeln!(page, "- Home project: `{home}`.")?;
    }
    if caller.holds(Scope::KnowledgeRead) {
        writeln!(page, "- Projects that it can see: {}.", projects::visible(caller).len())?;
    }
    let (home, shared, research) =
        (on(settings.writing_home), on(settings.writing_shared), on(settings.research_enabled));
    writeln!(
        page,
        "- Writing in homes is {home}, writing in shared projects is {shared}, and research is {research}."
    )?;
    let present: Vec<&str> = CATALOG.iter().filter(|entry| caller.meets(entry.needs)).map(|entry| entry.name).collect();
    writeln!(page, "- Tools, apart from those of apps: {}.", present.join(", "))?;
    for reason in CATALOG.iter().filter_map(|entry| why_absent(entry, caller)) {
        writeln!(page, "- {reason}")?;
    }
    writeln!(page)
}
