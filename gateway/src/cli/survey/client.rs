//! As much of an MCP client as `sasha survey` needs. Each of its calls is safe to repeat.

use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail};
use reqwest::StatusCode;
use serde_json::{Value, json};
use url::Url;

/// How long a gateway that has answered before may be away, as in a restart.
const PATIENCE: Duration = Duration::from_mins(1);

pub struct Client {
    http: reqwest::Client,
    endpoint: Url,
    token: String,
    has_answered: bool,
}

impl Client {
    /// `gateway` is its address, with or without `/mcp`.
    pub fn new(gateway: &str, token: &str) -> anyhow::Result<Self> {
        let endpoint = Url::parse(gateway).and_then(|url| url.join("/mcp"));
        let endpoint = endpoint.context("SASHA_URL is a URL such as https://sasha.example.com")?;
        let http = sasha_shared::http::client().timeout(Duration::from_secs(30)).build()?;
        Ok(Self { http, endpoint, token: token.trim().to_owned(), has_answered: false })
    }

    /// The JSON that the tool returns.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> anyhow::Result<Value> {
        let began = Instant::now();
        loop {
            match self.try_call(tool, &arguments).await {
                Ok(result) => {
                    self.has_answered = true;
                    return Ok(result);
                }
                Err(error) if error.is::<Away>() && self.has_answered && began.elapsed() < PATIENCE => {
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
                Err(error) => return Err(error),
            }
        }
    }

    async fn try_call(&self, tool: &str, arguments: &Value) -> anyhow::Result<Value> {
        let away = || Away(self.endpoint.clone());
        let params = json!({ "name": tool, "arguments": arguments });
        let response = (self.http.post(self.endpoint.clone()).bearer_auth(&self.token))
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", "2025-11-25")
            .json(&json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }))
            .send()
            .await
            .with_context(away)?;
        let status = response.status();
        if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
            return Err(anyhow!("HTTP {status}").context(away()));
        }
        let reply: Value = serde_json::from_slice(&response.bytes().await.with_context(away)?)
            .with_context(|| format!("{} is not a Sasha gateway (HTTP {status}); check SASHA_URL", self.endpoint))?;
        let text = reply["result"]["content"][0]["text"].as_str().unwrap_or_default();
        match reply["error"]["message"].as_str() {
            Some(_) if reply["error"]["code"] == -32602 => bail!(
                "this token does not have {tool}. It takes a member who is allowed research, the scopes \
                 knowledge:read, knowledge:write and skills:run-contained, and writing and research turned on"
            ),
            Some(message) if status == StatusCode::UNAUTHORIZED => bail!("{message}; check SASHA_TOKEN"),
            Some(message) => bail!("{message}"),
            None if reply["result"]["isError"] != true => Ok(serde_json::from_str(text)?),
            None if text.contains(": unavailable:") => Err(anyhow!("{text}").context(away())),
            None => bail!("{text}"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("no answer from {0}; start `sasha serve`, or set SASHA_URL")]
struct Away(Url);
