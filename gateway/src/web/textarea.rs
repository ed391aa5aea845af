//! Undoes what a `<textarea>` does to a document: it sends every line end as CRLF, and hides a BOM where typing
//! would move or delete it.

use std::time::Duration;

use similar::{DiffableStr, TextDiff};

const BOM: char = '\u{feff}';

/// The text as the editor shows it.
pub fn shown(text: &str) -> String {
    text.trim_prefix(BOM).replace("\r\n", "\n").replace('\r', "\n")
}

/// The submitted text with the original's BOM and line ends: a line that was not touched keeps its own, and any
/// other gets the most common one.
pub fn restore(original: &str, submitted: &str) -> String {
    let body = original.trim_prefix(BOM);
    let lines = body.tokenize_lines();
    let ends_with =
        |end: &str| lines.iter().filter(|line| &line[line.trim_end_matches(['\r', '\n']).len()..] == end).count();
    // Of equals, `max_by_key` takes the last.
    let usual = ["\r", "\r\n", "\n"].into_iter().max_by_key(|end| ends_with(end)).unwrap_or("\n");

    let (before, after) = (shown(original), submitted.replace("\r\n", "\n").replace('\r', "\n"));
    let mut restored = original[..original.len() - body.len()].to_owned();
    for change in TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&before, &after).iter_all_changes() {
        let line = match (change.old_index(), change.new_index()) {
            (_, None) => continue,
            (Some(index), _) => lines[index].to_owned(),
            (None, _) => change.value().replace('\n', usual),
        };
        // A bare CR and an empty line's LF would read as one line end.
        if restored.ends_with('\r') && line == "\n" {
            restored.push('\r');
        }
        restored.push_str(&line);
    }
    restored
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn an_edit_changes_only_the_lines_that_were_touched() {
        let cases = [
            ("", "a\r\nb", "a\nb"),
            ("a\nb\n", "a\r\nB\r\n", "a\nB\n"),
            ("\u{feff}a\r\nb\r\n", "new\r\na\r\nb\r\n", "\u{feff}new\r\na\r\nb\r\n"),
            ("a\r\nb\nc\r\nd", "a\r\nb\r\nC\r\nd", "a\r\nb\nC\r\nd"),
            ("a\rb\r", "a\r\nb\r\nc\r\n", "a\rb\rc\r"),
        ];
        for (original, submitted, expected) in cases {
            assert_eq!(restore(original, submitted), expected, "{original:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn saving_untouched_text_changes_no_byte(original in "[ab\r\n\u{feff}]{0,16}") {
            prop_assert_eq!(restore(&original, &shown(&original).replace('\n', "\r\n")), original);
        }

        #[test]
        fn the_editor_shows_what_was_saved(original in "\u{feff}?[ab\r\n]{0,16}", typed in "[ab\n]{0,16}") {
            prop_assert_eq!(shown(&restore(&original, &typed.replace('\n', "\r\n"))), typed);
        }
    }
}
