//! Idempotency keys. A key belongs to a person and an app, and is used up by the change that it makes.

use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::arguments::read_json;
use super::refusal::Refusal;
use super::tables::limits::KEY_CHARS;

pub(super) struct Key {
    pub text: String,
    /// Of the tool's name and its other arguments.
    pub digest: [u8; 32],
    /// The advisory lock that a call holds while it makes the change.
    pub lock: i64,
}

impl Key {
    /// Takes the key out of `arguments`, and leaves the rest in one spelling: a client that orders keys anew, or
    /// sends an object as a string this time, is still repeating its call.
    pub fn take(person_id: i64, app_id: &str, tool: &str, arguments: &mut Map<String, Value>) -> Result<Self, Refusal> {
        let text = match arguments.swap_remove("idempotencyKey") {
            Some(Value::String(text)) if (1..=KEY_CHARS).contains(&text.chars().count()) && !text.contains('\0') => {
                text
            }
            _ => {
                return Err(Refusal::invalid(
                    "idempotencyKey",
                    format!("must be a string of 1 to {KEY_CHARS} characters"),
                ));
            }
        };
        for value in arguments.values_mut() {
            if let Some(object @ Value::Object(_)) = value.as_str().and_then(|text| read_json(text).ok()) {
                *value = object;
            }
            value.sort_all_objects();
        }
        arguments.sort_keys();
        let digest = Sha256::digest(serde_json::to_vec(&(tool, &arguments)).expect("JSON values serialise")).into();
        let [a, b, c, d, e, f, g, h, ..] = <[u8; 32]>::from(Sha256::digest(format!("{person_id} {app_id} {text}")));
        Ok(Self { text, digest, lock: i64::from_be_bytes([a, b, c, d, e, f, g, h]) })
    }

    /// Refuses unless the change that used up this key was this change.
    pub fn expect(&self, digest: &[u8]) -> Result<(), Refusal> {
        if self.digest == digest { Ok(()) } else { Err(Refusal::IdempotencyMismatch) }
    }
}
