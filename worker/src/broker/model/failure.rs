//! What a failed model call means. A provider's own words are never passed on: they can quote the prompt or the key.

use std::time::Duration;

use genai::webc;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::broker::egress::describe;
use crate::broker::provider::retry_after;

/// No status means this, so each server has its own words: OpenAI, vLLM, Anthropic, Gemini, llama.cpp and others.
const OVERFLOW: [&str; 7] = [
    "context_length_exceeded",
    "context length",
    "prompt is too long",
    "exceeds the maximum number of tokens",
    "context size",
    "context window",
    "context limit",
];

#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    ContextOverflow,
    /// The server does not take a JSON schema.
    NoSchemas,
    /// The rate limit, with the wait that the provider asks for.
    Limited(Option<Duration>),
    /// Worth another try, and free.
    Passing(String),
    /// Worth another try, but the provider may have done and charged the work.
    Lost(String),
    Lasting(String),
}

impl Failure {
    pub fn of(error: &genai::Error, with_schema: bool) -> Self {
        match error {
            genai::Error::WebModelCall {
                webc_error: webc::Error::ResponseFailedStatus { status, body, headers },
                ..
            } => Self::of_status(*status, headers, body, with_schema),
            genai::Error::WebModelCall { webc_error: webc::Error::Reqwest(error), .. } => {
                if error.is_connect() {
                    Self::Passing(describe(error))
                } else {
                    Self::Lost(describe(error))
                }
            }
            genai::Error::WebModelCall { .. } | genai::Error::ChatResponseGeneration { .. } => {
                Self::Lost("its reply was not in the documented form".to_owned())
            }
            _ => Self::Lasting("the request could not be made for this provider".to_owned()),
        }
    }

    fn of_status(status: StatusCode, headers: &HeaderMap, body: &str, with_schema: bool) -> Self {
        let lower = body.to_lowercase();
        let mentions = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        let pause = retry_after(headers).or_else(|| gemini_retry_delay(body));
        let answered = format!("it answered HTTP {}", status.as_u16());
        match status.as_u16() {
            429 if mentions(&["insufficient_quota"]) => Self::Lasting("the account's credit is used up".to_owned()),
            429 => Self::Limited(pause),
            401 | 403 => Self::Lasting(format!("it refused the key (HTTP {})", status.as_u16())),
            413 => Self::ContextOverflow,
            _ if mentions(&OVERFLOW) => Self::ContextOverflow,
            400 | 422 if with_schema && mentions(&["response_format", "json_schema", "output_config"]) => {
                Self::NoSchemas
            }
            500.. if pause.is_some() => Self::Limited(pause),
            408 | 409 | 500.. => Self::Passing(answered),
            404 => Self::Lasting("its server does not know the model or the URL (HTTP 404)".to_owned()),
            _ => Self::Lasting(answered),
        }
    }
}

/// Gemini puts the wait into the error's details, as `"retryDelay": "37s"`.
fn gemini_retry_delay(body: &str) -> Option<Duration> {
    let error: Value = serde_json::from_str(body).ok()?;
    let delay = error["error"]["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    Duration::try_from_secs_f64(delay.strip_suffix('s')?.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_providers_errors_are_told_apart() {
        let cases = [
            (400, r#"{"error":{"code":"context_length_exceeded"}}"#, Failure::ContextOverflow),
            (400, r#"{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}"#, Failure::ContextOverflow),
            (
                400,
                "The input token count (9) exceeds the maximum number of tokens allowed (8).",
                Failure::ContextOverflow,
            ),
            (400, "the request exceeds the available context size", Failure::ContextOverflow),
            (400, "This response_format type is unavailable now", Failure::NoSchemas),
            (
                429,
                r#"{"error":{"details":[{},{"retryDelay":"37s"}]}}"#,
                Failure::Limited(Some(Duration::from_secs(37))),
            ),
            (
                429,
                r#"{"error":{"code":"insufficient_quota"}}"#,
                Failure::Lasting("the account's credit is used up".into()),
            ),
            (529, r#"{"error":{"type":"overloaded_error"}}"#, Failure::Passing("it answered HTTP 529".into())),
            (401, "Incorrect API key provided: sk-123", Failure::Lasting("it refused the key (HTTP 401)".into())),
        ];
        for (status, body, expected) in cases {
            let status = StatusCode::from_u16(status).unwrap();
            assert_eq!(Failure::of_status(status, &HeaderMap::new(), body, true), expected, "{body}");
        }
    }
}
