//! The people who run the business: a name beside a leading role.

use std::ops::Range;

use super::IDENTITY_PAGES;
use super::subject::{is_ours, own_things, parts_of};
use crate::researcher::business::Business;
use crate::researcher::evidence::{Claim, Evidence, Quote};
use crate::researcher::language::names::{firms, same_person};
use crate::researcher::language::pattern::Pattern;
use crate::researcher::language::text::{key, trim_marks, word_count};
use crate::researcher::language::topic::Topic;
use crate::researcher::page::Page;
use crate::researcher::parse::{Kind, Zone};

const MAX_OFFICERS: usize = 12;

static ROLE: Pattern = Pattern::new(
    r"(?i)\b(?:(?:co-? ?|mede-?|mit)?(?:founders?|grunder(?:in)?|fondat(?:eur|rice|ore)s?|oprichter|fundadora?)|c[eotf]o|
    chief \w+ officer|(?:managing|executive|technical|company) (?:directors?|partner|member)|chair(?:man|woman|person)?|
    owner|proprietor|presidente?|(?:vertretungsberechtigter? )?geschaftsfuhr(?:er(?:in)?|ung|ender gesellschafter)|
    vertreten durch(?: d\w+ geschaftsfuhr\w+)?|vertretungsberechtigt\w*|inhaber(?:in)?|vorstand|(?:co-?)?gerante?|dirigeante?|
    (?:direct(?:eur|rice)|responsable) (?:generale?|de (?:la )?publication)|represente+ par|eigena(?:ar|resse)|zaakvoerder|
    directeur|amministratore(?: unico| delegato)?|titolare|directors?)\b|代表取締役",
);
/// What else a line that only gives a role may say.
static ROLE_FILLER: Pattern = Pattern::new(r"(?i)\W|\b(?:and|und|et|en|e|y|der|de|the|our|of)\b");
static PERSON: Pattern = Pattern::new(
    r"^(?:(?:Dr|Prof|Dipl\.?-\w+|Ing|Mag|Herrn?|Frau|Mr|Mrs|Ms|M|Mme|Me|Monsieur|Madame|Maitre)\.?[ -])*
    [A-Z][A-Za-z'-]+(?: (?:van|von|de|der|den|du|le|la|di|da|ten|ter|[A-Z]\.))*(?: [A-Z][A-Za-z'-]+){1,2}",
);
static NOT_A_PERSON: Pattern = Pattern::new(
    r"(?i)\b(?:the|our|your|meet|read|more|view|name|nom|prenom|max mustermann|john doe|jane doe|managing|manager|engineer|
    developer|officer|head|senior|lead|business|software|sales|marketing|board|message|linkedin|amtsgericht|operated|years?)\b",
);
static LIST_GAP: Pattern = Pattern::new(r"^(?: ?\([^)]{0,40}\))?(?:,|;| und| and| et| en| &| /) ");
static FOUNDED_BY: Pattern = Pattern::new(
    r"(?i)\b(?:founded|established|gegrundet|fondee?|opgericht|fondata|fundada)(?: \w+ \d{4})? (?:by|von|par|door|da|por) ",
);

pub fn find(evidence: &Evidence) -> Vec<Claim> {
    let mut found: Vec<_> =
        evidence.pages_on(IDENTITY_PAGES).flat_map(|page| on_page(page, &evidence.business)).collect();
    for (page, index, _) in own_things(evidence) {
        let founders = parts_of(page, index, &["founder", "founders"]).filter_map(|person| person.get("name"));
        found.extend(founders.map(|name| Claim::new("Founder", name, Quote::field(page.source, "name", name))));
    }
    let mut officers: Vec<Claim> = Vec::new();
    for claim in found {
        match officers.iter_mut().find(|known| same_person(&known.value, &claim.value)) {
            Some(known) if known.quotes.len() > 1 || key(&known.label).contains(&key(&claim.label)) => {}
            Some(known) if key(&claim.label).contains(&key(&known.label)) => *known = claim,
            Some(known) => {
                known.label = format!("{}; {}", known.label, claim.label);
                known.quotes.extend(claim.quotes);
            }
            None => officers.push(claim),
        }
    }
    officers.truncate(MAX_OFFICERS);
    officers
}

