//! Reads an HTML page into blocks, in the order of its source.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use dom_query::{Document, NodeRef};
use url::Url;

use super::content::{Block, Content, Kind, Region, Zone, resolve};
use super::markup::{Markup, lays_out_children};
use super::{script, structured};
use crate::researcher::language::text::{fold_space, word_count};

const MAX_DEPTH: u16 = 200;
const MAX_REGIONS: usize = 1_500;
const MAX_IMAGES: usize = 150;
const MAX_RESOURCES: usize = 20;
/// A page with a script and fewer words than this is a shell.
const SHELL_WORDS: usize = 25;
const MAX_TITLE_WORDS: usize = 10;

pub fn read(url: &Url, html: &str) -> Content {
    let document = Document::from(html);
    let base = document.base_uri().and_then(|base| url.join(&base).ok()).unwrap_or_else(|| url.clone());
    let mut content = Content::default();
    read_body(&base, &document, &mut content);
    read_head(&base, &document, &mut content);
    content.things = structured::things(&document);
    let words: usize = content.blocks.iter().map(|block| word_count(&block.text)).sum();
    content.is_shell = words < SHELL_WORDS && document.select("script:not([type='application/ld+json'])").exists();
    if content.is_shell {
        for node in document.select("script:not([src]):not([type='application/ld+json'])").nodes() {
            script::read_into(&base, &node.text(), &mut content);
        }
    }
    content
}

pub fn read_body(base: &Url, document: &Document, content: &mut Content) {
    let first = content.blocks.len();
    let mut reader = Reader { base, content, line: None, low: 0, shapes: Vec::new() };
    if let Some(body) = document.body() {
        reader.element(&body, Place::default(), false, 0);
    }
    let shapes = reader.shapes;
    mark_card_titles(&mut content.blocks[first..], &shapes);
}

fn read_head(base: &Url, document: &Document, content: &mut Content) {
    let values = |selector: &str, attribute: &str| -> Vec<String> {
        let selection = document.select(selector);
        let values = selection.nodes().iter().filter_map(|node| node.attr(attribute));
        values.map(|value| fold_space(&value)).filter(|value| (1..1_000).contains(&value.len())).collect()
    };
    let urls = |hrefs: Vec<String>| hrefs.iter().filter_map(|href| resolve(base, href)).take(MAX_RESOURCES).collect();
    content.title = fold_space(&document.select_single("head title").text()).chars().take(200).collect();
    content.language = values("html", "lang").pop().map(|tag| tag.to_lowercase().chars().take(2).collect());
    content.description =
        [("description", "meta[name='description' i]"), ("og:description", "meta[property='og:description']")]
            .into_iter()
            .find_map(|(name, selector)| Some((name.to_owned(), values(selector, "content").into_iter().next()?)));
    content.feeds = urls(values("link[type='application/rss+xml'], link[type='application/atom+xml']", "href"));
    content.scripts = urls(values("script", "src"));
    let refreshes = values("meta[http-equiv='refresh' i]", "content");
    let targets =
        refreshes.iter().filter_map(|value| Some(value.split_once('=')?.1.trim_matches(['\'', '"']).to_owned()));
    content.forwards = urls(targets.chain(values("frame", "src")).collect());
}

/// What the enclosing elements make of a piece of text.
#[derive(Clone, Copy)]
struct Place {
    depth: u16,
    kind: Kind,
    zone: Zone,
    linked: bool,
    titled: bool,
    in_menu: bool,
    in_article: bool,
    /// The same for lines that the page's template lays out alike.
    shape: u64,
}

impl Default for Place {
    fn default() -> Self {
        let (kind, zone) = (Kind::Text, Zone::Main);
        Self { depth: 0, kind, zone, linked: false, titled: false, in_menu: false, in_article: false, shape: 0 }
    }
}

struct Line {
    text: String,
    place: Place,
    shared_depth: u16,
}

struct Reader<'a> {
    base: &'a Url,
    content: &'a mut Content,
    line: Option<Line>,
    /// The least depth since the last text.
    low: u16,
    shapes: Vec<u64>,
}

