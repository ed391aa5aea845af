//! The broker's own record of what it fetched, from which drafts are stamped.

use chrono::{DateTime, Utc};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use url::Url;

use crate::channel::SourceId;

#[derive(Debug, Clone)]
pub struct Source {
    /// The URL as a draft writes it.
    pub href: String,
    pub fetched_at: DateTime<Utc>,
    pub sha256: String,
}

impl Source {
    pub fn new(url: &Url, body: &[u8]) -> Self {
        // A URL may hold these as they are, but in Markdown they end a table cell, start code or escape.
        let href = url.as_str().replace('|', "%7C").replace('`', "%60").replace('\\', "%5C");
        Self { href, fetched_at: Utc::now(), sha256: hex::encode(Sha256::digest(body)) }
    }
}

/// A [`SourceId`] is a place in this list.
#[derive(Default)]
pub struct Sources(Mutex<Vec<Source>>);

impl Sources {
    pub fn add(&self, source: Source) -> SourceId {
        let mut sources = self.0.lock();
        let known = sources.iter().position(|known| known.href == source.href && known.sha256 == source.sha256);
        let index = known.unwrap_or_else(|| {
            sources.push(source);
            sources.len() - 1
        });
        SourceId(index as u32)
    }

    pub fn all(&self) -> Vec<Source> {
        self.0.lock().clone()
    }
}
