//! The documents of a brain.

use serde::{Deserialize, Serialize};

/// The file in a brain's folder that records each attempt.
pub const RECEIPT_FILE: &str = "_setup-public-context-run.md";
/// The file in a brain's folder that holds drafts for documents that existed already.
pub const SUGGESTIONS_FILE: &str = "_public-context-suggestions.md";

/// One of the seven documents. They sort in the order in which results list them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum BrainDoc {
    #[serde(rename = "brain")]
    Brain,
    #[serde(rename = "legal-entity-and-ownership")]
    Legal,
    #[serde(rename = "offer-surface")]
    Offer,
    #[serde(rename = "market-position-and-competitors")]
    Market,
    #[serde(rename = "public-footprint")]
    Footprint,
    #[serde(rename = "knowledge-synthesis")]
    Synthesis,
    #[serde(rename = "citations")]
    Citations,
}

impl BrainDoc {
    pub const ALL: [Self; 7] =
        [Self::Brain, Self::Legal, Self::Offer, Self::Market, Self::Footprint, Self::Synthesis, Self::Citations];

    pub fn id(self) -> &'static str {
        match self {
            Self::Brain => "brain",
            Self::Legal => "legal-entity-and-ownership",
            Self::Offer => "offer-surface",
            Self::Market => "market-position-and-competitors",
            Self::Footprint => "public-footprint",
            Self::Synthesis => "knowledge-synthesis",
            Self::Citations => "citations",
        }
    }

    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|doc| doc.id() == id)
    }

    /// The name of its file in the brain's folder.
    pub fn file_name(self) -> String {
        format!("{}.md", self.id())
    }
}