fn on_page(page: &Page, business: &Business) -> Vec<Claim> {
    let mut found = Vec::new();
    for (index, block) in page.blocks().filter(|(_, block)| matches!(block.zone, Zone::Main | Zone::Footer)) {
        let line = page.span(index);
        let mut add = |role: &str, role_span: Range<usize>, names: Vec<Range<usize>>| {
            let (Some(first), Some(last)) = (names.first(), names.last()) else { return };
            if is_ours(page, business, role_span.start) {
                let quote = page.quote_span(first.start.min(role_span.start)..last.end.max(role_span.end));
                found.extend(names.iter().map(|name| Claim::new(role, &page.text[name.clone()], quote.clone())));
            }
        };
        if let Some(cue) = FOUNDED_BY.find(&block.text) {
            add(
                "Founder",
                line.start + cue.whole.start..line.start + cue.whole.end,
                names_at(page, business, line.start + cue.whole.end),
            );
        }
        let Some(role) = ROLE.find(&block.text).map(|role| role.whole).filter(|_| block.kind != Kind::Quotation) else {
            continue;
        };
        let is_role = |text: &str| {
            let without_name = business
                .names()
                .iter()
                .flat_map(|name| name.find_in(text))
                .next()
                .map_or(text, |name| &text[..name.start]);
            ROLE_FILLER.remove(&ROLE.remove(without_name)).trim().is_empty()
        };
        // Outside these, a name over a role is mostly a customer under a testimonial.
        let among_staff =
            matches!(page.topic_of(index), Some(Topic::Team | Topic::About | Topic::Contact | Topic::Imprint));
        let label_end = block.text[role.start..]
            .find(':')
            .map(|colon| role.start + colon)
            .filter(|&colon| is_role(&block.text[role.start..colon]));
        let role_span = line.start + role.start..line.start + role.end;
        if let Some(colon) = label_end {
            add(&block.text[role], role_span, names_at(page, business, line.start + colon + 1));
        } else if page.is_legal()
            && word_count(&block.text[role.end..]) < 12
            && !names_at(page, business, role_span.end).is_empty()
        {
            add(&block.text[role], role_span.clone(), names_at(page, business, role_span.end));
        } else if among_staff && word_count(&block.text) <= 10 {
            let same_line =
                names_at(page, business, line.start).into_iter().next().filter(|name| name.end < role_span.start);
            let line_above = || {
                let above = page.span(index.checked_sub(1)?);
                names_at(page, business, above.start).into_iter().next().filter(|name| name.end + 8 >= above.end)
            };
            let Some(name) = same_line.or_else(line_above) else { continue };
            let title = trim_marks(&page.text[name.end.max(line.start)..line.end]);
            if is_role(title) || page.topic_of(index) == Some(Topic::Team) && !title.contains([',', '@']) {
                add(title, role_span.start..line.end, vec![name]);
            }
        }
    }
    found
}

/// The list of people's names that starts at `offset`, or on the next line if this one ends there.
fn names_at(page: &Page, business: &Business, offset: usize) -> Vec<Range<usize>> {
    let rest = page.text[offset..].trim_start();
    let rest = ["du Site est ", "du site est ", "est ", "ist ", "is "]
        .iter()
        .find_map(|verb| rest.strip_prefix(verb))
        .unwrap_or(rest);
    let mut at = page.text.len() - rest.len();
    let end = page.text[at..].find('\n').map_or(page.text.len(), |length| at + length);
    let mut names = Vec::new();
    while let Some(name) = PERSON.find(&page.text[at..end]).map(|name| at..at + name.whole.end) {
        let text = &page.text[name.clone()];
        let is_firm = firms(&page.text[at..end]).first().is_some_and(|firm| firm.name.start == 0);
        if is_firm
            || NOT_A_PERSON.is_in(text)
            || ROLE.is_in(text)
            || Topic::mentioned(text).is_some()
            || business.is_named(text)
                && (business.legal_name.form.is_some() || text.chars().take(2).all(char::is_uppercase))
        {
            break;
        }
        names.push(name.clone());
        let Some(gap) = LIST_GAP.find(&page.text[name.end..end]) else { break };
        at = name.end + gap.whole.end;
    }
    names
}
