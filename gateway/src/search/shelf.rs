//! One project's segments at one moment: which entries still count, and which segments are worth merging.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use uuid::Uuid;

use super::segment::Entry;

/// Merging holds its result in memory, so this bounds a gateway's memory whatever the size of a project.
const MERGED_BYTES: usize = 24 << 20;
/// Segments below this size count as equal: rewriting them costs less than visiting them.
const SMALL_BYTES: usize = 64 << 10;
const MERGED_AT_ONCE: usize = 8;

type Ids = HashSet<i64, foldhash::fast::RandomState>;

pub struct Shelved {
    pub id: Uuid,
    pub entries: Arc<[Entry]>,
    /// For each entry, whether no later segment overrides it.
    pub current: Vec<bool>,
}

pub struct Shelf {
    /// Oldest first.
    pub segments: Vec<Shelved>,
    pub documents: usize,
    pub words: u64,
}

impl Shelf {
    pub fn new(oldest_first: Vec<(Uuid, Arc<[Entry]>)>) -> Self {
        let mut shelf = Shelf { segments: Vec::new(), documents: 0, words: 0 };
        let mut seen = Ids::default();
        seen.reserve(oldest_first.iter().map(|(_, entries)| entries.len()).sum());
        for (id, entries) in oldest_first.into_iter().rev() {
            let current: Vec<bool> = entries.iter().map(|entry| seen.insert(entry.document_id)).collect();
            for lengths in entries.iter().zip(&current).filter_map(|(entry, &now)| entry.lengths.filter(|_| now)) {
                shelf.documents += 1;
                shelf.words += u64::from(lengths.whole);
            }
            shelf.segments.push(Shelved { id, entries, current });
        }
        shelf.segments.reverse();
        shelf
    }

    /// The longest run of segments whose merge pays for itself.
    ///
    /// Either it at least doubles the segment that each byte lies in, so that a byte is rewritten only a few times, or
    /// it frees as much as it writes.
    pub fn worth_merging(&self) -> Option<Range<usize>> {
        let sizes: Vec<(usize, usize)> = self.segments.iter().map(Shelved::live_and_dead_bytes).collect();
        let mut best = 0..0;
        for start in 0..sizes.len() {
            let (mut live, mut dead, mut largest) = (0, 0, 0);
            for (last, size) in sizes.iter().enumerate().skip(start) {
                (live, dead, largest) = (live + size.0, dead + size.1, largest.max(size.0));
                let run = start..last + 1;
                if live > MERGED_BYTES && run.len() > 1 {
                    break;
                }
                let enough = run.len() >= MERGED_AT_ONCE || live > MERGED_BYTES * 2 / 3;
                let grows = enough && largest <= SMALL_BYTES.max(live / 2);
                if (grows || dead >= live) && run.len() > best.len() {
                    best = run;
                }
            }
        }
        Some(best).filter(|run| !run.is_empty())
    }

    /// For each segment of `run`, the entries that its merge must keep. A deletion stays while it overrides something.
    pub fn survivors(&self, run: Range<usize>) -> Vec<Vec<bool>> {
        let earlier = self.segments[..run.start].iter().flat_map(|segment| segment.entries.iter());
        let earlier: Ids = earlier.map(|entry| entry.document_id).collect();
        let needed = |entry: &Entry| entry.lengths.is_some() || earlier.contains(&entry.document_id);
        let kept = |segment: &Shelved| {
            segment.entries.iter().zip(&segment.current).map(|(entry, &current)| current && needed(entry)).collect()
        };
        self.segments[run].iter().map(kept).collect()
    }
}

impl Shelved {
    fn live_and_dead_bytes(&self) -> (usize, usize) {
        self.entries.iter().zip(&self.current).fold((0, 0), |(live, dead), (entry, &current)| match current {
            true => (live + entry.bytes as usize, dead),
            false => (live, dead + entry.bytes as usize),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::search::query::Query;
    use crate::search::rank::{Lists, rank};
    use crate::search::segment::{self, Draft, Segment};

    /// Each document's new text, or none for a deletion.
    type Changes = BTreeMap<i64, Option<String>>;

    fn build(changes: &Changes) -> Segment {
        Segment::build(changes.iter().map(|(&id, text)| (id, text.as_deref().map(|text| ("note.txt", text)))))
    }

    fn shelve(segments: &[Segment]) -> Shelf {
        let stored = |segment: &Segment| segment::decode_entries(&segment::encode_entries(&segment.entries)).collect();
        Shelf::new(segments.iter().map(|segment| (Uuid::nil(), stored(segment))).collect())
    }

    fn merge(segments: &mut Vec<Segment>, run: Range<usize>) {
        let inputs = segments[run.clone()].iter().zip(shelve(segments).survivors(run.clone()));
        let draft =
            inputs.fold(Draft::default(), |draft, (input, kept)| draft.with(&input.entries, &input.blocks, &kept));
        segments.splice(run, Some(draft.finish()).filter(|merged| !merged.entries.is_empty()));
    }

    fn ranking(segments: &[Segment], query: &str) -> Vec<i64> {
        let query = Query::parse(query);
        let lists = |segment: &Segment| -> Lists {
            let all: BTreeMap<_, _> = segment.blocks.iter().flat_map(|block| segment::lists(&block.lists)).collect();
            query.terms.iter().map(|term| all.get(term).copied().unwrap_or_default().into()).collect()
        };
        rank(&query, &[Arc::new(shelve(segments))], &segments.iter().map(lists).collect::<Vec<_>>(), 50).documents
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn ranks_depend_on_the_current_text_alone_however_it_was_indexed_and_merged(
            steps in prop::collection::vec(
                (prop::collection::btree_map(0..12i64, prop::option::of("([xyz] ){0,6}"), 1..5), 0..12usize, 0..4usize),
                1..25,
            )
        ) {
            let (mut segments, mut current) = (Vec::new(), Changes::new());
            for (changes, start, length) in steps {
                segments.push(build(&changes));
                current.extend(changes);
                if length > 0 && start + length <= segments.len() {
                    merge(&mut segments, start..start + length);
                }
                while let Some(run) = shelve(&segments).worth_merging() {
                    merge(&mut segments, run);
                }
                prop_assert!(segments.len() < MERGED_AT_ONCE);
                for query in ["x", "y z", "\"x y x\""] {
                    prop_assert_eq!(ranking(&segments, query), ranking(&[build(&current)], query));
                }
                let holds_phrase = |text: &Option<String>| text.as_ref().is_some_and(|text| text.contains("x y x"));
                let mut found = ranking(&segments, "\"x y x\"");
                found.sort_unstable();
                prop_assert!(current.iter().filter(|(_, text)| holds_phrase(text)).map(|(id, _)| id).eq(&found));
            }
        }
    }
}
