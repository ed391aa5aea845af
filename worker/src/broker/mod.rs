//! Everything that a researcher may have done for it outside the sandbox.
//!
//! The broker holds the keys, meters the model and guards what is fetched. It reads HTTP, robots.txt and its
//! providers' JSON, and no page: those go to a sandboxed parser.

mod config;
mod draft;
mod egress;
mod model;
mod pace;
mod pauses;
mod provider;
mod registries;
mod search;
mod sources;
mod tally;
mod web;

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

pub use self::config::{Config, variable};
use self::egress::Egress;
use self::model::Model;
use self::pace::Pacing;
use self::pauses::Pauses;
use self::sources::Sources;
pub use self::tally::Tally;
use crate::sandbox::Folder;

/// The share of a run's time after which the web closes by itself, so that there is time left to write.
const WEB_SHARE_OF_TIME: f64 = 0.6;

/// The world outside, as all runs of one worker share it.
pub struct Outside {
    config: Config,
    egress: Egress,
    pacing: Pacing,
    directories: registries::Directories,
    model: Option<Model>,
    pub pauses: Pauses,
}

impl Outside {
    pub async fn new(config: Config) -> anyhow::Result<Self> {
        let egress = Egress::new(&config)?;
        let model = match &config.model {
            Some(model) => Some(Model::new(model, &egress).await?),
            None => None,
        };
        let (pacing, directories, pauses) = Default::default();
        Ok(Self { config, egress, pacing, directories, model, pauses })
    }

    pub fn model_name(&self) -> Option<String> {
        self.config.model.as_ref().map(|model| model.name.clone())
    }
}

/// The broker of one run.
pub struct Broker<'a> {
    outside: &'a Outside,
    tally: &'a Tally,
    folder: &'a Folder,
    sources: Sources,
    crawl: web::Crawl,
    searches: Quota,
    lookups: Quota,
    web_closed: CancellationToken,
    web_deadline: Instant,
    deadline: Instant,
}

impl<'a> Broker<'a> {
    pub fn new(outside: &'a Outside, tally: &'a Tally, folder: &'a Folder, deadline: Instant) -> Self {
        let now = Instant::now();
        Self {
            outside,
            tally,
            folder,
            sources: Sources::default(),
            crawl: web::Crawl::new(),
            searches: Quota::new(search::MAX_SEARCHES),
            lookups: Quota::new(registries::MAX_LOOKUPS),
            web_closed: CancellationToken::new(),
            web_deadline: now + deadline.saturating_duration_since(now).mul_f64(WEB_SHARE_OF_TIME),
            deadline,
        }
    }

    /// Ends fetch, search and the registries for good, requests under way included.
    pub fn close_web(&self) {
        self.web_closed.cancel();
    }

    /// The gate in front of all that reaches the web. Once that is closed, `work` is never polled again.
    async fn while_web_is_open<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.web_closed.cancelled() => None,
            () = tokio::time::sleep_until(self.web_deadline) => None,
            done = work => Some(done),
        }
    }
}

/// How much of something a run has left.
struct Quota(AtomicU32);

impl Quota {
    fn new(amount: u32) -> Self {
        Self(AtomicU32::new(amount))
    }

    fn take(&self, amount: u32) -> bool {
        self.0.try_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(amount)).is_ok()
    }
}

/// How long to wait after the failure of the try with this number, counted from 1.
fn backoff(tries: u32) -> Duration {
    Duration::from_millis(250 << tries)
}
