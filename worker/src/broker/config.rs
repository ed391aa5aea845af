//! The operator's variables for sources and the model. Nothing here is `Debug`, so that no key can be logged.

use anyhow::{Context, bail};
use sasha_shared::mirrors::Mirrors;
use url::Url;

pub struct Config {
    pub model: Option<ModelConfig>,
    pub searxng_url: Option<Url>,
    pub brave_key: Option<String>,
    pub tavily_key: Option<String>,
    pub companies_house_key: Option<String>,
    pub contact: Option<String>,
    pub mirrors: Mirrors,
    pub pace_mirrors: bool,
    pub offline: bool,
}

pub struct ModelConfig {
    pub name: String,
    pub key: Option<String>,
    pub url: Option<Url>,
}

impl Config {
    pub fn from_env() -> anyhow::Result<Self> {
        let (key, url) = (variable("SASHA_MODEL_KEY"), base_url("SASHA_MODEL_URL")?);
        let model = match variable("SASHA_MODEL") {
            Some(name) => Some(ModelConfig { name, key, url }),
            None if url.is_some() => bail!("SASHA_MODEL_URL is set, so SASHA_MODEL must name a model on that server"),
            None => None,
        };
        Ok(Self {
            model,
            searxng_url: base_url("SASHA_SEARXNG_URL")?,
            brave_key: variable("SASHA_BRAVE_KEY"),
            tavily_key: variable("SASHA_TAVILY_KEY"),
            companies_house_key: variable("SASHA_COMPANIES_HOUSE_KEY"),
            contact: variable("SASHA_WORKER_CONTACT"),
            mirrors: variable("SASHA_WORKER_MIRRORS").unwrap_or_default().parse().context("SASHA_WORKER_MIRRORS")?,
            pace_mirrors: switch("SASHA_WORKER_PACE_MIRRORS")?,
            offline: switch("SASHA_WORKER_OFFLINE")?,
        })
    }
}

/// Compose passes a variable that is not set as an empty one, and a secret from a file often ends in a line break.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

fn switch(name: &str) -> anyhow::Result<bool> {
    match variable(name).map(|value| value.to_lowercase()).as_deref() {
        Some("true" | "1") => Ok(true),
        Some("false" | "0") | None => Ok(false),
        Some(other) => bail!("{name} must be true or false, not {other:?}"),
    }
}

/// A URL that ends in `/`, so that a path can be joined to it. The error does not repeat it: it may hold a password.
fn base_url(name: &str) -> anyhow::Result<Option<Url>> {
    let Some(text) = variable(name) else { return Ok(None) };
    let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.with_context(|| format!("{name} must be a URL that starts with http:// or https://"))?;
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(Some(url))
}
