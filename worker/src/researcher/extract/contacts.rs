//! E-mail addresses and telephone numbers.

use super::subject::{is_ours, own_things, parts_of};
use super::{IDENTITY_PAGES, distinct};
use crate::researcher::evidence::{Claim, Evidence, Quote};
use crate::researcher::language::pattern::Pattern;
use crate::researcher::language::text::{digits, key};
use crate::researcher::language::topic::Topic;
use crate::researcher::page::Page;
use crate::researcher::parse::{Link, Zone};

const MAX_EMAILS: usize = 6;
const MAX_PHONES: usize = 3;

static EMAIL: Pattern =
    Pattern::new(r"\b[\w.+-]+(?:@| ?[\[(](?i:at)[\])] ?)[A-Za-z\d-]+(?:\.[A-Za-z\d-]+)*\.(?:[a-z]{2,}|[A-Z]{2,}\b)");
static PLACEHOLDER: Pattern = Pattern::new(
    r"(?i)^(?:you|your\w*|name|john\.?doe|user|test)@|@(?:(?:your\w*|domain|email|company|exemple|beispiel|voorbeeld)\.|example\.|\dx\.)",
);
static PHONE: Pattern = Pattern::new(
    r"(?i)(?:\b(?:tel\w*|phone|call(?: us| now)?|mobi\w+|fon|bel)\b[.: ]{0,3}\n?|📞 ?)(\+?\(?\d[\d ()./-]{6,18}\d)|
    (\+\d[\d ().-]{7,18}\d)",
);

pub fn emails(evidence: &Evidence) -> Vec<Claim> {
    let business = &evidence.business;
    let mut found = Vec::new();
    for page in evidence.pages_on(IDENTITY_PAGES).chain(&evidence.pages) {
        let states_identity = page.topic.is_some_and(|topic| IDENTITY_PAGES.contains(&topic));
        // On another domain it has to be offered as a way to reach the business, not shown as an example.
        let counts = |address: &str, offset: usize, is_offered: bool| {
            let at_home = business.owns_host(domain(address))
                || address.rsplit_once('.').is_some_and(|(name, _)| business.resembles(name));
            at_home || (states_identity && is_offered && !PLACEHOLDER.is_in(address) && is_ours(page, business, offset))
        };
        for (index, block) in page.blocks().filter(|(_, block)| block.text.contains(['@', '[', '('])) {
            for written in EMAIL.all(&block.text).into_iter().map(|email| email.whole) {
                let address = unmasked(&block.text[written.clone()]);
                let is_offered = block.zone == Zone::Footer
                    || page.is_legal_at(index)
                    || page.topic_of(index) == Some(Topic::Contact)
                    || key(&block.text[..written.start]).contains("mail");
                if counts(&address, page.span(index).start + written.start, is_offered) {
                    found.push(Claim::new("E-mail", address, page.quote(index, &block.text[written])));
                }
            }
        }
        for link in links_of(page, "mailto") {
            let href = link.href.split('?').next().unwrap_or_default();
            let address = EMAIL.find(href).map(|email| unmasked(&href[email.whole]));
            let address = address.filter(|address| counts(address, offset_of(page, link), true));
            found.extend(address.map(|address| Claim::new("E-mail", address, Quote::field(page.source, "href", href))));
        }
    }
    found.extend(in_data(evidence, "email", "E-mail").into_iter().filter(|claim| claim.value.contains('@')));
    let found = distinct(found, |claim| key(&claim.value));
    // Each domain first, so that a long staff list cannot crowd one out.
    let firsts = distinct(found.clone(), |claim| domain(&claim.value).to_owned());
    distinct(firsts.into_iter().chain(found), |claim| claim.value.clone()).into_iter().take(MAX_EMAILS).collect()
}

pub fn phones(evidence: &Evidence) -> Vec<Claim> {
    let mut found = Vec::new();
    for page in evidence.pages_on(IDENTITY_PAGES) {
        let numbers = PHONE.all(&page.text).into_iter().filter(|number| {
            let lead = page.text.floor_char_boundary(number.whole.start.saturating_sub(8));
            !key(&page.text[lead..number.part.start]).contains("fax")
                && is_ours(page, &evidence.business, number.part.start)
        });
        found.extend(
            numbers
                .map(|number| Claim::new("Telephone", &page.text[number.part.clone()], page.quote_span(number.part))),
        );
        for link in links_of(page, "tel").filter(|link| is_ours(page, &evidence.business, offset_of(page, link))) {
            let number = link.href.split_once(':').map_or("", |(_, number)| number);
            found.push(Claim::new("Telephone", number, Quote::field(page.source, "href", &link.href)));
        }
    }
    found.extend(in_data(evidence, "telephone", "Telephone"));
    let is_real = |number: String| number.len() >= 8 && !number.ends_with("000000") && !number.contains("1234567");
    found.retain(|claim| is_real(digits(&claim.value)));
    // The last digits are the same with and without a country's prefix.
    let ending = |claim: &Claim| digits(&claim.value).chars().rev().take(7).collect::<String>();
    distinct(found, ending).into_iter().take(MAX_PHONES).collect()
}

fn in_data(evidence: &Evidence, field: &str, label: &str) -> Vec<Claim> {
    let claims = own_things(evidence).flat_map(|(page, index, thing)| {
        let values =
            [thing].into_iter().chain(parts_of(page, index, &["contactPoint"])).filter_map(|thing| thing.get(field));
        values.map(|value| {
            Claim::new(label, value.trim_start_matches("mailto:"), Quote::field(page.source, field, value))
        })
    });
    claims.collect()
}

fn links_of<'a>(page: &'a Page, scheme: &'a str) -> impl Iterator<Item = &'a Link> {
    page.content.links.iter().filter(move |link| link.url.scheme() == scheme && !page.content.blocks.is_empty())
}

/// The end of the link's line, so that whoever the line names comes before it.
fn offset_of(page: &Page, link: &Link) -> usize {
    let line = page.span(link.block.min(page.content.blocks.len() - 1));
    page.text.floor_char_boundary(line.end - 1)
}

fn domain(address: &str) -> &str {
    address.rsplit('@').next().unwrap_or_default()
}

fn unmasked(written: &str) -> String {
    written.to_lowercase().replace(' ', "").replace("[at]", "@").replace("(at)", "@")
}
