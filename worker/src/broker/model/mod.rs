//! Calls to the operator's model, metered so that no call starts that could pass the run's allowance.

mod failure;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, ensure};
use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, ChatResponse, ChatResponseFormat, JsonSpec, ReasoningEffort, StopReason};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ServiceTarget};
use sasha_shared::protocol::Usage;
use serde_json::{Map, Value};

use self::failure::Failure;
use super::config::ModelConfig;
use super::egress::{ChosenBy, Egress};
use super::{Broker, backoff};
use crate::channel::{Answer, Ask, ModelError};

/// Its name among the paused providers.
const PROVIDER: &str = "the model";
const TRIES: u32 = 4;
/// Tries that give no JSON are paid for, so there are fewer of them.
const TRIES_FOR_JSON: u32 = 2;
/// Long, because a local server takes its calls one after another.
const TIMEOUT: Duration = Duration::from_secs(600);
/// For a provider that reports no usage. English has about four bytes to a token; other languages have fewer.
const BYTES_PER_TOKEN: usize = 3;

pub struct Model {
    client: Client,
    target: ServiceTarget,
    options: ChatOptions,
    /// Cleared when the server turns out to know JSON mode but not schemas.
    takes_schemas: AtomicBool,
}

impl Model {
    pub async fn new(ModelConfig { name, key, url }: &ModelConfig, egress: &Egress) -> anyhow::Result<Self> {
        let mut options = ChatOptions::default().with_normalize_reasoning_content(true);
        let adapter = if url.is_some() && !name.contains("::") {
            // With an effort that is never sent, the client does not take the end of `some-model-max` for one.
            options = options.with_reasoning_effort(ReasoningEffort::Budget(0));
            AdapterKind::OpenAI
        } else {
            AdapterKind::from_model(name)?
        };
        // The client takes any name that it does not know for one of Ollama's.
        let is_local = name.starts_with("ollama::");
        ensure!(
            adapter != AdapterKind::Ollama || is_local,
            "SASHA_MODEL: no provider is known for {name:?}. Write PROVIDER::NAME, or set SASHA_MODEL_URL"
        );
        ensure!(key.is_some() || url.is_some() || is_local, "SASHA_MODEL is set, so SASHA_MODEL_KEY is needed too");

        let defaults = genai::ClientConfig::default();
        let mut target = defaults.resolve_service_target(ModelIden::new(adapter, name.clone())).await?;
        let (url, chosen_by) = match url {
            Some(url) => (url.clone(), ChosenBy::Operator),
            None => (target.endpoint.base_url().parse()?, ChosenBy::Sasha),
        };
        let route = egress.route(&url, chosen_by).context("SASHA_MODEL cannot be reached without SASHA_MODEL_URL")?;
        target.endpoint = Endpoint::from_owned(route.url.to_string());
        // Never the provider's usual variable, whose key was not meant for this worker or this URL.
        target.auth = AuthData::from_single(key.as_deref().unwrap_or("none"));
        let client = Client::builder().with_reqwest(route.client.clone()).build()?;
        Ok(Self { client, target, options, takes_schemas: AtomicBool::new(true) })
    }

    async fn call(&self, ask: &Ask) -> Result<ChatResponse, Failure> {
        let with_schema = self.takes_schemas.load(Ordering::Relaxed);
        let (format, system) = if with_schema {
            (JsonSpec::new(&ask.name, ask.schema.clone()).into(), ask.system.clone())
        } else {
            (ChatResponseFormat::JsonMode, format!("{}\n\nReply in JSON with this schema: {}", ask.system, ask.schema))
        };
        let options = self.options.clone().with_max_tokens(ask.max_output_tokens).with_response_format(format);
        let request = ChatRequest::from_user(ask.prompt.clone()).with_system(system);
        let reply = tokio::time::timeout(TIMEOUT, self.client.exec_chat(self.target.clone(), request, Some(&options)));
        let reply = reply.await.map_err(|_| Failure::Lost("it did not answer in time".to_owned()))?;
        reply.map_err(|error| Failure::of(&error, with_schema))
    }
}

impl Broker<'_> {
    pub async fn ask(&self, ask: Ask) -> Result<Answer, ModelError> {
        let unavailable = |reason: String| {
            tracing::warn!(%reason, "the model could not be used");
            ModelError::Unavailable(format!("the model could not be used: {reason}"))
        };
        let model = self.outside.model.as_ref().ok_or_else(|| unavailable("none is configured".to_owned()))?;
        let (mut tries, mut tries_for_json) = (0, 0);
        loop {
            self.sit_out_pause(PROVIDER, self.deadline).await.map_err(unavailable)?;
            let mut reservation = self.tally.reserve(ask.ceiling()).await?;
            // If this worker dies in the call, the gateway charges what it last heard was in flight.
            self.tally.announce().await;
            if !self.outside.pauses.left(PROVIDER).is_zero() {
                continue;
            }
            // This stands if the call is cut off, by the deadline or by the network.
            reservation.cost =
                Usage { input_tokens: estimate_input(&ask), output_tokens: ask.max_output_tokens.into() };
            let outcome = model.call(&ask).await;
            match &outcome {
                Ok(reply) => reservation.cost = usage(&ask, reply),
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
                Ok(answer) => return answer,
                Err(Failure::ContextOverflow) => return Err(ModelError::ContextOverflow),
                Err(Failure::NoSchemas) => {
                    model.takes_schemas.store(false, Ordering::Relaxed);
                    continue;
                }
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

fn usage(ask: &Ask, reply: &ChatResponse) -> Usage {
    let reported =
        |tokens: Option<i32>| tokens.and_then(|tokens| u64::try_from(tokens).ok()).filter(|&tokens| tokens > 0);
    let written = reply.texts().concat().len() + reply.reasoning_content.as_ref().map_or(0, String::len);
    let estimated_output = estimate(written).min(ask.max_output_tokens.into());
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
