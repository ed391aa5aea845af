//! One GET of a public URL, paced, and capped in time and size.

use std::time::Duration;

use reqwest::header::{ACCEPT, CONTENT_TYPE};
use reqwest::{Response, StatusCode};
use tokio::sync::MutexGuard;
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::LARGE_BYTES;
use crate::broker::Broker;
use crate::broker::egress::{self, ChosenBy};
use crate::broker::pace::Rate;
use crate::broker::provider::{header, retry_after};
use crate::channel::FetchError;

/// From the start of a request to the last byte of its body.
const TIMEOUT: Duration = Duration::from_secs(15);
/// After this many timeouts or 429s in a row, a host is not asked again in this run.
const MAX_SETBACKS: u32 = 8;
/// A busy site is asked once more, if it wants no longer a wait than this.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const DEFAULT_WAIT: Duration = Duration::from_secs(1);

pub enum Hop<'a> {
    Redirect(Url),
    Page(Page<'a>),
}

pub struct Page<'a> {
    pub content_type: String,
    pub body: Vec<u8>,
    /// There was more than the limit.
    pub cut_short: bool,
    _large_body: Option<MutexGuard<'a, ()>>,
}

impl Broker<'_> {
    /// `interval` is the least time between two requests to the host.
    pub(super) async fn download(&self, url: &Url, interval: Duration, limit: usize) -> Result<Hop<'_>, FetchError> {
        if let Some((MAX_SETBACKS.., last)) = self.crawl.setbacks.lock().get(&url.origin()) {
            return Err(last.clone());
        }
        let hop = self.download_with_retry(url, interval, limit).await;
        let mut setbacks = self.crawl.setbacks.lock();
        let (earlier, _) = setbacks.remove(&url.origin()).unzip();
        if let Err(error @ (FetchError::Timeout | FetchError::Status(429))) = &hop {
            setbacks.insert(url.origin(), (earlier.unwrap_or(0) + 1, error.clone()));
        }
        hop
    }

    async fn download_with_retry(&self, url: &Url, interval: Duration, limit: usize) -> Result<Hop<'_>, FetchError> {
        let route = self.outside.egress.route(url, ChosenBy::Anyone);
        let route = route.map_err(|refusal| FetchError::Refused(refusal.to_string()))?;
        let mut may_retry = true;
        loop {
            let turn =
                self.outside.pacing.turn(url.host_str().unwrap_or_default(), Rate { requests: 1, per: interval });
            let _turn = if route.paced { Some(turn.await) } else { None };
            let deadline = Instant::now() + TIMEOUT;
            let request = route.client.get(route.url.clone()).header(ACCEPT, "text/html, */*;q=0.8");
            let response = in_time(deadline, request.send()).await?;
            if let Some(next) = egress::redirect(url, &response) {
                return Ok(Hop::Redirect(next));
            }
            let wait = retry_after(response.headers()).unwrap_or(DEFAULT_WAIT);
            match response.status() {
                status if status.is_success() => return self.read_body(response, deadline, limit).await.map(Hop::Page),
                StatusCode::NOT_FOUND | StatusCode::GONE => return Err(FetchError::NotFound),
                StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE
                    if may_retry && wait <= LONGEST_WAIT =>
                {
                    may_retry = false;
                    // The turn is kept meanwhile, which slows the other requests to this host too.
                    self.tally.waiting_for("a site", tokio::time::sleep(wait)).await;
                }
                status => return Err(FetchError::Status(status.as_u16())),
            }
        }
    }

    async fn read_body(
        &self,
        mut response: Response,
        mut deadline: Instant,
        limit: usize,
    ) -> Result<Page<'_>, FetchError> {
        let content_type = header(response.headers(), CONTENT_TYPE.as_str()).unwrap_or_default().to_owned();
        if response.content_length().is_some_and(|length| length > super::MAX_PAGE_BYTES as u64) {
            return Err(FetchError::TooLarge);
        }
        let (mut body, mut large_body) = (Vec::new(), None);
        while body.len() <= limit
            && let Some(chunk) = in_time(deadline, response.chunk()).await?
        {
            if !self.crawl.bytes.take(chunk.len() as u32) {
                return Err(FetchError::Exhausted);
            }
            body.extend_from_slice(&chunk);
            if body.len() > LARGE_BYTES && large_body.is_none() {
                let waiting_since = Instant::now();
                large_body = Some(self.crawl.large_body.lock().await);
                deadline += waiting_since.elapsed();
            }
        }
        let cut_short = body.len() > limit;
        body.truncate(limit);
        Ok(Page { content_type, body, cut_short, _large_body: large_body })
    }
}

async fn in_time<T>(deadline: Instant, step: impl Future<Output = reqwest::Result<T>>) -> Result<T, FetchError> {
    let failed = |error: reqwest::Error| FetchError::Unreachable(egress::describe(&error));
    timeout_at(deadline, step).await.map_err(|_| FetchError::Timeout)?.map_err(failed)
}
