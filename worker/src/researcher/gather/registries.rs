//! Asks the registries, and keeps a record only if its number, its domain, or its full name and country tie it.

use std::io;

use crate::channel::{Broker, Fact, Lookup, Record, Registry};
use crate::researcher::business::Business;
use crate::researcher::evidence::{Evidence, Missed};
use crate::researcher::extract::identifiers::same_number;
use crate::researcher::extract::{Facts, Purpose, distinct};
use crate::researcher::language::country::{Country, country};
use crate::researcher::language::names::Name;
use crate::researcher::language::text::{digits, squash};

const MAX_NUMBERS: usize = 3;

/// What is known about the business before the registries are asked.
struct Known {
    country: Option<Country>,
    /// From the site: company numbers, and any LEI or CIK.
    stated: Vec<String>,
    given: Option<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Tie {
    StatedNumber,
    GivenNumber,
    Domain,
    NameAndCountry,
}

pub fn consult(broker: &mut Broker, available: &[Registry], evidence: &mut Evidence, facts: &Facts) -> io::Result<()> {
    let stated = facts.numbers_for(&[Purpose::Company, Purpose::Business, Purpose::Other]);
    let known = Known {
        country: facts.country(evidence),
        stated: stated.map(|identifier| identifier.claim.value.clone()).collect(),
        given: evidence.business.identity.company_number.clone(),
    };
    let mut ask = |evidence: &mut Evidence, mut lookups: Vec<Lookup>| -> io::Result<Vec<(Lookup, Vec<Record>)>> {
        lookups.retain(|lookup| available.contains(&lookup.registry()));
        let replies = broker.call_all(lookups.clone())?;
        let answered = lookups.into_iter().zip(replies).filter_map(|(lookup, reply)| {
            let records = reply.map_err(|reason| evidence.miss(Missed::Registry(lookup.registry()), None, reason));
            Some((lookup, records.ok()?))
        });
        Ok(answered.collect())
    };

    let lookups = first_lookups(&evidence.business, &known, facts);
    let answers = ask(evidence, lookups)?;
    let mut further = Vec::new();
    for &registry in available {
        let answers: Vec<_> = answers.iter().filter(|(lookup, _)| lookup.registry() == registry).collect();
        let mut records = answers.iter().flat_map(|(_, records)| records);
        if registry == Registry::Rdap {
            evidence.records.domain = records.next().cloned();
            continue;
        }
        let is_stranger = |record: &&Record| known.is_stranger(record, registry, &evidence.business);
        evidence.records.strangers.extend(records.clone().find(is_stranger).cloned());
        match known.best(records, registry, &evidence.business) {
            Some(record) => {
                further.extend(further_lookups(registry, record));
                evidence.records.companies.push((registry, record.clone()));
            }
            None if answers.is_empty() || evidence.gaps.iter().any(|gap| gap.missed == Missed::Registry(registry)) => {}
            None => evidence.records.silent.push(registry),
        }
    }
    further.retain(|lookup| !answers.iter().any(|(asked, _)| asked == lookup));
    for (lookup, mut records) in ask(evidence, further)? {
        let found = &mut evidence.records;
        match lookup {
            Lookup::CompaniesHouseOfficers(_) => found.officers = records,
            Lookup::CompaniesHouseControl(_) | Lookup::GleifParents(_) => found.owners.extend(records),
            // The full record replaces the brief one that a search by name gave.
            _ => {
                let brief = found.companies.iter_mut().find(|(registry, _)| *registry == lookup.registry());
                if let Some(((_, brief), full)) = brief.zip(records.pop()) {
                    *brief = full;
                }
            }
        }
    }
    list_sources(evidence);
    Ok(())
}

fn first_lookups(business: &Business, known: &Known, facts: &Facts) -> Vec<Lookup> {
    let name = facts.name.as_ref().map_or(&business.identity.legal_name, |name| &name.value);
    let may_be_in = |country| known.country.is_none_or(|own| own == country);
    let on_site = facts.numbers_for(&[Purpose::Company]).map(|identifier| &identifier.claim.value);
    let numbers =
        distinct(known.given.iter().chain(on_site), |number| squash(number).trim_start_matches('0').to_owned());
    let mut lookups = vec![Lookup::GleifByName(name.clone())];
    for number in numbers.into_iter().take(MAX_NUMBERS) {
        let compact = squash(number).to_uppercase();
        let is_british =
            may_be_in("GB") && (6..=8).contains(&compact.len()) && digits(number).len() + 2 >= compact.len();
        let padded = format!("{compact:0>8}");
        lookups.push(Lookup::GleifByNumber(match compact.len() {
            _ if is_british => padded.clone(),
            9 | 14 if known.country == Some("FR") => digits(number).chars().take(9).collect(),
            _ => number.clone(),
        }));
        lookups.extend(is_british.then_some(Lookup::CompaniesHouseProfile(padded)));
    }
    lookups.extend((known.country == Some("GB")).then(|| Lookup::CompaniesHouseByName(name.clone())));
    lookups.extend(may_be_in("US").then(|| Lookup::EdgarByName(name.clone())));
    let ciks = facts.identifiers.iter().filter(|identifier| identifier.claim.label.contains("CIK"));
    lookups.extend(ciks.take(1).map(|cik| Lookup::EdgarByCik(cik.claim.value.clone())));
    let known_as = business.identity.trading_name.clone();
    lookups.push(Lookup::WikidataByName(known_as.unwrap_or_else(|| without_form(name))));
    // Under a platform's suffix, such as github.io, the registration is the platform's.
    let domain =
        psl::domain(business.host().as_bytes()).filter(|domain| domain.suffix().typ() != Some(psl::Type::Private));
    let domain = domain.and(psl::domain_str(business.host())).filter(|domain| business.owns_host(domain));
    lookups.extend(domain.map(|domain| Lookup::Rdap(domain.to_owned())));
    lookups
}

fn without_form(name: &str) -> String {
    let core = Name::new(name).find_in(name).into_iter().next();
    core.map_or(name, |core| &name[core]).to_owned()
}

fn further_lookups(registry: Registry, record: &Record) -> Vec<Lookup> {
    match (registry, record.get(Fact::Number), record.get(Fact::Lei)) {
        (Registry::CompaniesHouse, Some(number), _) => {
            let lookups =
                [Lookup::CompaniesHouseProfile, Lookup::CompaniesHouseOfficers, Lookup::CompaniesHouseControl];
            lookups.map(|lookup| lookup(number.value.clone())).into()
        }
        (Registry::Gleif, _, Some(lei)) => vec![Lookup::GleifParents(lei.value.clone())],
        _ => Vec::new(),
    }
}

impl Known {
    /// The record with the strongest tie. Two live records that share only the name are both left out.
    fn best<'a>(
        &self,
        records: impl Iterator<Item = &'a Record>,
        registry: Registry,
        business: &Business,
    ) -> Option<&'a Record> {
        let mut tied: Vec<_> =
            records.filter_map(|record| Some((self.tie(record, registry, business)?, record))).collect();
        let is_closed = |record: &Record| record.get(Fact::Until).is_some();
        tied.sort_by(|one, other| (&one.0, is_closed(one.1)).cmp(&(&other.0, is_closed(other.1))));
        match tied.as_slice() {
            [(Tie::NameAndCountry, _), (_, second), ..] if !is_closed(second) => None,
            tied => tied.first().map(|(_, record)| *record),
        }
    }

    fn tie(&self, record: &Record, registry: Registry, business: &Business) -> Option<Tie> {
        let is_named = bears_name(record, business);
        let in_country = self.country.is_some() && self.country == country_of(record, registry);
        let abroad = self.country.is_some() && country_of(record, registry).is_some() && !in_country;
        let has_site = record.all(Fact::Website).any(|site| site.value.parse().is_ok_and(|url| business.owns(&url)));
        let has_full_name = record.get(Fact::Name).is_some_and(|name| {
            let name = Name::new(&name.value);
            business.names().iter().any(|own| own.form.is_some() && own.form == name.form && own.core() == name.core())
        });
        // Only Companies House keeps names unique, so elsewhere another number means another firm.
        let contradicts =
            registry != Registry::CompaniesHouse && !self.stated.is_empty() && record.get(Fact::Number).is_some();
        if self.stated.iter().any(|number| has_number(record, number))
            && !abroad
            && (is_named || in_country && self.stated.len() == 1)
        {
            Some(Tie::StatedNumber)
        } else if self.given.as_ref().is_some_and(|number| has_number(record, number)) && !abroad && is_named {
            Some(Tie::GivenNumber)
        } else if has_site && record.get(Fact::Name).is_some_and(|name| business.resembles(&name.value)) {
            Some(Tie::Domain)
        } else {
            (has_full_name && in_country && !contradicts).then_some(Tie::NameAndCountry)
        }
    }

    /// The owner's number leads to a firm of another name in the same country.
    fn is_stranger(&self, record: &Record, registry: Registry, business: &Business) -> bool {
        let under_given_number = self.given.as_ref().is_some_and(|number| has_number(record, number));
        under_given_number
            && self.country == country_of(record, registry)
            && self.tie(record, registry, business).is_none()
    }
}

