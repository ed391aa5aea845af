//! What the index records of one document: each term, its positions, and how prominent it is.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};

use super::tokens::{Kind, Term, tokens};

/// The prominent parts of a document in which a term occurs, as bits.
pub type Fields = u8;
/// The file's name, without its folders and extension.
pub const NAME: Fields = 1;
/// The front matter's `title`, or else a top-level heading that comes before any other.
pub const TITLE: Fields = 2;
/// Any other heading, or a folder of the path.
pub const HEADING: Fields = 4;

/// Lengths in words.
#[derive(Debug, Clone, Copy, Default)]
pub struct Lengths {
    pub whole: u32,
    pub name: u32,
    pub title: u32,
}

/// Records each occurrence of a term in order, with its position from 1. The path counts as text that comes first.
pub fn analyse(path: &str, content: &str, mut record: impl FnMut(Term, u32, Fields)) -> Lengths {
    let content = content.trim_start_matches('\u{feff}');
    let name = path.rfind('/').map_or(0, |slash| slash + 1)..path.rfind('.').unwrap_or(path.len());
    let outline = if path[name.end..].eq_ignore_ascii_case(".md") { outline(content) } else { Vec::new() };

    let mut lengths = Lengths::default();
    for (text, parts) in [(path, vec![(0..name.start, HEADING), (name, NAME)]), (content, outline)] {
        // The gap keeps a phrase from running out of the path into the text.
        let start = lengths.whole + 1;
        let mut parts = parts.iter().peekable();
        for token in tokens(text) {
            while parts.next_if(|(span, _)| span.end <= token.span.start).is_some() {}
            let fields = parts.peek().filter(|(span, _)| span.start <= token.span.start).map_or(0, |part| part.1);
            record(token.term(), start + token.position, fields);
            if token.kind != Kind::Mark {
                lengths.whole = start + token.position + 1;
                lengths.name += u32::from(fields == NAME);
                lengths.title += u32::from(fields == TITLE);
            }
        }
    }
    lengths
}

/// The title and the headings, in order.
fn outline(markdown: &str) -> Vec<(Range<usize>, Fields)> {
    let mut parts = Vec::new();
    for (event, span) in Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter() {
        match event {
            Event::Start(Tag::MetadataBlock(_)) if span.start == 0 => {
                const KEY: &str = "\ntitle:";
                if let Some(start) = markdown[span].find(KEY).map(|at| at + KEY.len()) {
                    parts.push((start..start + markdown[start..].find('\n').unwrap_or(0), TITLE));
                }
            }
            Event::Start(Tag::Heading { level: HeadingLevel::H1, .. }) if parts.is_empty() => parts.push((span, TITLE)),
            Event::Start(Tag::Heading { .. }) => parts.push((span, HEADING)),
            _ => {}
        }
    }
    parts
}
