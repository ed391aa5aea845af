//! Prometheus metrics, on an address of their own. Without one, nothing is counted.
//!
//! Counters and histograms are this gateway's. Gauges are read from the database at each scrape, so every gateway
//! gives the same ones.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;
use metrics::{counter, describe_counter, describe_histogram, histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tokio::net::TcpListener;

use super::Gateway;
use crate::db::Db;
use crate::error::Fault;
use crate::settings::Settings;
use crate::surveys::workers::{self, WorkerState};
use crate::surveys::{Limit, Status, usage};

const BUCKETS: [f64; 12] = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0];
/// Samples pile up in memory until they are folded into their buckets.
const FOLD_PERIOD: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(3);

static RECORDER: OnceLock<PrometheusHandle> = OnceLock::new();

/// Starts counting, and serves `/metrics` until the gateway stops.
pub fn serve(gateway: &Arc<Gateway>, listener: TcpListener) -> anyhow::Result<()> {
    let handle = PrometheusBuilder::new().set_buckets(&BUCKETS)?.install_recorder()?;
    let handle = RECORDER.get_or_init(|| handle);
    describe_counter!("sasha_http_requests_total", "HTTP requests, by route and status");
    describe_counter!("sasha_tool_calls_total", "MCP tool calls, by tool and outcome");
    describe_histogram!("sasha_tool_call_seconds", "The time that MCP tool calls took");
    describe_counter!("sasha_refusals_total", "Requests that were refused at a limit");
    // A series that starts at zero lets an alert see its first rise.
    for limit in Limit::ALL {
        counter!("sasha_refusals_total", "limit" => limit.name()).increment(0);
    }
    gateway.until_stopped(|_| async move {
        loop {
            tokio::time::sleep(FOLD_PERIOD).await;
            handle.run_upkeep();
        }
    });
    gateway.until_stopped(|gateway| {
        axum::serve(listener, Router::new().route("/metrics", get(scrape)).with_state((gateway, handle))).into_future()
    });
    Ok(())
}

pub fn count_request(route: &str, status: u16) {
    if RECORDER.get().is_some() {
        counter!("sasha_http_requests_total", "route" => route.to_owned(), "status" => status.to_string()).increment(1);
    }
}

/// `tool` is from a fixed list, so that no client can add series.
pub fn count_tool_call(tool: &'static str, outcome: &'static str, began: Instant) {
    if RECORDER.get().is_some() {
        counter!("sasha_tool_calls_total", "tool" => tool, "outcome" => outcome).increment(1);
        histogram!("sasha_tool_call_seconds", "tool" => tool).record(began.elapsed());
    }
}

async fn scrape(State((gateway, counted)): State<(Arc<Gateway>, &'static PrometheusHandle)>) -> impl IntoResponse {
    let read = tokio::time::timeout(PATIENCE, read_gauges(&gateway.db)).await.ok().and_then(Result::ok);
    let up = Gauge::one("sasha_database_up", "Whether the database answered this scrape", read.is_some().into());
    // A recorder for this scrape alone: a gauge that could not be read is absent, not stale.
    let recorder = PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&recorder, || {
        for Gauge { name, about, label, value } in read.into_iter().flatten().chain([up]) {
            metrics::describe_gauge!(name, about);
            metrics::gauge!(name, label.as_slice().iter().map(metrics::Label::from).collect::<Vec<_>>())
                .set(value as f64);
        }
    });
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], counted.render() + &recorder.handle().render())
}

struct Gauge {
    name: &'static str,
    about: &'static str,
    label: Option<(&'static str, String)>,
    value: i64,
}

impl Gauge {
    fn one(name: &'static str, about: &'static str, value: i64) -> Self {
        Self { name, about, label: None, value }
    }

    fn by(self, label: &'static str, value: impl ToString) -> Self {
        Self { label: Some((label, value.to_string())), ..self }
    }
}

async fn read_gauges(db: &Db) -> Result<Vec<Gauge>, Fault> {
    let (totals, workers, settings) = (usage::totals(db).await?, workers::list(db).await?, Settings::load(db).await?);
    let in_state = |state| workers.iter().filter(move |worker| worker.state == state);
    let runs = |status| totals.by_status.get(&status).copied().unwrap_or(0);
    let mut gauges = vec![
        Gauge::one("sasha_queue_depth", "Runs that wait for a worker", totals.waiting),
        Gauge::one("sasha_runs_active", "Runs that wait or work", runs(Status::Running)),
        Gauge::one("sasha_tokens_spent_today", "Model tokens spent by today's runs (UTC)", totals.tokens_spent_today),
        Gauge::one("sasha_tokens_held_today", "The same, with what runs still reserve", totals.tokens_held_today),
        Gauge::one("sasha_tokens_daily_budget", "research.instance_daily_tokens", settings.instance_daily_tokens),
        Gauge::one("sasha_worker_slots", "Slots of live workers", in_state(WorkerState::Live).map(|w| w.slots).sum()),
    ];
    for &status in Status::ALL {
        gauges.push(Gauge::one("sasha_runs", "All attempts so far, by status", runs(status)).by("status", status));
    }
    for &state in WorkerState::ALL {
        gauges
            .push(Gauge::one("sasha_workers", "Workers, by state", in_state(state).count() as i64).by("state", state));
    }
    for (provider, left_ms) in workers::pauses_now(db).await? {
        let left = Gauge::one(
            "sasha_provider_pause_seconds",
            "What is left of a provider's wait",
            left_ms.div_ceil(1000) as i64,
        );
        gauges.push(left.by("provider", provider));
    }
    Ok(gauges)
}
