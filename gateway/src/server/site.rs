//! The address that people know the gateway by, and the checks that a request was meant for it.

use std::net::{IpAddr, SocketAddr};

use anyhow::ensure;
use axum::http::request::Parts;
use axum::http::{HeaderValue, header};
use url::Url;

use crate::db::Db;
use crate::error::Fault;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7272";

#[derive(Debug, Clone)]
pub struct Site {
    /// Scheme, host and port, with no `/` at the end.
    origin: String,
    host: String,
}

impl std::str::FromStr for Site {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        const FORM: &str = "a public URL is a scheme, a host and perhaps a port, such as https://sasha.example.com";
        let url = Url::parse(text).map_err(|_| anyhow::anyhow!(FORM))?;
        let origin = url.origin().ascii_serialization();
        ensure!(matches!(url.scheme(), "http" | "https") && url.as_str().strip_suffix('/') == Some(&origin), FORM);
        Ok(Self { origin, host: url.host_str().unwrap_or_default().to_owned() })
    }
}

impl Site {
    /// The site of a gateway that was given no public URL.
    pub fn at(mut address: SocketAddr) -> Self {
        if address.ip().is_unspecified() {
            address.set_ip(std::net::Ipv4Addr::LOCALHOST.into());
        }
        format!("http://{}", SocketAddr::new(address.ip(), address.port())).parse().expect("an address makes a URL")
    }

    /// The site of the gateway that started last, for commands that print links.
    pub async fn last_served(db: &Db) -> anyhow::Result<Self> {
        let stored: Option<String> = sqlx::query_scalar("SELECT public_url FROM instance").fetch_optional(db).await?;
        let chosen = std::env::var("SASHA_PUBLIC_URL").ok().filter(|url| !url.is_empty());
        chosen.or(stored).unwrap_or_else(|| format!("http://{DEFAULT_ADDRESS}")).parse()
    }

    pub async fn remember(&self, db: &Db) -> Result<(), Fault> {
        let sql = "INSERT INTO instance (public_url) VALUES ($1) ON CONFLICT (only_row) DO UPDATE SET public_url = $1";
        sqlx::query(sql).bind(&self.origin).execute(db).await?;
        Ok(())
    }

    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The public URL of `path`, which starts with `/`.
    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    /// The origin as a request with this `Host` spells it. A gateway on loopback answers to two names, and an OAuth
    /// client accepts metadata only for the one that its person typed.
    pub fn as_reached(&self, host: Option<&HeaderValue>) -> String {
        let other_name = match self.host.as_str() {
            "127.0.0.1" => "localhost",
            "localhost" => "127.0.0.1",
            same => same,
        };
        let alias = self.origin.replacen(&self.host, other_name, 1);
        let typed = alias.strip_prefix("http://").zip(host).is_some_and(|(authority, host)| host == authority);
        if typed { alias } else { self.origin.clone() }
    }

    pub fn is_https(&self) -> bool {
        self.origin.starts_with("https:")
    }

    /// Refuses a name that is not ours, which is how a page that has rebound its DNS would come. An address in
    /// digits cannot be rebound.
    pub fn check_host(&self, request: &Parts) -> Result<(), String> {
        let authority = authority(request);
        let host = authority.rsplit_once(':').filter(|_| !authority.ends_with(']')).map_or(authority, |(host, _)| host);
        let ours = host.eq_ignore_ascii_case(&self.host)
            || host.eq_ignore_ascii_case("localhost")
            || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
        ours.then_some(())
            .ok_or_else(|| "This gateway does not serve that host; start it with --public-url set to it".to_owned())
    }

    /// Refuses a request that a page from another origin made.
    pub fn check_origin(&self, request: &Parts) -> Result<(), String> {
        let ours = |origin: &[u8]| {
            origin == self.origin.as_bytes() || origin.strip_prefix(b"http://") == Some(authority(request).as_bytes())
        };
        let all_ours = request.headers.get_all(header::ORIGIN).iter().all(|origin| ours(origin.as_bytes()));
        all_ours.ok_or_else(|| "Requests from another origin are not allowed".to_owned())
    }
}

fn authority(request: &Parts) -> &str {
    let host = request.headers.get(header::HOST).and_then(|host| host.to_str().ok());
    host.or_else(|| request.uri.authority().map(|authority| authority.as_str())).unwrap_or_default()
}
