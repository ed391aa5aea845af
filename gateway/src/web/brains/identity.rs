//! The form in which an owner confirms who the business is.

use maud::{Html, html};
use serde::Deserialize;
use uuid::Uuid;

use crate::surveys::{Brain, GivenIdentity, GivenLeader, Run, Status};
use crate::web::urls;
use crate::web::visit::Visit;
use crate::web::widgets::Field;

/// Not a comma, which names have too.
const BEFORE_ROLE: &str = " - ";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct IdentityForm {
    /// Made with the form, so that sending it twice starts one run.
    pub run_id: String,
    legal_name: String,
    website: String,
    trading_name: String,
    company_number: String,
    registry: String,
    country: String,
    leaders: String,
    owner_notes: String,
}

impl IdentityForm {
    /// Filled in from the last run. If that one did not complete, this is its next attempt.
    pub fn after(last: Option<&Run>) -> Self {
        let unfinished = last.filter(|run| run.status != Status::Completed);
        let run_id = unfinished.map_or_else(|| Uuid::new_v4().to_string(), |run| run.run_id.clone());
        let Some(confirmed) = last.map(|run| run.identity.clone()) else { return Self { run_id, ..Self::default() } };
        let identity = confirmed.public;
        let leaders = identity.leaders.into_iter().map(|leader| match leader.role {
            Some(role) => format!("{}{BEFORE_ROLE}{role}\n", leader.name),
            None => leader.name + "\n",
        });
        Self {
            run_id,
            legal_name: identity.legal_name,
            website: identity.website.into(),
            trading_name: identity.trading_name.unwrap_or_default(),
            company_number: identity.company_number.unwrap_or_default(),
            registry: identity.registry.unwrap_or_default(),
            country: identity.country.unwrap_or_default(),
            leaders: leaders.collect(),
            owner_notes: confirmed.owner_notes.unwrap_or_default(),
        }
    }

    pub fn identity(&self) -> GivenIdentity {
        let leaders = self.leaders.lines().filter(|line| !line.trim().is_empty()).map(|line| {
            let (name, role) = line.split_once(BEFORE_ROLE).unwrap_or((line, ""));
            GivenLeader { name: name.to_owned(), role: Some(role.to_owned()) }
        });
        GivenIdentity {
            legal_name: self.legal_name.clone(),
            website: self.website.clone(),
            trading_name: Some(self.trading_name.clone()),
            company_number: Some(self.company_number.clone()),
            registry: Some(self.registry.clone()),
            country: Some(self.country.clone()),
            leaders: Some(leaders.collect()),
            owner_notes: Some(self.owner_notes.replace("\r\n", "\n")),
        }
    }

    pub fn render(&self, visit: &Visit, brain: &Brain) -> Html {
        let leaders = Field::new("leaders", "Leaders", &self.leaders).placeholder("Sam Okafor - Managing director");
        let notes = Field::new("ownerNotes", "Your notes", &self.owner_notes);
        html! {
            section {
                h2 { @if brain.last_run.is_some() { "Survey again" } @else { "Confirm who the business is" } }
                p.muted {
                    "The survey takes these details on trust. It needs the first two. "
                    "It never replaces a document: for one that exists, you get a suggestion."
                }
                form.stack.panel method="post" action=(urls::brain(&brain.brain)) {
                    (visit.csrf())
                    input type="hidden" name="runId" value=(self.run_id);
                    .columns.pairs {
                        (Field::new("legalName", "Legal name", &self.legal_name).placeholder("Northwind Advisory Ltd").required())
                        (Field::new("website", "Website", &self.website).placeholder("example.com").required())
                        (Field::new("tradingName", "Trading name", &self.trading_name))
                        (Field::new("companyNumber", "Company number", &self.company_number))
                        (Field::new("registry", "Registry", &self.registry).placeholder("Companies House"))
                        (Field::new("country", "Country", &self.country))
                        (leaders.hint("One on each line, with any role after a dash.").textarea())
                        (notes.hint("They never go to the web, but the operator's model sees them.").textarea())
                    }
                    .actions { button.primary type="submit" { "Confirm and start the survey" } }
                }
            }
        }
    }
}

/// What to correct, from the tool's names for the fields that are wrong.
pub fn advice(fields: &[String]) -> &'static str {
    match fields.first().and_then(|field| field.split('.').nth(1)) {
        Some("legalName") => "Give the legal name, in at most 300 characters.",
        Some("website") => "Give the website as an address, such as example.com.",
        Some("ownerNotes") => "Your notes can have at most 1,000 characters.",
        Some("leaders") => "Name at most 50 leaders, each on a line of at most 300 characters.",
        Some(_) => {
            "The trading name, company number, registry and country each take one line of at most 300 characters."
        }
        None => "This form is incomplete. Reload the page and send it again.",
    }
}
