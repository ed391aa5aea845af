//! Web search at SearXNG, Brave or Tavily.

use std::time::Duration;

use futures::FutureExt;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use url::Url;

use super::egress::ChosenBy;
use super::pace::Rate;
use super::provider::{Provider, endpoint, header, required, unexpected_reply};
use super::{Broker, Outside};
use crate::channel::{Hit, Search, Unchecked};

pub const MAX_SEARCHES: u32 = 24;
const MAX_HITS: usize = 10;
/// Brave takes no more than this, and Tavily no more characters.
const MAX_QUERY_WORDS: usize = 50;
const MAX_QUERY_CHARS: usize = 400;

const SEARXNG: Provider = Provider {
    chosen_by: ChosenBy::Operator,
    meanings: &[
        (403, "the instance does not have `json` among its search formats"),
        (429, "its limiter is on, and the worker is not in `pass_ip`"),
    ],
    ..Provider::new("SearXNG", Rate::new(2, 1))
};
const BRAVE: Provider = Provider {
    meanings: &[
        (401, "it refused the key"),
        (402, "the plan's credit is used up"),
        (422, "it refused the key or the query"),
    ],
    pause: brave_pause,
    ..Provider::new("Brave Search", Rate::new(1, 1))
};
const TAVILY: Provider = Provider {
    meanings: &[
        (401, "it refused the key"),
        (432, "the plan's limit is reached"),
        (433, "the spending limit is reached"),
    ],
    ..Provider::new("Tavily", Rate::new(100, 60))
};

/// All three call their fields much the same.
#[derive(Deserialize)]
struct Found {
    url: Option<String>,
    title: Option<String>,
    #[serde(alias = "description")]
    content: Option<String>,
}

#[derive(Deserialize)]
struct Results {
    results: Vec<Found>,
    /// SearXNG's engines that failed.
    #[serde(default)]
    unresponsive_engines: Vec<IgnoredAny>,
}

impl Outside {
    pub fn has_search(&self) -> bool {
        self.config.searxng_url.is_some() || self.config.brave_key.is_some() || self.config.tavily_key.is_some()
    }
}

impl Broker<'_> {
    pub async fn search(&self, Search(query): Search) -> Result<Vec<Hit>, Unchecked> {
        let words: Vec<&str> = query.split_whitespace().take(MAX_QUERY_WORDS).collect();
        let query: String = words.join(" ").chars().take(MAX_QUERY_CHARS).collect();
        let found = self.within_limits(&self.searches, self.first_answer(&query)).await?;
        let hit = |found: Found| {
            let (title, snippet) = (found.title.unwrap_or_default(), found.content.unwrap_or_default());
            Some(Hit { url: found.url?.parse().ok()?, title, snippet })
        };
        Ok(found.into_iter().filter_map(hit).take(MAX_HITS).collect())
    }

    async fn first_answer(&self, query: &str) -> Result<Vec<Found>, Unchecked> {
        let config = &self.outside.config;
        let providers = [
            config.searxng_url.as_ref().map(|base| (SEARXNG.name, self.searxng(base, query).boxed())),
            config.brave_key.as_ref().map(|key| (BRAVE.name, self.brave(key, query).boxed())),
            config.tavily_key.as_ref().map(|key| (TAVILY.name, self.tavily(key, query).boxed())),
        ];
        let mut failures = Vec::new();
        for (provider, search) in providers.into_iter().flatten() {
            match search.await {
                Ok(found) => return Ok(found),
                Err(reason) => {
                    tracing::warn!(provider, %reason, "a search failed");
                    failures.push(format!("{provider}: {reason}"));
                }
            }
        }
        Err(Unchecked(if failures.is_empty() { "no search is configured".to_owned() } else { failures.join("; ") }))
    }

    async fn searxng(&self, base: &Url, query: &str) -> Result<Vec<Found>, Unchecked> {
        let mut url = base.clone();
        url.set_path(&format!("{}search", base.path().trim_suffix("search/")));
        // At the start of a word these choose an engine, a language or a time limit.
        let words: Vec<&str> = query.split(' ').map(|word| word.trim_start_matches(['!', ':', '<'])).collect();
        url.query_pairs_mut().extend_pairs([("q", words.join(" ").as_str()), ("format", "json")]);
        let Results { results, unresponsive_engines } = required(self.get_json(&SEARXNG, url).await?)?.json()?;
        if results.is_empty() && !unresponsive_engines.is_empty() {
            return Err(Unchecked("its search engines did not answer".to_owned()));
        }
        Ok(results)
    }

    async fn brave(&self, key: &str, query: &str) -> Result<Vec<Found>, Unchecked> {
        /// `web` is left out when nothing was found.
        #[derive(Deserialize)]
        struct Reply {
            r#type: Option<String>,
            web: Option<Results>,
        }
        // Its spelling check would search for a common word in the place of a firm's name.
        let count = MAX_HITS.to_string();
        let query = [("q", query), ("count", &count), ("text_decorations", "false"), ("spellcheck", "false")];
        let url = endpoint("https://api.search.brave.com/res/v1/web/search", &query);
        let reply = self.request_json(&BRAVE, url, |client, url| client.get(url).header("X-Subscription-Token", key));
        match required(reply.await?)?.json()? {
            Reply { web: Some(web), .. } => Ok(web.results),
            Reply { r#type, .. } if r#type.as_deref() == Some("search") => Ok(Vec::new()),
            Reply { .. } => Err(unexpected_reply()),
        }
    }

    async fn tavily(&self, key: &str, query: &str) -> Result<Vec<Found>, Unchecked> {
        let body = json!({ "query": query, "max_results": MAX_HITS, "search_depth": "basic" });
        let url = endpoint("https://api.tavily.com/search", &[]);
        let reply = self.request_json(&TAVILY, url, |client, url| client.post(url).bearer_auth(key).json(&body));
        Ok(required(reply.await?)?.json::<Results>()?.results)
    }
}

/// Brave lists a value for each window, the second and the month. The wait is for the last of those that are used up;
/// a window with a limit of 0 has no limit.
fn brave_pause(status: StatusCode, headers: &HeaderMap) -> Option<Duration> {
    let list =
        |name| header(headers, name).unwrap_or_default().split(',').map(|value| value.trim().parse::<u64>().ok());
    let limits = list("x-ratelimit-limit").chain(std::iter::repeat(None));
    let windows = list("x-ratelimit-remaining").zip(limits).zip(list("x-ratelimit-reset"));
    let used_up = windows.filter(|((remaining, limit), _)| *remaining == Some(0) && *limit != Some(0));
    let seconds = used_up.filter_map(|(_, reset)| reset).max()?;
    (status == StatusCode::TOO_MANY_REQUESTS).then_some(Duration::from_secs(seconds))
}
