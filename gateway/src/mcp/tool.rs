//! What a tool is, what it is given and what it gives back.

use std::sync::Arc;

use rmcp::model::ToolAnnotations;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::access::{Caller, Need};
use crate::error::{Error, Fault, Refusal};
use crate::server::Gateway;

/// A fixed tool. The type is its input: the schema and the checks come from its derives, and each field's doc
/// comment is what a model reads about that argument.
pub trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &'static str;
    const TITLE: &'static str;
    const DESCRIPTION: &'static str;
    const EFFECT: Effect;
    /// Unless all are met, the tool is neither listed nor run.
    const NEEDS: &'static [Need];
    /// True if it cannot succeed without a statement that has `authority_guard!` or a permit. The door then saves
    /// the round trip that would confirm the caller's snapshot first.
    const GUARDS_ITSELF: bool = false;

    type Refusal: Refusal;

    fn call(self, call: &Call) -> impl Future<Output = Result<Reply, Error<Self::Refusal>>> + Send;
}

/// What a tool does, which clients use to decide when to ask their person.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Makes something new each time.
    Files,
    /// Makes something new, once however often it is repeated.
    Adds,
    /// The same, and can overwrite or delete.
    Replaces,
    /// Adds, from what it finds on the web.
    Researches,
}

impl Effect {
    pub fn annotations(self) -> ToolAnnotations {
        let annotations = ToolAnnotations::new().read_only(self == Self::Reads).open_world(self == Self::Researches);
        match self {
            Self::Reads => annotations,
            _ => annotations.destructive(self == Self::Replaces).idempotent(self != Self::Files),
        }
    }
}

/// One call of a tool.
pub struct Call {
    pub gateway: Arc<Gateway>,
    pub caller: Arc<Caller>,
    pub asking: Asking,
}

/// Where a call stands with asking its person.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Asking {
    /// The client offers no form elicitation.
    Impossible,
    /// The tool may reply with [`Reply::Question`].
    Possible,
    /// The state is the question's, but it has been through the client: the tool must check that it belongs to this
    /// person and these arguments, has not expired and is used once.
    Answered { accepted: bool, state: String },
}

#[derive(Debug)]
pub enum Reply {
    Text(String),
    /// A JSON object, sent as `structuredContent` and as the text.
    Structured(String),
    /// Ask the person yes or no, then call again with [`Asking::Answered`].
    Question {
        message: String,
        state: String,
    },
}

impl Reply {
    /// A result that is JSON text.
    pub fn json(value: &impl Serialize) -> Self {
        Self::Text(serde_json::to_string(value).expect("a result has only string keys"))
    }
}

#[derive(Debug)]
pub enum Failure {
    /// There is no such tool for this caller.
    Absent,
    /// An error result, with a JSON object for `structuredContent` if the family has one.
    Refused {
        text: String,
        structured: Option<String>,
    },
    Fault(Fault),
}

impl Failure {
    /// The error result of a fixed tool.
    pub fn refused(tool: &str, reason: impl std::fmt::Display) -> Self {
        Self::Refused { text: format!("Error in {tool}: {reason}"), structured: None }
    }

    /// Logs a fault and words it for the caller.
    pub fn reported(tool: &str, fault: &Fault) -> Self {
        let id = fault.report();
        if fault.is_retryable() {
            Self::refused(
                tool,
                format!(
                    "unavailable:try_again (recoverable: wait a moment, then send the same call again) diagnosticId {id}"
                ),
            )
        } else {
            Self::refused(tool, format!("internal:unexpected_error diagnosticId {id}"))
        }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

pub type Outcome = Result<Reply, Failure>;
