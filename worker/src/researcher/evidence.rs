//! What a run has read, and the quotations that point into it.

use std::collections::BTreeMap;

use url::Url;

use super::business::Business;
use super::language::text::fold_space;
use super::language::topic::Topic;
use super::page::Page;
use super::parse::FeedEntry;
use crate::channel::{Field, Record, Registry, SourceId};

/// Words that stand in a source.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Quote {
    pub source: SourceId,
    pub text: String,
}

impl Quote {
    pub fn new(source: SourceId, text: &str) -> Self {
        Self { source, text: fold_space(text) }
    }

    /// From a registry, from structured data or from an attribute.
    pub fn field(source: SourceId, name: &str, value: &str) -> Self {
        Self::new(source, &format!("{name}: {value}"))
    }
}

impl From<&Field> for Quote {
    fn from(field: &Field) -> Self {
        Self::field(field.source, &field.name, &field.value)
    }
}

/// Something that sources say about the business, with their words for it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Claim {
    /// What the value is, or what it is about. Empty when the value speaks for itself.
    pub label: String,
    pub value: String,
    pub quotes: Vec<Quote>,
}

impl Claim {
    pub fn new(label: impl Into<String>, value: impl Into<String>, quote: Quote) -> Self {
        Self { label: label.into(), value: value.into(), quotes: vec![quote] }
    }

    pub fn from_field(label: impl Into<String>, field: &Field) -> Self {
        Self::new(label, &field.value, field.into())
    }
}

/// Which documents a source that could not be checked leaves a hole in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Missed {
    Page(Option<Topic>),
    /// What the site shows only once its scripts have run.
    Scripts,
    Registry(Registry),
    Search,
}

/// A source that could not be checked, which is not the same as a fact that was not found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gap {
    pub missed: Missed,
    pub url: Option<Url>,
    pub reason: String,
}

impl Gap {
    pub fn describe(&self) -> String {
        let what = match self.missed {
            Missed::Page(topic) => format!("The {}", Topic::page_name(topic)),
            Missed::Scripts => "The full text of the page".to_owned(),
            Missed::Registry(registry) => registry.name().to_owned(),
            Missed::Search => "Web search".to_owned(),
        };
        let url = self.url.as_ref().map_or_default(|url| format!(" {url}"));
        format!("{what}{url} could not be checked: {}.", self.reason.trim_end_matches('.'))
    }
}

/// The registry records that are tied to the business.
#[derive(Debug, Default)]
pub struct Records {
    pub companies: Vec<(Registry, Record)>,
    pub officers: Vec<Record>,
    /// People and firms with significant control, and parents.
    pub owners: Vec<Record>,
    pub domain: Option<Record>,
    /// The record under a number that the owner or the site gave, when it is another firm's.
    pub strangers: Vec<Record>,
    /// Registries that answered and had no record of the business.
    pub silent: Vec<Registry>,
}

pub struct Evidence {
    pub business: Business,
    /// The business's own site, the home page first.
    pub pages: Vec<Page>,
    pub feed: Vec<(SourceId, FeedEntry)>,
    /// Pages on other sites that are tied to the business.
    pub elsewhere: Vec<Page>,
    pub records: Records,
    pub gaps: Vec<Gap>,
    /// Every source that counts, with what to call it.
    pub sources: BTreeMap<SourceId, String>,
}

impl Evidence {
    pub fn new(business: Business) -> Self {
        Self {
            business,
            pages: Vec::new(),
            feed: Vec::new(),
            elsewhere: Vec::new(),
            records: Records::default(),
            gaps: Vec::new(),
            sources: BTreeMap::new(),
        }
    }

    pub fn miss(&mut self, missed: Missed, url: Option<Url>, reason: impl ToString) {
        if !self.gaps.iter().any(|gap| gap.missed == missed && gap.url == url) {
            self.gaps.push(Gap { missed, url, reason: reason.to_string() });
        }
    }

    pub fn pages_on<'a>(&'a self, topics: &'a [Topic]) -> impl Iterator<Item = &'a Page> {
        topics.iter().flat_map(|topic| self.pages.iter().filter(|page| page.topic == Some(*topic)))
    }

    /// Nothing about the business could be read. A domain's registration alone says nothing about it.
    pub fn is_empty(&self) -> bool {
        self.pages.iter().all(Page::is_blank) && self.elsewhere.is_empty() && self.records.companies.is_empty()
    }
}
