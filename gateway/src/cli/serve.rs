//! `sasha serve`.

use std::time::Duration;

use anyhow::Context;
use sasha_shared::mirrors::Mirrors;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::{Format, Instance, Report, quickstart};
use crate::access::oauth;
use crate::db::cluster::Cluster;
use crate::db::schema::Older;
use crate::server::local_worker::LocalWorker;
use crate::server::{DEFAULT_ADDRESS, Gateway, Site};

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
    /// The most database connections to hold, besides one for notifications
    #[arg(long, env = "SASHA_DATABASE_CONNECTIONS", value_name = "N", default_value = "16")]
    connections: std::num::NonZeroUsize,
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
        let listener = TcpListener::bind(&self.listen).await;
        let listener = listener
            .with_context(|| format!("cannot listen on {}; choose another address with --listen", self.listen))?;
        let local = Site::at(listener.local_addr()?);
        let site = self.public_url.unwrap_or_else(|| local.clone());
        let db = instance.open(Older::Upgrade, self.connections.get()).await?;
        site.remember(db).await?;

        let by_default = instance.cluster().is_some() && cfg!(target_os = "linux");
        let worker = match self.worker || (by_default && !self.no_worker) {
            true => Some(LocalWorker::prepare(db, local.clone()).await?),
            false => None,
        };
        let mut json = json!({ "url": site.origin(), "mcpUrl": site.url("/mcp"), "listen": listener.local_addr()? });
        let mut text = format!("Sasha is serving {}, with MCP at {}.", site.origin(), site.url("/mcp"));
        if self.quickstart {
            text += &quickstart::set_up(db, &site, &mut json).await?;
        }
        Report::new(json, text).print(format)?;

        let gateway = Gateway::new(db.clone(), site, oauth::Documents { mirrors: self.oauth_mirrors });
        // The worker stops first, because it delivers through the gateway.
        let wind_down = async {
            match worker {
                Some(worker) => worker.keep_running(db, &stop).await,
                None => stop.cancelled().await,
            }
            gateway.stopping.cancel();
        };
        let keep_database = gateway.stopping.run_until_cancelled(keep_alive(instance.cluster()));
        let (served, (), _) = tokio::join!(tokio::spawn(gateway.clone().serve(listener)), wind_down, keep_database);
        served??;
        Ok(Report::nothing())
    }
}

fn stop_on_signal() -> std::io::Result<CancellationToken> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let stop = CancellationToken::new();
    let guard = stop.clone().drop_guard();
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        tracing::info!("stopping");
        drop(guard);
    });
    Ok(stop)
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
