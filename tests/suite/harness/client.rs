//! An MCP client that speaks plain HTTP, so that tests see what is on the wire.

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};

use super::{http, new_id, with};

pub const MODERN: &str = "2026-07-28";
pub const LEGACY: &str = "2025-11-25";

#[derive(Clone)]
pub struct Client {
    pub http: reqwest::Client,
    /// The gateway, without `/mcp`.
    pub url: String,
    pub token: String,
    pub token_id: String,
    pub id: i64,
    pub email: String,
    /// Empty unless a member.
    pub home: String,
    pub version: &'static str,
    pub capabilities: Value,
    pub session: Option<String>,
}

impl Client {
    pub fn new(url: &str, token: &str) -> Self {
        Self {
            http: http(),
            url: url.to_owned(),
            token: token.to_owned(),
            token_id: String::new(),
            id: 0,
            email: String::new(),
            home: String::new(),
            version: MODERN,
            capabilities: json!({}),
            session: None,
        }
    }

    /// The same client at another gateway.
    pub fn at(&self, url: &str) -> Self {
        Self { url: url.to_owned(), ..self.clone() }
    }

    /// The same person on a client of that revision, with or without form elicitation.
    pub async fn speaking(&self, version: &'static str, forms: bool) -> Self {
        let capabilities = if forms { json!({ "elicitation": { "form": {} } }) } else { json!({}) };
        let mut client = Self { version, capabilities: capabilities.clone(), session: None, ..self.clone() };
        if version != MODERN {
            let info = json!({ "name": "tests", "version": "0" });
            let params = json!({ "protocolVersion": version, "capabilities": capabilities, "clientInfo": info });
            let response = client.request("initialize", params).send().await.unwrap().error_for_status().unwrap();
            client.session = response.headers().get("mcp-session-id").map(|id| id.to_str().unwrap().to_owned());
        }
        client
    }

    /// A request to `/mcp` with this client's headers and no body.
    pub fn bare(&self, method: reqwest::Method) -> RequestBuilder {
        let request = self.http.request(method, format!("{}/mcp", self.url)).bearer_auth(&self.token);
        let request = request.header("accept", "application/json, text/event-stream");
        let request = request.header("mcp-protocol-version", self.version);
        self.session.iter().fold(request, |request, id| request.header("mcp-session-id", id))
    }

