//! What happens around every request: its id, its count, and the watch on a database that has stopped answering.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tracing::Instrument;

use super::{Gateway, metrics};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
/// A request that takes this long has the database asked whether it is still there.
const SLOW: Duration = Duration::from_secs(3);
const PATIENCE: Duration = Duration::from_secs(5);

pub async fn attend(State(gateway): State<Arc<Gateway>>, request: Request, next: Next) -> Response {
    let began = Instant::now();
    let id = request.headers().get(REQUEST_ID).filter(|id| is_plain(id.as_bytes())).cloned();
    let id = id.unwrap_or_else(|| HeaderValue::from(rand::random::<u64>()));
    // The route's pattern, never its path: paths hold invitation secrets and the names of documents.
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map_or("none", MatchedPath::as_str);

    let span = tracing::info_span!("request", request_id = id.to_str().unwrap_or_default());
    let mut response = tokio::select! {
        biased;
        response = next.run(request).instrument(span.clone()) => response,
        () = database_silent(&gateway) => {
            tracing::warn!(parent: &span, "the database does not answer");
            (StatusCode::SERVICE_UNAVAILABLE, [(header::RETRY_AFTER, "1")], "Not available now; try again\n").into_response()
        }
    };
    let status = response.status().as_u16();
    tracing::debug!(parent: &span, route, status, microseconds = began.elapsed().as_micros() as u64, "answered");
    metrics::count_request(route, status);
    response.headers_mut().insert(REQUEST_ID, id);
    response
}

/// A server that is down fails each statement at once. One that is frozen or cut off would hold them for ever.
async fn database_silent(gateway: &Gateway) {
    loop {
        tokio::time::sleep(SLOW).await;
        if tokio::time::timeout(PATIENCE, gateway.db.probe(SLOW)).await.is_err() {
            return;
        }
    }
}

/// Whether a proxy's id for the request is fit for a log.
fn is_plain(id: &[u8]) -> bool {
    (1..=64).contains(&id.len()) && id.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte))
}
