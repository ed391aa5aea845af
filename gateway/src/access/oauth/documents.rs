//! Client ID metadata documents: a client's id is an https URL, at which it describes itself.

use std::time::Duration;

use reqwest::header::{ACCEPT, CACHE_CONTROL};
use reqwest::{ClientBuilder, Response, StatusCode};
use sasha_shared::mirrors::Mirrors;
use sasha_shared::{address, http};
use url::Url;

use super::{AuthMethod, Metadata, Refusal, Result};
use crate::error::Fault;

const MAX_URL_BYTES: usize = 1024;
const MAX_BYTES: usize = 16 * 1024;
const TIMEOUT: Duration = Duration::from_secs(5);
const DEFAULT_FRESHNESS: Duration = Duration::from_mins(10);
const MAX_FRESHNESS: Duration = Duration::from_hours(24);

/// Fetches from the public web, and from the origins that the operator put in the place of some hosts.
pub struct Documents {
    pub mirrors: Mirrors,
}

impl Documents {
    /// The metadata of the client `id`, and for how long it may be kept.
    pub(super) async fn fetch(&self, id: &str) -> Result<(Metadata, Duration)> {
        let url = check_id(id)?;
        let (client, url) = match self.mirrors.locate(&url) {
            Some(mirrored) => (http::client().no_proxy(), mirrored),
            None => (address::public_client(), url),
        };
        let response = get(client, url).await?;
        let cache_control = response.headers().get(CACHE_CONTROL).and_then(|value| value.to_str().ok());
        let fresh_for = freshness(cache_control.unwrap_or_default());
        let metadata = Metadata::parse(&body(response).await?).map_err(unusable)?;
        if metadata.client_id.as_deref() != Some(id) {
            return Err(unusable("its client_id is not its own URL").into());
        }
        // With no secret to share, it must be willing to be a public client, whatever it prefers.
        let public = AuthMethod::None.name();
        let mut also_supported = metadata.token_endpoint_auth_methods_supported.iter().flatten();
        if metadata.token_endpoint_auth_method.as_deref().is_some_and(|method| method != public)
            && !also_supported.any(|method| method == public)
        {
            return Err(unusable("it does not offer the token endpoint authentication method none").into());
        }
        Ok((metadata, fresh_for))
    }
}

fn unusable(cause: impl ToString) -> Refusal {
    Refusal::Document(cause.to_string())
}

fn check_id(id: &str) -> std::result::Result<Url, Refusal> {
    // A URL that the parser had to tidy holds dot segments or the like, which the specification forbids.
    let url = Url::parse(id).ok().filter(|url| url.as_str() == id && url.path() != "/" && url.fragment().is_none());
    let url = url.filter(|_| id.len() <= MAX_URL_BYTES);
    let url = url.ok_or_else(|| unusable("its URL must be a plain one with a path and no fragment"))?;
    address::check_url(&url).map_err(unusable)?;
    Ok(url)
}

/// The cause of a failure goes to the log alone: it would tell the person which private names exist.
async fn get(client: ClientBuilder, url: Url) -> Result<Response> {
    let client = client.user_agent(concat!("Sasha/", env!("CARGO_PKG_VERSION"))).timeout(TIMEOUT).build();
    let client = client.map_err(|error| Fault::Internal(error.into()))?;
    let response = client.get(url).header(ACCEPT, "application/json").send().await.map_err(unreachable)?;
    match response.status() {
        StatusCode::OK => Ok(response),
        status => Err(unusable(format!("its server answered {status}")).into()),
    }
}

fn unreachable(error: reqwest::Error) -> Refusal {
    tracing::warn!("fetching a client's metadata document: {:#}", anyhow::Error::from(error));
    unusable("it could not be fetched from a public address")
}

async fn body(mut response: Response) -> std::result::Result<Vec<u8>, Refusal> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_BYTES {
            return Err(unusable("it is larger than 16 KiB"));
        }
    }
    Ok(body)
}

fn freshness(cache_control: &str) -> Duration {
    let seconds = |directive: &str| match directive.trim().to_ascii_lowercase().as_str() {
        "no-store" | "no-cache" => Some(0),
        other => other.strip_prefix("max-age=")?.parse().ok(),
    };
    cache_control.split(',').filter_map(seconds).min().map_or(DEFAULT_FRESHNESS, Duration::from_secs).min(MAX_FRESHNESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_must_be_a_plain_public_url_with_a_path() {
        assert!(check_id("https://client.example/oauth/client.json").is_ok());
        for id in [
            "https://client.example",
            "https://client.example/",
            "https://client.example/a/../client.json",
            "https://client.example/client.json#part",
            "https://me:secret@client.example/client.json",
            "https://client.example:8443/client.json",
            "https://10.0.0.1/client.json",
            "https://[::1]/client.json",
        ] {
            std::assert_matches!(check_id(id), Err(Refusal::Document(_)), "{id}");
        }
    }
}
