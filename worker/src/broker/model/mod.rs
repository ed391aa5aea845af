//! Calls to the operator's model, metered so that no call starts that could pass the run's allowance.

mod client;
mod failure;

use genai::chat::{ChatResponse, StopReason};
use sasha_shared::protocol::Usage;
use serde_json::{Map, Value};

pub use self::client::Model;
use self::failure::Failure;
use super::{Broker, backoff};
use crate::channel::{Answer, Ask, ModelError};

/// Its name among the paused providers.
const PROVIDER: &str = "the model";
const TRIES: u32 = 4;
/// Tries that give no JSON are paid for, so there are fewer of them.
const TRIES_FOR_JSON: u32 = 2;
/// For a provider that reports no usage. English has about four bytes to a token; other languages have fewer.
const BYTES_PER_TOKEN: usize = 3;

impl Broker<'_> {
    pub async fn ask(&self, ask: Ask) -> Result<Answer, ModelError> {
        let unavailable = |reason: String| {
            tracing::warn!(%reason, "the model could not be used");
            ModelError::Unavailable(format!("the model could not be used: {reason}"))
        };
        let model = self.outside.model.as_ref().ok_or_else(|| unavailable("none is configured".to_owned()))?;
        let (mut tries, mut tries_for_json) = (0, 0);
        loop {
            self.sit_out_pause(PROVIDER, PROVIDER, self.deadline).await.map_err(unavailable)?;
            let room = model.room_to_reason();
            let max_tokens = ask.max_output_tokens.saturating_add(room);
            let Some(mut reservation) = self.tally.reserve(ask.ceiling() + u64::from(room)).await else {
                return Err(ModelError::Budget { tokens_left: self.tally.tokens_left().saturating_sub(room.into()) });
            };
            // If this worker dies in the call, the gateway charges what it last heard was in flight.
            self.tally.announce().await;
            if !self.outside.pauses.left(PROVIDER).is_zero() {
                continue;
            }
            // This stands if the call is cut off, by the deadline or by the network.
            reservation.cost = Usage { input_tokens: estimate_input(&ask), output_tokens: max_tokens.into() };
            let outcome = model.call(&ask, max_tokens).await;
            match &outcome {
                Ok(reply) => reservation.cost = usage(&ask, max_tokens, reply),
                Err(Failure::Lost(_)) => {}
                Err(_) => reservation.cost = Usage::default(),
            }
            drop(reservation);

            tries += 1;
            let reason = match outcome.map(|reply| answer(&reply)) {
                Ok(Err(ModelError::InvalidJson)) if tries_for_json + 1 < TRIES_FOR_JSON => {
                    tries_for_json += 1;
                    continue;
                }
                Ok(Err(ModelError::CutOff)) if model.room_to_reason() > room => continue,
                Ok(answer) => return answer,
                Err(Failure::ContextOverflow) => return Err(ModelError::ContextOverflow),
                Err(Failure::NoSchemas) => continue,
                Err(Failure::Lasting(reason)) => return Err(unavailable(reason)),
                Err(Failure::Limited(pause)) => {
                    self.pause(PROVIDER, pause.unwrap_or(backoff(tries + 1))).await;
                    "its rate limit was reached".to_owned()
                }
                Err(Failure::Passing(reason) | Failure::Lost(reason)) => reason,
            };
            if tries >= TRIES {
                return Err(unavailable(reason));
            }
            tokio::time::sleep(backoff(tries)).await;
        }
    }
}

fn answer(reply: &ChatResponse) -> Result<Answer, ModelError> {
    if reply.stop_reason.as_ref().is_some_and(StopReason::is_max_tokens) {
        return Err(ModelError::CutOff);
    }
    // A server that does not enforce the format lets the model put a code fence or a sentence around the object.
    let text = reply.texts().concat();
    let object = text.find('{').zip(text.rfind('}')).and_then(|(start, end)| text.get(start..=end));
    let object: Option<Map<String, Value>> = object.and_then(|object| serde_json::from_str(object).ok());
    object.map(|object| Answer(object.into())).ok_or(ModelError::InvalidJson)
}

fn usage(ask: &Ask, max_tokens: u32, reply: &ChatResponse) -> Usage {
    let reported =
        |tokens: Option<i32>| tokens.and_then(|tokens| u64::try_from(tokens).ok()).filter(|&tokens| tokens > 0);
    let written = reply.texts().concat().len() + reply.reasoning_content.as_ref().map_or(0, String::len);
    let estimated_output = estimate(written).min(max_tokens.into());
    Usage {
        input_tokens: reported(reply.usage.prompt_tokens).unwrap_or_else(|| estimate_input(ask)),
        output_tokens: reported(reply.usage.completion_tokens).unwrap_or(estimated_output),
    }
}

fn estimate_input(ask: &Ask) -> u64 {
    estimate(ask.system.len() + ask.prompt.len() + ask.schema.to_string().len())
}

fn estimate(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}
