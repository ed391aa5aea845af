//! Postal addresses: a postcode, and the street that leads up to it.

use std::ops::Range;

use super::IDENTITY_PAGES;
use super::subject::{is_ours, own_things, parts_of};
use crate::researcher::business::Business;
use crate::researcher::evidence::{Claim, Evidence, Quote};
use crate::researcher::language::country::Country;
use crate::researcher::language::names::firms;
use crate::researcher::language::pattern::Pattern;
use crate::researcher::language::text::{squash, trim_marks, word_count};
use crate::researcher::page::Page;

const MAX_ADDRESSES: usize = 6;
const LINES_ABOVE: usize = 5;
const MAX_PARTS: usize = 6;

/// What must stand before a postcode for it to count.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Needs {
    /// Its shape is this country's alone.
    Nothing(Country),
    /// The word for "address" stands just before it.
    Labelled,
    AnyStreet,
    /// A street that is called one.
    NamedStreet,
}

/// Each postcode is the group.
static POSTCODES: [(Needs, Pattern); 10] = [
    (Needs::Nothing("GB"), Pattern::new(r"\b([A-PR-UWYZ][A-HK-Y]?\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2})\b")),
    (Needs::Nothing("CA"), Pattern::new(r"\b([ABCEGHJ-NPRSTVXY]\d[A-Z][ -]?\d[A-Z]\d)\b")),
    (
        Needs::Nothing("US"),
        Pattern::new(
            r"[a-zA-Z],? (?:A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ALN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|T[NX]|UT|V[AT]|
            W[AIVY])[.,]? (\d{5})(?:-\d{4})?\b",
        ),
    ),
    (
        Needs::Nothing("AU"),
        Pattern::new(r"\b(?:NSW|VIC|Vic|QLD|Qld|SA|WA|TAS|NT|ACT|New South Wales|Victoria|Queensland),? (\d{4})\b"),
    ),
    (
        Needs::Nothing("NL"),
        Pattern::new(r"\b([1-9]\d{3} ?[A-Z]{2}),? (?:te |in )?'?s?-?[A-Z][A-Za-z-]+(?: (?:aan den |op )?[A-Z][a-z]+)?"),
    ),
    (Needs::Nothing("SG"), Pattern::new(r"\bSingapore,? (\d{6})\b")),
    (
        Needs::Nothing("IN"),
        Pattern::new(
            r"\b(\d{3} ?\d{3})[,.]? (?:[A-Z][a-z]+(?: [A-Z][a-z]+)?, )?India\b|
            \b(?:India|Maharashtra|Karnataka|Delhi|Gujarat|Tamil Nadu|Telangana|Kerala|Haryana|Pradesh|Bengal)[ ,-]{1,3}(\d{3} ?\d{3})\b",
        ),
    ),
    (Needs::Nothing("IE"), Pattern::new(r"\b((?:[AC-FHKNPRTV-Y]\d\d|D6W) [AC-FHKNPRTV-Y][\dAC-FHKNPRTV-Y]{3})\b")),
    (
        Needs::AnyStreet,
        Pattern::new(
            r"\b(?:[A-Z]{1,2} ?- ?)?(\d{4,5}(?:-\d{3})?|\d{2,3} \d{2,3}|\d\d-\d{3})(?:,| -)? (?:St\. )?[A-Z][A-Za-z'-]+
            (?: (?:am |an der |im |sur |de |la |les |di |del )?[A-Z][A-Za-z'-]+)?(?: \([A-Z]{2}\))?",
        ),
    ),
    (Needs::NamedStreet, Pattern::new(r"(?:[A-Z][a-z]+|\b[A-Z]{2}),? (?:- )?(\d{4,6}|\d{3} \d{3})(?:$|[,.] ?)")),
];
static STREET: Pattern = Pattern::new(
    r"\b(?:(?:Unit|Suite|Level|Shop|Flat) \w+[,/]? )?(?:\d+[A-Za-z]?(?:[-/]\d+)?|One),? (?:[A-Z\d][\w.'-]* ){1,4}
    (?i:street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|boulevard|blvd|highway|hwy|court|ct|place|pl|square|parkway|pkwy|
    terrace|close|crescent|quay|circle|trail|parade|row|hill|park|gardens|grove)\b|
    \b(?:\d+ ?(?:bis|ter|[A-Z])?,? )?(?i:rue|avenue|av\.|boulevard|bd|chemin|impasse|allee|route|quai|cours|voie|lieu-dit) \w|
    \b\d+,? (?i:place|passage|square) \w|
    \b(?:Via|Viale|Piazza|Corso|Largo|Strada|Calle|C/|Carrer|Avda|Avenida|Paseo|Plaza|Rua|ul)\.? [A-Za-z]|
    \b(?:[A-Z][\w.-]+ )?[A-Z]?[\w-]*(?i:strasse|str\.?|weg|platz|allee|gasse|ring|damm|chaussee|ufer|markt|straat|laan|plein|kade|
    gracht|dijk|singel|dreef|gatan|vagen|vej|gade|veien|katu) ?\d+|
    \b(?:P\.? ?O\.? Box|Postfach|Postbus|BP) \d+",
);
/// A street of any name, when it has a part of the address to itself.
static NUMBERED: Pattern = Pattern::new(
    r"^(?:[A-Z][A-Za-z.' -]{2,40} \d{1,4} ?[A-Za-z]?(?:[-/]\w{1,3})?|\d{1,5}[A-Za-z]? [A-Z][A-Za-z.' -]{2,40})$",
);
static BUILDING: Pattern = Pattern::new(
    r"(?i)^\d{1,4}\w?$|\b(?:unit|suite|floor|level|flat|house|building|centre|center|estate|business park|batiment|za|zi|zac|c/o)\b|\b(?:road|lane|street|way|farm)$",
);
static LIKE_A_YEAR: Pattern = Pattern::new(r"^(?:19|20)\d\d(?:\D|$)");
static LABELLED: Pattern =
    Pattern::new(r"(?i)\b(?:ad+res+e?|anschrift|siege social|sede legale|domicilio)\b ?[:\n][^:\d]{0,60}$");
static COPYRIGHT: Pattern = Pattern::new(r"(?i)(?:©|copyright|\(c\))[\s\d-]*$");
static SEPARATOR: Pattern = Pattern::new(r"\n|, ?| - | ?(?:\||·|•) ?|: ?");
static NOT_A_PART: Pattern = Pattern::new(
    r"(?i)@|©|\d{6}|^\d{4,5} [a-z]{2} |\b(?:tel\w*|phone|fax|e-?mail|address|adresse?|anschrift|office|contact\w*|kontakt|siege|sede|location|
    copyright|registered|hrb|kvk|iso|vat|us|since|seit)\b",
);
static TRAILING_LABEL: Pattern =
    Pattern::new(r"(?i)(?:\.? (?:tel\w*|phone|fax|e-?mail|kvk|btw|siret|the|we|wir|sie)|[,. ]+)$");
