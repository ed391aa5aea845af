//! What is said about the business: its own news and testimonials, and what other sites write.

use super::distinct;
use super::identifiers::has_long_number;
use super::offerings::is_name;
use super::positioning::{excerpt, sentences_with};
use crate::researcher::business::{Business, bare_host};
use crate::researcher::evidence::{Claim, Evidence, Quote};
use crate::researcher::language::pattern::Pattern;
use crate::researcher::language::text::{key, trim_marks, word_count};
use crate::researcher::language::topic::Topic;
use crate::researcher::page::Page;
use crate::researcher::parse::Kind;

static COMPARES: Pattern = Pattern::new(
    r"(?i)\b(?:competitors?|compet(?:es|ing) (?:with|against)|rivals?|alternatives? (?:to|zu|a|voor)|alternatives|
    wettbewerber\w*|konkurrent\w*|concurrent(?:s|en)?|concorrenti|competidores)\b",
);
/// A comparison that names the other side.
static NAMES_A_RIVAL: Pattern = Pattern::new(
    r"\b(?i:unlike|compared (?:to|with)|alternative (?:to|zu|a|voor)|switch(?:ing)? from|cheaper than|competes with|
    competitors (?:include|are|such as|like)|im gegensatz zu|contrairement a) [A-Z][a-z]",
);
static RATES: Pattern = Pattern::new(
    r"(?i)\b(?:reviews?|rated|ratings?|stars|bewertung\w*|erfahrung\w*|avis|beoordeling\w*|recensioni|opiniones)\b",
);

pub struct Reputation {
    /// Titles of its own posts, each labelled with its date if that is known.
    pub news: Vec<Claim>,
    pub testimonials: Vec<Claim>,
    /// These three are labelled with the site that says it.
    pub press: Vec<Claim>,
    pub reviews: Vec<Claim>,
    pub competitors: Vec<Claim>,
}

impl Reputation {
    pub fn of(evidence: &Evidence) -> Self {
        let own_pages = evidence
            .pages
            .iter()
            .filter(|page| matches!(page.topic, Some(Topic::Home | Topic::About | Topic::Offer | Topic::Pricing)));
        let own_words = sentences_with(own_pages, &NAMES_A_RIVAL, 3).into_iter();
        let competitors = own_words.map(|claim| Claim { label: "Its own site".into(), ..claim }).collect();
        let mut found = Self {
            news: news(evidence),
            testimonials: testimonials(evidence),
            press: Vec::new(),
            reviews: Vec::new(),
            competitors,
        };
        for page in &evidence.elsewhere {
            let by_site = |claim| Claim { label: bare_host(&page.url).to_owned(), ..claim };
            let rivals = rivals(page, &evidence.business);
            let mut mentions = page
                .prose()
                .filter(|(_, block)| evidence.business.is_mentioned_in(&block.text) && !has_long_number(&block.text));
            let mention = mentions.next().map(|(index, _)| excerpt(page, index, 50));
            let mention = mention.filter(|mention| rivals.iter().all(|rival| rival.value != mention.value));
            let is_review = RATES.is_in(&page.content.title) || RATES.is_in(page.url.path());
            if is_review { &mut found.reviews } else { &mut found.press }.extend(mention.map(by_site));
            found.competitors.extend(rivals.into_iter().map(by_site));
        }
        found
    }
}

/// Sentences that compare the business with others, or else the entries under a heading that does.
fn rivals(page: &Page, business: &Business) -> Vec<Claim> {
    let mut found = sentences_with([page].into_iter(), &COMPARES, 20);
    found.retain(|claim| business.is_mentioned_in(&claim.value) && word_count(&claim.value) > 6);
    found.truncate(2);
    let entries = page.body().filter(|(index, block)| {
        let heading = page.heading_of(*index).map(|heading| page.block(heading).text.as_str());
        let is_entry = (block.level().is_some() || block.kind == Kind::Item) && word_count(&block.text) <= 5;
        let is_listed = heading.is_some_and(|heading| COMPARES.is_in(heading) && business.is_mentioned_in(heading));
        is_entry && is_listed && is_name(trim_marks(&block.text), business)
    });
    found.extend(entries.take(6).map(|(index, _)| excerpt(page, index, 5)));
    found
}

fn news(evidence: &Evidence) -> Vec<Claim> {
    let in_feed = evidence.feed.iter().map(|(source, entry)| {
        Claim::new(entry.date.clone().unwrap_or_default(), &entry.title, Quote::field(*source, "title", &entry.title))
    });
    let on_pages = evidence.pages_on(&[Topic::News, Topic::Home]).flat_map(|page| {
        let is_post = |index: usize| {
            page.links_in(index.saturating_sub(3)..page.card(index).end)
                .any(|link| Topic::of_url(&link.url) == Some(Topic::News))
        };
        let titles = page.body().filter(move |(index, block)| {
            let is_title = matches!(block.kind, Kind::Heading(2..)) && word_count(&block.text) >= 4;
            is_title && page.topic_of(*index) == Some(Topic::News) && is_post(*index)
        });
        titles.map(move |(index, _)| excerpt(page, index, 20))
    });
    distinct(in_feed.chain(on_pages), |claim| key(&claim.value)).into_iter().take(5).collect()
}

fn testimonials(evidence: &Evidence) -> Vec<Claim> {
    let found = evidence.pages_on(&[Topic::Home, Topic::Reviews, Topic::Customers]).flat_map(|page| {
        let quoted = page.prose().filter(|(index, block)| {
            let in_marks = block.kind == Kind::Quotation || block.text.starts_with(['"', '“', '„', '«', '‘']);
            let in_card = page.heading_of(*index).is_none_or(|heading| index - heading > 1);
            match page.topic_of(*index) {
                Some(Topic::Reviews) => in_marks || (in_card && word_count(&block.text) >= 15),
                topic => in_marks && topic == Some(Topic::Customers),
            }
        });
        quoted.map(move |(index, _)| excerpt(page, index, 40))
    });
    distinct(found, |claim| key(&claim.value)).into_iter().take(3).collect()
}
