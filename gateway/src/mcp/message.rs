//! Just enough of a JSON-RPC message to route it, with the arguments left as they came.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Deserialize)]
pub struct Message<'a> {
    #[serde(borrow)]
    pub jsonrpc: Cow<'a, str>,
    pub id: Option<rmcp::model::RequestId>,
    pub method: Option<String>,
    #[serde(borrow, default)]
    pub params: Option<Params<'a>>,
    /// Of a client's answer to a question.
    pub result: Option<Value>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
pub struct Params<'a> {
    pub name: Option<String>,
    #[serde(borrow)]
    pub arguments: Option<&'a RawValue>,
    #[serde(rename = "_meta")]
    pub meta: Option<Meta>,
    pub input_responses: Option<Value>,
    pub request_state: Option<String>,
    /// Of `initialize`.
    pub capabilities: Option<Capabilities>,
}

#[derive(Deserialize)]
pub struct Meta {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    pub protocol_version: Option<String>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    pub capabilities: Option<Capabilities>,
}

#[derive(Deserialize)]
pub struct Capabilities {
    elicitation: Option<serde_json::Map<String, Value>>,
}

impl Capabilities {
    /// A client that names no mode offers forms, which were the only mode at first.
    pub fn offers_forms(&self) -> bool {
        self.elicitation.as_ref().is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"))
    }
}