fn has_number(record: &Record, number: &str) -> bool {
    let mut numbers = record.fields.iter().filter(|field| matches!(field.fact, Fact::Number | Fact::Lei | Fact::Cik));
    numbers.any(|field| same_number(&field.value, number))
}

fn bears_name(record: &Record, business: &Business) -> bool {
    let mut names =
        record.fields.iter().filter(|field| matches!(field.fact, Fact::Name | Fact::FormerName | Fact::OtherName));
    names.any(|name| business.is_named(&name.value))
}

fn country_of(record: &Record, registry: Registry) -> Option<Country> {
    match registry {
        Registry::CompaniesHouse => Some("GB"),
        Registry::Edgar => Some("US"),
        _ => country(&record.get(Fact::Country)?.value),
    }
}

fn list_sources(evidence: &mut Evidence) {
    let records = &evidence.records;
    let companies = records.companies.iter().map(|(registry, record)| (format!("{} record", registry.name()), record));
    let others = [
        ("Register of officers", &records.officers[..]),
        ("Register of owners", &records.owners),
        ("Record of another firm", &records.strangers),
        ("Domain registration (RDAP)", records.domain.as_slice()),
    ];
    let others =
        others.into_iter().flat_map(|(name, records)| records.iter().map(move |record| (name.to_owned(), record)));
    for (name, record) in companies.chain(others) {
        for field in &record.fields {
            evidence.sources.entry(field.source).or_insert_with(|| name.clone());
        }
    }
}
