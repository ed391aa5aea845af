//! Company and tax numbers. A number counts only beside its label, and only if it is not another party's.

use std::ops::Range;

use super::schemes::{Gap, Purpose, SCHEMES, Scheme};
use super::subject::{Whose, own_things, whose_number};
use super::{IDENTITY_PAGES, distinct};
use crate::researcher::business::Business;
use crate::researcher::evidence::{Claim, Evidence, Quote};
use crate::researcher::language::country::{Country, country};
use crate::researcher::language::pattern::Pattern;
use crate::researcher::language::text::{digits, squash};
use crate::researcher::language::topic::Topic;
use crate::researcher::page::Page;
use crate::researcher::parse::Zone;

const MAX_GAP_BYTES: usize = 110;

static HAS_NUMBER: Pattern = Pattern::new(r"(?:\d[ ./-]?){5}|HR ?[AB]");
static SMALL_WORDS: Pattern = Pattern::new(
    r"(?i)^(?:\W|\b(?:is|no|nr|n|num|number|nummer|numero|under|with|the|a|as|our|company|registration|registered|reg|id|in|and|
    england|wales|scotland|ireland|uk|code|lautet|e|c|f|cf|codice|fiscale|abn|acn|nzbn|ein|lei|cro|crn)\b)*$",
);
/// In a gap, these show that the number after it has a label of its own.
static OTHER_LABEL: Pattern =
    Pattern::new(r"(?i)\b(?:tel\w*|phone|fax|mobi\w+|iban|bank\w*|capital|postbus|bp|cs)\b|\d{4}|\n.*\n.*\n");
/// More digits follow, so what came before is the start of a telephone number.
static GOES_ON: Pattern = Pattern::new(r"^ \d{3}");
static TAX_LABEL: Pattern = Pattern::new(r"(?i)\b(?:vat|tva|btw)\b");
/// Registers of other things than companies, which use the same words for their numbers.
static OTHER_REGISTER: Pattern = Pattern::new(
    r"(?i)\b(?:vat|gst|hst|tax|ico|fca|sra|cqc|charity|data protection|commissioner|authority|trade ?mark|patent|gas safe|
    licen[cs]ed?|regulated|member\w*|ndis|vehicle|council|board|institute)\b[^\n\d]{0,45}$",
);
static BRITISH: Pattern = Pattern::new(r"(?i)england|scotland|wales|northern ireland|companies house");

#[derive(Debug, Clone)]
pub struct Identifier {
    pub claim: Claim,
    pub purpose: Purpose,
    pub country: Option<Country>,
    /// False when its check digits do not add up.
    pub is_sound: bool,
}

impl Identifier {
    pub fn is(&self, number: &str) -> bool {
        same_number(&self.claim.value, number)
    }

    /// Whether the two would have to be equal, being from one register.
    pub fn competes_with(&self, other: &Self) -> bool {
        let family =
            |identifier: &Self| identifier.claim.label.replace("SIRET", "SIREN").replace("Registration", "Company");
        let same_country = self.country.zip(other.country).is_none_or(|(one, other)| one == other);
        self.purpose == other.purpose && same_country && family(self) == family(other)
    }
}

/// Spacing, prefixes and leading zeros aside. A SIRET opens with its SIREN, and a company's ABN ends in its ACN.
pub fn same_number(one: &str, other: &str) -> bool {
    let (one, other) = (digits(one), digits(other));
    let (short, long) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    match (short.len(), long.len()) {
        (0, _) => false,
        (9 | 14, 14) => long.starts_with(&short[..9]),
        (9, 11) => long.ends_with(&short),
        _ => short.trim_start_matches('0') == long.trim_start_matches('0'),
    }
}

pub fn on_site(evidence: &Evidence) -> Vec<Identifier> {
    let others = evidence.pages.iter().filter(|page| page.topic.is_none_or(|topic| !IDENTITY_PAGES.contains(&topic)));
    let pages = evidence.pages_on(IDENTITY_PAGES).chain(others);
    let mut found: Vec<_> = pages.flat_map(|page| on_page(page, &evidence.business)).collect();
    for (page, _, thing) in own_things(evidence) {
        for (field, label, purpose) in [
            ("vatID", "VAT number", Purpose::Tax),
            ("taxID", "Tax number", Purpose::Tax),
            ("leiCode", "LEI", Purpose::Other),
            ("duns", "D-U-N-S number", Purpose::Other),
        ] {
            let value = thing.get(field).filter(|value| is_filled_in(value));
            if let Some(value) = value.filter(|value| !found.iter().any(|known| known.is(value))) {
                let claim = Claim::new(label, value, Quote::field(page.source, field, value));
                found.push(Identifier { claim, purpose, country: None, is_sound: true });
            }
        }
    }
    found.sort_by_key(|identifier| identifier.purpose);
    let number = |identifier: &Identifier| digits(&identifier.claim.value).trim_start_matches('0').to_owned();
    distinct(found, |identifier| (identifier.purpose, number(identifier)))
}