static REGISTERED: Pattern =
    Pattern::new(r"(?i)registered (?:office|address)|siege social|sede legale|domicilio social|\bsitz\b|statutair");

#[derive(Debug, Clone)]
pub struct Address {
    pub claim: Claim,
    pub postcode: String,
    pub country: Option<Country>,
    /// The site calls it the registered office.
    pub is_registered: bool,
}

impl Address {
    /// A Dutch postcode may have been read without its letters.
    fn is_at(&self, postcode: &str) -> bool {
        let (own, other) = (squash(&self.postcode), squash(postcode));
        own.starts_with(&other) || other.starts_with(&own)
    }
}

pub fn find(evidence: &Evidence) -> Vec<Address> {
    let in_text = evidence.pages_on(IDENTITY_PAGES).flat_map(|page| on_page(page, &evidence.business));
    let mut found: Vec<Address> = Vec::new();
    for address in in_text.chain(in_data(evidence)) {
        match found.iter_mut().find(|known| known.is_at(&address.postcode)) {
            Some(known) if address.is_registered && !known.is_registered => *known = address,
            Some(known) if !has_street(&known.claim.value) && address.claim.value.len() > known.claim.value.len() => {
                *known = address
            }
            Some(_) => {}
            None => found.push(address),
        }
    }
    found.sort_by_key(|address| !address.is_registered);
    found.truncate(MAX_ADDRESSES);
    found
}

