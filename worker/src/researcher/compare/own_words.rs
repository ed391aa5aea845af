//! Reads the brain's own documents and the owner's notes by the same rules as a page, and compares them with the site.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use sasha_shared::brain::BrainDoc;
use sasha_shared::protocol::Private;

use super::{Disagreement, Side};
use crate::channel::SourceId;
use crate::researcher::evidence::Evidence;
use crate::researcher::extract::prices::{name_before, without_price};
use crate::researcher::extract::standing::{self, FOUNDED, year};
use crate::researcher::extract::{Facts, Price, distinct, identifiers};
use crate::researcher::language::money::{Amount, amounts};
use crate::researcher::language::text::{clip, fold_space, has_phrase, key};
use crate::researcher::language::topic::Topic;
use crate::researcher::page::Page;
use crate::researcher::parse::{Block, Content, Kind};

const MAX_LINES: usize = 1_500;

/// One of the owner's texts, as plain lines.
pub struct OwnText {
    /// With the verb, as a [`Side`] has it.
    pub who: String,
    pub blocks: Vec<Block>,
}

impl OwnText {
    pub fn side(&self, value: &str) -> Side {
        Side { who: self.who.clone(), value: value.to_owned(), quotes: Vec::new() }
    }
}

/// The synthesis and the citations are left out: they record disagreements and take no side.
pub fn own_texts(private: &Private) -> Vec<OwnText> {
    let derived = [BrainDoc::Synthesis.file_name(), BrainDoc::Citations.file_name()];
    let documents = private.documents.iter().filter(|(name, _)| !derived.contains(name));
    let documents =
        documents.map(|(name, text)| OwnText { who: format!("the brain's {name} says"), blocks: lines(text) });
    let notes =
        private.owner_notes.iter().map(|notes| OwnText { who: "the owner's notes say".into(), blocks: lines(notes) });
    notes.chain(documents).collect()
}

/// A table's row is one line, with a colon after its first cell. Footnotes are a source's words, not the owner's.
fn lines(markdown: &str) -> Vec<Block> {
    let (mut blocks, mut line, mut in_footnote) = (Vec::new(), String::new(), false);
    let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_STRIKETHROUGH;
    for event in Parser::new_ext(markdown.trim_start_matches('\u{feff}'), options) {
        let kind = match event {
            Event::Start(Tag::FootnoteDefinition(_)) | Event::End(TagEnd::FootnoteDefinition) => {
                in_footnote = !in_footnote;
                continue;
            }
            Event::Text(text) | Event::Code(text) if !in_footnote => {
                line.push_str(&text);
                continue;
            }
            Event::End(TagEnd::TableCell) => {
                line.push_str(if line.contains(": ") { " " } else { ": " });
                continue;
            }
            Event::SoftBreak if !line.ends_with(['.', ':']) && line.len() > 60 => {
                line.push(' ');
                continue;
            }
            Event::End(TagEnd::Heading(level)) => Kind::Heading(level as u8),
            Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableRow | TagEnd::TableHead | TagEnd::CodeBlock)
            | Event::Start(Tag::List(_))
            | Event::SoftBreak
            | Event::HardBreak => Kind::Text,
            _ => continue,
        };
        let text = fold_space(&std::mem::take(&mut line));
        blocks.extend((!text.is_empty() && blocks.len() < MAX_LINES).then(|| Block::new(text, kind)));
    }
    blocks
}