pub fn on_page(page: &Page, business: &Business) -> Vec<Identifier> {
    let states_identity = page.topic.is_some_and(|topic| IDENTITY_PAGES.contains(&topic));
    let mut found = Vec::new();
    for (index, block) in page.blocks().filter(|(_, block)| block.zone != Zone::Banner && HAS_NUMBER.is_in(&block.text))
    {
        let line = page.span(index);
        let above = page.span(index.saturating_sub(2)).start.max(line.start.saturating_sub(MAX_GAP_BYTES));
        let window = page.text.ceil_char_boundary(above)..line.end;
        let mut taken: Vec<(Range<usize>, Purpose)> = Vec::new();
        for scheme in &SCHEMES {
            for (label, value) in labelled_numbers(scheme, &page.text, window.clone()) {
                // One number can be both a company's and its VAT number, but is never two of one purpose.
                let is_taken = taken.iter().any(|(known, purpose)| {
                    known.contains(&(value.end - 1)) && (*purpose == scheme.purpose || scheme.country.is_none())
                });
                if value.end <= line.start || is_taken {
                    continue;
                }
                taken.push((value.clone(), scheme.purpose));
                let about_others =
                    matches!(page.topic_of(index), Some(Topic::Customers | Topic::Reviews | Topic::News));
                let counts = match whose_number(page, business, value.start) {
                    Whose::Ours => block.zone == Zone::Footer || states_identity || !about_others,
                    Whose::Unsaid => {
                        block.zone == Zone::Footer || (states_identity && (page.is_legal() || !about_others))
                    }
                    Whose::Theirs => false,
                };
                found.extend(counts.then(|| identifier(page, scheme, label, value)));
            }
        }
    }
    found
}

/// The start of each label in `window`, with the number that it labels.
fn labelled_numbers(scheme: &Scheme, text: &str, window: Range<usize>) -> Vec<(usize, Range<usize>)> {
    let labels = scheme.label.all(&text[window.clone()]).into_iter().rev();
    let numbers = labels.filter_map(|label| {
        let label = window.start + label.whole.start..window.start + label.whole.end;
        let from = if matches!(scheme.gap, Gap::Within) { label.start } else { label.end };
        let value = scheme.value.find(&text[from..window.end])?.whole;
        let gap = &text[from..from + value.start];
        let fits = match scheme.gap {
            Gap::Within => gap.is_empty(),
            Gap::Tight => SMALL_WORDS.is_in(gap),
            Gap::Loose => !OTHER_LABEL.is_in(gap) && (scheme.purpose == Purpose::Tax || !TAX_LABEL.is_in(gap)),
        };
        let misread = scheme.name == "Registration number" && OTHER_REGISTER.is_in(&text[window.start..label.start]);
        let value = from + value.start..from + value.end;
        let misread = misread || (scheme.country.is_none() && GOES_ON.is_in(&text[value.end..window.end]));
        (fits && !misread && gap.len() <= MAX_GAP_BYTES && is_filled_in(&text[value.clone()]))
            .then_some((label.start, value))
    });
    let mut numbers: Vec<_> = numbers.collect();
    // The nearest label makes the shortest quotation.
    numbers.sort_by_key(|(_, value)| value.start);
    numbers
}

fn identifier(page: &Page, scheme: &Scheme, label: usize, value: Range<usize>) -> Identifier {
    let number = page.text[value.clone()].replace('\n', " ");
    let compact = squash(&number).to_uppercase();
    let line = &page.block(page.block_at(value.start)).text;
    let country = match scheme.name {
        "VAT number" => compact.get(..2).and_then(country),
        "Company number" if BRITISH.is_in(line) => Some("GB"),
        _ => scheme.country,
    };
    let claim = Claim::new(scheme.name, number, page.quote_span(label..value.end));
    Identifier { claim, purpose: scheme.purpose, country, is_sound: (scheme.check)(&compact) }
}

/// Templates leave rows of zeros.
fn is_filled_in(number: &str) -> bool {
    let digits = digits(number);
    digits.len() > 1 && !digits.trim_end_matches("01").trim_matches('0').is_empty()
}

/// Running text with such a number is never quoted whole, since the number may be anyone's.
pub fn has_long_number(text: &str) -> bool {
    static LONG_NUMBER: Pattern = Pattern::new(r"\d{6}|\d{3}[ .-]\d{3,4}[ .-]\d{2,4}|\bHR[AB] ?\d");
    LONG_NUMBER.is_in(text)
}
