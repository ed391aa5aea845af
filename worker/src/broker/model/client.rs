//! One call to whichever provider the operator named, and what the worker has learned about that model.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, ensure};
use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, ChatResponse, ChatResponseFormat, JsonSpec, ReasoningEffort};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ServiceTarget};

use super::failure::Failure;
use crate::broker::config::ModelConfig;
use crate::broker::egress::{ChosenBy, Egress};
use crate::channel::Ask;

/// Long, because a local server takes its calls one after another.
const TIMEOUT: Duration = Duration::from_mins(10);
/// Providers count a model's reasoning against the limit on its output, so one that reasons gets this much more.
const REASONING_TOKENS: u32 = 2000;

pub struct Model {
    client: Client,
    target: ServiceTarget,
    options: ChatOptions,
    /// Cleared when the server turns out to know JSON mode but not schemas.
    takes_schemas: AtomicBool,
    /// Known from its name, or from the first reply that shows it.
    reasons: AtomicBool,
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
        let reasons = reasons_by_default(adapter, name);
        if reasons && ReasoningEffort::from_model_name(name).0.is_none() {
            options = options.with_reasoning_effort(ReasoningEffort::Low);
        }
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
        Ok(Self { client, target, options, takes_schemas: true.into(), reasons: reasons.into() })
    }

    /// What to add to a call's limit on output.
    pub fn room_to_reason(&self) -> u32 {
        if self.reasons.load(Ordering::Relaxed) { REASONING_TOKENS } else { 0 }
    }

    pub(super) async fn call(&self, ask: &Ask, max_tokens: u32) -> Result<ChatResponse, Failure> {
        let with_schema = self.takes_schemas.load(Ordering::Relaxed);
        let (format, system) = if with_schema {
            (JsonSpec::new(&ask.name, ask.schema.clone()).into(), ask.system.clone())
        } else {
            (ChatResponseFormat::JsonMode, format!("{}\n\nReply in JSON with this schema: {}", ask.system, ask.schema))
        };
        let options = self.options.clone().with_max_tokens(max_tokens).with_response_format(format);
        let request = ChatRequest::from_user(ask.prompt.clone()).with_system(system);
        let reply = tokio::time::timeout(TIMEOUT, self.client.exec_chat(self.target.clone(), request, Some(&options)));
        let reply = reply.await.map_err(|_| Failure::Lost("it did not answer in time".to_owned()))?;
        let reply = reply.map_err(|error| Failure::of(&error, with_schema));
        match &reply {
            Err(Failure::NoSchemas) => self.takes_schemas.store(false, Ordering::Relaxed),
            Ok(reply) if shows_reasoning(reply) => self.reasons.store(true, Ordering::Relaxed),
            _ => {}
        }
        reply
    }
}

fn shows_reasoning(reply: &ChatResponse) -> bool {
    let counted = reply.usage.completion_tokens_details.as_ref().and_then(|details| details.reasoning_tokens);
    counted.is_some_and(|tokens| tokens > 0) || reply.reasoning_content.as_ref().is_some_and(|text| !text.is_empty())
}

/// Whether the provider has this model reason at length unless it is told otherwise, and lets it be told.
fn reasons_by_default(adapter: AdapterKind, name: &str) -> bool {
    match adapter {
        AdapterKind::Gemini | AdapterKind::GeminiIx => !name.contains("gemini-2.0"),
        AdapterKind::OpenAIResp => !name.contains("-pro") && !name.contains("-chat"),
        _ => false,
    }
}
