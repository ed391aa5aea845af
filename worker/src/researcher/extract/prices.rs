//! Prices, each with the name of what it buys.

use std::ops::Range;

use super::distinct;
use super::offerings::SLOGAN;
use crate::researcher::evidence::{Claim, Evidence, Quote};
use crate::researcher::language::money::{Amount, MAGNITUDE, amounts};
use crate::researcher::language::pattern::Pattern;
use crate::researcher::language::text::{clip, has_phrase, key, sentences, trim_marks, word_count};
use crate::researcher::language::topic::Topic;
use crate::researcher::page::{Page, is_noise};
use crate::researcher::parse::Kind;

const MAX_PRICES: usize = 40;
/// How many lines above a price its name may stand.
const REACH: usize = 14;

static FROM: Pattern = Pattern::new(
    r"(?i)\b(?:from|starting (?:at|from)|starts at|ab|a partir de|des|vanaf|desde|a partire da|da|od|fra)[ :\n]+$",
);
static TERMS: Pattern = Pattern::new(
    r"(?i)^(?:\+|(?: ?- ?(?:\$|€|£)?\d[\d,.]*\b(?: ?€)?)?)
    (?:[ \n]?(?:(?:/ ?|(?-i:[Pp]er|pro|par|al|por) )[a-z]+\b(?:²|2)?|(?:an?|each) (?:month|year|hour|day|week)\b|
    (?:\+ ?|plus |ex(?:cl)?\.? |inc?l?\.? |zzgl\. |inkl\. )(?:vat|gst|btw|mwst|iva|tax)\b|
    (?:ht|ttc|one-(?:time|off)|monthly|yearly|annually|eenmalig|einmalig|monatlich|netto|p/m)\b)){0,3}",
);
static SAYS_PRICE: Pattern = Pattern::new(
    r"(?i)\b(?:price[ds]?|pricing|costs?|fees?|rates?|only|just|starts?|starting|preis\w*|kostet|prix|tarif\w*|coute|prijs|kost|
    tarief|precio|prezzo)\b",
);
static NOT_A_PRICE: Pattern = Pattern::new(
    r"(?i)^ off\b|\b(?:sav(?:e[ds]?|ings?)|raised|revenue|funding|turnover|salary|fines?|liability|indemnity|benchmark|insured|capital|worth|discount|
    \w*besparing|bespaar\w*|boetes?|opbrengst|omzet|subsidie|\w*ersparnis|spar\w+|umsatz|forderung|economi\w+|amende|remise)\b",
);
static CONNECTIVE: Pattern = Pattern::new(
    r"(?i)(?:\b(?:is|are|costs?|priced|at|for|only|just|price|prix|preis|prijs|tarif|kostet|kost|coute|fur|voor|pour|a|now)\b|[ :(=|.,-]|·)+$",
);

/// Words that qualify a price and do not name what it buys.
static QUALIFIER: Pattern = Pattern::new(
    r"(?i)^(?:\W|\d|\b(?:prices?|costs?|fees?|total|from|starting|only|monthly|weekly|yearly|annual\w*|quarterly|one.time|setup|yes|
    incl\w*|excl\w*|vat|preis|kosten|monatlich|jahrlich|einmalig|ab|tarifs?|prix|mensuel|hebdomadaire|\w+mestriel|annuel|prijs|
    vanaf|btw|eenmalig|per|maand|month|year)\b)*$",
);
static ARTICLE: Pattern = Pattern::new(r"^(?:The|Our|An?|Unsere?|Notre|Onze?) ");

#[derive(Debug, Clone)]
pub struct Price {
    /// What it buys as the label, and the price with its terms as the value.
    pub claim: Claim,
    pub amount: Amount,
    /// The further sums in its value: the end of a range, or the price for a year.
    pub others: Vec<Amount>,
}

/// The words before the first price in a line, or all of it.
pub fn without_price(text: &str) -> &str {
    amounts(text).first().map_or(text, |amount| name_before(&text[..amount.start]))
}

