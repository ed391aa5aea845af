//! `/healthz` and `/readyz`. Probes come by any name, so neither checks the host.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;

use super::Gateway;

const PATIENCE: Duration = Duration::from_secs(2);

pub fn router(gateway: Arc<Gateway>) -> Router {
    Router::new().route("/healthz", get(|| async { "ok\n" })).route("/readyz", get(ready)).with_state(gateway)
}

async fn ready(State(gateway): State<Arc<Gateway>>) -> (StatusCode, &'static str) {
    match tokio::time::timeout(PATIENCE, gateway.db.probe(Duration::ZERO)).await {
        Ok(Ok(())) => (StatusCode::OK, "ready\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n"),
    }
}
