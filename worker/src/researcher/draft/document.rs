//! A document as sections of lines, and its Markdown: footnotes numbered, repeats gone, and within the word limit.

use std::fmt::Write;

use super::line::{Line, escape};
use crate::channel::Stamp;
use crate::researcher::evidence::Quote;
use crate::researcher::extract::distinct;
use crate::researcher::language::text::{squash, word_count};

/// Footnotes included. A citation's stamp is one word here and three when it is filled in.
const MAX_WORDS: usize = 1_490;
/// So many lines of a section keep their full form while any other can still give way.
const FULL_LINES: usize = 8;

#[derive(Debug, Clone, Copy)]
pub enum Form {
    Paragraphs,
    /// The lines run on as one paragraph, with this between them.
    Run(&'static str),
    List,
    /// With its header row.
    Table(&'static str),
}

pub struct Section {
    /// Without one, it goes on under the heading before it.
    pub title: &'static str,
    pub form: Form,
    pub lines: Vec<Line>,
    /// The lines that stay while any other section has more than its own share.
    pub share: usize,
    /// What to say when it has no lines. Otherwise it is left out.
    pub when_empty: Option<&'static str>,
}

pub struct Document {
    pub title: String,
    pub sections: Vec<Section>,
    /// The closing section, as Markdown.
    pub not_found: String,
}

impl Section {
    pub fn new(title: &'static str, form: Form, share: usize, lines: impl IntoIterator<Item = Line>) -> Self {
        let lines = distinct(lines, |line| squash(&line.markdown));
        Self { title, form, lines, share, when_empty: None }
    }

    fn words(&self) -> usize {
        let words = |line: &Line| {
            word_count(&line.markdown) + line.quotes.iter().map(|quote| word_count(&quote.text) + 4).sum::<usize>()
        };
        self.lines.iter().map(words).sum()
    }

    fn render<'a>(&'a self, markdown: &mut String, notes: &mut Vec<&'a Quote>) {
        let mut cited = |line: &'a Line| {
            let marks = line.quotes.iter().map(|quote| {
                let known = notes.iter().position(|note| *note == quote);
                notes.extend(known.is_none().then_some(quote));
                format!("[^{}]", known.map_or(notes.len(), |index| index + 1))
            });
            line.markdown.clone() + &marks.collect::<String>()
        };
        let lines: Vec<_> = self.lines.iter().map(&mut cited).collect();
        let body = match self.form {
            _ if lines.is_empty() => self.when_empty.unwrap_or_default().to_owned(),
            Form::Paragraphs => lines.join("\n\n"),
            Form::Run(between) => lines.join(between),
            Form::List => format!("- {}", lines.join("\n- ")),
            Form::Table(header) => {
                format!("| {header} |\n|{}\n| {} |", "---|".repeat(header.split('|').count()), lines.join(" |\n| "))
            }
        };
        if !body.is_empty() {
            let heading = if self.title.is_empty() { String::new() } else { format!("## {}\n\n", self.title) };
            let _ = write!(markdown, "{heading}{body}\n\n");
        }
    }
}

impl Document {
    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.sections.iter().flat_map(|section| &section.lines)
    }

    pub fn count(&self, title: &str) -> usize {
        self.sections.iter().filter(|section| section.title == title).map(|section| section.lines.len()).sum()
    }

    pub fn render(&mut self) -> String {
        loop {
            let mut markdown = format!("# {}\n\n", escape(&self.title));
            let mut notes = Vec::new();
            for section in &self.sections {
                section.render(&mut markdown, &mut notes);
            }
            markdown += &self.not_found;
            for (index, note) in notes.iter().enumerate() {
                let _ =
                    write!(markdown, "\n[^{}]: \"{}\" {}\n", index + 1, escape(&note.text), Stamp::Cite(note.source));
            }
            let words = word_count(&markdown) + 2 * notes.len();
            if words <= MAX_WORDS || !self.give_way() {
                return markdown;
            }
        }
    }

    /// Gives up the least that it can: detail far down a list, then a line past a section's share, then any detail or line.
    fn give_way(&mut self) -> bool {
        self.shorten_after(FULL_LINES)
            || self.drop_line(|section| section.share)
            || self.shorten_after(0)
            || self.drop_line(|_| 0)
    }

    fn shorten_after(&mut self, full: usize) -> bool {
        let mut lines = self.sections.iter_mut().flat_map(|section| section.lines.iter_mut().skip(full).rev());
        lines.find_map(|line| line.shorter.take().map(|shorter| *line = *shorter)).is_some()
    }

    fn drop_line(&mut self, share: fn(&Section) -> usize) -> bool {
        let over = self.sections.iter_mut().filter(|section| section.lines.len() > share(section));
        over.max_by_key(|section| section.words()).and_then(|section| section.lines.pop()).is_some()
    }
}
