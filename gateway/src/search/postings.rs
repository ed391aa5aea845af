//! A term's posting list: the documents of one segment that hold it, and where. Phrases are matched here.

use super::analysis::Fields;
use super::varint;

/// Stored as the gap from the entry before, the fields, the positions and a zero byte.
#[derive(Clone, Copy)]
pub struct Posting<'a> {
    /// The index of the document's entry in the segment.
    pub entry: u32,
    pub fields: Fields,
    /// The gaps between positions. None is zero, so no byte is.
    pub positions: &'a [u8],
}

impl Posting<'_> {
    fn count(&self) -> usize {
        self.positions.iter().filter(|&&byte| byte < 0x80).count()
    }

    fn positions(&self) -> impl Iterator<Item = u32> {
        let (mut gaps, mut position) = (self.positions, 0);
        std::iter::from_fn(move || {
            position += varint::take(&mut gaps)? as u32;
            Some(position)
        })
    }
}

pub fn postings(mut list: &[u8]) -> impl Iterator<Item = Posting<'_>> {
    let mut entry = 0;
    std::iter::from_fn(move || {
        entry += varint::take(&mut list)? as u32;
        let fields = *list.split_off_first()?;
        let positions = list.split_off(..memchr::memchr(0, list)?)?;
        list.split_off_first();
        Some(Posting { entry, fields, positions })
    })
}

/// A list under construction. Entries must come in rising order, and an entry's positions too, from 1.
#[derive(Default)]
pub struct ListWriter {
    pub bytes: Vec<u8>,
    last_entry: u32,
    last_position: u32,
    last_fields_at: usize,
}

impl ListWriter {
    /// Adds a whole posting.
    pub fn push(&mut self, posting: Posting<'_>) {
        varint::put(&mut self.bytes, (posting.entry - self.last_entry).into());
        (self.last_entry, self.last_position, self.last_fields_at) = (posting.entry, 0, self.bytes.len());
        self.bytes.push(posting.fields);
        self.bytes.extend_from_slice(posting.positions);
        self.bytes.push(0);
    }

    /// Adds one occurrence, and returns how many bytes that took.
    pub fn record(&mut self, entry: u32, position: u32, fields: Fields) -> usize {
        let before = self.bytes.len();
        if before == 0 || entry != self.last_entry {
            self.push(Posting { entry, fields, positions: &[] });
        }
        self.bytes[self.last_fields_at] |= fields;
        if position > self.last_position {
            self.bytes.pop();
            varint::put(&mut self.bytes, (position - self.last_position).into());
            self.bytes.push(0);
            self.last_position = position;
        }
        self.bytes.len() - before
    }
}

/// How a phrase occurs in one document.
pub struct Match {
    pub entry: usize,
    pub count: usize,
    /// The fields that hold every term of the phrase.
    pub fields: Fields,
}

/// Finds the `wanted` entries in which the term of each list lies at its offset from the first, whose offset is 0.
pub fn match_phrase(lists: &[(&[u8], u32)], wanted: impl Fn(usize) -> bool) -> Vec<Match> {
    let mut found = Vec::new();
    if lists.iter().any(|(list, _)| list.is_empty()) {
        return found;
    }
    let mut others: Vec<_> = lists[1..].iter().map(|&(list, offset)| (postings(list).peekable(), offset)).collect();
    let (mut together, mut starts) = (Vec::new(), Starts::default());
    'entries: for first in postings(lists[0].0).filter(|posting| wanted(posting.entry as usize)) {
        together.clear();
        for (list, offset) in &mut others {
            while list.next_if(|posting| posting.entry < first.entry).is_some() {}
            match list.peek() {
                Some(&posting) if posting.entry == first.entry => together.push((posting, *offset)),
                Some(_) => continue 'entries,
                None => break 'entries,
            }
        }
        let count = if together.is_empty() { first.count() } else { starts.count(first, &together) };
        if count > 0 {
            let fields = together.iter().fold(first.fields, |fields, (posting, _)| fields & posting.fields);
            found.push(Match { entry: first.entry as usize, count, fields });
        }
    }
    found
}

/// Counts a phrase's occurrences by stamping the positions at which it may start. Walking two lists side by side takes
/// twice as long, because every comparison is a branch that cannot be predicted.
#[derive(Default)]
struct Starts {
    stamps: Vec<u32>,
    /// Rises with each term of each document, so old stamps need no clearing.
    stamp: u32,
}

impl Starts {
    fn count(&mut self, first: Posting, others: &[(Posting, u32)]) -> usize {
        self.stamp += 1;
        for position in first.positions().map(|position| position as usize) {
            if position >= self.stamps.len() {
                self.stamps.resize(position * 2, 0);
            }
            self.stamps[position] = self.stamp;
        }
        let mut count = 0;
        for (posting, offset) in others {
            count = 0;
            for position in posting.positions() {
                if let Some(stamp) = self.stamps.get_mut(position.wrapping_sub(*offset) as usize) {
                    let continues = *stamp == self.stamp;
                    *stamp += u32::from(continues);
                    count += usize::from(continues);
                }
            }
            self.stamp += 1;
            if count == 0 {
                break;
            }
        }
        count
    }
}
