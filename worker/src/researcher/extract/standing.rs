//! When and where the business was set up, and who owns it.

use super::subject::{is_ours, own_things, parts_of};
use super::{IDENTITY_PAGES, distinct};
use crate::researcher::evidence::{Claim, Evidence, Quote};
use crate::researcher::language::names::firms;
use crate::researcher::language::pattern::Pattern;
use crate::researcher::language::text::{key, sentences, word_count};
use crate::researcher::language::topic::Topic;
use crate::researcher::page::Page;
use crate::researcher::parse::Zone;

pub const FOUNDED: &str = "Founded";
pub const INCORPORATED: &str = "Incorporated";
const TRADING_NAME: &str = "Trading name";
const SINCE: &str = "In business since";
pub const BEGINNINGS: [&str; 3] = [INCORPORATED, FOUNDED, SINCE];

/// The value of each is its group.
static STATEMENTS: [(&str, Pattern); 7] = [
    (
        TRADING_NAME,
        Pattern::new(
            r#"\b(?i:trading as|t/a|d/b/a|dba|doing business as) "?([A-Z][\w&'-]*(?: [A-Z&][\w&'-]*){0,4})|
            \b(?i:trading name|handelsnaam|nom commercial) ?: ([^\n,;]{2,50})\n"#,
        ),
    ),
    (
        INCORPORATED,
        Pattern::new(
            r"(?i)\b(?:incorporated|date of incorporation|incorporation date)\b[^\d.\n]{0,40}\n?
            ((?:\d\d?(?:st|nd|rd|th)? )?(?:\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]* )?(?:\d\d?, )?(?:18|19|20)\d\d)\b",
        ),
    ),
    (
        FOUNDED,
        Pattern::new(
            r"(?i)\b(?:founded|established|estd?\b\.?|gegrundet|grundung\w*|fondee?|creee? en|opgericht|fundad[ao]|fondat[ao]|
            nat[ao] nel|(?:business|company|firm) (?:started|began|opened)|grundad|zalozon\w+)(?:[^\d.\n]{0,40}|[^\d.\n]{0,12}\d\d?\.? [a-z]+ |:?\n)((?:18|19|20)\d\d)\b|
            \b((?:18|19|20)\d\d)(?: (?:[^\d.\n]{0,50} )?(?:gegrundet|grundete|opgericht)\b|\n(?:founded|established|gegrundet|opgericht)\n)|
            (?:設立|創業)[\s:]*(\d{4})",
        ),
    ),
    (SINCE, Pattern::new(r"(?i)\b(?:since|seit|depuis|sinds|desde|dal|sedan|siden) ((?:18|19|20)\d\d)\b")),
    (
        "Registered in",
        Pattern::new(
            r"\b(?i:registered|incorporated|organi[sz]ed) (?:in|under the laws of) (?:the )?(?:[Ss]tate of )?
            ([A-Z][a-z]+(?: (?:and |& |of )?(?:Wales|Ireland|Kingdom|States|Zealand|York|Jersey|Carolina|Columbia|Mexico))?)\b",
        ),
    ),
    (
        "Register",
        Pattern::new(
            r"\b((?:Amtsgericht|Landesgericht|Handelsgericht|RCS)(?: de|:)? (?:Bad )?[A-Z][a-z]+(?: ?- ?[A-Z][a-z]+| am Main)?)\b",
        ),
    ),
    (
        "Share capital",
        Pattern::new(
            r"(?i)\b(?:au capital(?: social)? de|capital social|share capital(?: of)?|stammkapital|capitale sociale)[ :]+
            ((?:€ ?)?\d[\d .,]*\d(?: ?(?:€|euros?|eur))?)",
        ),
    ),
];
static OWNED: Pattern = Pattern::new(
    r"(?i)\b(?:(?:subsidiary|division) of|(?:wholly|majority)[ -]owned|our parent company|acquired by|part of the \w+(?: \w+)? group|
    (?:family|employee|veteran|wom[ae]n|founder|privately)[ -](?:owned|held)|tochter\w* (?:der|von)|inhabergefuhrt\w*|
    familien(?:unternehmen|betrieb)|filiale d[eu]|entreprise familiale|dochter\w* van|familiebedrijf)\b",
);
static SPEAKS_OF_US: Pattern =
    Pattern::new(r"(?i)\b(?:we|our|wir|unser\w*|ihr|nous|notre|votre|wij|onze|uw|siamo|somos)\b");
static SPEAKS_OF_A_PERSON: Pattern =
    Pattern::new(r"(?i)\b(?:he|she|his|her|er|il|elle|hij|previously|member|client|customer)\b");

