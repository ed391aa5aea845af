//! Fetching and searching, which a researcher can do only while the web is open.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;

use super::SourceId;

/// The most URLs that one run may ask for.
pub const MAX_FETCHES: u32 = 150;

/// Gets a URL and has its body parsed in a sandbox of its own. The researcher never sees the raw body.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fetch(pub Url);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fetched {
    /// The same for two fetches that end at the same URL with the same body.
    pub source: SourceId,
    /// Where the redirects ended, without a fragment. This is the URL that a citation gets.
    pub url: Url,
    /// The parser's output as JSON, which the supervisor passes on unread.
    pub parsed: String,
}

impl Fetched {
    /// What the parser returned.
    pub fn parsed<T: DeserializeOwned>(&self) -> Result<T, FetchError> {
        serde_json::from_str(&self.parsed).map_err(|_| FetchError::Unreadable)
    }
}

/// Why a URL gave no source. Only `NotFound` says that there is nothing there; the rest could not be checked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum FetchError {
    /// HTTP 404 or 410.
    #[error("there is no such page")]
    NotFound,
    #[error("robots.txt closes it to crawlers")]
    Robots,
    /// The address guard or offline mode refused it, or a redirect of it.
    #[error("{0}")]
    Refused(String),
    #[error("the server answered HTTP {0}")]
    Status(u16),
    /// No connection, no TLS, a redirect loop, or a robots.txt that could not be had.
    #[error("{0}")]
    Unreachable(String),
    #[error("the server did not answer in time")]
    Timeout,
    #[error("it is too large")]
    TooLarge,
    /// Its parser crashed, or ran out of time or memory.
    #[error("it could not be read")]
    Unreadable,
    /// The run has used up its pages, bytes or time for the web, or has closed it.
    #[error("the run had reached its limit for the web")]
    Exhausted,
}

/// The sitemaps that the robots.txt of this URL's origin names.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sitemaps(pub Url);

/// A web search, at the first configured provider that answers.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Search(pub String);

/// A search result. It is no source: fetch its page to cite it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hit {
    pub url: Url,
    pub title: String,
    pub snippet: String,
}

/// Why a search or a registry could not be checked, in words for the owner. An empty list is "not found".
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub struct Unchecked(pub String);
