//! Where the owner's identity, the site, the registries and the brain's own documents disagree.

pub mod own_words;

use sasha_shared::protocol::Private;

use super::evidence::{Claim, Evidence, Quote};
use super::extract::identifiers::same_number;
use super::extract::standing::{FOUNDED, INCORPORATED, year};
use super::extract::{Facts, Identifier, Purpose};
use super::language::country::country;
use super::language::names::{Name, same_person};
use super::language::text::{digits, key, squash};
use crate::channel::{Fact, Field, Record, Registry};

#[derive(Debug, Clone)]
pub struct Disagreement {
    pub subject: String,
    pub sides: [Side; 2],
    /// A model saw it; no rule did.
    pub is_inferred: bool,
}

#[derive(Debug, Clone)]
pub struct Side {
    /// Who says it, with the verb: "the site says".
    pub who: String,
    pub value: String,
    pub quotes: Vec<Quote>,
}

impl Disagreement {
    fn new(subject: impl Into<String>, one: Side, other: Side) -> Self {
        Self { subject: subject.into(), sides: [one, other], is_inferred: false }
    }
}

impl Side {
    fn owner(value: &str) -> Self {
        Self { who: "the owner gave".into(), value: value.into(), quotes: Vec::new() }
    }

    fn site(claim: &Claim) -> Self {
        Self { who: "the site says".into(), value: claim.value.clone(), quotes: claim.quotes.clone() }
    }

    fn site_again(claim: &Claim) -> Self {
        Self { who: "it also says".into(), ..Self::site(claim) }
    }

    fn registry(registry: Registry, field: &Field) -> Self {
        Self { who: format!("{} has", registry.name()), value: field.value.clone(), quotes: vec![field.into()] }
    }
}

pub fn disagreements(evidence: &Evidence, facts: &Facts, private: &Private) -> Vec<Disagreement> {
    let mut found = with_identity(evidence, facts);
    found.extend(within_site(facts));
    for (registry, record) in &evidence.records.companies {
        found.extend(with_registry(evidence, facts, *registry, record));
    }
    found.extend(own_words::disagreements(evidence, facts, private));
    super::extract::distinct(found, |found| {
        let mut values = found.sides.each_ref().map(|side| squash(&side.value));
        values.sort();
        (values, found.subject.starts_with("Price").then(|| found.subject.clone()))
    })
}

fn with_identity(evidence: &Evidence, facts: &Facts) -> Vec<Disagreement> {
    let (business, identity) = (&evidence.business, &evidence.business.identity);
    let mut found = Vec::new();
    if let Some(name) = facts.name.as_ref().filter(|name| !Name::new(&name.value).agrees_with(&business.legal_name)) {
        found.push(Disagreement::new("Legal name", Side::owner(&identity.legal_name), Side::site(name)));
    }
    if let Some(given) = &identity.company_number {
        let comparable = |stated: &&Identifier| match stated.purpose {
            Purpose::Company => true,
            Purpose::Business => digits(&stated.claim.value).len() == digits(given).len(),
            Purpose::Tax | Purpose::Other => false,
        };
        let stated = facts
            .identifiers
            .iter()
            .find(comparable)
            .filter(|_| !facts.identifiers.iter().any(|stated| stated.is(given)));
        found.extend(
            stated.map(|stated| Disagreement::new("Company number", Side::owner(given), Side::site(&stated.claim))),
        );
        for name in evidence.records.strangers.iter().filter_map(|record| record.get(Fact::Name)).take(1) {
            let holder = Side {
                who: "the register has that number for".into(),
                value: name.value.clone(),
                quotes: vec![name.into()],
            };
            found.push(Disagreement::new("Company number", Side::owner(given), holder));
        }
    }
    if let Some((given, code)) = identity.country.as_deref().and_then(|given| Some((given, country(given)?))) {
        let mut registrations = facts.numbers_for(&[Purpose::Company]).filter(|number| number.country.is_some());
        let abroad = registrations.clone().next().filter(|_| registrations.all(|number| number.country != Some(code)));
        let side = |number: &Identifier| Side {
            who: format!("the site has a number from {}:", number.country.unwrap_or_default()),
            ..Side::site(&number.claim)
        };
        found.extend(abroad.map(|number| Disagreement::new("Country", Side::owner(given), side(number))));
    }
    // Only a register's list is complete, and only a director has to be on it.
    let officers: Vec<_> = evidence.records.officers.iter().filter_map(|officer| officer.get(Fact::Name)).collect();
    let directors = identity.leaders.iter().filter(|leader| {
        leader.role.as_deref().is_some_and(|role| ["director", "managing director"].contains(&key(role).as_str()))
    });
    for leader in directors.filter(|leader| {
        !officers.is_empty() && !officers.iter().any(|officer| same_person(&officer.value, &leader.name))
    }) {
        let listed = Side {
            who: "Companies House lists only".into(),
            value: officers.iter().map(|officer| officer.value.as_str()).collect::<Vec<_>>().join("; "),
            quotes: officers.iter().map(|officer| Quote::from(*officer)).collect(),
        };
        found.push(Disagreement::new("Director", Side::owner(&leader.name), listed));
    }
    found
}

