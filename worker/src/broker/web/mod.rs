//! Fetching a page for a researcher: each hop is guarded and checked against robots.txt, and a sandbox parses the body.

mod download;
mod robots;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{OnceCell, Semaphore};
use url::{Origin, Url};

use self::download::{Hop, Page};
use self::robots::Robots;
use super::egress::MAX_REDIRECTS;
use super::sources::Source;
use super::{Broker, Quota};
use crate::channel::{Fetch, FetchError, Fetched, MAX_FETCHES, Sitemaps};
use crate::sandbox::{Job, Sandbox};

/// Sizes are after decompression.
const MAX_PAGE_BYTES: usize = 10 * 1024 * 1024;
const MAX_RUN_BYTES: u32 = 200 * 1024 * 1024;
/// A run holds one larger body at a time. With the rule for parsers, this is what bounds its memory.
const LARGE_BYTES: usize = 1024 * 1024;
/// Only text up to this size is parsed beside another body: anything else can take all that a parser may have.
const LIGHT_BYTES: usize = 400 * 1024;
const PAGES_AT_ONCE: usize = 12;
const PARSERS_AT_ONCE: u32 = 2;
/// A parser's real limit is on processor time. This is for one that waits without using any.
const PARSER_PATIENCE: Duration = Duration::from_mins(1);

/// Filled by the first request to an origin, for which the others wait.
type RobotsOnce = OnceCell<Result<Robots, FetchError>>;

/// What one run has used of the web, and has learned about its hosts.
pub struct Crawl {
    fetches: Quota,
    sitemap_lists: Quota,
    bytes: Quota,
    pages: Semaphore,
    parsers: Semaphore,
    large_body: tokio::sync::Mutex<()>,
    robots: Mutex<HashMap<Origin, Arc<RobotsOnce>>>,
    /// For each origin, how many requests in a row it has stalled or turned away, and the last of them.
    setbacks: Mutex<HashMap<Origin, (u32, FetchError)>>,
}

impl Crawl {
    pub fn new() -> Self {
        Self {
            fetches: Quota::new(MAX_FETCHES),
            sitemap_lists: Quota::new(MAX_FETCHES),
            bytes: Quota::new(MAX_RUN_BYTES),
            pages: Semaphore::new(PAGES_AT_ONCE),
            parsers: Semaphore::new(PARSERS_AT_ONCE as usize),
            large_body: Default::default(),
            robots: Default::default(),
            setbacks: Default::default(),
        }
    }
}

impl Broker<'_> {
    pub async fn fetch(&self, Fetch(mut url): Fetch) -> Result<Fetched, FetchError> {
        if !self.crawl.fetches.take(1) {
            return Err(FetchError::Exhausted);
        }
        url.set_fragment(None);
        let fetched = self.while_web_is_open(self.fetch_and_parse(url.clone())).await;
        let fetched = fetched.unwrap_or(Err(FetchError::Exhausted));
        match &fetched {
            Ok(_) => self.tally.update_progress(|progress| progress.pages_read += 1),
            // After that, a URL could hold private text.
            Err(_) if self.web_closed.is_cancelled() => {}
            Err(reason) => tracing::debug!(%url, %reason, "a fetch gave no source"),
        }
        fetched
    }

    pub async fn sitemaps(&self, Sitemaps(url): Sitemaps) -> Vec<Url> {
        if !self.crawl.sitemap_lists.take(1) {
            return Vec::new();
        }
        let sitemaps = self.while_web_is_open(self.with_robots(&url, |robots| Ok(robots.sitemaps(&url)))).await;
        sitemaps.and_then(Result::ok).unwrap_or_default()
    }

    async fn fetch_and_parse(&self, mut url: Url) -> Result<Fetched, FetchError> {
        let _page = self.crawl.pages.acquire().await;
        for _ in 0..=MAX_REDIRECTS {
            let interval = self.with_robots(&url, |robots| robots.admit(&url)).await?;
            match self.download(&url, interval, MAX_PAGE_BYTES).await? {
                Hop::Redirect(next) => url = next,
                Hop::Page(page) if page.cut_short => return Err(FetchError::TooLarge),
                Hop::Page(page) => {
                    let source = Source::new(&url, &page.body);
                    let parsed = self.parse(&url, page).await?;
                    return Ok(Fetched { source: self.sources.add(source), url, parsed });
                }
            }
        }
        Err(FetchError::Unreachable("it redirects too often".to_owned()))
    }

    async fn parse(&self, url: &Url, page: Page<'_>) -> Result<String, FetchError> {
        let is_light = page.body.len() <= LIGHT_BYTES && page.content_type.starts_with("text/");
        let parsers = if is_light { 1 } else { PARSERS_AT_ONCE };
        let _parsers = self.crawl.parsers.acquire_many(parsers).await;
        let parse = async {
            let started = Sandbox::start(Job::Parse, self.folder).await;
            let mut parser = started.inspect_err(|error| tracing::error!("a parser did not start: {error:#}")).ok()?;
            parser.send(&(url, &page.content_type)).await.ok()?;
            parser.send_bytes(&page.body).await.ok()?;
            drop(page.body);
            String::from_utf8(parser.receive_bytes().await.ok()?).ok()
        };
        tokio::time::timeout(PARSER_PATIENCE, parse).await.ok().flatten().ok_or(FetchError::Unreadable)
    }
}
