//! What a model is shown when it writes a document: numbered passages, and the owner's own lines to compare.

use sasha_shared::brain::BrainDoc;

use super::Findings;
use crate::researcher::compare::Side;
use crate::researcher::compare::own_words::own_texts;
use crate::researcher::evidence::Quote;
use crate::researcher::extract::distinct;
use crate::researcher::extract::identifiers::has_long_number;
use crate::researcher::language::text::{clip, squash, word_count};
use crate::researcher::language::topic::Topic;
use crate::researcher::page::is_noise;

const PASSAGE_WORDS: usize = 50;
const PASSAGES_PER_PAGE: usize = 4;
const MAX_PASSAGES: usize = 80;

/// The quotations of one line, which a statement cites together.
pub struct Passage {
    /// The part of the document that it is from, as context for the model.
    pub about: &'static str,
    pub quotes: Vec<Quote>,
}

impl Passage {
    pub fn text(&self) -> String {
        self.quotes.iter().map(|quote| quote.text.as_str()).collect::<Vec<_>>().join(" | ")
    }
}

/// The most useful first, so that a smaller prompt keeps the best of every section.
pub fn for_document(findings: &Findings, doc: BrainDoc) -> Vec<Passage> {
    let (docs, topics): (&[BrainDoc], &[Topic]) = match doc {
        BrainDoc::Offer => (&[BrainDoc::Offer], &[Topic::Offer, Topic::Pricing, Topic::Home]),
        BrainDoc::Market => (&[BrainDoc::Market], &[Topic::About, Topic::Home, Topic::Audience, Topic::Customers]),
        BrainDoc::Legal => (&[BrainDoc::Legal], &[]),
        BrainDoc::Footprint => (&[BrainDoc::Footprint], &[]),
        _ => (&[BrainDoc::Offer, BrainDoc::Legal, BrainDoc::Market, BrainDoc::Footprint], &[]),
    };
    let mut ranked = Vec::new();
    for section in docs.iter().filter_map(|doc| findings.document(*doc)).flat_map(|document| document.sections) {
        let lines = section.lines.into_iter().enumerate();
        ranked.extend(lines.map(|(place, line)| (place, Passage { about: section.title, quotes: line.quotes })));
    }
    let elsewhere = findings.evidence.elsewhere.iter().filter(|_| doc == BrainDoc::Market);
    for page in findings.evidence.pages_on(topics).chain(elsewhere) {
        let business = &findings.evidence.business;
        let is_own = business.owns(&page.url);
        let paragraphs = page
            .prose()
            .filter(|(_, block)| word_count(&block.text) >= 14 && (is_own || business.is_mentioned_in(&block.text)));
        for (place, (index, block)) in paragraphs.take(PASSAGES_PER_PAGE).enumerate() {
            let about = if is_own { Topic::page_name(page.topic) } else { "another site" };
            ranked.push((
                8 + place * 2,
                Passage { about, quotes: vec![page.quote(index, clip(&block.text, PASSAGE_WORDS))] },
            ));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    let passages = ranked.into_iter().map(|(_, passage)| passage);
    let passages = passages.filter(|passage| {
        !passage.quotes.is_empty() && !has_long_number(&passage.text()) && !is_noise(&passage.text())
    });
    distinct(passages, |passage| squash(&passage.text())).into_iter().take(MAX_PASSAGES).collect()
}

/// Statements from the owner's notes and documents, taken in turn from each so that none is left out.
pub fn own_lines(findings: &Findings) -> Vec<Side> {
    let mut ranked = Vec::new();
    for own in own_texts(&findings.private) {
        let lines = own.blocks.iter().filter(|block| block.level().is_none() && word_count(&block.text) >= 4);
        ranked.extend(
            lines.take(MAX_PASSAGES).enumerate().map(|(place, block)| (place, own.side(clip(&block.text, 30)))),
        );
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, side)| side).take(MAX_PASSAGES).collect()
}
