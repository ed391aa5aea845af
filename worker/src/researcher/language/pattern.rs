//! Regular expressions that are written without accents and match text that has them.
//!
//! Matching on plain letters keeps one spelling for each word, and keeps the engine on its fast ASCII path. Ranges
//! always refer to the text as it was given.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::text::push_plain;

/// Compiled at its first use. A line break and the indentation after it are not part of the expression.
pub struct Pattern {
    source: &'static str,
    compiled: OnceLock<Regex>,
}

pub struct Found {
    pub whole: Range<usize>,
    /// The first group that took part in the match, or else the whole.
    pub part: Range<usize>,
}

impl Pattern {
    pub const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.regex().is_match(Plain::of(text).text.as_bytes())
    }

    pub fn find(&self, text: &str) -> Option<Found> {
        self.find_up_to(text, 1).pop()
    }

    pub fn all(&self, text: &str) -> Vec<Found> {
        self.find_up_to(text, usize::MAX)
    }

    /// The text with a space in place of each match.
    pub fn remove(&self, text: &str) -> String {
        let mut rest = text.to_owned();
        for found in self.all(text).into_iter().rev() {
            rest.replace_range(found.whole, " ");
        }
        rest
    }

    fn find_up_to(&self, text: &str, limit: usize) -> Vec<Found> {
        let plain = Plain::of(text);
        let matches = self.regex().captures_iter(plain.text.as_bytes()).take(limit);
        matches
            .map(|groups| {
                let whole = groups.get_match();
                let part = groups.iter().skip(1).flatten().next().unwrap_or(whole);
                Found { whole: plain.original(whole.range()), part: plain.original(part.range()) }
            })
            .collect()
    }

    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let source: String = self.source.split('\n').map(str::trim_start).collect();
            RegexBuilder::new(&source).unicode(false).build().expect("patterns are constants that the tests use")
        })
    }
}

struct Plain<'a> {
    text: Cow<'a, str>,
    /// For each byte, where its character starts in the original. Empty when the two are the same.
    origins: Vec<usize>,
}

impl<'a> Plain<'a> {
    fn of(original: &'a str) -> Self {
        if original.is_ascii() {
            return Self { text: original.into(), origins: Vec::new() };
        }
        let mut text = String::with_capacity(original.len());
        let mut origins = Vec::with_capacity(original.len() + 1);
        for (at, c) in original.char_indices() {
            push_plain(&mut text, c);
            origins.resize(text.len(), at);
        }
        origins.push(original.len());
        Self { text: text.into(), origins }
    }

    fn original(&self, range: Range<usize>) -> Range<usize> {
        if self.origins.is_empty() { range } else { self.origins[range.start]..self.origins[range.end] }
    }
}
