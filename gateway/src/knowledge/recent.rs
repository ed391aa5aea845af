//! The texts that this gateway has lately given out or taken in, so that the edit which follows need not read again.
//!
//! It cannot be stale: a version has one text for good, and the write path checks that the version is still the
//! document's. Nothing in here is ever shown.

use std::sync::Arc;

use quick_cache::Weighter;
use quick_cache::sync::Cache;

use super::{ReadPermit, Version};

const KEPT_BYTES: u64 = 16 << 20;
const USUAL_TEXT_BYTES: u64 = 4096;

pub struct Recent(Cache<(String, Version), Arc<String>, TextBytes>);

#[derive(Clone)]
struct TextBytes;

impl Weighter<(String, Version), Arc<String>> for TextBytes {
    fn weight(&self, _: &(String, Version), text: &Arc<String>) -> u64 {
        const BOOKKEEPING: u64 = 256;
        BOOKKEEPING + text.capacity() as u64
    }
}

impl Default for Recent {
    fn default() -> Self {
        Self(Cache::with_weighter((KEPT_BYTES / USUAL_TEXT_BYTES) as usize, KEPT_BYTES, TextBytes))
    }
}

impl Recent {
    pub fn keep(&self, permit: &ReadPermit, version: Version, text: String) {
        let key = (permit.project().to_owned(), version);
        if !self.0.contains_key(&key) {
            self.0.insert(key, Arc::new(text));
        }
    }

    /// Takes a text out, for the change that is to replace it.
    pub fn take(&self, permit: &ReadPermit, version: Version) -> Option<Arc<String>> {
        self.0.remove(&(permit.project().to_owned(), version)).map(|(_, text)| text)
    }
}
