//! The legal document: identity, officers and ownership.

use super::Findings;
use super::document::{Document, Form, Section};
use super::line::Line;
use super::not_found::{self, Area};
use crate::channel::{Fact, Record};
use crate::researcher::evidence::{Claim, Quote};

/// The fields of a registry's record that a reader wants, and what to call them.
const RECORD_FIELDS: &[(Fact, &str)] = &[
    (Fact::Name, "Name"),
    (Fact::FormerName, "Former name"),
    (Fact::Number, "Company number"),
    (Fact::Lei, "LEI"),
    (Fact::Cik, "CIK"),
    (Fact::TaxNumber, "Tax number"),
    (Fact::Status, "Status"),
    (Fact::LegalForm, "Legal form"),
    (Fact::Jurisdiction, "Jurisdiction"),
    (Fact::Since, "Established"),
    (Fact::Until, "Dissolved"),
    (Fact::Address, "Address"),
    (Fact::Industry, "Industry"),
    (Fact::Employees, "Employees"),
    (Fact::Ticker, "Ticker"),
    (Fact::Exchange, "Exchange"),
    (Fact::LastAccounts, "Last accounts to"),
];

pub fn document(findings: &Findings) -> Document {
    let (facts, records) = (&findings.facts, &findings.evidence.records);
    let numbers = facts.identifiers.iter().map(|number| {
        Line::row(&number.claim).then(if number.is_sound {
            ""
        } else {
            " (as published; its check digits do not add up)"
        })
    });
    let details = facts.standing.iter().chain(facts.addresses.iter().map(|address| &address.claim));
    let stated = facts.name.iter().map(Line::row).chain(numbers).chain(details.map(Line::row));

    let registered = records.companies.iter().flat_map(|(registry, record)| {
        let claims = RECORD_FIELDS.iter().filter_map(|(fact, label)| joined(record, *fact, label));
        claims.map(|claim| {
            let row = Line::row(&claim);
            Line::new(registry.name()).then(" | ").then(&row.markdown).cite(&row.quotes)
        })
    });
    let from_records =
        |fact, label| records.companies.iter().filter_map(move |(_, record)| joined(record, fact, label));
    let leaders = records.officers.iter().filter_map(with_role).chain(facts.officers.iter().cloned());
    let leaders = leaders
        .chain(from_records(Fact::ChiefExecutive, "Chief executive"))
        .chain(from_records(Fact::Founder, "Founder"));
    let owners = records.owners.iter().filter_map(with_role).chain(from_records(Fact::Parent, "Parent organisation"));
    let owners =
        owners.map(|owner| Line::new("**").text(&owner.value).then("**: ").text(&owner.label).cite(&owner.quotes));

    Document {
        title: format!("{}: legal entity and ownership", findings.name()),
        sections: vec![
            Section::new("What the site states", Form::Table("Fact | Value"), 20, stated),
            Section::new("Public registers", Form::Table("Register | Fact | Value"), 16, registered),
            Section::new(
                "Officers and leaders",
                Form::Table("Role | Name"),
                10,
                leaders.map(|leader| Line::row(&leader)),
            ),
            Section::new("Ownership", Form::List, 6, owners.chain(facts.ownership.iter().map(Line::saying))),
            Section::new("Given by the owner", Form::List, 8, given(findings)),
        ],
        not_found: not_found::of_area(findings, Area::Legal),
    }
}

/// All of a record's values for one fact.
pub fn joined(record: &Record, fact: Fact, label: &str) -> Option<Claim> {
    let fields: Vec<_> = record.all(fact).take(8).collect();
    let value = fields.iter().map(|field| field.value.as_str()).collect::<Vec<_>>().join(", ");
    let quotes = fields.iter().map(|field| Quote::from(*field)).collect();
    (!fields.is_empty()).then(|| Claim { label: label.to_owned(), value, quotes })
}

/// A person or a firm, labelled with its role in words.
pub fn with_role(record: &Record) -> Option<Claim> {
    let mut claim = Claim::from_field("Listed", record.get(Fact::Name)?);
    if let Some(role) = joined(record, Fact::Role, "") {
        claim.label = role.value.replace('-', " ");
        claim.quotes.extend(role.quotes);
    }
    Some(claim)
}

fn given(findings: &Findings) -> Vec<Line> {
    let identity = &findings.evidence.business.identity;
    let fields = [
        ("Legal name", Some(&identity.legal_name)),
        ("Trading name", identity.trading_name.as_ref()),
        ("Company number", identity.company_number.as_ref()),
        ("Registry", identity.registry.as_ref()),
        ("Country", identity.country.as_ref()),
    ];
    let fields = fields.into_iter().filter_map(|(label, value)| Some((label, value?)));
    let leaders = identity.leaders.iter().map(|leader| (leader.role.as_deref().unwrap_or("Leader"), &leader.name));
    fields
        .chain(leaders)
        .map(|(label, value)| Line::default().text(label).then(": ").text(value).then(" (the owner's word)"))
        .collect()
}