fn within_site(facts: &Facts) -> Vec<Disagreement> {
    let mut found = Vec::new();
    for (index, number) in facts.identifiers.iter().enumerate() {
        let first = facts.identifiers[..index].iter().find(|first| first.competes_with(number));
        let first = first.filter(|first| !first.is(&number.claim.value));
        found.extend(first.map(|first| {
            Disagreement::new(&first.claim.label, Side::site(&first.claim), Side::site_again(&number.claim))
        }));
    }
    if let [first, second, ..] = facts.standing.iter().filter(|claim| claim.label == FOUNDED).collect::<Vec<_>>()[..] {
        found.push(Disagreement::new("Founding year", Side::site(first), Side::site_again(second)));
    }
    if let [first, second, ..] = facts.addresses.iter().filter(|address| address.is_registered).collect::<Vec<_>>()[..]
    {
        found.push(Disagreement::new("Registered office", Side::site(&first.claim), Side::site_again(&second.claim)));
    }
    found
}

fn with_registry(evidence: &Evidence, facts: &Facts, registry: Registry, record: &Record) -> Vec<Disagreement> {
    let identity = &evidence.business.identity;
    let mut found = Vec::new();
    // Wikidata is no register: its names and dates are the popular ones.
    if registry == Registry::Wikidata {
        return found;
    }
    let mut report = |subject: &str, side: Option<Side>, field: &Field| {
        found.extend(side.map(|side| Disagreement::new(subject, side, Side::registry(registry, field))));
    };
    if let Some(name) =
        record.get(Fact::Name).filter(|name| !Name::new(&name.value).agrees_with(&evidence.business.legal_name))
    {
        report("Legal name", Some(Side::owner(&identity.legal_name)), name);
    }
    if let Some(number) = record.get(Fact::Number) {
        let given = identity.company_number.as_deref().filter(|given| !same_number(given, &number.value));
        report("Company number", given.map(Side::owner), number);
        let stated = facts
            .numbers_for(&[Purpose::Company])
            .next()
            .filter(|_| !facts.identifiers.iter().any(|stated| stated.is(&number.value)));
        report("Company number", stated.map(|stated| Side::site(&stated.claim)), number);
    }
    if let Some(since) = record.get(Fact::Since) {
        let stated =
            facts.standing.iter().find(|claim| claim.label == INCORPORATED && year(&claim.value) != year(&since.value));
        report("Incorporation", stated.map(Side::site), since);
    }
    if let Some(address) = record.get(Fact::Address) {
        let is_listed =
            |postcode: &str| record.all(Fact::Address).any(|part| squash(&part.value).contains(&squash(postcode)));
        let stated = facts.addresses.iter().find(|stated| stated.is_registered && !is_listed(&stated.postcode));
        report("Registered office", stated.map(|stated| Side::site(&stated.claim)), address);
    }
    let is_closed = |status: &&Field| ["dissolved", "liquidation", "inactive"].contains(&key(&status.value).as_str());
    if let Some(status) = record.get(Fact::Status).filter(is_closed) {
        report(
            "Status",
            Some(Side { who: "the owner gave as a going business".into(), ..Side::owner(&identity.legal_name) }),
            status,
        );
    }
    found
}
