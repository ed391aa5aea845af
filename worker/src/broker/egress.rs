//! Where a request may go. Every request of the broker gets its client and its real address here.

use std::error::Error;
use std::time::Duration;

use anyhow::Context;
use reqwest::header::LOCATION;
use reqwest::{Client, ClientBuilder, Response};
use sasha_shared::address::{NotPublic, check_url, public_client};
use sasha_shared::mirrors::Mirrors;
use url::{Host, Position, Url};

use super::Config;

/// The name under which robots.txt can address the worker.
pub const PRODUCT_TOKEN: &str = "SashaBot";
/// RFC 9309 asks for at least five.
pub const MAX_REDIRECTS: usize = 8;
const MAX_URL_BYTES: usize = 2048;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Egress {
    /// Connects to public addresses only. It is never given a key.
    guarded: Client,
    /// For providers, whose origins the operator or this program's code fixed. It alone heeds the proxy variables.
    providers: Client,
    /// For mirrors, and for providers on this machine.
    direct: Client,
    mirrors: Mirrors,
    pace_mirrors: bool,
    offline: bool,
}

/// Who chose a URL's origin.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChosenBy {
    /// A researcher, a page, a redirect or a directory.
    Anyone,
    /// This program's code.
    Sasha,
    Operator,
}

pub struct Route<'a> {
    pub client: &'a Client,
    pub url: Url,
    pub paced: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    NotPublic(#[from] NotPublic),
    #[error("the worker is offline")]
    Offline,
    #[error("the URL is too long")]
    TooLong,
}

impl Egress {
    pub fn new(config: &Config) -> anyhow::Result<Self> {
        let contact = config.contact.as_ref().map_or_default(|contact| format!("; {contact}"));
        let agent = format!("{PRODUCT_TOKEN}/{} (company research{contact})", env!("CARGO_PKG_VERSION"));
        let build = |builder: ClientBuilder| {
            let client = builder.user_agent(&agent).connect_timeout(CONNECT_TIMEOUT).build();
            client.context("could not make an HTTP client. Check SASHA_WORKER_CONTACT and the CA certificates")
        };
        Ok(Self {
            guarded: build(public_client())?,
            providers: build(sasha_shared::http::client())?,
            direct: build(sasha_shared::http::client().no_proxy())?,
            mirrors: config.mirrors.clone(),
            pace_mirrors: config.pace_mirrors,
            offline: config.offline,
        })
    }

    /// Decides with no DNS look-up. Each redirect must be routed anew.
    pub fn route(&self, url: &Url, chosen_by: ChosenBy) -> Result<Route<'_>, Refusal> {
        if chosen_by == ChosenBy::Anyone {
            check_url(url)?;
            if url.as_str().len() > MAX_URL_BYTES {
                return Err(Refusal::TooLong);
            }
        }
        if let Some(mirrored) = self.mirrors.locate(url) {
            return Ok(Route { client: &self.direct, url: mirrored, paced: self.pace_mirrors });
        }
        if self.offline && chosen_by != ChosenBy::Operator {
            return Err(Refusal::Offline);
        }
        let client = match chosen_by {
            ChosenBy::Anyone => &self.guarded,
            _ if is_loopback(url) => &self.direct,
            _ => &self.providers,
        };
        Ok(Route { client, url: url.clone(), paced: true })
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// Where a response to `from` redirects, if it does.
pub fn redirect(from: &Url, response: &Response) -> Option<Url> {
    let location = response.headers().get(LOCATION).filter(|_| response.status().is_redirection())?;
    let mut url = from.join(&String::from_utf8_lossy(location.as_bytes())).ok()?;
    url.set_fragment(None);
    if url.origin() == response.url().origin() {
        // A mirror knows itself by its own address, not by the public one.
        return Url::parse(&format!("{}{}", &from[..Position::BeforePath], &url[Position::BeforePath..])).ok();
    }
    Some(url)
}

/// Why a request failed, in words for the owner. The error's own text would show a mirror's or a provider's address.
pub fn describe(error: &reqwest::Error) -> String {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    if let Some(refusal) = causes.find_map(|cause| cause.downcast_ref::<NotPublic>()) {
        return refusal.to_string();
    }
    let words = if error.is_timeout() {
        "the server did not answer in time"
    } else if error.is_connect() {
        "no connection could be made: the name, the server or its certificate is at fault"
    } else {
        "the server's reply broke off"
    };
    words.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(url: &str, chosen_by: ChosenBy) -> Result<String, String> {
        let [guarded, providers, direct] =
            [(); 3].map(|()| sasha_shared::http::client().tls_certs_only([]).build().unwrap());
        let mirrors = "site.example=http://127.0.0.1:9".parse().unwrap();
        let egress = Egress { guarded, providers, direct, mirrors, pace_mirrors: false, offline: true };
        let route = egress.route(&url.parse().unwrap(), chosen_by);
        route.map(|route| route.url.to_string()).map_err(|refusal| refusal.to_string())
    }

    #[test]
    fn offline_only_mirrors_and_the_operators_urls_have_a_route() {
        let cases = [
            ("https://site.example/a?b", ChosenBy::Anyone, Ok("http://127.0.0.1:9/a?b")),
            ("http://SITE.example//other.example/", ChosenBy::Anyone, Ok("http://127.0.0.1:9//other.example/")),
            ("http://127.0.0.1:9/", ChosenBy::Anyone, Err("only ports 80 and 443 are fetched")),
            ("http://127.0.0.1/", ChosenBy::Anyone, Err("the address is not public")),
            ("https://www.site.example/", ChosenBy::Anyone, Err("the worker is offline")),
            ("https://registry.example/", ChosenBy::Sasha, Err("the worker is offline")),
            ("http://127.0.0.1:8/v1/", ChosenBy::Operator, Ok("http://127.0.0.1:8/v1/")),
        ];
        for (url, chosen_by, expected) in cases {
            assert_eq!(route(url, chosen_by), expected.map(str::to_owned).map_err(str::to_owned), "{url}");
        }
    }
}
