//! Places in a draft that the supervisor fills in from its own record of what was fetched.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Opens and closes a stamp. It is a control character, which text from a page or a model must never keep.
pub const STAMP_MARK: char = '\u{1f}';

/// One body that the broker fetched in this run: a page, or a registry's reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceId(pub u32);

/// Write it into a draft with `{}`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stamp {
    /// The end of a footnote: `<https://example.com/terms> (fetched 2027-01-02)`.
    Cite(SourceId),
    /// `<https://example.com/terms>`, which is a link by itself and also fits in `[text](…)`.
    Url(SourceId),
    /// `2027-01-02T13:05:09Z`.
    Time(SourceId),
    /// The SHA-256 of the body, in hex.
    Sha256(SourceId),
}

impl Stamp {
    /// Reads what stands between two marks.
    pub fn parse(text: &str) -> Option<Self> {
        let (kind, source) = text.split_at_checked(1)?;
        let source = SourceId(source.parse().ok()?);
        match kind {
            "c" => Some(Self::Cite(source)),
            "u" => Some(Self::Url(source)),
            "t" => Some(Self::Time(source)),
            "h" => Some(Self::Sha256(source)),
            _ => None,
        }
    }

    pub fn source(self) -> SourceId {
        let (Self::Cite(source) | Self::Url(source) | Self::Time(source) | Self::Sha256(source)) = self;
        source
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self {
            Self::Cite(_) => 'c',
            Self::Url(_) => 'u',
            Self::Time(_) => 't',
            Self::Sha256(_) => 'h',
        };
        write!(f, "{STAMP_MARK}{kind}{}{STAMP_MARK}", self.source().0)
    }
}
