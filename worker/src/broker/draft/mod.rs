//! The check on a draft, which a researcher wrote after it saw private text.
//!
//! Whoever opens the document must send nothing anywhere by that, and no link may carry a word of the researcher's.
//! So a draft has no image and no raw HTML, and links only to the brain's documents and to URLs exactly as they were
//! fetched. Anything else is turned into inline code.

mod live;
#[cfg(test)]
mod tests;

use std::fmt::Write;

use chrono::SecondsFormat;
use sasha_shared::protocol::MAX_DRAFT_BYTES;

use self::live::{Links, Live};
use super::Broker;
use super::sources::Source;
use crate::channel::{STAMP_MARK, Stamp};

/// Making one thing inert can wake another. A draft that has not settled after this many passes is refused.
const PASSES: usize = 4;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("it cites a source that was not fetched")]
    UnknownSource,
    #[error("it is longer than {MAX_DRAFT_BYTES} bytes")]
    TooLong,
    #[error("it has links, images or HTML that could not be made inert")]
    Live,
}

impl Broker<'_> {
    /// The draft as it may be saved. `siblings` are the names of the files beside it.
    pub fn finish_draft(&self, markdown: &str, siblings: &[String]) -> Result<String, Unfit> {
        finish(markdown, &self.sources.all(), siblings)
    }
}

fn finish(markdown: &str, sources: &[Source], siblings: &[String]) -> Result<String, Unfit> {
    let links = Links { sources, siblings };
    let mut text = stamp(markdown, sources)?;
    for _ in 0..PASSES {
        if text.len() > MAX_DRAFT_BYTES {
            return Err(Unfit::TooLong);
        }
        let live = live::find(&text, &links);
        if live.is_empty() {
            return Ok(text);
        }
        text = make_inert(&text, &live);
    }
    Err(Unfit::Live)
}

/// Fills in the stamps, and drops control characters, on which Markdown readers disagree.
fn stamp(markdown: &str, sources: &[Source]) -> Result<String, Unfit> {
    let mut text = String::with_capacity(markdown.len());
    for (index, part) in markdown.split(STAMP_MARK).enumerate() {
        if index % 2 == 0 {
            text.extend(part.chars().filter(|&c| !c.is_control() || c == '\n' || c == '\t'));
            continue;
        }
        let stamp = Stamp::parse(part).ok_or(Unfit::UnknownSource)?;
        let Source { href, fetched_at, sha256 } = sources.get(stamp.source().0 as usize).ok_or(Unfit::UnknownSource)?;
        let written = match stamp {
            Stamp::Cite(_) => write!(text, "<{href}> (fetched {})", fetched_at.date_naive()),
            Stamp::Url(_) => write!(text, "<{href}>"),
            Stamp::Time(_) => text.write_str(&fetched_at.to_rfc3339_opts(SecondsFormat::Secs, true)),
            Stamp::Sha256(_) => text.write_str(sha256),
        };
        if written.is_err() || text.len() > MAX_DRAFT_BYTES {
            return Err(Unfit::TooLong);
        }
    }
    Ok(text)
}

/// `live` is in the order of the text. Of two that overlap, the second is left to the next pass.
fn make_inert(text: &str, live: &[Live]) -> String {
    let (mut inert, mut done) = (String::with_capacity(text.len()), 0);
    for Live { range, shown } in live {
        if range.start < done {
            continue;
        }
        inert.push_str(&text[done..range.start]);
        // A backtick or a backslash next to ours would change what it means.
        if inert.ends_with(['`', '\\']) {
            inert.push(' ');
        }
        // An entity can stand for a control character.
        let words = shown.split(|c: char| c.is_whitespace() || c.is_control());
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        // A bar would end a table's cell, even in code.
        inert.push_str(&format!("`{}`", words.join(" ").replace('`', "'").replace('|', "¦")));
        done = range.start + text[range.clone()].trim_end().len();
        if text[done..].starts_with('`') {
            inert.push(' ');
        }
    }
    inert + &text[done..]
}
