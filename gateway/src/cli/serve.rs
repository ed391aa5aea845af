//! `sasha serve`.

use std::time::Duration;

use anyhow::Context;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use sasha_shared::mirrors::Mirrors;
use serde_json::json;
use tokio::net::TcpListener;

use super::signals::stop_on_signal;
use super::{Format, Instance, Report, quickstart};
use crate::access::oauth;
use crate::db::Limits;
use crate::db::cluster::Cluster;
use crate::db::schema::Older;
use crate::server::local_worker::LocalWorker;
use crate::server::{DEFAULT_ADDRESS, Gateway, Site, metrics};

#[derive(clap::Args)]
pub struct Serve {
    /// The address to listen on
    #[arg(long, env = "SASHA_LISTEN", value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    listen: String,
    /// The URL that people and clients use, such as https://sasha.example.com
    #[arg(long, env = "SASHA_PUBLIC_URL", value_name = "URL")]
    public_url: Option<Site>,
    /// Keep one sasha-worker running (the default on the private database)
    #[arg(long, overrides_with = "no_worker")]
    worker: bool,
    /// Start no worker
    #[arg(long)]
    no_worker: bool,
    /// On a new instance, turn everything on, add an admin and a member, and print how to connect
    #[arg(long)]
    quickstart: bool,
    /// The most database connections to hold, besides one for notifications and one for probes
    #[arg(long, env = "SASHA_DATABASE_CONNECTIONS", value_name = "N", default_value = "16")]
    connections: std::num::NonZeroUsize,
    /// The longest that one database statement may take
    #[arg(long, env = "SASHA_QUERY_SECONDS", value_name = "N", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=86_400))]
    query_seconds: u32,
    /// The most requests and event streams that one person may have open
    #[arg(long, env = "SASHA_REQUESTS_PER_PERSON", value_name = "N", default_value_t = 4096)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    requests_per_person: u32,
    /// Serve Prometheus metrics at /metrics on this address, to anyone who can reach it
    #[arg(long, env = "SASHA_METRICS_LISTEN", value_name = "ADDR")]
    metrics_listen: Option<String>,
    /// Fetch OAuth clients' metadata documents for these hosts from other origins, private ones too
    #[arg(
        long,
        env = "SASHA_OAUTH_MIRRORS",
        value_name = "HOST=ORIGIN,...",
        default_value = "",
        hide_default_value = true
    )]
    oauth_mirrors: Mirrors,
}

impl Serve {
    pub async fn run(self, instance: &Instance, format: Format) -> anyhow::Result<Report> {
        let stop = stop_on_signal()?;
        allow_many_connections();
        let listener = listen(&self.listen, "--listen").await?;
        let local = Site::at(listener.local_addr()?);
        let site = self.public_url.unwrap_or_else(|| local.clone());
        let limits = Limits { connections: self.connections.get(), query_seconds: Some(self.query_seconds) };
        let db = instance.open(Older::Upgrade, limits).await?;
        site.remember(db).await?;
        let client_documents = oauth::Documents { mirrors: self.oauth_mirrors };
        let gateway = Gateway::new(db.clone(), site.clone(), client_documents, self.requests_per_person as usize);
        let mut json = json!({ "url": site.origin(), "mcpUrl": site.url("/mcp"), "listen": listener.local_addr()? });
        if let Some(address) = &self.metrics_listen {
            let listener = listen(address, "--metrics-listen").await?;
            json["metricsListen"] = json!(listener.local_addr()?);
            metrics::serve(&gateway, listener)?;
        }

        let by_default = instance.cluster().is_some() && cfg!(target_os = "linux");
        let worker = match self.worker || (by_default && !self.no_worker) {
            true => Some(LocalWorker::prepare(db, local.clone()).await?),
            false => None,
        };
        let mut text = format!("Sasha is serving {}, with MCP at {}.", site.origin(), site.url("/mcp"));
        if self.quickstart {
            text += &quickstart::set_up(db, &site, &mut json).await?;
        }
        Report::new(json, text).print(format)?;

        // The worker stops first, because it delivers through the gateway.
        let wind_down = async {
            match worker {
                Some(worker) => worker.keep_running(db, &stop).await,
                None => stop.cancelled().await,
            }
            tracing::info!("stopping");
            gateway.stopping.cancel();
        };
        let keep_database = gateway.stopping.run_until_cancelled(keep_alive(instance.cluster()));
        let (served, (), _) = tokio::join!(tokio::spawn(gateway.clone().serve(listener)), wind_down, keep_database);
        served??;
        Ok(Report::nothing())
    }
}

async fn listen(address: &str, option: &str) -> anyhow::Result<TcpListener> {
    let listener = TcpListener::bind(address).await;
    listener.with_context(|| format!("cannot listen on {address}; choose another address with {option}"))
}

/// Most systems start a program with room for 1,024 open files, and each client takes one or two.
fn allow_many_connections() {
    const WANTED: u64 = 65_536;
    let raised = getrlimit(Resource::RLIMIT_NOFILE)
        .and_then(|(soft, hard)| setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(WANTED)), hard));
    if let Err(error) = raised {
        tracing::warn!("cannot raise the limit on open files: {error}");
    }
}

async fn keep_alive(cluster: Option<&Cluster>) {
    let Some(cluster) = cluster else { return };
    loop {
        tokio::time::sleep(Duration::from_secs(1)).await;
        if let Err(error) = cluster.revive().await {
            tracing::error!("{error:#}");
        }
    }
}
