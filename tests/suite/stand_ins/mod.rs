//! Servers on loopback that stand in for sites, registries, search providers and models.
//!
//! Each answers in the form that its service documents, with invented firms and people, and keeps what it was asked.

mod model;
pub mod registries;
pub mod search;
mod site;

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures::FutureExt;
use serde_json::Value;
use tokio_util::task::AbortOnDropHandle;
use url::Url;

pub use self::model::{Call, Said, model};
pub use self::site::{Site, northwind};
use crate::harness::eventually;

/// A request as it arrived.
#[derive(Debug, Clone)]
pub struct Seen {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: String,
}

impl Seen {
    pub fn path(&self) -> &str {
        self.url.path()
    }

    /// Empty if it is not there.
    pub fn query(&self, name: &str) -> String {
        self.url.query_pairs().find(|(key, _)| key == name).map_or_default(|(_, value)| value.into_owned())
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }
}

type Interruption = Box<dyn FnMut(&Seen) -> Option<Response> + Send>;

/// It stops listening when it is dropped.
pub struct StandIn {
    /// Such as `http://127.0.0.1:40123`.
    pub origin: String,
    hosts: Vec<String>,
    seen: Arc<Mutex<Vec<Seen>>>,
    interruption: Arc<Mutex<Interruption>>,
    _server: AbortOnDropHandle<()>,
}

impl StandIn {
    /// `hosts` are the public names that it stands in for.
    pub async fn start<F: Future<Output = Response> + Send + 'static>(
        hosts: &[&str],
        answer: impl Fn(Seen) -> F + Send + Sync + 'static,
    ) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let seen = Arc::new(Mutex::new(Vec::new()));
        let interruption: Arc<Mutex<Interruption>> = Arc::new(Mutex::new(Box::new(|_| None)));
        let (answer, base, log, interrupt) = (Arc::new(answer), origin.clone(), seen.clone(), interruption.clone());
        let app = Router::new().fallback(move |method: Method, uri: Uri, headers: HeaderMap, body: String| {
            let request = Seen { method, url: format!("{base}{uri}").parse().unwrap(), headers, body };
            log.lock().unwrap().push(request.clone());
            let instead = interrupt.lock().unwrap()(&request);
            instead.map_or_else(|| answer(request).boxed(), |response| async { response }.boxed())
        });
        let server = AbortOnDropHandle::new(tokio::spawn(async { axum::serve(listener, app).await.unwrap() }));
        Self { origin, hosts: hosts.iter().map(ToString::to_string).collect(), seen, interruption, _server: server }
    }

    /// From now on, whatever `instead` returns is sent in place of the usual answer.
    pub fn interrupt(&self, instead: impl FnMut(&Seen) -> Option<Response> + Send + 'static) {
        *self.interruption.lock().unwrap() = Box::new(instead);
    }

    /// Answers the next `times` requests with this failure.
    pub fn fail(&self, mut times: usize, failure: impl IntoResponse + Clone + Send + 'static) {
        self.interrupt(move |_| {
            times = times.checked_sub(1)?;
            Some(failure.clone().into_response())
        });
    }

    pub fn requests(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub fn paths(&self) -> Vec<String> {
        self.requests().iter().map(|request| request.path().to_owned()).collect()
    }

    /// Waits until it has been asked for `path`.
    pub async fn asked_for(&self, path: &str) {
        eventually(path, async || self.paths().iter().any(|asked| asked == path).then_some(())).await;
    }
}

/// The value of `SASHA_WORKER_MIRRORS` for these.
pub fn mirrors(stand_ins: &[&StandIn]) -> String {
    let entries = stand_ins.iter().flat_map(|one| one.hosts.iter().map(|host| format!("{host}={}", one.origin)));
    entries.collect::<Vec<_>>().join(",")
}

pub fn status(code: u16) -> StatusCode {
    StatusCode::from_u16(code).unwrap()
}

fn json(code: u16, body: Value) -> Response {
    (status(code), axum::Json(body)).into_response()
}