    pub fn request(&self, method: &str, mut params: Value) -> RequestBuilder {
        let mut request = self.bare(reqwest::Method::POST);
        if self.version == MODERN {
            request = request.header("mcp-method", method);
            if let Some(name) = params["name"].as_str().or(params["uri"].as_str()) {
                request = request.header("mcp-name", name);
            }
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": self.capabilities,
            });
        }
        request.json(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))
    }

    /// The whole JSON-RPC response.
    pub async fn rpc(&self, method: &str, params: Value) -> Value {
        let response = self.request(method, params).send().await.unwrap();
        assert_eq!(response.status(), 200, "{method}: {}", response.text().await.unwrap());
        response.json().await.unwrap()
    }

    /// The HTTP status of a call.
    pub async fn status(&self, tool: &str, arguments: Value) -> u16 {
        let request = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        request.send().await.unwrap().status().as_u16()
    }

    /// The tool's result, an error result too.
    pub async fn result(&self, tool: &str, arguments: Value) -> Value {
        let mut response = self.rpc("tools/call", json!({ "name": tool, "arguments": arguments })).await;
        assert!(response["error"].is_null(), "{tool}: {response}");
        response["result"].take()
    }

    /// The JSON in the result's text, or the text of the refusal.
    pub async fn attempt(&self, tool: &str, arguments: Value) -> Result<Value, String> {
        let result = self.result(tool, arguments).await;
        let text = result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{result}"));
        if result["isError"] == true { Err(text.to_owned()) } else { Ok(serde_json::from_str(text).unwrap()) }
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        self.attempt(tool, arguments).await.unwrap()
    }

    /// What follows `Error in <tool>: `.
    pub async fn refusal(&self, tool: &str, arguments: Value) -> String {
        let text = self.attempt(tool, arguments).await.expect_err("a refusal");
        text.strip_prefix(&format!("Error in {tool}: ")).unwrap_or_else(|| panic!("{text}")).to_owned()
    }

    /// Asserts that the tool is neither listed nor callable.
    pub async fn lacks(&self, tool: &str) {
        let response = self.rpc("tools/call", json!({ "name": tool, "arguments": {} })).await;
        assert_eq!(response["error"], json!({ "code": -32602, "message": format!("Tool {tool} not found") }));
        assert!(!self.tool_names().await.iter().any(|name| name == tool), "{tool} is listed");
    }

    pub async fn tools(&self) -> Vec<Value> {
        serde_json::from_value(self.rpc("tools/list", json!({})).await["result"]["tools"].take()).unwrap()
    }

    pub async fn tool_names(&self) -> Vec<String> {
        self.tools().await.iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
    }

    /// Calls a tool that must ask, on a client made by `speaking(_, true)`, and gives the answer `action`.
    /// Returns the question and the tool's result.
    pub async fn answering(&self, tool: &str, arguments: Value, action: &str) -> (String, Value) {
        let (params, answer) = (json!({ "name": tool, "arguments": arguments }), json!({ "action": action }));
        let (question, mut response) = if self.version == MODERN {
            let asked = self.rpc("tools/call", params.clone()).await["result"].take();
            let (key, question) =
                asked["inputRequests"].as_object().unwrap_or_else(|| panic!("{asked}")).iter().next().unwrap();
            let again =
                with(params, json!({ "inputResponses": { key: answer }, "requestState": asked["requestState"] }));
            (question.clone(), self.rpc("tools/call", again).await)
        } else {
            let mut stream = events(self.request("tools/call", params).send().await.unwrap());
            let question = stream.next().await.expect("a question");
            self.send_answer(&question, action).await;
            (question, stream.next().await.expect("a result"))
        };
        assert_eq!(question["method"], "elicitation/create");
        (question["params"]["message"].as_str().unwrap().to_owned(), response["result"].take())
    }

    /// Answers a question that came on an event stream.
    pub async fn send_answer(&self, question: &Value, action: &str) {
        let answer = json!({ "jsonrpc": "2.0", "id": question["id"], "result": { "action": action } });
        assert_eq!(self.bare(reqwest::Method::POST).json(&answer).send().await.unwrap().status(), 202);
    }

    /// The arguments that create a document in this member's home.
    pub fn creating(&self, path: &str, content: &str) -> Value {
        json!({ "operationId": new_id(), "project": self.home, "path": path, "content": content, "reason": "Test" })
    }

    /// Creates a document in this member's home, and returns its version.
    pub async fn write(&self, path: &str, content: &str) -> Value {
        self.call("writeDoc", self.creating(path, content)).await["version"].take()
    }

    /// The text of a document in this member's home.
    pub async fn read(&self, path: &str) -> String {
        let document = self.call("readDoc", json!({ "project": self.home, "path": path })).await;
        document["content"].as_str().unwrap().to_owned()
    }

    /// The paths in this member's home.
    pub async fn paths(&self) -> Vec<String> {
        let listed = self.call("listDocs", json!({ "project": self.home, "limit": 1000 })).await;
        listed["documents"]
            .as_array()
            .unwrap()
            .iter()
            .map(|document| document["path"].as_str().unwrap().to_owned())
            .collect()
    }
}

/// The JSON messages of an event stream.
pub fn events(response: Response) -> BoxStream<'static, Value> {
    use tokio_util::codec::{FramedRead, LinesCodec};
    assert_eq!(response.headers()["content-type"], "text/event-stream");
    let reader = tokio_util::io::StreamReader::new(response.bytes_stream().map_err(std::io::Error::other));
    let lines = FramedRead::new(reader, LinesCodec::new());
    lines.filter_map(async |line| serde_json::from_str(line.ok()?.strip_prefix("data:")?).ok()).boxed()
}
