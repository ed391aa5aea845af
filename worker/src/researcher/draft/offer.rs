//! The offer document: products, services, prices and customers.

use super::Findings;
use super::document::{Document, Form, Section};
use super::line::Line;
use super::not_found::{self, Area};
use crate::researcher::evidence::Claim;
use crate::researcher::extract::{Offering, Price};
use crate::researcher::language::text::{has_phrase, key};

const MAX_OFFERINGS: usize = 45;
const MAX_GUESSES: usize = 14;
const MAX_MENTIONS: usize = 26;

pub fn document(findings: &Findings) -> Document {
    let facts = &findings.facts;
    let pitch = facts.positioning.pitch.iter().chain(&facts.positioning.scope).map(Line::saying);
    let (listed, others) = ranked(&facts.offerings);
    let title = if listed.iter().all(|offering| offering.is_sure()) {
        "Products and services"
    } else {
        "What the site puts forward"
    };
    let mentions = mentions(&listed, others, &facts.prices);
    let (priced, in_words): (Vec<&Price>, Vec<_>) =
        facts.prices.iter().partition(|price| !price.claim.label.is_empty());
    let named = |lead: &str, claims: &[Claim]| (!claims.is_empty()).then(|| Line::new(lead).listing(claims));
    let customers = facts.customers.sentences.iter().map(Line::saying);
    let customers = customers
        .chain(named("Logos that it shows as customers: ", &facts.customers.logos))
        .chain(named("References and projects: ", &facts.customers.projects));
    Document {
        title: format!("{}: offer", findings.name()),
        sections: vec![
            Section::new("In its own words", Form::Paragraphs, 3, pitch),
            Section::new(title, Form::List, 26, listed.into_iter().map(described_line)),
            Section::new("Also named on the site", Form::Run("; "), 14, mentions),
            Section::new("Prices", Form::Table("Item | Price"), 12, priced.iter().map(|price| Line::row(&price.claim))),
            Section::new(
                if priced.is_empty() { "Prices" } else { "" },
                Form::List,
                2,
                in_words.iter().take(5).map(|price| Line::saying(&price.claim)),
            ),
            Section::new("Customers", Form::List, 3, customers),
        ],
        not_found: not_found::of_area(findings, Area::Offer),
    }
}

/// The lesser names that the document does not have yet. The fuller the list, the surer they must be.
fn mentions(listed: &[&Offering], others: Vec<&Offering>, prices: &[Price]) -> Vec<Line> {
    let described = listed.iter().flat_map(|offering| [&offering.name].into_iter().chain(&offering.description));
    let said: Vec<_> = described
        .map(|claim| &claim.value)
        .chain(prices.iter().map(|price| &price.claim.label))
        .map(|text| key(text))
        .collect();
    let sure = || listed.iter().filter(|offering| offering.is_sure());
    // Beside an offer that the site describes, anything less sure reads like a menu.
    let is_described = sure().filter(|offering| offering.description.is_some()).count() >= 4;
    let is_worth_naming = |other: &Offering| match sure().count() {
        _ if is_described => other.is_sure(),
        5.. => other.is_within_offer(),
        3.. => other.is_likely(),
        _ => true,
    };
    let is_variant =
        |other: &Offering| listed.iter().chain(&others).any(|first| first.is_sure() && other.is_variant_of(first));
    let others = others.iter().filter(|other| is_worth_naming(other) && !is_variant(other));
    let new =
        others.filter(|other| other.is_sure() || !said.iter().any(|said| has_phrase(said, &key(&other.name.value))));
    new.take(MAX_MENTIONS).map(|other| Line::name(&other.name)).collect()
}

/// The offerings to list and the rest: those with a card in the offer if there are enough, else the sure ones, else the
/// likeliest.
pub fn ranked(offerings: &[Offering]) -> (Vec<&Offering>, Vec<&Offering>) {
    let count = |is_so: fn(&Offering) -> bool| offerings.iter().take_while(|offering| is_so(offering)).count();
    let count = match (count(Offering::is_featured), count(Offering::is_sure)) {
        (featured @ 3.., _) => featured.min(MAX_OFFERINGS),
        (_, sure @ 1..) => sure.min(MAX_OFFERINGS),
        _ => count(Offering::is_likely).min(MAX_GUESSES),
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
