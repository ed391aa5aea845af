//! Answers a well-formed `tools/call`. Any other is left to rmcp, which says what is wrong with it.

use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use rmcp::model::{ProtocolVersion, RequestId};
use serde_json::json;
use serde_json::value::RawValue;

use super::dispatch::{Bearer, call_tool};
use super::message::{Message, Params};
use super::tool::{Asking, Failure, Outcome, Reply};
use super::{elicitation, session};

pub struct ToolCall<'a> {
    envelope: Envelope,
    arguments: &'a RawValue,
    asking: Asking,
}

/// What it takes to address and word the reply to a call.
pub struct Envelope {
    pub id: RequestId,
    pub tool: String,
    /// Whether the client speaks 2026-07-28 or later.
    pub modern: bool,
}

impl<'a> ToolCall<'a> {
    pub fn recognise(headers: &HeaderMap, message: &Message<'a>) -> Option<Self> {
        let is = |name: &str, value: &str| headers.get_all(name).iter().eq([value]);
        let (params, id) = (message.params.as_ref()?, message.id.clone()?);
        let Params { name: Some(tool), arguments, meta, .. } = params else { return None };
        let arguments = arguments.unwrap_or_else(|| serde_json::from_str("{}").expect("an empty object"));
        let json = headers.get(header::CONTENT_TYPE)?.as_bytes().starts_with(b"application/json");
        if !json
            || message.jsonrpc != "2.0"
            || message.method.as_deref() != Some("tools/call")
            || !arguments.get().starts_with('{')
        {
            return None;
        }
        const VERSION: &str = "mcp-protocol-version";
        let version =
            ProtocolVersion::KNOWN_VERSIONS.iter().map(ProtocolVersion::as_str).find(|known| is(VERSION, known));
        let declared = meta.as_ref().and_then(|meta| meta.protocol_version.as_deref());
        let modern = version.is_some_and(|version| version >= ProtocolVersion::V_2026_07_28.as_str());
        let asking = if modern {
            let capabilities = meta.as_ref()?.capabilities.as_ref()?;
            (declared == version && is("mcp-method", "tools/call") && is("mcp-name", tool)).then_some(())?;
            if capabilities.offers_forms() { elicitation::answer_in(params) } else { Asking::Impossible }
        } else {
            (declared.is_none() && version.is_some() == headers.contains_key(VERSION)).then_some(())?;
            if session::person(headers).is_some() { Asking::Possible } else { Asking::Impossible }
        };
        Some(Self { envelope: Envelope { id, tool: tool.clone(), modern }, arguments, asking })
    }

    /// None if the token is not good.
    pub async fn answer(self, bearer: Bearer) -> Option<Response> {
        let outcome = call_tool(&bearer, &self.envelope.tool, self.arguments, self.asking).await?;
        Some(match outcome {
            Ok(Reply::Question { message, state }) if !self.envelope.modern => {
                elicitation::ask_on_stream(bearer, self.envelope, self.arguments.to_owned(), message, state)
            }
            outcome => {
                let json = [(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))];
                (json, self.envelope.seal(outcome)).into_response()
            }
        })
    }
}

impl Envelope {
    /// The JSON-RPC response.
    pub fn seal(&self, outcome: Outcome) -> Vec<u8> {
        let whole = |key: &str, value| json!({ "jsonrpc": "2.0", "id": self.id, key: value }).to_string().into_bytes();
        match outcome {
            Ok(Reply::Text(text)) => self.result(&text, None, false),
            Ok(Reply::Structured(object)) => self.result(&object, Some(&object), false),
            Ok(Reply::Question { message, state }) => whole("result", elicitation::input_required(&message, &state)),
            Err(Failure::Refused { text, structured }) => self.result(&text, structured.as_deref(), true),
            Err(Failure::Fault(fault)) => self.seal(Err(Failure::reported(&self.tool, &fault))),
            Err(Failure::Absent) => {
                whole("error", json!({ "code": -32602, "message": format!("Tool {} not found", self.tool) }))
            }
        }
    }

    fn result(&self, text: &str, structured: Option<&str>, is_error: bool) -> Vec<u8> {
        let mut out = Vec::with_capacity(text.len() + text.len() / 4 + structured.map_or(0, str::len) + 192);
        out.extend_from_slice(br#"{"jsonrpc":"2.0","id":"#);
        serde_json::to_writer(&mut out, &self.id).expect("writing to memory");
        out.extend_from_slice(br#","result":{"content":[{"type":"text","text":"#);
        serde_json::to_writer(&mut out, text).expect("writing to memory");
        out.extend_from_slice(b"}]");
        if let Some(object) = structured {
            out.extend_from_slice(br#","structuredContent":"#);
            out.extend_from_slice(object.as_bytes());
        }
        if self.modern {
            out.extend_from_slice(br#","resultType":"complete""#);
        }
        out.extend_from_slice(if is_error { br#","isError":true}}"# } else { br#","isError":false}}"# });
        out
    }
}
