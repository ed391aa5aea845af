//! The text that an attempt adds to a brain's receipt and suggestions file.

use std::fmt::Write;
use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag};
use regex::Regex;
use sasha_shared::brain::{BrainDoc, SUGGESTIONS_FILE};

use super::run::{Receipt, Run};

/// Where a suggestion stands. The suggestions file holds this, so a person or their client can change it there too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Pending,
    Accepted,
    Dismissed,
}

impl Mark {
    pub fn line(self, suggestion: i64) -> String {
        let word = match self {
            Self::Pending => "pending",
            Self::Accepted => "accepted",
            Self::Dismissed => "dismissed",
        };
        format!("Status: {word} (suggestion {suggestion})")
    }
}

/// The suggestions that `file` marks as pending.
pub(super) fn pending_in(file: &str) -> impl Iterator<Item = i64> {
    file.lines().filter_map(|line| line.strip_prefix("Status: pending (suggestion ")?.split_once(')')?.0.parse().ok())
}

/// The first line of the section that `run` adds to either file.
pub(super) fn heading(title: &str, run: &Run) -> String {
    let date = run.finished_at.unwrap_or(run.started_at).format("%Y-%m-%d %H:%M UTC");
    format!("# {title}, {date}: run `{}`, attempt {}\n", run.run_id, run.attempt)
}

pub(super) fn receipt(run: &Run, receipt: &Receipt) -> String {
    let ids = |documents: &[BrainDoc]| match documents {
        [] => "none".to_owned(),
        _ => documents.iter().map(|doc| format!("[{}]({})", doc.id(), doc.file_name())).collect::<Vec<_>>().join(", "),
    };
    let mut facts = vec![
        format!("Status: {}", run.outcome()),
        format!("Summary: {}", run.summary.as_deref().unwrap_or_default()),
        format!("Business: {} <{}>", plain(&run.identity.public.legal_name), run.identity.public.website),
        format!("Execution: `{}`", run.execution_id),
        format!("Started: {}", run.started_at.format("%Y-%m-%d %H:%M:%S UTC")),
        format!("Pages read: {}", run.progress.pages_read),
        format!("Model tokens: {} in, {} out", receipt.usage.input_tokens, receipt.usage.output_tokens),
        format!("Created: {}", ids(&receipt.created)),
        format!("Suggested: {}", ids(&receipt.suggested)),
    ];
    if !receipt.suggested.is_empty() {
        facts.push(format!("Suggestions are in [`{SUGGESTIONS_FILE}`]({SUGGESTIONS_FILE})"));
    }
    facts.extend(receipt.refused.iter().map(|no| format!("Refused: {} (`{}`)", plain(&no.path), no.reason)));
    facts.extend(receipt.warnings.iter().map(|warning| format!("Warning: {}", plain(warning))));
    format!("{}\n- {}\n", heading("Public Context run", run), facts.join("\n- "))
}

/// The entry for a draft that says nothing new.
pub(super) fn no_change(doc: BrainDoc) -> String {
    format!("No change to {}: the new draft says the same.\n", doc.file_name())
}

/// The entry for a draft that differs from its document.
pub(super) fn suggestion(id: i64, doc: BrainDoc, draft: &str) -> String {
    let file = doc.file_name();
    format!("## [{file}]({file})\n\n{}\n\n{}\n", Mark::Pending.line(id), nested(draft, id).trim_end())
}

/// Whether two texts are the same apart from the dates on which their sources were fetched.
pub(super) fn says_the_same(draft: &str, document: &str) -> bool {
    // In a footnote, and in a cell of the table of sources.
    static FETCHED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\(fetched [0-9-]{10}\)|\| [0-9-]{10}T[0-9:]{8}Z \|").expect("a valid pattern"));
    let [draft, document] = [draft, document].map(|text| FETCHED.replace_all(text.trim_end(), "fetched"));
    lines_with_rows_sorted(&draft) == lines_with_rows_sorted(&document)
}

/// Sources are listed in the order in which they happened to arrive, which says nothing.
fn lines_with_rows_sorted(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = text.lines().collect();
    lines.chunk_by_mut(|a, b| a.starts_with('|') && b.starts_with('|')).for_each(<[&str]>::sort_unstable);
    lines
}

/// `draft` as a part of a larger file: its headings two levels down, and its footnote labels its own.
fn nested(draft: &str, suggestion: i64) -> String {
    let prefix = format!("s{suggestion}-");
    let insertion = |(event, Range { start, .. })| match event {
        Event::FootnoteReference(_) | Event::Start(Tag::FootnoteDefinition(_)) => {
            Some((start + draft[start..].find("[^")? + 2, prefix.as_str()))
        }
        Event::Start(Tag::Heading { level, .. }) if draft[start..].starts_with('#') => {
            Some((start, &"##"[..(6 - level as usize).min(2)]))
        }
        _ => None,
    };
    let mut text = String::with_capacity(draft.len());
    let mut copied = 0;
    for (at, addition) in Parser::new_ext(draft, Options::ENABLE_FOOTNOTES).into_offset_iter().filter_map(insertion) {
        let _ = write!(text, "{}{addition}", &draft[copied..at]);
        copied = at;
    }
    text + &draft[copied..]
}

/// `text` escaped so that Markdown shows it as it is.
fn plain(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if "\\`*[]<>&~|".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    // Some readers make a link of any bare address, and a warning's could carry private text.
    escaped.replace("://", "\\://").replace("www.", "www\\.")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_nested_draft_keeps_quoted_brackets_and_code() {
        let draft = "# Offer\n\nAudits.[^1] `[^1]`\n\n##### Deep\n\n[^1]: \"see \\[^1\\]\" <https://example.com>\n";
        let expected =
            "### Offer\n\nAudits.[^s7-1] `[^1]`\n\n###### Deep\n\n[^s7-1]: \"see \\[^1\\]\" <https://example.com>\n";
        assert_eq!(nested(draft, 7), expected);
    }

    #[test]
    fn only_fetch_dates_and_the_order_of_rows_may_differ() {
        let draft = "Founded 2020-01-02.[^1]\n\n[^1]: \"x\" (fetched 2027-01-02)\n| 2027-01-02T10:00:00Z |\n";
        assert!(says_the_same(draft, &draft.replace("2027-01-02", "2026-05-06").replace("10:00", "11:30")));
        assert!(says_the_same(draft, &draft.replace('\n', "\r\n")));
        assert!(says_the_same("| a |\n| b |\n", "| b |\n| a |\n") && !says_the_same("a\nb\n", "b\na\n"));
        assert!(!says_the_same(draft, &draft.replace("2020-01-02", "2021-01-02")));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn nesting_only_adds_prefixes_and_heading_marks(draft in r"(\[\^[12]\]:? ?|#{1,6} |[aé`>\\\-\[\]! ]|\n){0,40}") {
            prop_assert_eq!(nested(&draft, 7).replace("s7-", "").replace('#', ""), draft.replace('#', ""));
        }
    }
}
