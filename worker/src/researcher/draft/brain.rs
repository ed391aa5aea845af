//! The brain: one screen that sums up the business and links to the other documents.

use sasha_shared::brain::BrainDoc;

use super::document::{Document, Form, Section};
use super::legal::{joined, with_role};
use super::line::Line;
use super::{Findings, not_found, offer};
use crate::channel::Fact;
use crate::researcher::evidence::Claim;
use crate::researcher::extract::Purpose;
use crate::researcher::language::text::word_count;

const NEIGHBOURS: [(BrainDoc, &str); 6] = [
    (BrainDoc::Legal, "Legal entity and ownership"),
    (BrainDoc::Offer, "Offer, prices and customers"),
    (BrainDoc::Market, "Market position and competitors"),
    (BrainDoc::Footprint, "Public footprint"),
    (BrainDoc::Synthesis, "What matters, inconsistencies and questions"),
    (BrainDoc::Citations, "Sources"),
];

pub fn document(findings: &Findings) -> Document {
    let facts = &findings.facts;
    let row = |claim: &Claim| {
        let mut sides = findings.disagreements.iter().flat_map(|disagreement| &disagreement.sides);
        let is_disputed = sides.any(|side| side.value == claim.value);
        Line::row(claim).then(if is_disputed { " (disputed: see the synthesis)" } else { "" })
    };
    let name = match facts.name.clone().or_else(|| registered(findings, Fact::Name, "Legal name")) {
        Some(name) => row(&name),
        None => Line::new("Legal name | ").text(findings.name()).then(" (given by the owner)"),
    };
    let several =
        |label: &str, claims: Vec<&Claim>| (!claims.is_empty()).then(|| Line::new(label).then(" | ").listing(claims));
    let (offerings, _) = offer::ranked(&facts.offerings);
    let offerings = offerings.iter().filter(|offering| offering.is_sure()).take(6).map(|offering| &offering.name);
    let leaders = leaders(findings);
    let rows = [
        Some(name),
        number(findings).as_ref().map(row),
        founded(findings).as_ref().map(row),
        address(findings).as_ref().map(row),
        several("Led by", leaders.iter().take(4).collect()),
        several("Offers", offerings.collect()),
        Some(Line::new("Website | ").code(findings.evidence.business.host()).then(" (given by the owner)")),
        facts.emails.first().map(|email| Line::new("E-mail | ").code(&email.value).cite(&email.quotes)),
    ];
    let links = NEIGHBOURS.iter().map(|(doc, text)| Line::new(&format!("[{text}]({})", doc.file_name())));
    let pitch = &facts.positioning.pitch;
    let pitch = pitch.iter().rev().find(|claim| word_count(&claim.value) >= 10).or(pitch.first()).map(Line::saying);
    Document {
        title: findings.name().to_owned(),
        sections: vec![
            Section::new("In its own words", Form::Paragraphs, 2, pitch),
            Section::new("At a glance", Form::Table("Fact | Value"), 8, rows.into_iter().flatten()),
            Section::new("Read on", Form::List, 6, links),
        ],
        not_found: not_found::in_brief(findings),
    }
}

pub fn registered(findings: &Findings, fact: Fact, label: &str) -> Option<Claim> {
    findings.evidence.records.companies.iter().find_map(|(_, record)| joined(record, fact, label))
}

pub fn number(findings: &Findings) -> Option<Claim> {
    let stated = findings.facts.numbers_for(&[Purpose::Company, Purpose::Business]).next();
    stated.map(|number| number.claim.clone()).or_else(|| registered(findings, Fact::Number, "Company number"))
}

pub fn founded(findings: &Findings) -> Option<Claim> {
    findings.facts.founded().cloned().or_else(|| registered(findings, Fact::Since, "Established"))
}

fn address(findings: &Findings) -> Option<Claim> {
    let stated = findings.facts.addresses.first();
    stated.map(|address| address.claim.clone()).or_else(|| registered(findings, Fact::Address, "Address"))
}

/// The register's officers, or else those whom the site names.
pub fn leaders(findings: &Findings) -> Vec<Claim> {
    let listed: Vec<_> = findings.evidence.records.officers.iter().filter_map(with_role).collect();
    if listed.is_empty() { findings.facts.officers.clone() } else { listed }
}
