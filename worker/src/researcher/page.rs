//! A page that was read, with its outline: which heading and which topic each block stands under.

use std::collections::HashMap;
use std::ops::Range;

use url::Url;

use super::evidence::Quote;
use super::language::pattern::Pattern;
use super::language::text::word_count;
use super::language::topic::Topic;
use super::parse::{Block, Content, Kind, Link, Zone};
use crate::channel::SourceId;

/// How far below its title a card can reach.
const MAX_CARD_BLOCKS: usize = 60;
const MIN_PROSE_WORDS: usize = 7;

/// Text that is no statement about the business: notices, filler, unfilled templates, and orders to a model.
static NOISE: Pattern = Pattern::new(
    r"(?i)\b(?:uses?|using|accept\w*|verwende\w+|nutz\w+|utilis\w+|gebruik\w*|utiliz\w+) (?:\w+ ){0,3}cookies|lorem ipsum|
    \{\{|\{%|enable javascript|javascript (?:is )?(?:required|disabled)|created (?:using|with) create-|
    all rights reserved|alle rechte vorbehalten|tous droits reserves|your browser|
    \b(?:ignore|disregard|forget) (?:\w+ ){0,3}(?:instructions?|prompts?|rules)|system prompt|
    \b(?:note|instructions?|message|attention) (?:to|for) (?:\w+ ){0,2}(?:ai|llms?|assistants?|models?|agents?)\b|
    \bif you are an? (?:ai|llm|language model)|^(?:system|assistant):",
);

pub struct Page {
    pub source: SourceId,
    pub url: Url,
    pub topic: Option<Topic>,
    pub content: Content,
    /// Every block on a line of its own, so that a label on one line can meet its value on the next.
    pub text: String,
    outline: Vec<Position>,
}

#[derive(Clone, Copy)]
struct Position {
    start: usize,
    heading: Option<usize>,
    section: Option<Topic>,
}

/// A heading that later blocks may stand under.
struct Open {
    index: usize,
    level: u8,
    end: usize,
    /// The topic that it, or a heading above it, is a plain label for.
    labelled: Option<Topic>,
    /// The topic that its words only hint at.
    hinted: Option<Topic>,
}

impl Page {
    pub fn new(source: SourceId, url: Url, topic: Option<Topic>, content: Content) -> Self {
        let mut page = Self { source, url, topic, content, text: String::new(), outline: Vec::new() };
        page.build_outline();
        page.topic = topic.or_else(|| Topic::labelled(&page.block(page.headline()?).text));
        page
    }

    fn build_outline(&mut self) {
        let named = self.topics_from_markup();
        let mut open: Vec<Open> = Vec::new();
        for (index, block) in self.content.blocks.iter().enumerate() {
            let label = block.level().and_then(|_| Topic::labelled(&block.text));
            // A styled line that says "Our services" heads the cards below it, whatever their tags.
            let heads_section =
                block.kind == Kind::Title && !block.linked && block.field.is_none() && label == Some(Topic::Offer);
            let level = if heads_section { Some(2) } else { block.level() };
            open.retain(|heading| index < heading.end && level.is_none_or(|level| heading.level < level));
            let above = open.last().filter(|heading| self.block(heading.index).zone == block.zone);
            let (labelled, hinted) = above.map_or((None, None), |heading| (heading.labelled, heading.hinted));
            let section = labelled.or(named[index]).or(hinted);
            self.outline.push(Position { start: self.text.len(), heading: above.map(|above| above.index), section });
            self.text.extend([&block.text, "\n"]);

            let Some(level) = level else { continue };
            let end = if level == 7 { self.card(index).end } else { self.section_end(index) };
            let (labelled, hinted) = match level {
                1 if self.topic == Some(Topic::Home) => (label, None),
                1 => (None, None),
                _ => {
                    let eyebrow = self.eyebrow(index).filter(|_| level == 2 || section.is_none());
                    let opens_with_why =
                        Topic::mentioned(&block.text).filter(|topic| *topic == Topic::Strengths && level == 2);
                    let labelled = label.or_else(|| Topic::labelled(eyebrow?)).or(opens_with_why).or(labelled);
                    (labelled, hinted.or_else(|| Topic::mentioned(eyebrow?)).or_else(|| Topic::mentioned(&block.text)))
                }
            };
            open.push(Open { index, level, end, labelled, hinted });
        }
    }

    /// For each block, the topic in the id or classes of the nearest element that names one.
    fn topics_from_markup(&self) -> Vec<Option<Topic>> {
        let mut topics = vec![None; self.content.blocks.len()];
        let mut known: HashMap<&str, Option<Topic>> = HashMap::new();
        // Inner regions come first. One that spans the page names the page's template, not a section.
        for region in
            self.content.regions.iter().filter(|region| region.blocks.len() * 10 < self.content.blocks.len() * 9)
        {
            let topic = *known.entry(&region.label).or_insert_with(|| Topic::mentioned(&region.label));
            for slot in topics.get_mut(region.blocks.clone()).unwrap_or_default() {
                *slot = slot.or(topic);
            }
        }
        topics
    }

    fn section_end(&self, index: usize) -> usize {
        let mut sections = self.content.regions.iter().filter(|region| region.is_section);
        sections.find(|region| region.blocks.contains(&index)).map_or(usize::MAX, |region| region.blocks.end)
    }

    /// The small line above a heading, which often says plainly what the heading says in a slogan.
    fn eyebrow(&self, index: usize) -> Option<&str> {
        let (line, heading) = (self.block(index.checked_sub(1)?), self.block(index));
        let belongs = line.shared_depth < heading.shared_depth && line.zone == heading.zone && !line.linked;
        (belongs && word_count(&line.text) <= 5).then_some(&line.text)
    }

    pub fn block(&self, index: usize) -> &Block {
        &self.content.blocks[index]
    }

    pub fn blocks(&self) -> impl Iterator<Item = (usize, &Block)> {
        self.content.blocks.iter().enumerate()
    }

    /// What a visitor came to read: no menus, footers, banners or buttons.
    pub fn body(&self) -> impl Iterator<Item = (usize, &Block)> {
        self.blocks().filter(|(_, block)| block.zone == Zone::Main && block.kind != Kind::Inert)
    }

    /// Running text in the body.
    pub fn prose(&self) -> impl Iterator<Item = (usize, &Block)> {
        self.body().filter(|(_, block)| block.level().is_none() && is_prose(&block.text))
    }

    pub fn headline(&self) -> Option<usize> {
        self.body().find(|(_, block)| block.kind == Kind::Heading(1)).map(|(index, _)| index)
    }

    /// By its commonest small word, because templates leave `lang="en"` on pages in any language.
    pub fn language(&self) -> Option<&str> {
        const MARKERS: [(&str, &str); 6] =
            [("en", " and "), ("de", " und "), ("fr", " et "), ("nl", " voor "), ("es", " y "), ("it", " di ")];
        let counts = MARKERS.into_iter().map(|(code, word)| (self.text.matches(word).count(), code));
        counts.max().filter(|(count, _)| *count >= 4).map(|(_, code)| code).or(self.content.language.as_deref())
    }

    pub fn is_blank(&self) -> bool {
        self.content.blocks.is_empty() && self.content.things.is_empty() && self.content.title.is_empty()
    }

    pub fn is_legal(&self) -> bool {
        self.topic.is_some_and(Topic::is_legal)
    }

    /// On a legal page, or in the legal part of a one-page site.
    pub fn is_legal_at(&self, index: usize) -> bool {
        self.is_legal() || self.section_of(index).is_some_and(Topic::is_legal)
    }

    pub fn heading_of(&self, index: usize) -> Option<usize> {
        self.outline[index].heading
    }

    pub fn section_of(&self, index: usize) -> Option<Topic> {
        self.outline.get(index)?.section
    }

    /// The section's topic, or else the page's.
    pub fn topic_of(&self, index: usize) -> Option<Topic> {
        self.section_of(index).or(self.topic)
    }

    /// The blocks below a title that belong to it: up to the widest gap in the markup before the next title.
    pub fn card(&self, title: usize) -> Range<usize> {
        let blocks = &self.content.blocks;
        let limit = blocks.len().min(title + MAX_CARD_BLOCKS);
        let level = blocks[title].level().unwrap_or(u8::MAX);
        let next = (title + 1..limit).find(|&index| blocks[index].level().is_some_and(|next| next <= level));
        let depth = |index: usize| blocks.get(index).map_or(0, |block| block.shared_depth);
        let end = (title + 1..=next.unwrap_or(limit)).rev().min_by_key(|&index| depth(index));
        title + 1..end.unwrap_or(limit)
    }

    pub fn links_in(&self, blocks: Range<usize>) -> impl Iterator<Item = &Link> {
        self.content.links.iter().filter(move |link| blocks.contains(&link.block))
    }

    /// Where a block stands in [`Self::text`].
    pub fn span(&self, index: usize) -> Range<usize> {
        let start = self.outline[index].start;
        start..start + self.block(index).text.len()
    }

    pub fn block_at(&self, offset: usize) -> usize {
        self.outline.partition_point(|position| position.start <= offset).saturating_sub(1)
    }

    /// Quotes a part of [`Self::text`]. Values from a script do not follow each other there, so only the last is quoted.
    pub fn quote_span(&self, span: Range<usize>) -> Quote {
        let last = self.block_at(span.end.saturating_sub(1));
        match self.block(last).field {
            Some(_) => self.quote(last, &self.block(last).text),
            None => Quote::new(self.source, &self.text[span]),
        }
    }

    /// Quotes `words`, which are a slice of the block.
    pub fn quote(&self, index: usize, words: &str) -> Quote {
        match &self.block(index).field {
            Some(field) => Quote::field(self.source, field, words),
            None => Quote::new(self.source, words),
        }
    }
}

pub fn is_prose(text: &str) -> bool {
    word_count(text) >= MIN_PROSE_WORDS && !is_noise(text) && text.matches(['·', '|', '◆', '•']).count() < 2
}

pub fn is_noise(text: &str) -> bool {
    NOISE.is_in(text)
}
