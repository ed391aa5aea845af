//! What a page holds. Every line is kept, because the legal facts stand where a reader's eye does not go.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::researcher::language::text::fold_space;

pub const MAX_URL_BYTES: usize = 300;
const MAX_BLOCKS: usize = 2_500;
const MAX_TEXT_BYTES: usize = 200_000;
const MAX_BLOCK_BYTES: usize = 6_000;
const MAX_LINKS: usize = 600;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Content {
    pub title: String,
    /// The first part of its language tag, in lower case.
    pub language: Option<String>,
    /// From a `meta` element: its name and its content.
    pub description: Option<(String, String)>,
    pub blocks: Vec<Block>,
    pub regions: Vec<Region>,
    pub links: Vec<Link>,
    /// The `alt` texts of images, each with the block that follows the image.
    pub images: Vec<(usize, String)>,
    pub things: Vec<Thing>,
    pub feeds: Vec<Url>,
    pub scripts: Vec<Url>,
    /// Where a `meta` refresh or a frame leads.
    pub forwards: Vec<Url>,
    /// It shows next to nothing until its scripts have run.
    pub is_shell: bool,
    #[serde(skip)]
    text_bytes: usize,
}

/// One line as a browser would show it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Block {
    pub text: String,
    pub kind: Kind,
    pub zone: Zone,
    /// All of it is the text of a link.
    pub linked: bool,
    /// The depth of the deepest element that holds both this block and the one before. A dip is the edge of a card.
    pub shared_depth: u16,
    /// For a value from a script or from embedded JSON, the name that it has there.
    pub field: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Heading(u8),
    /// It looks like a heading without being one: bold, styled as a title, or the first line of each of a row of cards.
    Title,
    Text,
    Item,
    /// A table cell and its column.
    Cell(u8),
    Quotation,
    /// Buttons, form fields, pop-ups, code samples, and hidden or struck-out text.
    Inert,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Zone {
    Main,
    Menu,
    Footer,
    Banner,
}

/// The blocks of an element that its author named.
#[derive(Debug, Serialize, Deserialize)]
pub struct Region {
    /// Its id and classes.
    pub label: String,
    pub blocks: Range<usize>,
    /// A heading inside it does not reach beyond it.
    pub is_section: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Link {
    pub url: Url,
    /// As the page wrote it.
    pub href: String,
    pub text: String,
    pub zone: Zone,
    /// The block that it starts in, or the next one.
    pub block: usize,
}

/// An item of JSON-LD or microdata.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Thing {
    /// Its schema.org types, with spaces between them.
    pub types: String,
    pub fields: Vec<(String, String)>,
    /// The thing that holds it, and under which property.
    pub within: Option<(usize, String)>,
}

impl Content {
    /// Adds a block that has text. Past the limits only the footer still gets in.
    pub(super) fn push(&mut self, mut block: Block) -> bool {
        let room = if block.zone == Zone::Footer { 5 } else { 4 };
        let fits = self.blocks.len() < MAX_BLOCKS * room / 4 && self.text_bytes < MAX_TEXT_BYTES * room / 4;
        if block.text.is_empty() || !fits {
            return false;
        }
        block.text.truncate(block.text.floor_char_boundary(MAX_BLOCK_BYTES));
        self.text_bytes += block.text.len();
        self.blocks.push(block);
        true
    }

    pub(super) fn push_link(&mut self, base: &Url, href: &str, text: &str, zone: Zone) {
        let room = if zone == Zone::Footer { MAX_LINKS + 200 } else { MAX_LINKS };
        if let Some(url) = resolve(base, href).filter(|_| self.links.len() < room) {
            let text = fold_space(text).chars().take(100).collect();
            self.links.push(Link { url, href: fold_space(href), text, zone, block: self.blocks.len() });
        }
    }
}

pub(super) fn resolve(base: &Url, href: &str) -> Option<Url> {
    base.join(href.trim()).ok().filter(|url| url.as_str().len().max(href.len()) <= MAX_URL_BYTES)
}

impl Block {
    pub fn new(text: String, kind: Kind) -> Self {
        Self { text, kind, zone: Zone::Main, linked: false, shared_depth: 0, field: None }
    }

    /// The rank of a heading or title: 1 is the highest.
    pub fn level(&self) -> Option<u8> {
        match self.kind {
            Kind::Heading(level) => Some(level),
            Kind::Title => Some(7),
            _ => None,
        }
    }
}

impl Thing {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|(field, _)| field == name).map(|(_, value)| value.as_str())
    }

    pub fn is(&self, types: &[&str]) -> bool {
        self.types.split(' ').any(|own| types.contains(&own))
    }

    pub fn property(&self) -> &str {
        self.within.as_ref().map_or("", |(_, property)| property)
    }
}
