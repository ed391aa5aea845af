//! Picks the passage of a document that best shows why it was found.

use std::ops::Range;

use super::query::{Phrase, Query};
use super::tokens::tokens;

/// How close matches must lie to be shown together, and how much of their line is shown around them, in bytes.
const REACH: usize = 160;
const BEFORE: usize = 80;
const SHOWN: usize = 280;
/// Bounds the work on a long document that repeats a phrase without end.
const SIGHTINGS_OF_A_PHRASE: usize = 1000;
/// And on one with endless marks between two words, which all share one position.
const LOOK_AHEAD: usize = 32;

pub struct Snippet {
    /// A piece of the document, exactly as it is written.
    pub text: String,
    /// The line, from 1, on which it starts.
    pub line: usize,
    /// The bytes of `text` that match.
    pub marks: Vec<Range<usize>>,
}

/// `None` when the document no longer holds anything that was asked for. A match in the path shows the first line.
pub fn snippet(query: &Query, path: &str, content: &str) -> Option<Snippet> {
    let content = content.trim_start_matches('\u{feff}');
    let sightings = sightings(query, content);
    let any_required = |sightings: &[Sighting]| sightings.iter().any(|seen| seen.phrase < query.required.len());
    if any_required(&sightings) {
        return Some(cut(content, best_group(query, content, &sightings)));
    }
    let start = content.len() - content.trim_start().len();
    any_required(&self::sightings(query, path))
        .then(|| Snippet { marks: Vec::new(), ..cut(content, &[Sighting { span: start..start, phrase: 0 }]) })
}

struct Sighting {
    span: Range<usize>,
    /// An index into the required phrases followed by the preferred ones.
    phrase: usize,
}

/// Where each phrase occurs, in order.
fn sightings(query: &Query, text: &str) -> Vec<Sighting> {
    let one_word = query.preferred.is_empty() && matches!(&query.required[..], [phrase] if phrase.len() == 1);
    let mut known: Vec<_> = tokens(text)
        .filter_map(|token| Some((query.index_of(&token)?, token)))
        .take(if one_word { 1 } else { usize::MAX })
        .collect();
    // As in the index, a run of one mark is one occurrence.
    known.dedup_by(|(term, token), (first_term, first)| {
        let repeats = term == first_term && token.span.start == first.span.end && token.position == first.position;
        if repeats {
            first.span.end = token.span.end;
        }
        repeats
    });
    let end_of = |phrase: &Phrase, start: usize| {
        let position = known[start].1.position;
        let mut rest = known[start..].iter();
        phrase.iter().try_fold(0, |_, &(term, offset)| {
            let mut near = rest.by_ref().take(LOOK_AHEAD).take_while(|(_, token)| token.position <= position + offset);
            near.find(|(known, token)| (*known, token.position) == (term, position + offset)).map(|it| it.1.span.end)
        })
    };
    let phrases = || query.required.iter().chain(query.preferred.iter().map(|(phrase, _)| phrase)).enumerate();
    let (mut sightings, mut counts) = (Vec::new(), vec![0; phrases().count()]);
    for (start, (term, token)) in known.iter().enumerate() {
        for (index, phrase) in phrases().filter(|(_, phrase)| phrase[0].0 == *term) {
            if counts[index] < SIGHTINGS_OF_A_PHRASE
                && let Some(end) = end_of(phrase, start)
            {
                counts[index] += 1;
                sightings.push(Sighting { span: token.span.start..end, phrase: index });
            }
        }
    }
    sightings
}

/// The first group of neighbours on one line that shows the most phrases, required ones above all.
fn best_group<'a>(query: &Query, content: &str, sightings: &'a [Sighting]) -> &'a [Sighting] {
    let (mut best, mut best_score) = (&sightings[..1], (0, 0));
    let mut shown = Vec::new();
    for (index, first) in sightings.iter().enumerate() {
        let ahead = content.as_bytes()[first.span.start..].iter().take(REACH);
        let limit = first.span.start + ahead.take_while(|&&byte| byte != b'\n').count();
        let rest = &sightings[index..];
        let group = &rest[..rest.iter().take_while(|seen| seen.span.start < limit).count()];
        shown.clear();
        shown.extend(group.iter().map(|seen| seen.phrase));
        shown.sort_unstable();
        shown.dedup();
        let score = (shown.partition_point(|&phrase| phrase < query.required.len()), shown.len());
        if score > best_score {
            (best, best_score) = (group, score);
        }
    }
    best
}

fn cut(content: &str, group: &[Sighting]) -> Snippet {
    let first = group[0].span.start;
    let line_start = content[..first].rfind('\n').map_or(0, |at| at + 1);
    let mut start = content.ceil_char_boundary(line_start.max(first.saturating_sub(BEFORE)));
    if start > line_start {
        start += content[start..first].find(' ').unwrap_or(0);
    }
    start = first - content[start..first].trim_start().len();

    let limit = content.floor_char_boundary(start + SHOWN);
    let last = group.iter().map(|seen| seen.span.end.min(limit)).fold(first, usize::max);
    let rest = &content[last..limit];
    let whole_words = || rest.rfind(' ').filter(|_| limit < content.len());
    let end = last + rest[..rest.find('\n').or_else(whole_words).unwrap_or(rest.len())].trim_end().len();

    let mut marks: Vec<Range<usize>> = Vec::new();
    for seen in group {
        let mark = seen.span.start - start..seen.span.end.min(end) - start;
        match marks.last_mut() {
            Some(previous) if mark.start <= previous.end => previous.end = previous.end.max(mark.end),
            _ => marks.push(mark),
        }
    }
    Snippet { text: content[start..end].to_owned(), line: content[..start].matches('\n').count() + 1, marks }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_snippet_is_short_and_starts_on_the_line_that_it_names(
            content in r"(x|y|é|预|算|\+| |\u{a0}|\r\n|\n| {90}|w{150}|预{60}){0,40}",
            query in r#"(x|y|e|预|算|\+| |"|w{150}){1,6}"#,
        ) {
            if let Some(Snippet { text, line, marks }) = snippet(&Query::parse(&query), "x.md", &content) {
                let from_line: String = content.split_inclusive('\n').skip(line - 1).collect();
                let first_line_end = from_line.find('\n').unwrap_or(from_line.len());
                prop_assert!(from_line.find(&text).is_some_and(|at| at <= first_line_end));
                prop_assert!(text.len() <= SHOWN);
                prop_assert!(marks.into_iter().all(|mark| text.get(mark).is_some_and(|marked| !marked.is_empty())));
            }
        }
    }
}
