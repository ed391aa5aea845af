//! The footprint document: domains, accounts, press and reviews.

use super::Findings;
use super::document::{Document, Form, Section};
use super::legal::joined;
use super::line::Line;
use super::not_found::{self, Area};
use crate::channel::Fact;
use crate::researcher::business::bare_host;
use crate::researcher::evidence::{Claim, Evidence, Quote};
use crate::researcher::extract::distinct;

const MAX_SUBDOMAINS: usize = 6;
const REGISTRATION: &[(Fact, &str)] = &[
    (Fact::Since, "Domain registered"),
    (Fact::Until, "Domain expires"),
    (Fact::Registrar, "Registrar"),
    (Fact::Registrant, "Registrant"),
];

pub fn document(findings: &Findings) -> Document {
    let (evidence, facts) = (&findings.evidence, &findings.facts);
    let website = Line::new("Website | ").code(evidence.business.host()).then(" (given by the owner)");
    let registration = evidence
        .records
        .domain
        .iter()
        .flat_map(|record| REGISTRATION.iter().filter_map(|(fact, label)| joined(record, *fact, label)));
    let domains = [website]
        .into_iter()
        .chain(subdomains(evidence).into_iter().map(|claim| coded(&claim)))
        .chain(registration.map(|claim| Line::row(&claim)));
    let contacts = facts.emails.iter().map(coded).chain(facts.phones.iter().map(Line::row));
    let reputation = &facts.reputation;
    Document {
        title: format!("{}: public footprint", findings.name()),
        sections: vec![
            Section::new("Domains and contact", Form::Table("What | Value"), 20, domains.chain(contacts)),
            Section::new("Accounts", Form::Table("Platform | Account"), 14, facts.accounts.iter().map(coded)),
            Section::new("Press and other sites", Form::List, 4, reputation.press.iter().map(Line::saying)),
            Section::new("Reviews on other sites", Form::List, 3, reputation.reviews.iter().map(Line::saying)),
            Section::new(
                "Testimonials on its own site",
                Form::List,
                2,
                reputation.testimonials.iter().map(Line::saying),
            ),
            Section::new("Its own news", Form::List, 3, reputation.news.iter().map(Line::saying)),
        ],
        not_found: not_found::of_area(findings, Area::Footprint),
    }
}

fn coded(claim: &Claim) -> Line {
    Line::default().text(&claim.label).then(" | ").code(&claim.value).cite(&claim.quotes)
}

/// The other hosts of its own that the site links to.
fn subdomains(evidence: &Evidence) -> Vec<Claim> {
    let business = &evidence.business;
    let links = evidence.pages.iter().flat_map(|page| page.content.links.iter().map(move |link| (page, link)));
    let others = links.filter(|(_, link)| business.owns(&link.url) && bare_host(&link.url) != business.host());
    let claims = others.filter(|(_, link)| link.href.contains(bare_host(&link.url))).map(|(page, link)| {
        Claim::new("Other host", bare_host(&link.url), Quote::field(page.source, "href", bare_host(&link.url)))
    });
    distinct(claims, |claim| claim.value.clone()).into_iter().take(MAX_SUBDOMAINS).collect()
}
