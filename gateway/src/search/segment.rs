//! Makes segments, from documents or from other segments. A segment never changes once it is made.

use std::collections::HashMap;

use super::analysis::{Lengths, analyse};
use super::postings::{ListWriter, Posting, postings};
use super::tokens::Term;
use super::varint;

/// With its row's header, a block of this size fills one of PostgreSQL's pages.
const BLOCK_BYTES: usize = 8000;

/// What a segment says of one document. It overrides what earlier segments say.
#[derive(Debug, Clone, Copy)]
pub struct Entry {
    pub document_id: i64,
    /// `None` records that the document was deleted.
    pub lengths: Option<Lengths>,
    /// About how many bytes of the segment it takes.
    pub bytes: u32,
}

pub fn encode_entries(entries: &[Entry]) -> Vec<u8> {
    let mut encoded = Vec::new();
    for entry in entries {
        // A path has a word, so only a deletion has none.
        let Lengths { whole, name, title } = entry.lengths.unwrap_or_default();
        varint::put(&mut encoded, entry.document_id as u64);
        [whole, name, title, entry.bytes].into_iter().for_each(|number| varint::put(&mut encoded, number.into()));
    }
    encoded
}

pub fn decode_entries(mut encoded: &[u8]) -> impl Iterator<Item = Entry> {
    std::iter::from_fn(move || {
        let document_id = varint::take(&mut encoded)? as i64;
        let mut next = || varint::take(&mut encoded).map(|number| number as u32);
        let lengths = Lengths { whole: next()?, name: next()?, title: next()? };
        Some(Entry { document_id, lengths: (lengths.whole > 0).then_some(lengths), bytes: next()? })
    })
}

/// The posting lists of `first_term` and later terms, up to the next block's.
pub struct Block {
    pub first_term: Term,
    pub lists: Vec<u8>,
}

pub fn lists(mut block: &[u8]) -> impl Iterator<Item = (Term, &[u8])> {
    std::iter::from_fn(move || {
        let (term, length) = (varint::take(&mut block)?, varint::take(&mut block)?);
        Some((term, block.split_off(..length as usize)?))
    })
}

pub struct Segment {
    pub entries: Vec<Entry>,
    /// The first begins at term 0, so a look-up that finds no block shows that the segment is gone.
    pub blocks: Vec<Block>,
}

impl Segment {
    /// Indexes documents, given by id with their path and content, or `None` once deleted.
    pub fn build<'a>(documents: impl Iterator<Item = (i64, Option<(&'a str, &'a str)>)>) -> Self {
        let mut draft = Draft::default();
        for (entry, (document_id, document)) in (0..).zip(documents) {
            let mut bytes = size_of::<Entry>();
            let record = |term, position, fields| {
                bytes += draft.lists.entry(term).or_default().record(entry, position, fields);
            };
            let lengths = document.map(|(path, content)| analyse(path, content, record));
            draft.entries.push(Entry { document_id, lengths, bytes: bytes as u32 });
        }
        draft.finish()
    }
}

/// A segment under construction.
#[derive(Default)]
pub struct Draft {
    entries: Vec<Entry>,
    lists: HashMap<Term, ListWriter, foldhash::fast::RandomState>,
}

impl Draft {
    /// Takes in the entries of another segment that are marked as `kept`.
    pub fn with(mut self, entries: &[Entry], blocks: &[Block], kept: &[bool]) -> Self {
        let mut renumbered = Vec::with_capacity(entries.len());
        for (&entry, &keep) in entries.iter().zip(kept) {
            renumbered.push(keep.then_some(self.entries.len() as u32));
            self.entries.extend(keep.then_some(entry));
        }
        for (term, list) in blocks.iter().flat_map(|block| lists(&block.lists)) {
            for posting in postings(list) {
                if let Some(entry) = renumbered[posting.entry as usize] {
                    self.lists.entry(term).or_default().push(Posting { entry, ..posting });
                }
            }
        }
        self
    }

    pub fn finish(self) -> Segment {
        let mut lists: Vec<_> = self.lists.into_iter().collect();
        lists.sort_unstable_by_key(|&(term, _)| term);
        let mut blocks = Vec::new();
        let mut block = Block { first_term: 0, lists: Vec::new() };
        for (term, list) in lists {
            if !block.lists.is_empty() && block.lists.len() + list.bytes.len() > BLOCK_BYTES {
                blocks.push(std::mem::replace(&mut block, Block { first_term: term, lists: Vec::new() }));
            }
            varint::put(&mut block.lists, term);
            varint::put(&mut block.lists, list.bytes.len() as u64);
            block.lists.extend_from_slice(&list.bytes);
        }
        blocks.push(block);
        Segment { entries: self.entries, blocks }
    }
}
