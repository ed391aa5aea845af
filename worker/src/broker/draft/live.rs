//! Finds what in a Markdown text would load or link to something that a draft may not.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd};
use regex::Regex;

use crate::broker::sources::Source;

/// What readers turn into a link by themselves. Closing punctuation is not part of it.
static BARE_URL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?:(?i-u:[a-z]+://|www\.|mailto:|xmpp:))(?:[^\s<>"]*[^\s<>"'.,;:!?)\]])?"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// What a draft may link to.
pub struct Links<'a> {
    pub sources: &'a [Source],
    pub siblings: &'a [String],
}

impl Links<'_> {
    fn allow(&self, destination: &str) -> bool {
        let file = destination.split('#').next().unwrap_or_default().trim_start_matches("./").replace("%20", " ");
        let is_sibling = !file.contains(':') && (file.is_empty() || self.siblings.contains(&file));
        is_sibling || self.sources.iter().any(|source| source.href == destination)
    }
}

/// A stretch of the text, and what to show as code in its place.
pub struct Live {
    pub range: Range<usize>,
    pub shown: String,
}

/// Reads the text as GitHub would, and as a reader without tables and footnotes would: what is code to one can be
/// live to the other.
pub fn find(text: &str, links: &Links) -> Vec<Live> {
    let github = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_STRIKETHROUGH;
    let mut live = find_with(text, github, &|destination| links.allow(destination));
    if live.is_empty() {
        // There a footnote of one word defines a link to a file of that name, which leads nowhere.
        let harmless = |destination: &str| !destination.contains([':', '/', '\\']) || links.allow(destination);
        live = find_with(text, Options::empty(), &harmless);
    }
    live.sort_by_key(|live| (live.range.start, usize::MAX - live.range.end));
    live
}

fn find_with(text: &str, options: Options, allow: &dyn Fn(&str) -> bool) -> Vec<Live> {
    let verbatim = |range: Range<usize>| Live { shown: text[range.clone()].to_owned(), range };
    let parser = Parser::new_ext(text, options);
    // Even one that is not used here: in the file of suggestions, another draft could use it.
    let definitions = parser.reference_definitions().iter().filter(|(_, definition)| !allow(&definition.dest));
    let mut live: Vec<Live> = definitions.map(|(_, definition)| verbatim(definition.span.clone())).collect();

    let (mut prose, mut depth_without_prose) = (Prose::default(), 0);
    for (event, range) in parser.into_offset_iter() {
        if let Event::Text(words) = &event {
            if depth_without_prose == 0 {
                prose.push(words, range);
            }
            continue;
        }
        live.extend(std::mem::take(&mut prose).bare_urls());
        let is_live = match &event {
            // Readers disagree on where a link inside a link ends.
            Event::Start(Tag::Link { .. }) if depth_without_prose > 0 => true,
            Event::Start(Tag::Link { link_type, dest_url, .. }) => *link_type == LinkType::Email || !allow(dest_url),
            // Some readers run a fenced block as a diagram, which can load images; an open one swallows what follows.
            Event::Start(Tag::Image { .. } | Tag::HtmlBlock | Tag::CodeBlock(CodeBlockKind::Fenced(_))) => true,
            Event::InlineHtml(_) => true,
            _ => false,
        };
        if is_live {
            live.push(verbatim(range));
        }
        match event {
            Event::Start(Tag::Link { .. } | Tag::CodeBlock(_)) => depth_without_prose += 1,
            Event::End(TagEnd::Link | TagEnd::CodeBlock) => depth_without_prose -= 1,
            _ => {}
        }
    }
    live
}

/// A run of text as the reader sees it. The parser cuts it into pieces at each escape and entity.
#[derive(Default)]
struct Prose {
    words: String,
    /// Where each piece is in `words`, and where in the source.
    pieces: Vec<(Range<usize>, Range<usize>)>,
}

impl Prose {
    fn push(&mut self, words: &str, source: Range<usize>) {
        self.pieces.push((self.words.len()..self.words.len() + words.len(), source));
        self.words.push_str(words);
    }

    fn bare_urls(self) -> Vec<Live> {
        let live = |url: regex::Match| {
            // A piece of another length than its source is an entity, and goes whole.
            let (first, first_source) = self.piece_at(url.start());
            let (last, last_source) = self.piece_at(url.end() - 1);
            let skipped = if first.len() == first_source.len() { url.start() - first.start } else { 0 };
            let spared = if last.len() == last_source.len() { last.end - url.end() } else { 0 };
            Live { range: first_source.start + skipped..last_source.end - spared, shown: url.as_str().to_owned() }
        };
        BARE_URL.find_iter(&self.words).map(live).collect()
    }

    fn piece_at(&self, offset: usize) -> &(Range<usize>, Range<usize>) {
        &self.pieces[self.pieces.partition_point(|(piece, _)| piece.end <= offset)]
    }
}
