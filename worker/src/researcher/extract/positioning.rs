//! How the business presents itself: its pitch, its story, its strengths and whom it is for.

use super::distinct;
use super::identifiers::has_long_number;
use super::offerings::{describe, is_name};
use super::subject::{own_things, parts_of};
use crate::researcher::evidence::{Claim, Evidence, Quote};
use crate::researcher::language::pattern::Pattern;
use crate::researcher::language::text::{clip, key, sentences, squash, trim_marks, word_count};
use crate::researcher::language::topic::Topic;
use crate::researcher::page::{Page, is_noise, is_prose};
use crate::researcher::parse::Kind;

const LEAD_WORDS: usize = 55;
const SELF_PORTRAITS: &[Topic] = &[Topic::Home, Topic::About, Topic::Strengths, Topic::Audience];

static SERVES: Pattern = Pattern::new(
    r"(?i)\b(?:serving|servicing|we serve|we work with|we help|(?:based|located|headquartered) in|
    (?:clients|customers|businesses) (?:across|throughout)|wir (?:unterstutzen|betreuen)|mit sitz in|richtet sich an|
    nous (?:accompagnons|intervenons)|basee?s? (?:a|en|sur)|s'adresse|wij (?:helpen|werken voor)|gevestigd in|actief in|
    con sede|ci rivolgiamo|ayudamos a|trabajamos con)\b",
);
/// A question, or a caption whose subject is a picture or the next line.
static UNFINISHED: Pattern = Pattern::new(r"(?i)\?$|\b(?:by|for|to|of|in|your|our|the|and|with|von|par|door)$");
static DENIES: Pattern = Pattern::new(r"(?i)\b(?:not|never|no longer|nicht|kein\w*|pas|niet|geen|non)\b|n't\b");
static CREDENTIAL: Pattern = Pattern::new(
    r"(?i)\b(?:iso[ /]?(?:iec )?\d{4,5}|soc ?2|certified|accredited|regulated by|award(?:ed|s|-winning)|licen[sc]ed (?:and|&) insured|
    fully (?:insured|licen[sc]ed)|(?:gold|silver|official|authori[sz]ed) partner|patented|\w*zertifiziert\w*|meisterbetrieb|
    certifiee?s?|agreee?s?|qualiopi|qualibat|gecertificeerde?|erkende?|certificat[ao]|certificad[ao])\b",
);

pub struct Positioning {
    /// The home page's headline, its opening text and the description that it gives to search engines.
    pub pitch: Vec<Claim>,
    /// Running text under a heading such as "What we do".
    pub scope: Vec<Claim>,
    pub story: Vec<Claim>,
    /// Each has a title as its label, if there is more to say than the title.
    pub strengths: Vec<Claim>,
    pub audience: Vec<Claim>,
    /// Names of sectors and places.
    pub markets: Vec<Claim>,
    pub credentials: Vec<Claim>,
}

impl Positioning {
    pub fn of(evidence: &Evidence) -> Self {
        let portraits = || evidence.pages_on(SELF_PORTRAITS);
        let credentials = sentences_with(portraits(), &CREDENTIAL, 8).into_iter();
        let mut said = Said::default();
        Self {
            pitch: said.keep_new(pitch(evidence), 5),
            scope: said.keep_new(scope(evidence), 2),
            story: said.keep_new(story(evidence), 4),
            strengths: said.keep_new(strengths(evidence), 6),
            audience: said.keep_new(sentences_with(portraits(), &SERVES, 8), 3),
            markets: said.keep_new(markets(evidence), 14),
            credentials: said.keep_new(credentials.filter(|claim| !DENIES.is_in(&claim.value)), 4),
        }
    }
}

/// What has been chosen so far, so that nothing is said twice.
#[derive(Default)]
struct Said(Vec<String>);

impl Said {
    fn keep_new(&mut self, claims: impl IntoIterator<Item = Claim>, limit: usize) -> Vec<Claim> {
        let new = claims.into_iter().filter(|claim| {
            let text = squash(&claim.value);
            let opening = &text[..text.floor_char_boundary(60)];
            let repeats = self.0.iter().any(|said| *said == text || text.len() > 25 && said.contains(opening));
            self.0.extend((!repeats).then_some(text));
            !repeats
        });
        new.take(limit).collect()
    }
}

fn pitch(evidence: &Evidence) -> Vec<Claim> {
    let mut found = Vec::new();
    for page in evidence.pages_on(&[Topic::Home]) {
        let headline =
            page.headline().or_else(|| page.body().find(|(_, block)| block.level() == Some(2)).map(|(index, _)| index));
        let says_more = |text: &str| {
            word_count(text) >= 2
                && !evidence.business.is_named(text)
                && !is_noise(text)
                && Topic::labelled(text).is_none()
        };
        let slogan = headline.filter(|&index| says_more(&page.block(index).text)).map(|index| excerpt(page, index, 35));
        let title = says_more(&page.content.title).then(|| field(page, "title", &page.content.title));
        found.extend(slogan);
        let leads = page.prose().filter(|(index, block)| {
            let in_opening = matches!(page.section_of(*index), None | Some(Topic::About | Topic::Offer));
            // A script's strings are in no order, so only one that names the business can be its opening.
            let in_opening = in_opening && (block.field.is_none() || evidence.business.is_mentioned_in(&block.text));
            let in_card = page.heading_of(*index).is_some_and(|heading| page.block(heading).level() > Some(2));
            let in_opening = in_opening && (!in_card || evidence.business.is_mentioned_in(&block.text));
            page.headline().is_none_or(|headline| *index > headline)
                && in_opening
                && block.kind == Kind::Text
                && !has_long_number(&block.text)
        });
        let mut words = 0;
        for (index, _) in leads.take(2) {
            if words < 18 {
                found.push(excerpt(page, index, LEAD_WORDS));
                words += word_count(&page.block(index).text);
            }
        }
        let description = page.content.description.as_ref().filter(|(_, text)| word_count(text) > 3 && !is_noise(text));
        found.extend(description.map(|(name, text)| field(page, name, clip(text, LEAD_WORDS))));
        found.extend(title.filter(|_| found.len() < 2).map(|title| Claim { label: "Page title".into(), ..title }));
    }
    if found.len() < 2 {
        let in_data = own_things(evidence).filter_map(|(page, _, thing)| {
            Some(field(page, "description", clip(thing.get("description")?, LEAD_WORDS)))
        });
        found.extend(in_data);
    }
    found
}

