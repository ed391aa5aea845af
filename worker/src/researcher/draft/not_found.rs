//! The closing section of each document: what was looked for in vain, apart from what could not be checked.

use super::Findings;
use super::line::escape;
use crate::channel::{Fact, Registry};
use crate::researcher::evidence::{Gap, Missed};
use crate::researcher::extract::{Purpose, distinct};
use crate::researcher::language::topic::Topic;

const MAX_GAPS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Area {
    Legal,
    Offer,
    Market,
    Footprint,
}

/// Something that the survey looks for.
pub struct Sought {
    pub name: &'static str,
    area: Area,
    pub is_found: bool,
    /// Where it would be. If that could not be checked, the fact cannot be called missing.
    place: Missed,
    /// What to ask the owner if it is missing and matters to a reader.
    pub question: Option<&'static str>,
}

pub fn sought(findings: &Findings) -> Vec<Sought> {
    let (facts, records) = (&findings.facts, &findings.evidence.records);
    let registered = |fact| records.companies.iter().any(|(_, record)| record.get(fact).is_some());
    let has_number = |purposes: &[Purpose]| facts.numbers_for(purposes).next().is_some();
    let page = |topic| Missed::Page(Some(topic));
    let (legal, about, offer) = (page(Topic::Imprint), page(Topic::About), page(Topic::Offer));
    let (position, reputation) = (&facts.positioning, &facts.reputation);
    let entry = |name, area, is_found, place, question: &'static str| Sought {
        name,
        area,
        is_found,
        place,
        question: Some(question).filter(|text| !text.is_empty()),
    };
    vec![
        entry(
            "Company number",
            Area::Legal,
            has_number(&[Purpose::Company, Purpose::Business]) || registered(Fact::Number),
            legal,
            "Under which number is the business registered, and should the site state it?",
        ),
        entry("VAT or tax number", Area::Legal, has_number(&[Purpose::Tax]) || registered(Fact::TaxNumber), legal, ""),
        entry(
            "Postal address",
            Area::Legal,
            !facts.addresses.is_empty() || registered(Fact::Address),
            legal,
            "Where is the business based?",
        ),
        entry(
            "Founding date",
            Area::Legal,
            facts.founded().is_some() || registered(Fact::Since),
            about,
            "When was the business founded?",
        ),
        entry(
            "Directors or officers",
            Area::Legal,
            !facts.officers.is_empty() || !records.officers.is_empty() || registered(Fact::ChiefExecutive),
            legal,
            "Who leads the business?",
        ),
        entry(
            "Owners or parent company",
            Area::Legal,
            !facts.ownership.is_empty() || !records.owners.is_empty() || registered(Fact::Parent),
            Missed::Registry(Registry::CompaniesHouse),
            "Who owns the business, and in what shares?",
        ),
        entry(
            "A list of products or services",
            Area::Offer,
            !facts.offerings.is_empty(),
            offer,
            "What exactly does the business sell?",
        ),
        entry("Prices", Area::Offer, !facts.prices.is_empty(), page(Topic::Pricing), "How is the offer priced?"),
        entry(
            "Named customers",
            Area::Offer,
            !facts.customers.is_empty(),
            page(Topic::Customers),
            "Which customers can be named as references?",
        ),
        entry(
            "A description of the business",
            Area::Market,
            !position.pitch.is_empty() || !position.story.is_empty(),
            about,
            "",
        ),
        entry("Certifications or awards", Area::Market, !position.credentials.is_empty(), about, ""),
        entry(
            "Competitors",
            Area::Market,
            !reputation.competitors.is_empty(),
            Missed::Search,
            "Whom does the business compete with, and why do customers choose it?",
        ),
        entry("E-mail address", Area::Footprint, !facts.emails.is_empty(), page(Topic::Contact), ""),
        entry("Social media accounts", Area::Footprint, !facts.accounts.is_empty(), page(Topic::Home), ""),
        entry("Press coverage", Area::Footprint, !reputation.press.is_empty(), Missed::Search, ""),
        entry("Independent reviews", Area::Footprint, !reputation.reviews.is_empty(), Missed::Search, ""),
    ]
}

