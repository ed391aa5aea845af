//! Telling a client that its tool list has changed.

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;
use std::time::Duration;

use axum::http::request::Parts;
use axum::http::{Method, header};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures::{StreamExt, stream};
use rmcp::model::ProtocolVersion;

use super::dispatch::{Bearer, list_tools};
use crate::access::Caller;
use crate::db::Watch;
use crate::error::Fault;
use crate::server::Gateway;

const POLL: Duration = Duration::from_secs(15);

pub struct ToolListWatch {
    bearer: Bearer,
    watch: Watch,
    authority: i64,
    fingerprint: u64,
}

impl ToolListWatch {
    pub async fn start(bearer: Bearer, caller: &Caller) -> Result<Self, Fault> {
        let watch = bearer.gateway.db.watch(format!("person:{}", caller.person_id));
        let fingerprint = fingerprint(&bearer.gateway, caller).await?;
        Ok(Self { bearer, watch, authority: caller.authority, fingerprint })
    }

    /// Waits until the list differs. None once the token has ended or the gateway is stopping.
    pub async fn changed(&mut self) -> Option<()> {
        loop {
            // A fault is passing; the next look will do.
            if self.look().await.unwrap_or(Some(false))? {
                return Some(());
            }
            self.bearer.gateway.stopping.run_until_cancelled(self.watch.next(POLL)).await?;
        }
    }

    async fn look(&mut self) -> Result<Option<bool>, Fault> {
        let Some(caller) = self.bearer.caller().await? else { return Ok(None) };
        if caller.authority == self.authority {
            return Ok(Some(false));
        }
        let now = fingerprint(&self.bearer.gateway, &caller).await?;
        self.authority = caller.authority;
        Ok(Some(std::mem::replace(&mut self.fingerprint, now) != now))
    }
}

async fn fingerprint(gateway: &Gateway, caller: &Caller) -> Result<u64, Fault> {
    let mut hasher = DefaultHasher::new();
    hasher.write(&serde_json::to_vec(&list_tools(gateway, caller).await?).map_err(anyhow::Error::from)?);
    Ok(hasher.finish())
}

/// The stream that a client of a 2025 revision opens with GET, if that is what the request is.
pub async fn open_stream(bearer: Bearer, caller: Arc<Caller>, request: &Parts) -> Result<Option<Response>, Fault> {
    let text = |name: &str| request.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let modern = text("mcp-protocol-version") >= ProtocolVersion::V_2026_07_28.as_str();
    if request.method != Method::GET || modern || !text(header::ACCEPT.as_str()).contains("text/event-stream") {
        return Ok(None);
    }
    let changes = stream::unfold(ToolListWatch::start(bearer, &caller).await?, |mut watch| async move {
        watch.changed().await?;
        let notification = r#"{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}"#;
        Some((Event::default().event("message").data(notification), watch))
    });
    // The comment makes proxies send the headers on at once.
    let events = stream::iter([Event::default().comment("listening")]).chain(changes).map(Ok::<_, !>);
    Ok(Some(Sse::new(events).keep_alive(KeepAlive::default()).into_response()))
}