pub fn find(evidence: &Evidence) -> Vec<Claim> {
    let mut found: Vec<_> = evidence.pages_on(IDENTITY_PAGES).flat_map(|page| on_page(page, evidence)).collect();
    for (page, _, thing) in own_things(evidence) {
        let name = thing.get("name").filter(|name| !evidence.business.is_named(name) && word_count(name) <= 4);
        found.extend(name.map(|name| Claim::new(TRADING_NAME, name, Quote::field(page.source, "name", name))));
        let date = thing.get("foundingDate");
        found.extend(date.map(|date| Claim::new(FOUNDED, date, Quote::field(page.source, "foundingDate", date))));
    }
    let founded: Vec<_> = found
        .iter()
        .filter(|claim| claim.label == FOUNDED)
        .map(|claim| year(&claim.value).map(str::to_owned))
        .collect();
    let incorporated =
        found.iter().find(|claim| claim.label == INCORPORATED).and_then(|claim| year(&claim.value)).map(str::to_owned);
    let adds_nothing = founded.iter().all(|year| *year == incorporated);
    found.retain(|claim| match claim.label.as_str() {
        SINCE => founded.is_empty(),
        FOUNDED => !adds_nothing,
        _ => true,
    });
    found.sort_by_key(|claim| STATEMENTS.iter().position(|(label, _)| *label == claim.label));
    // Two founding years are worth reporting; of the rest, the first statement is enough.
    distinct(found, |claim| {
        (claim.label.clone(), year(&claim.value).filter(|_| claim.label == FOUNDED).map(str::to_owned))
    })
}

pub fn on_page(page: &Page, evidence: &Evidence) -> Vec<Claim> {
    let business = &evidence.business;
    let mut found = Vec::new();
    for (label, statement) in &STATEMENTS {
        for stated in statement.all(&page.text) {
            let index = page.block_at(stated.part.start);
            let (line, offset) = (&page.block(index).text, stated.part.start - page.span(index).start);
            let sentence = sentences(line).into_iter().find(|sentence| sentence.contains(&offset));
            let sentence = sentence.map_or(line.as_str(), |sentence| &line[sentence]);
            let named = business.is_mentioned_in(sentence);
            let in_biography = page.topic_of(index) == Some(Topic::Team) || SPEAKS_OF_A_PERSON.is_in(sentence);
            let fits = match *label {
                SINCE => {
                    !page.is_legal()
                        && !in_biography
                        && (named || word_count(sentence) < 9 || SPEAKS_OF_US.is_in(sentence))
                }
                FOUNDED => named || !in_biography,
                TRADING_NAME => !business.is_named(&page.text[stated.part.clone()]),
                _ => true,
            };
            if fits && is_ours(page, business, stated.part.start) {
                found.push(Claim::new(*label, &page.text[stated.part], page.quote_span(stated.whole)));
            }
        }
    }
    found
}

/// The first four digits in a row that could be a year.
pub fn year(date: &str) -> Option<&str> {
    date.split(|c: char| !c.is_ascii_digit()).find(|part| part.len() == 4)
}

/// What the site says about who owns the business, without the owner's own numbers and address.
pub fn ownership(evidence: &Evidence) -> Vec<Claim> {
    let business = &evidence.business;
    let mut found = Vec::new();
    for page in evidence.pages_on(IDENTITY_PAGES) {
        for (index, block) in page.blocks().filter(|(_, block)| matches!(block.zone, Zone::Main | Zone::Footer)) {
            let Some(cue) = OWNED.find(&block.text).map(|cue| cue.whole) else { continue };
            let Some(sentence) = sentences(&block.text).into_iter().find(|sentence| sentence.contains(&cue.start))
            else {
                continue;
            };
            let owner =
                firms(&block.text).into_iter().find(|firm| firm.name.start >= cue.end && firm.name.end <= sentence.end);
            let words = &block.text[sentence.start..owner.map_or(sentence.end, |firm| firm.name.end)];
            let about_us = business.is_mentioned_in(&block.text[sentence.start..cue.start])
                || (!page.is_legal() && word_count(words) < 9);
            if (about_us || SPEAKS_OF_US.is_in(words) && !page.is_legal())
                && word_count(words) <= 40
                && !super::identifiers::has_long_number(words)
                && is_ours(page, business, page.span(index).start + cue.start)
            {
                found.push(Claim::new("", words, page.quote(index, words)));
            }
        }
    }
    for (page, index, _) in own_things(evidence) {
        let parents = parts_of(page, index, &["parentOrganization"]).filter_map(|parent| parent.get("name"));
        let parents = parents.filter(|name| !business.is_named(name));
        found.extend(
            parents.map(|name| Claim::new("Parent organisation", name, Quote::field(page.source, "name", name))),
        );
    }
    // A site says "family-owned" in many sentences, and the first is enough.
    let cue = |claim: &Claim| OWNED.find(&claim.value).map(|cue| key(&claim.value[cue.whole]));
    distinct(found, cue).into_iter().take(2).collect()
}
