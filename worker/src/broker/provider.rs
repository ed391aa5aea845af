//! What search providers, registries and the model have in common: rate limits, pauses, retries and errors.

use std::time::Duration;

use chrono::{DateTime, Utc};
use futures::future::OptionFuture;
use reqwest::header::{ACCEPT, HeaderMap, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::egress::{self, ChosenBy, MAX_REDIRECTS};
use super::pace::Rate;
use super::{Broker, backoff};
use crate::channel::Unchecked;

const TRIES: u32 = 3;
const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REPLY_BYTES: usize = 8 * 1024 * 1024;
/// The longest that a run waits for a search provider or a registry. It does without one that asks for more.
const PATIENCE: Duration = Duration::from_mins(2);

/// A service that answers in JSON.
#[derive(Clone, Copy)]
pub struct Provider {
    pub name: &'static str,
    pub chosen_by: ChosenBy,
    pub rate: Rate,
    /// What a status means here, where that is not what it means everywhere.
    pub meanings: &'static [(u16, &'static str)],
    /// Tells from a reply that the rate limit is reached, and for how long, where `Retry-After` does not.
    pub pause: fn(StatusCode, &HeaderMap) -> Option<Duration>,
}

impl Provider {
    pub const fn new(name: &'static str, rate: Rate) -> Self {
        Self { name, chosen_by: ChosenBy::Sasha, rate, meanings: &[], pause: |_, _| None }
    }

    /// What is paced and paused. Servers that anyone may run are each on their own.
    fn lane(&self, url: &Url) -> String {
        match url.host_str().filter(|_| self.chosen_by == ChosenBy::Anyone) {
            Some(host) => format!("{} {host}", self.name),
            None => self.name.to_owned(),
        }
    }

    fn explain(&self, status: StatusCode) -> Unchecked {
        let meaning = self.meanings.iter().find(|(code, _)| *code == status.as_u16()).map(|(_, meaning)| *meaning);
        let code = status.as_u16();
        Unchecked(match meaning {
            Some(meaning) => format!("{meaning} (HTTP {code})"),
            None if status == StatusCode::TOO_MANY_REQUESTS => "its rate limit was reached".to_owned(),
            None => format!("it answered HTTP {code}"),
        })
    }
}

pub struct Reply {
    /// The public URL that answered.
    pub url: Url,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Unchecked> {
        serde_json::from_slice(&self.body).map_err(|_| unexpected_reply())
    }
}

pub fn unexpected_reply() -> Unchecked {
    Unchecked("its reply was not in the documented form".to_owned())
}

/// For an address that always exists, where 404 means that something else has answered.
pub fn required(reply: Option<Reply>) -> Result<Reply, Unchecked> {
    reply.ok_or_else(|| Unchecked("it answered HTTP 404".to_owned()))
}

/// A URL from this program's own text, with a query.
pub fn endpoint(base: &str, query: &[(&str, &str)]) -> Url {
    let mut url = Url::parse(base).expect("a provider's address is a URL");
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    url
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

/// `Retry-After`, in seconds or as a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = header(headers, RETRY_AFTER.as_str())?;
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => (DateTime::parse_from_rfc2822(value).ok()?.to_utc() - Utc::now()).to_std().ok(),
    }
}