fn on_page(page: &Page, business: &Business) -> Vec<Address> {
    let mut found = Vec::new();
    for (index, block) in page.blocks().filter(|(_, block)| block.text.contains(|c: char| c.is_ascii_digit())) {
        let line = page.span(index);
        let above = (index.saturating_sub(LINES_ABOVE)..index).find(|&above| page.block(above).zone == block.zone);
        let floor = page.span(above.filter(|_| block.field.is_none()).unwrap_or(index)).start;
        let mut taken: Vec<Range<usize>> = Vec::new();
        for (needs, shape) in &POSTCODES {
            for postcode in shape.all(&block.text) {
                let code = line.start + postcode.part.start..line.start + postcode.part.end;
                let country = if let Needs::Nothing(country) = needs { Some(*country) } else { None };
                let street = STREET.find(&block.text[postcode.whole.start..]);
                let is_house_number =
                    *needs == Needs::AnyStreet && street.is_some_and(|street| street.whole.start == 0);
                let needs = match LIKE_A_YEAR.is_in(&page.text[code.clone()]) {
                    true if COPYRIGHT.is_in(&page.text[floor..code.start]) => continue,
                    true if country != Some("AU") => Needs::NamedStreet,
                    _ if is_house_number => continue,
                    false if *needs == Needs::AnyStreet && LABELLED.is_in(&page.text[floor..code.start]) => {
                        Needs::Labelled
                    }
                    _ => *needs,
                };
                let start = start_of(&page.text[floor..code.start], business, needs);
                let Some(start) = start.filter(|_| is_real(&page.text[code.clone()])) else {
                    continue;
                };
                let ending = TRAILING_LABEL.find(&block.text[..postcode.whole.end]);
                let span = floor + start
                    ..(line.start + ending.map_or(postcode.whole.end, |label| label.whole.start)).max(code.end);
                if taken.iter().any(|known| known.start < span.end && span.start < known.end) {
                    continue;
                }
                taken.push(span.clone());
                if is_ours(page, business, span.start) {
                    let lead = page.text.floor_char_boundary(span.start.saturating_sub(60));
                    let is_registered = REGISTERED.is_in(&page.text[lead..span.start]);
                    let value = page.text[span.clone()].replace(",\n", "\n").replace('\n', ", ");
                    let label = if is_registered { "Registered office" } else { "Address" };
                    let claim = Claim::new(label, value, page.quote_span(span));
                    found.push(Address { claim, postcode: page.text[code].to_owned(), country, is_registered });
                }
            }
        }
    }
    found
}

/// Where the address starts that `before` leads up to the postcode of. It walks back part by part to the street.
fn start_of(before: &str, business: &Business, needs: Needs) -> Option<usize> {
    let sure_postcode = matches!(needs, Needs::Nothing(_) | Needs::Labelled);
    let cuts = SEPARATOR.all(before);
    let starts = [0].into_iter().chain(cuts.iter().map(|cut| cut.whole.end));
    let ends = cuts.iter().map(|cut| cut.whole.start).chain([before.len()]);
    let parts: Vec<_> = starts.zip(ends).filter(|(start, end)| !trim_marks(&before[*start..*end]).is_empty()).collect();
    let (mut start, mut town, mut seen_street) = (before.len(), None, false);
    for (count, &(from, to)) in parts.iter().rev().take(MAX_PARTS).enumerate() {
        let part = trim_marks(&before[from..to]);
        let from = from + before[from..to].find(part).unwrap_or_default();
        let is_plain = word_count(part) <= 6 && !NOT_A_PART.is_in(part) && firms(part).is_empty();
        let is_plain = is_plain && !business.is_named(part) && !part.starts_with(char::is_lowercase);
        let may_be_street = sure_postcode || (needs == Needs::AnyStreet && count == 0 && !BUILDING.is_in(part));
        if seen_street {
            if !is_plain || !BUILDING.is_in(part) {
                break;
            }
        } else if is_plain && may_be_street && NUMBERED.is_in(part) && !part.contains(" at ") {
            seen_street = true;
        } else if let Some(street) = STREET.find(part) {
            if street.whole.start > 0 {
                return Some(from + street.whole.start);
            }
            seen_street = true;
        } else if !is_plain || (count >= 3 && !sure_postcode) {
            break;
        } else if BUILDING.is_in(part) || (count < 2 && (town.is_none() || !before[from..].contains('\n'))) {
            town = Some(from);
        }
        start = from;
    }
    if seen_street { Some(start) } else { sure_postcode.then(|| town.unwrap_or(before.len())) }
}

/// Templates come with a postcode of their own.
fn is_real(postcode: &str) -> bool {
    postcode.contains(|c: char| c.is_ascii_digit()) && !["12345", "00000"].contains(&postcode)
}

fn has_street(address: &str) -> bool {
    STREET.is_in(address) || address.split(", ").any(|part| NUMBERED.is_in(part))
}

fn in_data(evidence: &Evidence) -> Vec<Address> {
    let places = own_things(evidence)
        .flat_map(|(page, index, _)| parts_of(page, index, &["address"]).map(move |place| (page, place)));
    let addresses = places.filter_map(|(page, place)| {
        let fields = ["streetAddress", "addressLocality", "addressRegion", "postalCode"];
        let fields: Vec<_> = fields.into_iter().filter_map(|name| Some((name, place.get(name)?))).collect();
        let fields = super::distinct(fields, |(_, value)| *value);
        let claim = Claim {
            label: "Address".into(),
            value: fields.iter().map(|(_, value)| *value).collect::<Vec<_>>().join(", "),
            quotes: fields.iter().map(|(name, value)| Quote::field(page.source, name, value)).collect(),
        };
        Some(Address {
            claim,
            postcode: place.get("postalCode").filter(|code| is_real(code))?.to_owned(),
            country: None,
            is_registered: false,
        })
    });
    addresses.collect()
}
