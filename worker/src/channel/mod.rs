//! The one way out of the sandbox: typed, length-limited messages on a socket pair.
//!
//! The supervisor sends a [`Brief`]. From then on the researcher sends numbered requests, and the supervisor
//! answers each as it finishes, in any order. The researcher reads untrusted text, so the supervisor trusts nothing
//! that it sends.

mod client;
pub mod frame;
mod model;
mod registry;
mod stamp;
mod web;

use sasha_shared::brain::BrainDoc;
use sasha_shared::identity::Identity;
use sasha_shared::protocol::Ending;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub use self::client::{Broker, Pending};
pub use self::model::{Answer, Ask, ModelError, TokensLeft};
pub use self::registry::{Fact, Field, Lookup, Record, Registry};
pub use self::stamp::{STAMP_MARK, SourceId, Stamp};
pub use self::web::{Fetch, FetchError, Fetched, Hit, MAX_FETCHES, Search, Sitemaps, Unchecked};

/// All that a researcher knows when it starts. Nothing in it is private.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Brief {
    pub identity: Identity,
    /// The documents to draft.
    pub wanted: Vec<BrainDoc>,
    pub has_model: bool,
    pub has_search: bool,
    /// The registries that this worker can ask: those that need a key or a contact only if it has one.
    pub registries: Vec<Registry>,
    /// Model tokens for the whole attempt, input and output together.
    pub token_allowance: u64,
}

/// A finished document.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Draft {
    pub doc: BrainDoc,
    /// Markdown, with a [`Stamp`] wherever a source's URL, fetch time or hash belongs.
    pub markdown: String,
    /// The number of items under its `## Inconsistencies`.
    pub inconsistencies: u32,
}

/// Closes fetch, search and the registries for good. The answer is what the researcher may then see.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CloseWeb;

/// The private material. The documents themselves are read-only files in the researcher's folder.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Released {
    pub owner_notes: Option<String>,
    pub files: Vec<String>,
}

/// A request that gets an answer, and the type of that answer.
pub trait Call: Into<Request> {
    type Reply: Serialize + DeserializeOwned;
}

macro_rules! requests {
    ($($call:ident => $reply:ty,)*) => {
        /// Everything that a researcher can ask or say.
        #[derive(Debug, Clone, Serialize, Deserialize)]
        pub enum Request {
            $($call($call),)*
            /// One line of plain text for the receipt. This and the next two get no answer.
            Warn(String),
            /// The file and line of a panic. Its message stays inside, because it may quote a document.
            Panic(String),
            End(Ending),
        }

        $(
            impl From<$call> for Request {
                fn from(call: $call) -> Self {
                    Self::$call(call)
                }
            }

            impl Call for $call {
                type Reply = $reply;
            }
        )*
    };
}

requests! {
    Fetch => Result<Fetched, FetchError>,
    Sitemaps => Vec<url::Url>,
    Search => Result<Vec<Hit>, Unchecked>,
    Lookup => Result<Vec<Record>, Unchecked>,
    Ask => Result<Answer, ModelError>,
    TokensLeft => u64,
    CloseWeb => Released,
    Draft => Result<(), String>,
}

/// A message from the researcher.
#[derive(Debug, Serialize, Deserialize)]
pub struct Asked {
    pub id: u32,
    pub request: Request,
}

/// The answer to the request with this `id`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Answered {
    pub id: u32,
    pub reply: Box<RawValue>,
}
