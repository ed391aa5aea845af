//! Prices, each with the name of what it buys.

use std::ops::Range;

use super::distinct;
use crate::researcher::evidence::{Claim, Evidence, Quote};
use crate::researcher::language::pattern::Pattern;
use crate::researcher::language::text::{key, sentences, trim_marks, word_count};
use crate::researcher::language::topic::Topic;
use crate::researcher::page::{Page, is_noise};
use crate::researcher::parse::Kind;

const MAX_PRICES: usize = 40;
/// How many lines above a price its name may stand.
const REACH: usize = 14;

static AMOUNT: Pattern = Pattern::new(
    r"(?:(?:\b(?:US|AU?|NZ|CA?|R|S|HK))?\$|€|£|¥|₹|\b(?:CHF|EUR|USD|GBP|AUD|NZD|CAD|Fr\.|Rs\.?|kr\.?)) ?
    \d+(?:[,.' ]\d{3}\b)*(?:[.,]\d\d?\b|[.,]-)?|
    \b\d+(?:[,.' ]\d{3}\b)*(?:[.,]\d\d?|[.,]-)? ?(?:€|\$|円|(?:CHF|EUR|USD|GBP|[Ee]uros?|kr|zl|Kc|PLN|SEK|NOK|DKK)\b)",
);
/// Turnover, fines and funding, not prices.
static MAGNITUDE: Pattern =
    Pattern::new(r"(?i)^ ?(?:k|m|mm|b|bn|t|mio|mrd|mln|mil[lj]i?\w+|billion|trillion|crore|lakh)\b");
static FROM: Pattern = Pattern::new(
    r"(?i)\b(?:from|starting (?:at|from)|starts at|ab|a partir de|des|vanaf|desde|a partire da|da|od|fra)[ :\n]+$",
);
static TERMS: Pattern = Pattern::new(
    r"(?i)^(?:\+|(?: ?- ?(?:\$|€|£)?\d[\d,.]*\b(?: ?€)?)?)
    (?:[ \n]?(?:(?:/ ?|(?:per|pro|par|al|por) )[a-z]+\b(?:²|2)?|(?:an?|each) (?:month|year|hour|day|week)\b|
    (?:\+ ?|plus |ex(?:cl)?\.? |inc?l?\.? |zzgl\. |inkl\. )(?:vat|gst|btw|mwst|iva|tax)\b|
    (?:ht|ttc|one-(?:time|off)|monthly|yearly|annually|eenmalig|einmalig|monatlich|netto|p/m)\b)){0,3}",
);
static SAYS_PRICE: Pattern = Pattern::new(
    r"(?i)\b(?:price[ds]?|pricing|costs?|fees?|rates?|only|just|starts?|starting|preis\w*|kostet|prix|tarif\w*|coute|prijs|kost|
    tarief|precio|prezzo)\b",
);
static NOT_A_PRICE: Pattern = Pattern::new(
    r"(?i)\b(?:sav(?:e[ds]?|ings?)|off|raised|revenue|funding|turnover|salary|fines?|liability|insur\w+|capital|worth|discount|
    \w*besparing|bespaar\w*|boetes?|opbrengst|omzet|subsidie|\w*ersparnis|spar\w+|umsatz|forderung|economi\w+|amende|remise)\b",
);
static CONNECTIVE: Pattern = Pattern::new(
    r"(?i)(?:\b(?:is|are|costs?|priced|at|for|only|just|price|prix|preis|prijs|tarif|kostet|kost|coute|fur|voor|pour|a|now)\b|[ :(=|.,-]|·)+$",
);

#[derive(Debug, Clone)]
pub struct Price {
    /// What it buys as the label, and the price with its terms as the value.
    pub claim: Claim,
    pub amount: Amount,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Amount {
    pub cents: u64,
    /// `$` stands for every dollar, and `?` for a currency that has no sign here.
    pub currency: char,
}

impl Amount {
    /// A last separator with one or two digits after it is the decimal mark, in any country.
    pub fn read(text: &str) -> Self {
        let number = text.trim_matches(|c: char| !c.is_ascii_digit());
        let (whole, part) = number.rsplit_once(['.', ',']).filter(|(_, part)| part.len() <= 2).unwrap_or((number, ""));
        let digits: String = whole.chars().chain(format!("{part:0<2}").chars()).filter(char::is_ascii_digit).collect();
        let text = text.to_uppercase();
        let signs = [('€', "EUR"), ('£', "GBP"), ('$', "USD"), ('$', "AUD"), ('$', "CAD"), ('$', "NZD")];
        let currency = signs.iter().find(|(sign, code)| text.contains(*sign) || text.contains(code));
        Self { cents: digits.parse().unwrap_or(u64::MAX), currency: currency.map_or('?', |(sign, _)| *sign) }
    }
}

/// Where the sums of money stand in a line.
pub fn amounts(text: &str) -> Vec<Range<usize>> {
    AMOUNT
        .all(text)
        .into_iter()
        .map(|amount| amount.whole)
        .filter(|amount| !MAGNITUDE.is_in(&text[amount.end..]))
        .collect()
}

/// The words before the first price in a line, or all of it.
pub fn without_price(text: &str) -> &str {
    amounts(text).first().map_or(text, |amount| name_before(&text[..amount.start]))
}

fn name_before(text: &str) -> &str {
    let text = &text[..FROM.find(text).map_or(text.len(), |from| from.whole.start)];
    trim_marks(&text[..CONNECTIVE.find(text).map_or(text.len(), |words| words.whole.start)])
}

pub fn find(evidence: &Evidence) -> Vec<Price> {
    let others = evidence.pages.iter().filter(|page| page.topic.is_none());
    let pages: Vec<_> = evidence.pages_on(&[Topic::Home, Topic::Pricing, Topic::Offer]).chain(others).collect();
    let shown = pages.iter().flat_map(|page| on_page(page));
    let mut found = distinct(shown, |price| (key(&price.claim.label), price.amount));
    // A price that a sentence or the structured data only repeats adds nothing.
    let in_tables: Vec<_> =
        found.iter().filter(|price| !price.claim.label.is_empty()).map(|price| price.amount).collect();
    found.retain(|price| !price.claim.label.is_empty() || !in_tables.contains(&price.amount));
    for price in pages.iter().flat_map(|page| in_data(page)) {
        if !found.iter().any(|known| known.amount.cents == price.amount.cents) {
            found.push(price);
        }
    }
    found.truncate(MAX_PRICES);
    found
}

fn on_page(page: &Page) -> Vec<Price> {
    let mut found = Vec::new();
    for (index, block) in page.body().filter(|(_, block)| block.text.contains(|c: char| c.is_ascii_digit())) {
        let topic = page.topic_of(index);
        if matches!(topic, Some(Topic::Reviews | Topic::Customers | Topic::News)) || block.kind == Kind::Quotation {
            continue;
        }
        let line = page.span(index);
        let mut floor = 0;
        for amount in amounts(&block.text) {
            let sentence = sentences(&block.text).into_iter().find(|sentence| sentence.contains(&amount.start));
            let Some(sentence) = sentence.filter(|_| amount.start >= floor) else { continue };
            let before = &block.text[floor.max(sentence.start)..amount.start];
            let after = &page.text[line.start + amount.end..page.text.ceil_char_boundary(line.start + amount.end + 60)];
            let lead = page.text.floor_char_boundary((line.start + amount.start).saturating_sub(16));
            let from = FROM.find(&page.text[lead..line.start + amount.start]).filter(|_| block.field.is_none());
            let terms = TERMS.find(after).filter(|_| block.field.is_none()).map_or(0, |terms| terms.whole.end);
            let span =
                from.map_or(line.start + amount.start, |from| lead + from.whole.start)..line.start + amount.end + terms;
            floor = (amount.end + terms).min(block.text.len());

            let words = &block.text[sentence];
            let is_marked = span.len() > amount.len() || SAYS_PRICE.is_in(words);
            let is_short = word_count(words) <= 12;
            let on_sale = matches!(topic, Some(Topic::Pricing | Topic::Offer)) || matches!(block.kind, Kind::Cell(_));
            let value = Amount::read(&block.text[amount]);
            let caption =
                page.content.blocks.get(index + 1).filter(|_| word_count(words) <= 2 && topic != Some(Topic::Pricing));
            let is_other_sum =
                NOT_A_PRICE.is_in(words) || caption.is_some_and(|caption| NOT_A_PRICE.is_in(&caption.text));
            if value.cents == 0
                || is_other_sum
                || is_noise(words)
                || !(is_marked || (is_short && (on_sale || page.topic == Some(Topic::Home))))
            {
                continue;
            }
            let own_name = name_before(before);
            let mut claim = Claim::new("", page.text[span.clone()].replace('\n', " "), page.quote_span(span.clone()));
            if own_name.chars().filter(|c| c.is_alphabetic()).count() > 2 && word_count(own_name) <= 8 {
                own_name.clone_into(&mut claim.label);
                let name_start = line.start + block.text.find(own_name).unwrap_or_default();
                claim.quotes = vec![page.quote_span(name_start.min(span.start)..span.end)];
            } else if let Some((title, name)) = name_above(page, index).filter(|_| is_short) {
                name.clone_into(&mut claim.label);
                claim.quotes.insert(0, page.quote(title, name));
            } else if is_marked && word_count(words) <= 35 {
                claim = Claim::new("", words, page.quote(index, words));
            } else {
                continue;
            }
            found.push(Price { claim, amount: value });
        }
    }
    found
}

/// The first cell of the price's row, the title of its card, or the line that shares an element with it alone.
fn name_above(page: &Page, index: usize) -> Option<(usize, &str)> {
    let name = |line: usize| {
        let block = page.block(line);
        let name = trim_marks(without_price(&block.text));
        let fits = name.chars().filter(|c| c.is_alphabetic()).count() > 1 && word_count(name) <= 10;
        let is_label =
            FROM.is_in(&format!("{name} ")) || name_before(name).is_empty() || Topic::labelled(name).is_some();
        (fits && !is_label && block.kind != Kind::Inert).then_some((line, name))
    };
    let mut above = (index.saturating_sub(REACH)..index).rev();
    if matches!(page.block(index).kind, Kind::Cell(1..)) {
        return above.find(|&line| page.block(line).kind == Kind::Cell(0)).and_then(name);
    }
    // Widen the element around the price until it holds a name; in it, a title beats a plain line.
    let mut depth = u16::MAX;
    let mut plain = None;
    for line in above {
        let shared = page.block(line + 1).shared_depth;
        let is_whole_row = |(first, _): &(usize, &str)| page.block(*first).shared_depth < depth && index - first <= 2;
        let ends_below = page.content.blocks.get(index + 1).is_none_or(|next| next.shared_depth < depth);
        if shared < depth && ends_below && plain.as_ref().is_some_and(is_whole_row) {
            return plain;
        }
        depth = depth.min(shared);
        match name(line) {
            Some(title) if page.block(line).level().is_some() => return Some(title),
            Some(line) => plain = Some(line),
            None if page.block(line).level().is_some()
                && amounts(&page.block(line).text).is_empty()
                && word_count(&page.block(line).text) > 1 =>
            {
                break;
            }
            None => {}
        }
    }
    index.checked_sub(1).and_then(name)
}

fn in_data(page: &Page) -> Vec<Price> {
    let things = &page.content.things;
    let prices = things.iter().filter_map(|offer| {
        let (field, price) = ["price", "lowPrice"].into_iter().find_map(|field| Some((field, offer.get(field)?)))?;
        let holders = std::iter::successors(Some(offer), |thing| things.get(thing.within.as_ref()?.0));
        let name = holders.take(3).find_map(|thing| thing.get("name"))?;
        let currency = offer.get("priceCurrency")?;
        let fields = [("name", name), (field, price), ("priceCurrency", currency)];
        let quotes = fields.iter().map(|(field, value)| Quote::field(page.source, field, value)).collect();
        let claim = Claim { label: name.to_owned(), value: format!("{price} {currency}"), quotes };
        Some(Price { amount: Amount::read(&claim.value), claim }).filter(|price| price.amount.cents > 0)
    });
    prices.collect()
}
