//! The client for the workers' API. Every call may be repeated, so each is retried until it gets an answer.

use std::time::Duration;

use anyhow::{Context, ensure};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Client, StatusCode};
use sasha_shared::protocol::{self, Problem};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use url::Url;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const BETWEEN_WARNINGS: Duration = Duration::from_mins(1);

pub struct Gateway {
    client: Client,
    base: String,
    /// For the log, without a password that the URL may hold.
    shown: String,
    /// Set once the gateway that started this worker has let go of it. From then on nothing is retried.
    pub orphaned: CancellationToken,
}

#[derive(Debug, thiserror::Error)]
pub enum CallError {
    /// The token or the protocol's version. No call will work until the operator acts.
    #[error("the gateway refused this worker: {0}")]
    Refused(String),
    #[error("the lease is lost: {0}")]
    LeaseLost(String),
    #[error("the gateway could not use the message: {0}")]
    Malformed(String),
    #[error("the gateway did not answer: {0}")]
    Away(String),
}

/// How hard to try.
#[derive(Debug, Clone, Copy)]
pub struct Persistence {
    pub each_try: Duration,
    pub longest_pause: Duration,
    pub in_all: Duration,
}

impl Persistence {
    pub const fn once(timeout: Duration) -> Self {
        Self { each_try: timeout, longest_pause: Duration::ZERO, in_all: Duration::ZERO }
    }
}

impl Gateway {
    pub fn new(url: Url, token: String) -> anyhow::Result<Self> {
        ensure!(matches!(url.scheme(), "http" | "https"), "--gateway must start with http:// or https://");
        let mut bearer = HeaderValue::try_from(format!("Bearer {token}")).context("SASHA_WORKER_TOKEN is no token")?;
        bearer.set_sensitive(true);
        let mut headers = HeaderMap::from_iter([(AUTHORIZATION, bearer)]);
        headers.insert(protocol::VERSION_HEADER, protocol::VERSION.into());
        let client = sasha_shared::http::client().no_proxy().default_headers(headers).build();
        let client = client.context("could not make an HTTP client. Are the CA certificates installed?")?;
        // The address that people have at hand is often the one for MCP clients.
        let base = url.as_str().trim_end_matches('/').trim_end_matches("/mcp").to_owned();
        Ok(Self { client, base, shown: url.origin().ascii_serialization(), orphaned: CancellationToken::new() })
    }

    pub async fn call<T: DeserializeOwned>(
        &self,
        path: &str,
        message: &impl Serialize,
        persistence: Persistence,
    ) -> Result<T, CallError> {
        self.call_with(path, || message, persistence).await
    }

    /// For a message that is to be put together anew for each try.
    pub async fn call_with<T: DeserializeOwned, M: Serialize>(
        &self,
        path: &str,
        mut message: impl FnMut() -> M,
        Persistence { each_try, longest_pause, in_all }: Persistence,
    ) -> Result<T, CallError> {
        let (started, mut pause) = (Instant::now(), FIRST_PAUSE);
        let mut warned: Option<Instant> = None;
        loop {
            let request = self.client.post(format!("{}{path}", self.base)).json(&message()).timeout(each_try);
            match exchange(request).await {
                Err(CallError::Away(reason)) if started.elapsed() < in_all && !self.orphaned.is_cancelled() => {
                    if warned.is_none_or(|warned| warned.elapsed() > BETWEEN_WARNINGS) {
                        tracing::warn!(gateway = self.shown, path, reason, "the gateway did not answer; trying again");
                        warned = Some(Instant::now());
                    }
                    // Spread out, so that a fleet does not come back to a restarted gateway all at once.
                    tokio::time::sleep(pause.min(longest_pause).mul_f64(rand::random_range(0.5..1.0))).await;
                    pause = pause.saturating_mul(2);
                }
                Ok(answer) if warned.is_some() => {
                    tracing::info!(path, "the gateway answers again");
                    return Ok(answer);
                }
                answer => return answer,
            }
        }
    }
}

async fn exchange<T: DeserializeOwned>(request: reqwest::RequestBuilder) -> Result<T, CallError> {
    let away = |error: reqwest::Error| CallError::Away(format!("{:#}", anyhow::Error::new(error.without_url())));
    let response = request.send().await.map_err(away)?;
    let status = response.status();
    let body = response.bytes().await.map_err(away)?;
    if status.is_success() {
        // The parser's own message could quote a private document.
        return serde_json::from_slice(&body).map_err(|_| CallError::Away("its reply is not Sasha's".to_owned()));
    }
    let problem = serde_json::from_slice(&body).map_or(format!("HTTP {status}"), |Problem { message }| message);
    Err(match status {
        StatusCode::UNAUTHORIZED | StatusCode::UPGRADE_REQUIRED => CallError::Refused(problem),
        StatusCode::CONFLICT => CallError::LeaseLost(problem),
        StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE | StatusCode::UNPROCESSABLE_ENTITY => {
            CallError::Malformed(problem)
        }
        StatusCode::NOT_FOUND => CallError::Away(format!("{problem}, so --gateway may not lead to Sasha's /fleet/")),
        _ => CallError::Away(problem),
    })
}
