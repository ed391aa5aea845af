//! The synthesis: what matters, the inconsistencies, and questions for the owner.

use super::document::{Document, Form, Section};
use super::line::Line;
use super::{Findings, brain, not_found, offer};
use crate::channel::Fact;
use crate::researcher::compare::Disagreement;
use crate::researcher::evidence::Claim;
use crate::researcher::extract::{Price, distinct};
use crate::researcher::language::text::word_count;

pub const INCONSISTENCIES: &str = "Inconsistencies";

pub fn document(findings: &Findings) -> Document {
    let inconsistencies =
        Section::new(INCONSISTENCIES, Form::List, 20, findings.disagreements.iter().map(inconsistency));
    let notes = findings.private.owner_notes.iter().filter(|notes| !notes.trim().is_empty());
    let notes = notes.map(|notes| Line::new("The owner's own words, not checked: ").quoted(notes));
    Document {
        title: format!("{}: synthesis", findings.name()),
        sections: vec![
            Section::new("What matters", Form::List, 8, what_matters(findings)),
            Section { when_empty: Some("None found."), ..inconsistencies },
            Section::new("From the owner", Form::Paragraphs, 1, notes),
            Section::new("Questions for the owner", Form::List, 6, questions(findings)),
        ],
        not_found: not_found::in_brief(findings),
    }
}

pub fn inconsistency(disagreement: &Disagreement) -> Line {
    let line = Line::new("**").text(&disagreement.subject).then("**");
    let line = line.then(if disagreement.is_inferred { " (the model's inference): " } else { ": " });
    let sides = disagreement.sides.iter().zip([", but ", "."]);
    sides.fold(line, |line, (side, end)| {
        let line = line.text(&side.who).then(" ");
        let line = if word_count(&side.value) > 3 { line.quoted(&side.value) } else { line.text(&side.value) };
        line.then(end).cite(&side.quotes)
    })
}

fn what_matters(findings: &Findings) -> Vec<Line> {
    let facts = &findings.facts;
    let point =
        |lead: &str, claims: Vec<&Claim>| (!claims.is_empty()).then(|| Line::new(lead).listing(claims).then("."));
    let (offerings, _) = offer::ranked(&facts.offerings);
    let offerings = offerings.iter().filter(|offering| offering.is_sure()).take(4).map(|offering| &offering.name);
    let customers = facts.customers.logos.iter().take(5);
    let strengths: Vec<_> = facts.positioning.strengths.iter().take(4).map(title_of).collect();
    let points = [
        registration(findings),
        brain::founded(findings).map(|claim| {
            Line::new("**Age.** ").text(&claim.label).then(" ").text(&claim.value).then(".").cite(&claim.quotes)
        }),
        point("**People.** Its leaders include ", brain::leaders(findings).iter().take(4).collect()),
        point("**Offer.** It leads with ", offerings.collect()),
        price_range(&facts.prices),
        point("**Claimed edge.** It stresses ", strengths.iter().collect()),
        point("**Proof.** Customers that it shows include  ", customers.collect()),
    ];
    let mut points: Vec<_> = points.into_iter().flatten().collect();
    let is_confirmed = !findings.evidence.records.companies.is_empty() || !findings.evidence.elsewhere.is_empty();
    points.extend((!is_confirmed).then(|| {
        Line::new("**Evidence.** All of this is the business's own word: no register or other site confirmed it.")
    }));
    points
}

/// A strength without its explanation.
fn title_of(strength: &Claim) -> Claim {
    let value = if strength.label.is_empty() { &strength.value } else { &strength.label };
    Claim { label: String::new(), value: value.trim_end_matches('.').to_owned(), quotes: strength.quotes[..1].to_vec() }
}

fn registration(findings: &Findings) -> Option<Line> {
    let number = brain::number(findings)?;
    let line = Line::new("**Identity.** It is registered under number ").text(&number.value).cite(&number.quotes);
    Some(match brain::registered(findings, Fact::Status, "") {
        Some(status) => line.then(", with the status ").quoted(&status.value).then(".").cite(&status.quotes),
        None => line.then("."),
    })
}

fn price_range(prices: &[Price]) -> Option<Line> {
    let currency = prices.first()?.amount.currency;
    let listed = prices.iter().filter(|price| !price.claim.label.is_empty() && price.amount.currency == currency);
    let (low, high) =
        (listed.clone().min_by_key(|price| price.amount.cents)?, listed.max_by_key(|price| price.amount.cents)?);
    let add = |line: Line, price: &Price| {
        line.text(&price.claim.value).then(" (").text(&price.claim.label).then(")").cite(&price.claim.quotes)
    };
    Some(if low.amount == high.amount {
        add(Line::new("**Prices.** It publishes a price of "), low).then(".")
    } else {
        add(add(Line::new("**Prices.** Published prices range between "), low).then(" and "), high).then(".")
    })
}

fn questions(findings: &Findings) -> Vec<Line> {
    let subjects =
        distinct(findings.disagreements.iter().map(|disagreement| &disagreement.subject), |subject| *subject);
    let disputed = subjects
        .into_iter()
        .take(4)
        .map(|subject| Line::default().text(subject).then(": which of the values above is right?"));
    let unsound = findings.facts.identifiers.iter().filter(|number| !number.is_sound).map(|number| {
        Line::new("Is ")
            .text(&number.claim.value)
            .then(" mistyped on the site? Its check digits do not add up.")
            .cite(&number.claim.quotes)
    });
    let missing =
        not_found::sought(findings).into_iter().filter(|sought| !sought.is_found).filter_map(|sought| sought.question);
    disputed.chain(unsound).chain(missing.map(Line::new)).collect()
}
