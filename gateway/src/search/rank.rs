//! Orders documents by BM25, with more weight for names, titles, headings and words in the order typed.
//!
//! Every statistic comes from the current documents on the shelves given, so a rank says nothing of any other text.

use std::sync::Arc;

use super::analysis::{HEADING, Lengths, NAME, TITLE};
use super::postings::{Match, match_phrase};
use super::query::{Phrase, Query};
use super::shelf::{Shelf, Shelved};

/// BM25's usual constants: how soon repeats stop counting, and how much a long document is marked down.
const K1: f32 = 1.2;
const B: f32 = 0.75;

/// One segment's posting list for each term of the query.
pub type Lists = Vec<Arc<[u8]>>;

pub struct Ranking {
    /// Document ids, best first.
    pub documents: Vec<i64>,
    /// Whether they hold every required phrase. When no document does, these hold at least half.
    pub complete: bool,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    score: f32,
    phrases: u32,
}

/// `lists` has an item for each segment of each shelf, in order.
pub fn rank(query: &Query, shelves: &[Arc<Shelf>], lists: &[Lists], limit: usize) -> Ranking {
    let segments: Vec<&Shelved> = shelves.iter().flat_map(|shelf| &shelf.segments).collect();
    let documents = shelves.iter().map(|shelf| shelf.documents).sum::<usize>() as f32;
    let average_words = shelves.iter().map(|shelf| shelf.words).sum::<u64>() as f32 / documents;
    let strength = |segment: &Shelved, found: &Match| {
        strength(found, segment.entries[found.entry].lengths.unwrap_or_default(), average_words, query.words)
    };
    let mut tallies: Vec<_> = segments.iter().map(|segment| vec![Tally::default(); segment.entries.len()]).collect();

    let mut total_weight = 0.0;
    for phrase in &query.required {
        let matches = |(segment, lists): (&&Shelved, _)| matches(phrase, lists, |entry| segment.current[entry]);
        let matches: Vec<Vec<Match>> = segments.iter().zip(lists).map(matches).collect();
        let holders = matches.iter().map(Vec::len).sum::<usize>() as f32;
        let rarity = ((documents - holders + 0.5) / (holders + 0.5)).ln_1p();
        total_weight += rarity;
        for ((segment, tallies), matches) in segments.iter().zip(&mut tallies).zip(matches) {
            for found in matches {
                tallies[found.entry].score += rarity * strength(segment, &found);
                tallies[found.entry].phrases += 1;
            }
        }
    }

    let all = query.required.len() as u32;
    let complete = tallies.iter().flatten().any(|tally| tally.phrases == all);
    let needed = if complete { all } else { all.div_ceil(2) };
    let mut ranked = Vec::new();
    for ((segment, tallies), lists) in segments.iter().zip(&mut tallies).zip(lists) {
        if tallies.iter().all(|tally| tally.phrases < needed) {
            continue;
        }
        for (phrase, share) in &query.preferred {
            for found in matches(phrase, lists, |entry| tallies[entry].phrases >= needed) {
                // An exact wording counts in full however long the document is.
                tallies[found.entry].score += share * total_weight * strength(segment, &found).max(1.0);
            }
        }
        let candidates = tallies.iter().zip(segment.entries.iter()).filter(|(tally, _)| tally.phrases >= needed);
        ranked.extend(candidates.map(|(tally, entry)| (tally.score, entry.document_id)));
    }

    // The newer document wins a tie.
    let best_first = |one: &(f32, i64), other: &(f32, i64)| other.0.total_cmp(&one.0).then(other.1.cmp(&one.1));
    if ranked.len() > limit {
        ranked.select_nth_unstable_by(limit, best_first);
        ranked.truncate(limit);
    }
    ranked.sort_unstable_by(best_first);
    Ranking { documents: ranked.into_iter().map(|(_, id)| id).collect(), complete }
}

fn matches(phrase: &Phrase, lists: &Lists, wanted: impl Fn(usize) -> bool) -> Vec<Match> {
    match_phrase(&phrase.iter().map(|&(term, offset)| (&*lists[term], offset)).collect::<Vec<_>>(), wanted)
}

fn strength(found: &Match, lengths: Lengths, average_words: f32, query_words: usize) -> f32 {
    let count = found.count as f32;
    let in_text = count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * lengths.whole as f32 / average_words));
    // A name or title counts for more, the more of it the query covers.
    let in_label = |field, words: u32| match found.fields & field {
        0 => 0.0,
        _ => 1.0 + 2.0 * (query_words as f32 / words.max(1) as f32).min(1.0),
    };
    let in_heading = if found.fields & HEADING == 0 { 0.0 } else { 0.5 };
    in_text + in_label(NAME, lengths.name).max(in_label(TITLE, lengths.title)).max(in_heading)
}