fn scope(evidence: &Evidence) -> Vec<Claim> {
    let paragraphs = evidence.pages_on(&[Topic::Home, Topic::Offer, Topic::About]).filter_map(|page| {
        let is_under_label = |index: usize| {
            page.heading_of(index)
                .is_some_and(|heading| Topic::labelled(&page.block(heading).text) == Some(Topic::Offer))
        };
        let mut prose = page.prose().filter(|(_, block)| block.kind == Kind::Text && word_count(&block.text) >= 12);
        let (index, _) = prose.find(|(index, block)| is_under_label(*index) && !has_long_number(&block.text))?;
        Some(excerpt(page, index, LEAD_WORDS))
    });
    paragraphs.collect()
}

fn story(evidence: &Evidence) -> Vec<Claim> {
    let mut found = Vec::new();
    for page in evidence.pages_on(&[Topic::About, Topic::Home]) {
        let paragraphs = page.prose().filter(|(index, block)| {
            let is_story = page.topic_of(*index) == Some(Topic::About)
                || page.topic_of(*index) == Some(Topic::Home) && evidence.business.is_mentioned_in(&block.text);
            is_story && block.kind == Kind::Text && word_count(&block.text) >= 12 && !has_long_number(&block.text)
        });
        found.extend(paragraphs.take(4).map(|(index, _)| excerpt(page, index, LEAD_WORDS)));
    }
    found
}

/// The titles and list items in the sections on a topic.
fn cards(evidence: &Evidence, topic: Topic) -> Vec<(&Page, usize)> {
    let mut found = Vec::new();
    for page in evidence.pages_on(SELF_PORTRAITS) {
        let lines: Vec<_> = page.body().filter(|(index, _)| page.topic_of(*index) == Some(topic)).collect();
        let has_titles = lines.iter().any(|(_, block)| block.level() > Some(2));
        let chosen = lines
            .into_iter()
            .filter(|(_, block)| if has_titles { block.level() > Some(2) } else { block.kind == Kind::Item });
        found.extend(
            chosen
                .filter(|(_, block)| is_name(trim_marks(&block.text), &evidence.business))
                .map(|(index, _)| (page, index)),
        );
    }
    found
}

/// Those that the site explains, if it explains any.
fn strengths(evidence: &Evidence) -> Vec<Claim> {
    let claims = cards(evidence, Topic::Strengths).into_iter().map(|(page, index)| {
        let title = excerpt(page, index, 12);
        match page.block(index).level().and_then(|_| describe(page, index)) {
            Some(text) => Claim { label: title.value, value: text.value, quotes: [title.quotes, text.quotes].concat() },
            None => title,
        }
    });
    let (bare, explained): (Vec<_>, Vec<_>) = claims.partition(|claim| claim.label.is_empty());
    if explained.is_empty() { bare } else { explained }
}

fn markets(evidence: &Evidence) -> Vec<Claim> {
    let mut found: Vec<_> =
        cards(evidence, Topic::Audience).into_iter().map(|(page, index)| excerpt(page, index, 12)).collect();
    for (page, index, thing) in own_things(evidence) {
        found.extend(
            thing.fields.iter().filter(|(name, _)| name == "areaServed").map(|(name, area)| field(page, name, area)),
        );
        found.extend(
            parts_of(page, index, &["areaServed"]).filter_map(|area| Some(field(page, "name", area.get("name")?))),
        );
    }
    found
}

/// The first sentences of the pages' bodies that `cue` occurs in.
pub fn sentences_with<'a>(pages: impl Iterator<Item = &'a Page>, cue: &Pattern, limit: usize) -> Vec<Claim> {
    let mut found = Vec::new();
    for page in pages {
        let lines = page
            .body()
            .filter(|(index, block)| page.section_of(*index) != Some(Topic::Reviews) && cue.is_in(&block.text));
        for (index, block) in lines {
            let all = sentences(&block.text).into_iter().map(|sentence| trim_marks(&block.text[sentence]));
            let fitting = all.filter(|words| {
                (2..=45).contains(&word_count(words)) && !UNFINISHED.is_in(words) && Topic::labelled(words).is_none()
            });
            let chosen = fitting.filter(|words| {
                cue.is_in(words) && !has_long_number(words) && (is_prose(words) || word_count(words) < 7)
            });
            found.extend(chosen.map(|words| Claim::new("", words, page.quote(index, words))));
        }
    }
    distinct(found, |claim| key(&claim.value)).into_iter().take(limit).collect()
}

/// The opening of a block, as a claim that is its own quotation.
pub fn excerpt(page: &Page, index: usize, words: usize) -> Claim {
    let words = trim_marks(clip(&page.block(index).text, words));
    Claim::new("", words, page.quote(index, words))
}

fn field(page: &Page, name: &str, value: &str) -> Claim {
    Claim::new("", value, Quote::field(page.source, name, value))
}
