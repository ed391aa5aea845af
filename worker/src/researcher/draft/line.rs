//! One line of a document with the quotations that back it. Text from outside enters a draft only through here.

use crate::researcher::evidence::{Claim, Quote};
use crate::researcher::language::text::{fold_space, is_invisible};

#[derive(Debug, Clone, Default)]
pub struct Line {
    pub markdown: String,
    /// They become the footnotes at its end.
    pub quotes: Vec<Quote>,
    /// What to say instead if the document is too long.
    pub shorter: Option<Box<Line>>,
}

impl Line {
    /// Starts with the researcher's own words, which may hold Markdown.
    pub fn new(markdown: &str) -> Self {
        Self::default().then(markdown)
    }

    pub fn then(mut self, markdown: &str) -> Self {
        self.markdown.push_str(markdown);
        self
    }

    pub fn text(self, text: &str) -> Self {
        let shown: String = text.chars().filter(|c| !is_invisible(*c)).collect();
        self.then(&escape(&shown.replace("&amp;", "&")))
    }

    pub fn quoted(self, text: &str) -> Self {
        self.then("“").text(text).then("”")
    }

    /// For addresses of any kind, so that no reader makes a link of them.
    pub fn code(self, text: &str) -> Self {
        self.then(&code(&fold_space(text)))
    }

    pub fn cite(mut self, quotes: &[Quote]) -> Self {
        for quote in quotes {
            if !self.quotes.contains(quote) {
                self.quotes.push(quote.clone());
            }
        }
        self
    }

    pub fn or_shorter(self, shorter: Self) -> Self {
        Self { shorter: Some(Box::new(shorter)), ..self }
    }

    /// A table row: the label, then the value.
    pub fn row(claim: &Claim) -> Self {
        Self::default().text(&claim.label).then(" | ").text(&claim.value).cite(&claim.quotes)
    }

    pub fn name(claim: &Claim) -> Self {
        Self::default().text(&claim.value).cite(&claim.quotes)
    }

    /// The source's own words, after the label in bold if there is one.
    pub fn saying(claim: &Claim) -> Self {
        let line =
            if claim.label.is_empty() { Self::default() } else { Self::new("**").text(&claim.label).then("**: ") };
        line.quoted(&claim.value).cite(&claim.quotes)
    }

    /// Goes on with the values of several claims.
    pub fn listing<'a>(self, claims: impl IntoIterator<Item = &'a Claim>) -> Self {
        let add = |line: Self, (index, claim): (usize, &Claim)| {
            line.then(if index == 0 { "" } else { "; " }).text(&claim.value).cite(&claim.quotes)
        };
        claims.into_iter().enumerate().fold(self, add)
    }
}

/// Text that stays text in Markdown, in a table too. A URL becomes code.
pub fn escape(text: &str) -> String {
    let text = fold_space(text);
    let words = text.split(' ').map(|word| {
        let lower = word.to_ascii_lowercase();
        match ["http://", "https://", "www."].iter().filter_map(|start| lower.find(start)).min() {
            Some(start) => escape_word(&word[..start]) + &code(&word[start..]),
            None => escape_word(word),
        }
    });
    words.collect::<Vec<_>>().join(" ")
}

fn escape_word(word: &str) -> String {
    let mut escaped = String::with_capacity(word.len());
    for (at, c) in word.char_indices() {
        let rest = &word[at + c.len_utf8()..];
        let is_markup = match c {
            '_' => !(word[..at].ends_with(char::is_alphanumeric) && rest.starts_with(char::is_alphanumeric)),
            '&' => rest.contains(';'),
            '#' => at == 0,
            _ => "\\`*[]<>|~".contains(c),
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
    escaped
}

fn code(text: &str) -> String {
    format!("`{}`", text.replace('`', "%60").replace('|', "%7C"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn escaped_text_reads_back_as_itself(text in r"([a-b*_`<>\[\]()!|~#\\^: ]|&amp;){0,30}") {
            let markdown = format!("x{}x", escape(&text));
            let options = Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_STRIKETHROUGH;
            let mut read = String::new();
            for event in Parser::new_ext(&markdown, options) {
                match event {
                    Event::Text(part) => read.push_str(&part),
                    Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => {}
                    other => prop_assert!(false, "{other:?} in {markdown}"),
                }
            }
            prop_assert_eq!(read, format!("x{}x", fold_space(&text)));
        }
    }
}