pub fn name_before(text: &str) -> &str {
    let text = &text[..FROM.find(text).map_or(text.len(), |from| from.whole.start)];
    trim_marks(&text[..CONNECTIVE.find(text).map_or(text.len(), |words| words.whole.start)])
}

pub fn find(evidence: &Evidence) -> Vec<Price> {
    let others = evidence.pages.iter().filter(|page| matches!(page.topic, None | Some(Topic::About | Topic::Aside)));
    let pages: Vec<_> = evidence.pages_on(&[Topic::Home, Topic::Pricing, Topic::Offer]).chain(others).collect();
    let shown = pages.iter().flat_map(|page| on_page(page));
    let mut found = distinct(shown, |price| (key(&price.claim.label), price.amount));
    // A price that a sentence or the structured data only repeats adds nothing.
    let in_tables: Vec<_> =
        found.iter().filter(|price| !price.claim.label.is_empty()).map(|price| price.amount).collect();
    let is_bare = |price: &Price| word_count(&price.claim.value) < 5 && in_tables.len() > 1;
    found.retain(|price| !price.claim.label.is_empty() || !(in_tables.contains(&price.amount) || is_bare(price)));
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
        let about_others = matches!(page.topic_of(index), Some(Topic::Reviews | Topic::News));
        if about_others || block.kind == Kind::Quotation || is_noise(&block.text) {
            continue;
        }
        let start = page.span(index).start;
        for sentence in sentences(&block.text) {
            found.extend(in_sentence(page, index, start + sentence.start..start + sentence.end));
        }
    }
    found
}

/// Ranges are in the page's text.
fn in_sentence(page: &Page, index: usize, sentence: Range<usize>) -> Vec<Price> {
    let (words, topic) = (&page.text[sentence.clone()], page.topic_of(index));
    let caption =
        page.content.blocks.get(index + 1).filter(|_| word_count(words) <= 2 && topic != Some(Topic::Pricing));
    if caption.is_some_and(|caption| NOT_A_PRICE.is_in(&caption.text) && !caption.text.contains('%')) {
        return Vec::new();
    }
    let is_short = word_count(words) <= 12;
    let on_sale = matches!(topic, Some(Topic::Pricing | Topic::Offer))
        || (page.topic == Some(Topic::Home) && topic != Some(Topic::Customers));
    // Each price with the place of its words, which a later sum in the sentence may extend.
    let mut found: Vec<(Price, Range<usize>)> = Vec::new();
    let mut floor = sentence.start;
    for sum in amounts(words).into_iter().map(|sum| sentence.start + sum.start..sentence.start + sum.end) {
        let (amount, mut span) = (Amount::read(&page.text[sum.clone()]), with_terms(page, index, sum.clone()));
        if sum.start < floor || amount.cents == 0 || MAGNITUDE.is_in(&page.text[span.end..sentence.end.max(span.end)]) {
            continue;
        }
        let next_words =
            page.text[sum.end..sentence.end.max(sum.end)].split([',', '(', ')']).next().unwrap_or_default();
        if NOT_A_PRICE.is_in(&page.text[sentence.start..sum.start]) || NOT_A_PRICE.is_in(clip(next_words, 2)) {
            continue;
        }
        let lead = floor..sum.start;
        floor = span.end;
        let is_marked = span.len() > sum.len() || SAYS_PRICE.is_in(words);
        let own = own_name(page, lead.clone()).filter(|name| {
            // A few words that open a clause are a name; more are the start of a sentence.
            let name = &page.text[name.clone()];
            let opens = !name.starts_with(char::is_lowercase) || (found.is_empty() && name.contains(' '));
            opens && (is_short || word_count(name) <= 5)
        });
        if let Some((last, words)) = found.last_mut().filter(|_| own.is_none()) {
            if word_count(&page.text[lead]) <= 5 && !last.claim.label.is_empty() {
                words.end = span.end;
                last.claim.value = page.text[words.clone()].replace('\n', " ");
                last.claim.quotes.push(page.quote_span(span));
                last.others.push(amount);
            }
            continue;
        }
        if !is_marked && !(is_short && (on_sale || matches!(page.block(index).kind, Kind::Cell(_)))) {
            continue;
        }
        let above = name_above(page, index).filter(|(title, _)| is_short || index - title <= 2 && on_sale);
        // In "A review costs £950" under "Cash flow review", the heading is the fuller name.
        let own = own.filter(|own| {
            let own = key(&page.text[own.clone()]);
            above.is_none_or(|(title, name)| page.block(title).level().is_none() || !has_phrase(&key(name), &own))
        });
        let (label, quotes) = match (own, above) {
            (Some(name), _) => (&page.text[name.clone()], vec![page.quote_span(name.start.min(span.start)..span.end)]),
            (None, Some((title, name))) => {
                if QUALIFIER.is_in(&page.text[lead.clone()]) && !name_before(&page.text[lead.clone()]).is_empty() {
                    span.start = span.start.min(lead.start);
                }
                (name, vec![page.quote(title, name), page.quote_span(span.clone())])
            }
            (None, None) if is_marked && (5..=35).contains(&word_count(words)) => {
                span = sentence.clone();
                ("", vec![page.quote(index, words)])
            }
            (None, None) if is_short && (is_marked || topic == Some(Topic::Pricing)) => {
                ("", vec![page.quote_span(span.clone())])
            }
            (None, None) => continue,
        };
        let claim = Claim { label: label.to_owned(), value: page.text[span.clone()].replace('\n', " "), quotes };
        found.push((Price { claim, amount, others: Vec::new() }, span));
    }
    let prices = found.into_iter().map(|(mut price, _)| {
        let value = &mut price.claim.value;
        value.extend((value.matches('(').count() > value.matches(')').count()).then_some(')'));
        price
    });
    prices.filter(|price| !NOT_A_PRICE.is_in(&price.claim.label)).collect()
}