impl Broker<'_> {
    /// Runs a search or a look-up, if the run may still make one.
    pub(super) async fn within_limits<T>(
        &self,
        quota: &super::Quota,
        work: impl Future<Output = Result<T, Unchecked>>,
    ) -> Result<T, Unchecked> {
        let done = if quota.take(1) { self.while_web_is_open(work).await } else { None };
        done.unwrap_or_else(|| Err(Unchecked("the run had reached its limit for the web".to_owned())))
    }

    /// A GET that needs no key. `None` is HTTP 404.
    pub(super) async fn get_json(&self, provider: &Provider, url: Url) -> Result<Option<Reply>, Unchecked> {
        self.request_json(provider, url, |client, url| client.get(url)).await
    }

    /// Makes the request that `build` describes, in the provider's own time. `None` is HTTP 404.
    pub(super) async fn request_json(
        &self,
        provider: &Provider,
        mut url: Url,
        build: impl Fn(&Client, Url) -> RequestBuilder,
    ) -> Result<Option<Reply>, Unchecked> {
        let (mut tries, mut redirects) = (0, 0);
        let patience = self.web_deadline.min(Instant::now() + PATIENCE);
        loop {
            let route = self.outside.egress.route(&url, provider.chosen_by);
            let route = route.map_err(|refusal| Unchecked(refusal.to_string()))?;
            let lane = provider.lane(&url);
            self.sit_out_pause(provider.name, &lane, patience).await.map_err(Unchecked)?;
            let turn = self.tally.waiting_for(provider.name, self.outside.pacing.turn(&lane, provider.rate));
            let turn = OptionFuture::from(route.paced.then_some(timeout_at(patience, turn))).await.transpose();
            let _turn = turn.map_err(|_| Unchecked("its rate limit left no turn in time".to_owned()))?;
            if !self.outside.pauses.left(&lane).is_zero() {
                continue;
            }
            let request = build(route.client, route.url).timeout(TIMEOUT);
            tries += 1;
            let failure = match request.header(ACCEPT, "application/json, */*;q=0.5").send().await {
                Err(error) if error.is_timeout() => return Err(Unchecked(egress::describe(&error))),
                Err(error) => Unchecked(egress::describe(&error)),
                Ok(response) => {
                    let (status, headers) = (response.status(), response.headers());
                    if status.is_success() {
                        return Ok(Some(Reply { url, body: read_reply(response).await? }));
                    } else if status == StatusCode::NOT_FOUND {
                        return Ok(None);
                    }
                    // A request with a key is never redirected. One that anyone may aim has no key.
                    let next = egress::redirect(&url, &response).filter(|_| provider.chosen_by == ChosenBy::Anyone);
                    if let Some(next) = next.filter(|_| redirects < MAX_REDIRECTS) {
                        (url, redirects, tries) = (next, redirects + 1, tries - 1);
                        continue;
                    }
                    let limited = status == StatusCode::TOO_MANY_REQUESTS;
                    let asked = retry_after(headers).or_else(|| (provider.pause)(status, headers));
                    match asked.or(limited.then(|| backoff(tries + 1))) {
                        Some(pause) => self.pause(&lane, pause).await,
                        None if status.is_server_error() => {}
                        None => return Err(provider.explain(status)),
                    }
                    provider.explain(status)
                }
            };
            if tries == TRIES {
                return Err(failure);
            }
            tokio::time::sleep(backoff(tries)).await;
        }
    }

    /// Pauses a provider for the whole fleet.
    pub(super) async fn pause(&self, provider: &str, pause: Duration) {
        tracing::warn!(provider, seconds = pause.as_secs(), "a provider asked for a pause");
        self.outside.pauses.begin(provider, pause);
        self.tally.announce().await;
    }

    /// Waits until the provider's `lane` is not paused, unless that is after `latest`.
    pub(super) async fn sit_out_pause(
        &self,
        provider: &'static str,
        lane: &str,
        latest: Instant,
    ) -> Result<(), String> {
        let wait = async {
            loop {
                let left = self.outside.pauses.left(lane);
                if left.is_zero() {
                    return Ok(());
                } else if Instant::now() + left > latest {
                    return Err(format!("its rate limit asks for a wait of {} seconds", left.as_secs() + 1));
                }
                tokio::time::sleep(left).await;
            }
        };
        self.tally.waiting_for(provider, wait).await
    }
}

async fn read_reply(mut response: Response) -> Result<Vec<u8>, Unchecked> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| Unchecked(egress::describe(&error)))? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_REPLY_BYTES {
            return Err(Unchecked("its reply was too large".to_owned()));
        }
    }
    Ok(body)
}