impl Reader<'_> {
    fn element(&mut self, node: &NodeRef, outer: Place, stands_alone: bool, column: u8) {
        let markup = Markup::of(node);
        if markup.is(&["script", "style", "template"]) || outer.depth >= MAX_DEPTH {
            return;
        }
        if markup.is(&["svg", "noscript", "iframe", "canvas", "video", "audio"]) {
            // Their text is not shown, and a quotation must not run across it.
            return self.edge(!node.text().trim().is_empty(), false);
        }
        let place = Self::enter(&markup, outer, column);
        let in_heading = matches!(outer.kind, Kind::Heading(_));
        let breaks = stands_alone || !markup.is_inline() || place.kind != outer.kind || self.would_glue(node, &markup);
        self.edge(breaks, in_heading);
        let first = self.content.blocks.len();
        self.note(node, &markup, place);

        let separate = !matches!(place.kind, Kind::Heading(_)) && breaks && lays_out_children(node, &markup);
        let mut column = 0u8;
        for child in node.children_it(false) {
            if child.is_text() {
                self.text(&child.text(), place);
            } else if child.is_element() {
                self.element(&child, place, separate, column);
                column = column.saturating_add(1);
            }
        }

        self.edge(breaks, in_heading);
        self.low = self.low.min(outer.depth);
        let blocks = first..self.content.blocks.len();
        let is_section = markup.is(&["section", "article", "aside", "footer", "nav", "dialog"]);
        if blocks.len() > 1 && (is_section || !markup.label.is_empty()) && self.content.regions.len() < MAX_REGIONS {
            self.content.regions.push(Region { label: markup.label.chars().take(80).collect(), blocks, is_section });
        }
    }

    fn enter(markup: &Markup, outer: Place, column: u8) -> Place {
        let mut shape = DefaultHasher::new();
        (outer.shape, if markup.is(&["a", "article"]) { "div" } else { &markup.tag }).hash(&mut shape);
        Place {
            depth: outer.depth + 1,
            kind: markup.kind(outer.kind, column),
            zone: markup.zone(outer.zone, outer.in_article),
            linked: outer.linked || markup.tag == "a",
            titled: markup.looks_like_title() || (outer.titled && markup.is_inline()),
            in_menu: outer.in_menu || markup.holds_menu() || (markup.tag == "header" && !outer.in_article),
            in_article: outer.in_article || markup.is(&["blockquote", "figure", "article"]),
            shape: shape.finish(),
        }
    }

    /// Records a link or an image.
    fn note(&mut self, node: &NodeRef, markup: &Markup, place: Place) {
        if let Some(href) = node.attr("href").filter(|_| markup.is(&["a", "area"])) {
            let zone = if place.in_menu && place.zone == Zone::Main { Zone::Menu } else { place.zone };
            self.content.push_link(self.base, &href, &node.text(), zone);
        } else if markup.tag == "img" && place.zone == Zone::Main && self.content.images.len() < MAX_IMAGES {
            let alt = fold_space(&node.attr_or("alt", ""));
            if (2..80).contains(&alt.len()) {
                self.content.images.push((self.content.blocks.len(), alt));
            }
        }
    }

    /// A style sheet puts a caption on a line of its own, so its markup has no space: `Depot<small>Leeds, 2024</small>`.
    fn would_glue(&self, node: &NodeRef, markup: &Markup) -> bool {
        let ends_word = |line: &Line| line.text.ends_with(|c: char| c.is_lowercase() || c.is_ascii_digit());
        markup.is(&["span", "small", "sup"]) && self.line.as_ref().is_some_and(ends_word) && {
            let text = node.text();
            // Raised cents would make $2499 of $24.99.
            let is_raised = markup.tag == "sup" && text.len() == 2 && text.parse::<u8>().is_ok();
            is_raised || (text.starts_with(char::is_uppercase) && text.trim().contains(' '))
        }
    }

    /// A heading is one line, whatever is inside it.
    fn edge(&mut self, breaks: bool, in_heading: bool) {
        match &mut self.line {
            Some(line) if breaks && in_heading => line.text.push(' '),
            _ if breaks => self.end_line(),
            _ => {}
        }
    }

    fn text(&mut self, text: &str, place: Place) {
        let blank = text.trim().is_empty();
        if blank && self.line.is_none() {
            return;
        }
        let line = self.line.get_or_insert_with(|| Line { text: String::new(), place, shared_depth: self.low });
        line.text.push_str(text);
        if !blank {
            self.low = place.depth;
        }
        if text.chars().any(char::is_alphanumeric) {
            line.place.linked &= place.linked;
            line.place.titled &= place.titled;
        }
    }

    fn end_line(&mut self) {
        let Some(Line { text, place, shared_depth }) = self.line.take() else { return };
        let text = fold_space(&text);
        let is_title = place.titled && matches!(place.kind, Kind::Text | Kind::Item) && is_short(&text);
        let is_menu = place.zone == Zone::Main && place.in_menu && place.linked && place.kind != Kind::Heading(1);
        let kind = if is_title { Kind::Title } else { place.kind };
        let zone = if is_menu { Zone::Menu } else { place.zone };
        if self.content.push(Block { text, kind, zone, linked: place.linked, shared_depth, field: None }) {
            self.shapes.push(place.shape);
        }
    }
}

fn is_short(text: &str) -> bool {
    word_count(text) <= MAX_TITLE_WORDS && text.chars().filter(|c| c.is_alphabetic()).count() > 1
}

/// Where three or more containers of one shape each open with a short line, those lines are their titles.
fn mark_card_titles(blocks: &mut [Block], shapes: &[u64]) {
    let mut openers: HashMap<u64, Vec<usize>> = HashMap::new();
    let mut edge = u16::MAX;
    for (index, pair) in blocks.windows(2).enumerate() {
        let [block, next] = pair else { continue };
        edge = edge.min(block.shared_depth);
        // An icon or a number before the title does not count as the opening line.
        if !block.text.chars().any(char::is_alphabetic) {
            continue;
        }
        let plain = matches!(block.kind, Kind::Text | Kind::Item) && block.zone == Zone::Main;
        let before_title = blocks[index + 1..].iter().take(2).any(|later| later.level().is_some());
        let opens = edge < next.shared_depth && shapes[index] != shapes[index + 1];
        if plain && opens && !before_title && is_short(&block.text) && !block.text.ends_with('.') {
            openers.entry(shapes[index]).or_default().push(index);
        }
        edge = u16::MAX;
    }
    for index in openers.into_values().filter(|row| row.len() >= 3).flatten() {
        blocks[index].kind = Kind::Title;
    }
}
