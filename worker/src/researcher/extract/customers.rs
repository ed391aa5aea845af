//! The customers and projects that the site names.

use super::distinct;
use super::offerings::{SLOGAN, is_name};
use super::positioning::sentences_with;
use crate::researcher::business::Business;
use crate::researcher::evidence::{Claim, Evidence, Quote};
use crate::researcher::language::pattern::Pattern;
use crate::researcher::language::text::{key, trim_marks, word_count};
use crate::researcher::language::topic::{Topic, path_parts};
use crate::researcher::page::Page;
use crate::researcher::parse::Kind;

const MAX_LOGOS: usize = 12;
const MAX_PROJECTS: usize = 8;

static NAMES_CUSTOMERS: Pattern = Pattern::new(
    r"\b(?i:(?:trusted|used|chosen) by|(?:clients|customers) (?:include|such as|like)|have worked (?:with|for)|
    zu unseren kunden (?:gehoren|zahlen)|parmi nos clients|onze klanten zijn|tra i nostri clienti)[ :,]+[A-Z\d]",
);
static LOGO_WORD: Pattern = Pattern::new(r"(?i)^logo(?: of| de| von| van)? |[ _-]logo$");
static PICTURE_WORD: Pattern = Pattern::new(
    r"(?i)\b(?:image|img|photo|foto|bild|picture|icon|screenshot|client|customer|project|logo|avatar)s?\b|\d$|\.\w{3}$",
);
/// Of the words for this topic, those that mean firms and not pieces of work.
static FIRMS: Pattern =
    Pattern::new(r"(?i)client|customer|trust|kunden|vertrau|confiance|klanten|opdrachtgevers|logos?\b");

pub struct Customers {
    pub sentences: Vec<Claim>,
    /// The names on the logos that it shows as its customers'.
    pub logos: Vec<Claim>,
    /// The titles of its references and case studies.
    pub projects: Vec<Claim>,
}

impl Customers {
    pub fn of(evidence: &Evidence) -> Self {
        let pages = || evidence.pages_on(&[Topic::Home, Topic::Customers, Topic::About]);
        let overviews =
            || pages().filter(|page| path_parts(&page.url).last().is_none_or(|part| Topic::labelled(part).is_some()));
        let first =
            |claims: Vec<Claim>, limit| distinct(claims, |claim| key(&claim.value)).into_iter().take(limit).collect();
        Self {
            sentences: sentences_with(pages().chain(evidence.pages_on(&[Topic::Offer])), &NAMES_CUSTOMERS, 2),
            logos: first(overviews().flat_map(|page| logos(page, &evidence.business)).collect(), MAX_LOGOS),
            projects: first(overviews().flat_map(|page| projects(page, &evidence.business)).collect(), MAX_PROJECTS),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.sentences.is_empty() && self.logos.is_empty() && self.projects.is_empty()
    }
}

fn logos(page: &Page, business: &Business) -> Vec<Claim> {
    let logos = page.content.images.iter().filter_map(|(below, alt)| {
        // An image has no line of its own, so the lines above it must say what it shows.
        let mut above = page.content.blocks.get(below.saturating_sub(3)..*below)?.iter().map(|line| line.text.as_str());
        let is_shown = above
            .any(|line| word_count(line) <= 8 && Topic::mentioned(line) == Some(Topic::Customers) && FIRMS.is_in(line));
        let name = LOGO_WORD.remove(alt).trim().to_owned();
        let is_logo = word_count(&name) <= 4
            && name.contains(char::is_uppercase)
            && !PICTURE_WORD.is_in(&name)
            && !business.resembles(&name);
        (is_shown && is_logo).then(|| Claim::new("", name, Quote::field(page.source, "alt", alt)))
    });
    logos.collect()
}

fn projects(page: &Page, business: &Business) -> Vec<Claim> {
    let titles =
        page.body().filter(|(index, block)| block.level() > Some(2) && page.topic_of(*index) == Some(Topic::Customers));
    let (styled, headings): (Vec<_>, Vec<_>) = titles.partition(|(_, block)| block.kind == Kind::Title);
    let titles = if headings.is_empty() { styled } else { headings };
    // Under a quotation, a title is the name of whoever said it.
    if titles.iter().any(|(index, _)| page.block(index.saturating_sub(1)).text.starts_with(['"', '“', '„', '«'])) {
        return Vec::new();
    }
    let projects = titles.into_iter().filter_map(|(index, block)| {
        let name = trim_marks(&block.text);
        let is_tag =
            name.starts_with(|c: char| c.is_ascii_digit()) || !name.contains(char::is_lowercase) || name.contains('·');
        (is_name(name, business) && !is_tag && !SLOGAN.is_in(name))
            .then(|| Claim::new("", name, page.quote(index, name)))
    });
    projects.collect()
}
