//! A model server that speaks OpenAI's two APIs, Anthropic's and Gemini's, by the path that it is asked at.

use std::sync::Arc;

use axum::response::Response;
use serde_json::{Value, json};

use super::{Seen, StandIn, json};

const HOSTS: [&str; 3] = ["api.openai.com", "api.anthropic.com", "generativelanguage.googleapis.com"];

/// A request, whichever API it came by.
pub struct Call {
    pub key: String,
    /// The system text and the prompt.
    pub text: String,
    pub schema: Value,
    pub max_tokens: u64,
}

/// What the model writes, and the usage that its server reports.
pub struct Said {
    pub text: String,
    pub cut_off: bool,
    pub usage: Option<(u64, u64)>,
}

impl Call {
    pub fn of(request: &Seen) -> Self {
        let body = request.json();
        let first =
            |pointers: &[&str]| pointers.iter().find_map(|pointer| body.pointer(pointer)).cloned().unwrap_or_default();
        let parts = ["system", "instructions", "systemInstruction", "messages", "input", "contents"];
        let limits =
            ["/max_tokens", "/max_completion_tokens", "/max_output_tokens", "/generationConfig/maxOutputTokens"];
        Self {
            key: ["authorization", "x-api-key", "x-goog-api-key"]
                .map(|name| request.header(name))
                .concat()
                .replace("Bearer ", ""),
            text: parts.iter().flat_map(|part| texts(&body[part])).collect::<Vec<_>>().join("\n"),
            schema: first(&[
                "/response_format/json_schema/schema",
                "/text/format/schema",
                "/output_config/format/schema",
                "/generationConfig/responseJsonSchema",
            ]),
            max_tokens: first(&limits).as_u64().expect("every call limits its output"),
        }
    }

    /// A reply with a token for every four bytes.
    pub fn say(&self, reply: impl ToString) -> Said {
        let text = reply.to_string();
        Said { usage: Some((self.text.len() as u64 / 4, text.len() as u64 / 4 + 1)), text, cut_off: false }
    }

    /// The least that fits the schema: empty lists and strings.
    pub fn say_nothing(&self) -> Said {
        self.say(fitting(&self.schema, None))
    }

    /// One item in every list, and `text` for every string.
    pub fn say_only(&self, text: &str) -> Said {
        self.say(fitting(&self.schema, Some(text)))
    }
}

/// Give `{origin}/v1` as `SASHA_MODEL_URL`, or mirror it for the three providers' own hosts.
pub async fn model<F>(write: impl Fn(Call) -> F + Send + Sync + 'static) -> StandIn
where
    F: Future<Output = Said> + Send + 'static,
{
    let write = Arc::new(write);
    StandIn::start(&HOSTS, move |request| {
        let said = write(Call::of(&request));
        async move { respond(request.path(), said.await) }
    })
    .await
}

fn respond(path: &str, Said { text, cut_off, usage }: Said) -> Response {
    let reason = |stopped: &'static str, cut: &'static str| if cut_off { cut } else { stopped };
    let counts = |input: &str, output: &str| usage.map(|(read, written)| json!({ input: read, output: written }));
    let reply = match path {
        "/v1/chat/completions" => json!({
            "object": "chat.completion", "model": "stand-in", "usage": counts("prompt_tokens", "completion_tokens"),
            "choices": [{ "index": 0, "message": { "role": "assistant", "content": text }, "finish_reason": reason("stop", "length") }],
        }),
        "/v1/responses" => json!({
            "id": "resp_1", "object": "response", "model": "stand-in", "status": reason("completed", "incomplete"),
            "output": [{ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": text }] }],
            "usage": counts("input_tokens", "output_tokens"),
        }),
        "/v1/messages" => json!({
            "type": "message", "role": "assistant", "model": "stand-in", "content": [{ "type": "text", "text": text }],
            "stop_reason": reason("end_turn", "max_tokens"), "usage": counts("input_tokens", "output_tokens"),
        }),
        _ if path.starts_with("/v1beta/models/") && path.ends_with(":generateContent") => json!({
            "candidates": [{ "content": { "role": "model", "parts": [{ "text": text }] }, "finishReason": reason("STOP", "MAX_TOKENS") }],
            "usageMetadata": counts("promptTokenCount", "candidatesTokenCount"),
        }),
        _ => return json(404, json!({ "error": { "message": "Unknown URL" } })),
    };
    json(200, reply)
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(_) => ["content", "parts", "text"].iter().flat_map(|key| texts(&value[key])).collect(),
        _ => Vec::new(),
    }
}

fn fitting(schema: &Value, text: Option<&str>) -> Value {
    match schema["type"].as_str() {
        _ if schema["enum"].is_array() => schema["enum"][0].clone(),
        Some("object") => {
            let properties = schema["properties"].as_object().into_iter().flatten();
            properties.map(|(name, schema)| (name, fitting(schema, text))).collect()
        }
        Some("array") => text.iter().map(|_| fitting(&schema["items"], text)).collect(),
        Some("string") => json!(text.unwrap_or_default()),
        Some("boolean") => json!(false),
        Some("integer" | "number") => json!(1),
        _ => Value::Null,
    }
}