pub fn disagreements(evidence: &Evidence, facts: &Facts, private: &Private) -> Vec<Disagreement> {
    let mut found = Vec::new();
    for own in own_texts(private) {
        let mut content = Content::default();
        content.blocks.clone_from(&own.blocks);
        // Its quotations are never used, so any source will do.
        let page = Page::new(SourceId(0), evidence.business.identity.website.clone(), Some(Topic::About), content);
        for number in identifiers::on_page(&page, &evidence.business) {
            let is_confirmed = facts.identifiers.iter().any(|stated| stated.is(&number.claim.value));
            let is_rival = |stated: &&identifiers::Identifier| {
                stated.competes_with(&number)
                    || (stated.purpose == number.purpose && number.claim.label == "Company number")
            };
            let stated = facts.identifiers.iter().find(is_rival).filter(|_| !is_confirmed);
            found.extend(stated.map(|stated| {
                Disagreement::new(&stated.claim.label, own.side(&number.claim.value), Side::site(&stated.claim))
            }));
        }
        let mut on_site = facts.standing.iter().filter(|claim| claim.label == FOUNDED);
        if let Some(founded) = standing::on_page(&page, evidence).iter().find(|claim| claim.label == FOUNDED) {
            let stated =
                on_site.clone().next().filter(|_| on_site.all(|stated| year(&stated.value) != year(&founded.value)));
            found.extend(
                stated.map(|stated| Disagreement::new("Founding year", own.side(&founded.value), Side::site(stated))),
            );
        }
        found.extend(page.blocks().flat_map(|(index, _)| price_differences(&own, &page, index, &facts.prices)));
    }
    found
}

/// For each thing that a line prices, whether the site has other prices for it and not this one.
fn price_differences(own: &OwnText, page: &Page, index: usize, prices: &[Price]) -> Vec<Disagreement> {
    let line = &page.block(index).text;
    let sums = amounts(line);
    let heading = page.heading_of(index).map_or("", |heading| &page.block(heading).text);
    let mut priced: Vec<(String, Vec<Amount>)> = Vec::new();
    for (place, sum) in sums.iter().enumerate() {
        let before = &line[place.checked_sub(1).map_or(0, |previous| sums[previous].end)..sum.start];
        let after = if sums.len() == 1 { &line[sum.end..] } else { "" };
        let amount = Amount::read(&line[sum.clone()]);
        let under_heading = if without_price(line).split(' ').count() < 4 { heading } else { "" };
        let named = [before, after, under_heading].into_iter().find_map(|words| named_in(words, prices));
        match named.or_else(|| named_by_part(name_before(before), prices)) {
            Some(name) => priced.push((name, vec![amount])),
            // "£50 a month or £500 a year" prices one thing twice.
            None => priced.last_mut().into_iter().for_each(|(_, amounts)| amounts.push(amount)),
        }
    }
    let differences = priced.into_iter().filter_map(|(name, amounts)| {
        let mut stated = prices.iter().filter(|price| name_of(price) == name);
        let first =
            stated.clone().find(|price| amounts.iter().any(|amount| amount.currency == price.amount.currency))?;
        let agrees = stated.any(|price| price.others.iter().chain([&price.amount]).any(|sum| amounts.contains(sum)));
        let subject =
            if first.claim.label.is_empty() { "Price".into() } else { format!("Price of {}", first.claim.label) };
        (!agrees).then(|| Disagreement::new(subject, own.side(clip(line, 25)), Side::site(&first.claim)))
    });
    differences.collect()
}

/// What tells a price from the others: its label, or else its sentence.
fn name_of(price: &Price) -> String {
    bare(if price.claim.label.is_empty() { &price.claim.value } else { &price.claim.label })
}

/// The longest name with a price on the site that `words` use.
fn named_in(words: &str, prices: &[Price]) -> Option<String> {
    prices.iter().map(name_of).filter(|name| has_phrase(&bare(words), name)).max_by_key(String::len)
}

/// The one name with a price on the site that `words` are short for.
fn named_by_part(words: &str, prices: &[Price]) -> Option<String> {
    let mut names = distinct(prices.iter().map(name_of).filter(|name| has_phrase(name, &bare(words))), String::clone);
    names.pop().filter(|_| names.is_empty())
}

fn bare(name: &str) -> String {
    const PADDING: &[&str] = &["the", "our", "a", "an", "plan", "package", "tier", "service", "licence", "license"];
    key(name).split(' ').filter(|word| !PADDING.contains(word)).collect::<Vec<_>>().join(" ")
}
