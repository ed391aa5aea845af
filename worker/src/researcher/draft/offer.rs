//! The offer document: products, services, prices and customers.

use super::Findings;
use super::document::{Document, Form, Section};
use super::line::Line;
use super::not_found::{self, Area};
use crate::researcher::extract::{Offering, Price};
use crate::researcher::language::text::{has_phrase, key};

const MAX_OFFERINGS: usize = 45;
const MAX_MENTIONS: usize = 30;

pub fn document(findings: &Findings) -> Document {
    let facts = &findings.facts;
    let pitch = facts.positioning.pitch.iter().map(Line::saying);
    let (listed, others) = ranked(&facts.offerings);
    let is_sure = listed.iter().all(|offering| offering.is_sure());
    // A name that the document already has, inside another name or as the label of a price, need not come again.
    let said: Vec<_> = listed
        .iter()
        .map(|offering| &offering.name.value)
        .chain(facts.prices.iter().map(|price| &price.claim.label))
        .map(|name| key(name))
        .collect();
    let others = others.into_iter().filter(|other| !said.iter().any(|said| has_phrase(said, &key(&other.name.value))));
    let (priced, in_words): (Vec<&Price>, Vec<_>) =
        facts.prices.iter().partition(|price| !price.claim.label.is_empty());
    let (named, described): (Vec<_>, Vec<_>) = facts.customers.iter().partition(|claim| !claim.label.is_empty());
    let customers = described.into_iter().map(Line::saying).chain(named.into_iter().map(Line::name));
    Document {
        title: format!("{}: offer", findings.name()),
        sections: vec![
            Section::new("In its own words", Form::Paragraphs, 3, pitch),
            Section::new(
                if is_sure { "Products and services" } else { "What the site puts forward" },
                Form::List,
                26,
                listed.into_iter().map(described_line),
            ),
            Section::new(
                "Also named on the site",
                Form::Run("; "),
                14,
                others.take(MAX_MENTIONS).map(|other| Line::name(&other.name)),
            ),
            Section::new("Prices", Form::Table("Item | Price"), 12, priced.iter().map(|price| Line::row(&price.claim))),
            Section::new(
                if priced.is_empty() { "Prices" } else { "" },
                Form::List,
                2,
                in_words.iter().take(4).map(|price| Line::saying(&price.claim)),
            ),
            Section::new("Customers and projects", Form::List, 5, customers),
        ],
        not_found: not_found::of_area(findings, Area::Offer),
    }
}

/// The offerings to list and the rest. A site that marks none as such has its likeliest ones listed.
pub fn ranked(offerings: &[Offering]) -> (Vec<&Offering>, Vec<&Offering>) {
    let sure = offerings.iter().take_while(|offering| offering.is_sure()).count();
    let count = if sure == 0 {
        offerings.iter().take(14).take_while(|offering| offering.is_likely()).count()
    } else {
        sure.min(MAX_OFFERINGS)
    };
    (offerings[..count].iter().collect(), offerings[count..].iter().collect())
}

fn described_line(offering: &Offering) -> Line {
    let name = Line::new("**").text(&offering.name.value).then("**").cite(&offering.name.quotes);
    match &offering.description {
        Some(text) => name.clone().then(": ").text(&text.value).cite(&text.quotes).or_shorter(name),
        None => name,
    }
}
