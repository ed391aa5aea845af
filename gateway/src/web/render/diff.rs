//! The difference between two texts, by line, with the changed words marked.

use std::time::{Duration, Instant};

use maud::{Html, html};
use similar::{ChangeTag, InlineChange, TextDiff};

/// After this long the comparison settles for a coarser difference, which is still a correct one.
const PATIENCE: Duration = Duration::from_millis(200);
const CONTEXT_LINES: usize = 3;

pub fn render(old: &str, new: &str) -> Html {
    // Other requests must not wait behind a long comparison.
    tokio::task::block_in_place(|| compare(old, new))
}

fn compare(old: &str, new: &str) -> Html {
    // A change of line ends alone would mark every line, with nothing to see in any.
    let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    let deadline = Instant::now() + PATIENCE;
    let diff = TextDiff::configure().deadline(deadline).diff_lines(&old, &new);
    let hunks = diff.grouped_ops(CONTEXT_LINES);
    html! {
        @if hunks.is_empty() {
            p.muted { "The two texts are the same." }
        } @else {
            div.scroll.diff tabindex="0" role="group" aria-label="Differences" {
                table {
                    @for (index, hunk) in hunks.iter().enumerate() {
                        @if index > 0 { tr.gap { td colspan="4" { "⋯" } } }
                        @for change in hunk.iter().flat_map(|op| diff.iter_inline_changes_deadline(op, Some(deadline))) {
                            (line(&change))
                        }
                    }
                }
            }
        }
    }
}

fn line(change: &InlineChange<str>) -> Html {
    let (class, sign) = match change.tag() {
        ChangeTag::Equal => (None, ""),
        ChangeTag::Insert => (Some("added"), "+"),
        ChangeTag::Delete => (Some("removed"), "−"),
    };
    html! {
        tr class=[class] {
            @for index in [change.old_index(), change.new_index()] {
                td { @if let Some(index) = index { (index + 1) } }
            }
            td { (sign) }
            td {
                @for &(changed, text) in change.values() {
                    @let text = text.trim_end_matches('\n');
                    @match (changed, change.tag()) {
                        (true, ChangeTag::Insert) => ins { (text) },
                        (true, _) => del { (text) },
                        (false, _) => (text),
                    }
                }
            }
        }
    }
}
