//! Calls to the operator's model, which a researcher can make in both phases.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Room for what a provider wraps around a request: its chat template and its own words on the schema.
const TEMPLATE_TOKENS: u64 = 600;

/// One question with an answer in JSON. The broker retries 429, 5xx and invalid JSON within bounds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ask {
    /// The schema's name: letters, digits, `_` and `-`.
    pub name: String,
    pub system: String,
    pub prompt: String,
    /// A JSON schema with an object at its root. For the sake of strict providers, require every property.
    pub schema: Value,
    pub max_output_tokens: u32,
}

impl Ask {
    /// The most that one try can cost: no tokenizer makes more tokens than bytes. A call starts only when this much
    /// is left, if need be after others have ended, and is then charged what it really used.
    pub fn ceiling(&self) -> u64 {
        let bytes = self.system.len() + self.prompt.len() + self.schema.to_string().len();
        bytes as u64 + TEMPLATE_TOKENS + u64::from(self.max_output_tokens)
    }
}

/// A JSON object. Not every provider holds a model to the schema, so its shape is still to be checked.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Answer(pub Value);

/// The part of the allowance that is not spent yet.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TokensLeft;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum ModelError {
    /// A shorter prompt may work.
    #[error("the evidence did not fit the model's context")]
    ContextOverflow,
    /// A higher `max_output_tokens`, or asking for less, may work.
    #[error("the model's reply was cut off")]
    CutOff,
    #[error("the model did not reply in JSON")]
    InvalidJson,
    /// Less is left than the call's ceiling. A smaller call may still fit.
    #[error("the run's token budget gave out")]
    Budget { tokens_left: u64 },
    /// No model, a bad key, or an outage that outlasted the retries. Asking again will not help.
    #[error("{0}")]
    Unavailable(String),
}