/// Widens a sum to the "from" before it and the "per month" after it, which may have lines of their own.
fn with_terms(page: &Page, index: usize, sum: Range<usize>) -> Range<usize> {
    if page.block(index).field.is_some() {
        return sum;
    }
    let lead = page.text.floor_char_boundary(sum.start.saturating_sub(16));
    let start = FROM.find(&page.text[lead..sum.start]).map_or(sum.start, |from| lead + from.whole.start);
    let terms = TERMS.find(&page.text[sum.end..page.text.ceil_char_boundary(sum.end + 60)]);
    start..sum.end + terms.map_or(0, |terms| terms.whole.end)
}

/// Where the words before a price name what it buys.
fn own_name(page: &Page, lead: Range<usize>) -> Option<Range<usize>> {
    let name = name_before(&page.text[lead.clone()]);
    let name = &name[ARTICLE.find(name).map_or(0, |article| article.whole.end)..];
    let start = lead.start + page.text[lead].find(name)?;
    is_price_name(name).then_some(start..start + name.len())
}

fn is_price_name(name: &str) -> bool {
    let is_named = name.chars().filter(|c| c.is_alphabetic()).count() > 1 && word_count(name) <= 10;
    is_named && !QUALIFIER.is_in(name) && !SLOGAN.is_in(name) && !name.ends_with('?') && Topic::labelled(name).is_none()
}

/// The first cell of the price's row, the title of its card, or the line that shares an element with it alone.
fn name_above(page: &Page, index: usize) -> Option<(usize, &str)> {
    let name = |line: usize| {
        let block = page.block(line);
        let name = trim_marks(without_price(&block.text));
        let is_label = FROM.is_in(&format!("{name} ")) || name.starts_with(char::is_lowercase);
        let is_priced_line = block.level().is_none() && name.len() < trim_marks(&block.text).len();
        (is_price_name(name) && !is_label && !is_priced_line && block.kind != Kind::Inert).then_some((line, name))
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
        Some(Price { amount: Amount::read(&claim.value), claim, others: Vec::new() })
            .filter(|price| price.amount.cents > 0)
    });
    prices.collect()
}