impl Area {
    fn is_touched_by(self, gap: &Gap) -> bool {
        match gap.missed {
            Missed::Scripts | Missed::Page(Some(Topic::Home)) => true,
            Missed::Page(Some(Topic::Imprint | Topic::Terms | Topic::Team)) => self == Self::Legal,
            Missed::Page(Some(Topic::Contact)) => matches!(self, Self::Legal | Self::Footprint),
            Missed::Page(Some(Topic::About)) => matches!(self, Self::Legal | Self::Market),
            Missed::Page(Some(Topic::Audience | Topic::Strengths)) => self == Self::Market,
            Missed::Page(Some(Topic::News | Topic::Reviews)) | Missed::Registry(Registry::Rdap) => {
                self == Self::Footprint
            }
            Missed::Page(_) => self == Self::Offer,
            Missed::Registry(_) => self == Self::Legal,
            Missed::Search => matches!(self, Self::Market | Self::Footprint),
        }
    }
}

pub fn of_area(findings: &Findings, area: Area) -> String {
    let sought = sought(findings).into_iter().filter(|sought| sought.area == area);
    let silent = findings.evidence.records.silent.iter().filter(|_| area == Area::Legal);
    let silent = silent.map(|registry| format!("A record in {}", registry.name()));
    section(
        findings,
        sought.collect(),
        silent.collect(),
        findings.evidence.gaps.iter().filter(|gap| area.is_touched_by(gap)),
    )
}

/// For the documents that sum up the others: only what a reader would ask about.
pub fn in_brief(findings: &Findings) -> String {
    let sought = sought(findings).into_iter().filter(|sought| sought.question.is_some());
    let is_major =
        |gap: &&Gap| matches!(gap.missed, Missed::Scripts | Missed::Page(Some(Topic::Home | Topic::Imprint)));
    section(findings, sought.collect(), Vec::new(), findings.evidence.gaps.iter().filter(is_major))
}

pub fn sources(findings: &Findings) -> String {
    let silent = findings.evidence.records.silent.iter().map(|registry| format!("A record in {}", registry.name()));
    section(findings, Vec::new(), silent.collect(), findings.evidence.gaps.iter())
}

fn section<'a>(
    findings: &Findings,
    sought: Vec<Sought>,
    also_missing: Vec<String>,
    gaps: impl Iterator<Item = &'a Gap>,
) -> String {
    let (mut missing, mut unchecked, mut explained) = (Vec::new(), Vec::new(), Vec::new());
    for sought in sought.iter().filter(|sought| !sought.is_found) {
        let hides = |gap: &&Gap| gap.missed == sought.place || gap.missed == Missed::Page(Some(Topic::Home));
        let cause = findings.evidence.gaps.iter().find(hides).map(|gap| match gap.missed {
            Missed::Search => {
                explained.push(gap);
                escape(gap.reason.trim_end_matches('.'))
            }
            Missed::Page(topic) => format!("the {} was not read", Topic::page_name(topic)),
            Missed::Scripts | Missed::Registry(_) => "the register was not read".to_owned(),
        });
        match cause {
            Some(cause) => unchecked.push(format!("{} could not be checked: {cause}.", sought.name)),
            None => missing.push(sought.name.to_owned()),
        }
    }
    missing.extend(also_missing);
    let gaps = gaps.filter(|gap| !explained.contains(gap)).map(|gap| escape(&gap.describe()));
    unchecked.extend(distinct(gaps, String::clone).into_iter().take(MAX_GAPS));

    let mut markdown = String::from("## Not found\n");
    for (lead, items) in
        [("Looked for and not found:", &missing), ("Not checked, so not known to be missing:", &unchecked)]
    {
        if !items.is_empty() {
            markdown += &format!("\n{lead}\n\n- {}\n", items.join("\n- "));
        }
    }
    if missing.is_empty() && unchecked.is_empty() {
        markdown += "\nEverything that was looked for was found.\n";
    }
    markdown
}
