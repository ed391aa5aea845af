//! Versions of documents, and the opaque texts that stand for them.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

const WHOLE: u8 = 1;
const EXCERPT: u8 = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, sqlx::Type)]
#[sqlx(transparent)]
pub struct Version(i64);

impl Version {
    /// Stands for a text that Sasha never gave out. No document has it.
    pub(super) const UNKNOWN: Self = Self(0);

    pub(super) fn fresh() -> Self {
        Self(rand::random_range(1..=i64::MAX))
    }

    /// The version that `text` stands for, and whether it came with an excerpt.
    pub fn parse(text: &str) -> (Self, bool) {
        let mut bytes = [0; 9];
        match (BASE64_URL_SAFE_NO_PAD.decode_slice(text, &mut bytes), bytes) {
            (Ok(9), [kind @ (WHOLE | EXCERPT), number @ ..]) => (Self(i64::from_be_bytes(number)), kind == EXCERPT),
            _ => (Self::UNKNOWN, false),
        }
    }

    /// The text to give out with part of the document.
    pub fn for_excerpt(self) -> String {
        self.encode(EXCERPT)
    }

    fn encode(self, kind: u8) -> String {
        let mut bytes = [kind; 9];
        bytes[1..].copy_from_slice(&self.0.to_be_bytes());
        BASE64_URL_SAFE_NO_PAD.encode(bytes)
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.encode(WHOLE))
    }
}
