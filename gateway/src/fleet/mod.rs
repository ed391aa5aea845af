//! The workers' door: the API in [`sasha_shared::protocol`].
//!
//! It checks no `Host`: workers come by internal names, and a page in a browser has no worker token.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, FromRequest, Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use sasha_shared::brain::BrainDoc;
use sasha_shared::protocol::{
    self, Assignment, Claim, Delivery, Heartbeat, Lease, Pauses, Private, Problem, WorkerReport,
};
use serde::de::DeserializeOwned;

use crate::access::{SecretHash, worker_tokens};
use crate::error::{Error, Fault};
use crate::server::Gateway;
use crate::surveys::{self, WorkerRefusal, leases, workers};

/// Seven full drafts with every byte escaped, and room for the rest.
const MAX_BODY_BYTES: usize = (BrainDoc::ALL.len() + 1) * 6 * protocol::MAX_DRAFT_BYTES;

pub fn router(gateway: Arc<Gateway>) -> Router {
    Router::new()
        .route(protocol::REPORT_PATH, post(report))
        .route(protocol::CLAIM_PATH, post(claim))
        .route(protocol::HEARTBEAT_PATH, post(heartbeat))
        .route(protocol::PRIVATE_PATH, post(private))
        .route(protocol::DELIVER_PATH, post(deliver))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(gateway)
}

type Door = State<Arc<Gateway>>;
type Answer<T> = Result<Json<T>, Rejection>;

async fn report(State(gateway): Door, call: Call<WorkerReport>) -> Answer<Pauses> {
    Ok(Json(workers::report(&gateway.db, call.token_id, &call.message).await?))
}

async fn claim(State(gateway): Door, call: Call<Claim>) -> Answer<Option<Assignment>> {
    let wait = tokio::time::timeout(Duration::from_secs(protocol::CLAIM_WAIT_SECONDS), gateway.stopping.cancelled());
    Ok(Json(leases::claim(&gateway.db, call.token_id, &call.message, async { drop(wait.await) }).await?))
}

async fn heartbeat(State(gateway): Door, call: Call<Heartbeat>) -> Answer<Pauses> {
    Ok(Json(leases::heartbeat(&gateway.db, call.message).await?))
}

async fn private(State(gateway): Door, call: Call<Lease>) -> Answer<Private> {
    Ok(Json(leases::private(&gateway.db, call.message).await?))
}

async fn deliver(State(gateway): Door, call: Call<Delivery>) -> Answer<()> {
    Ok(Json(surveys::deliver(&gateway.db, call.message).await?))
}

/// A message in this protocol from the holder of a worker token. The body is read last.
struct Call<T> {
    token_id: i64,
    message: T,
}

impl<T: DeserializeOwned> FromRequest<Arc<Gateway>> for Call<T> {
    type Rejection = Rejection;

    async fn from_request(request: Request, gateway: &Arc<Gateway>) -> Result<Self, Rejection> {
        let bad_token = || {
            let remedy = "this is not a worker token, or it is revoked; make one with `sasha worker-token create NAME`";
            Rejection(StatusCode::UNAUTHORIZED, remedy.to_owned())
        };
        let authorization = request.headers().get(header::AUTHORIZATION);
        let secret = authorization.and_then(|value| SecretHash::of_bearer(value.as_bytes())).ok_or_else(bad_token)?;
        let token_id = worker_tokens::authenticate(&gateway.db, secret).await?.ok_or_else(bad_token)?;

        let theirs = request.headers().get(protocol::VERSION_HEADER).and_then(|value| value.to_str().ok());
        if theirs.and_then(|version| version.parse().ok()) != Some(protocol::VERSION) {
            let (ours, theirs) = (protocol::VERSION, theirs.unwrap_or("none"));
            let remedy = format!("run sasha-worker {} with this gateway", env!("CARGO_PKG_VERSION"));
            let message = format!("the gateway speaks protocol {ours} and the worker {theirs}; {remedy}");
            return Err(Rejection(StatusCode::UPGRADE_REQUIRED, message));
        }
        match Json::from_request(request, gateway).await {
            Ok(Json(message)) => Ok(Self { token_id, message }),
            Err(rejection) => Err(Rejection(rejection.status(), rejection.body_text())),
        }
    }
}

struct Rejection(StatusCode, String);

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        (self.0, Json(Problem { message: self.1 })).into_response()
    }
}

impl From<Fault> for Rejection {
    fn from(fault: Fault) -> Self {
        let (status, what) = match fault.is_retryable() {
            true => (StatusCode::SERVICE_UNAVAILABLE, "not available now; try again"),
            false => (StatusCode::INTERNAL_SERVER_ERROR, "internal error"),
        };
        Self(status, format!("{what} (diagnosticId {})", fault.report()))
    }
}

impl From<Error<WorkerRefusal>> for Rejection {
    fn from(error: Error<WorkerRefusal>) -> Self {
        match error {
            Error::Refused(lost @ WorkerRefusal::LeaseLost) => Self(StatusCode::CONFLICT, lost.to_string()),
            Error::Refused(refusal) => Self(StatusCode::UNPROCESSABLE_ENTITY, refusal.to_string()),
            Error::Fault(fault) => fault.into(),
        }
    }
}
