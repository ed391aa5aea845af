//! Hosts that the operator has fetched from another origin: for staging, saved sites and tests.

use std::collections::HashMap;
use std::str::FromStr;

use url::{Host, Url};

/// Parsed from `HOST=http://127.0.0.1:PORT,...`.
#[derive(Debug, Clone, Default)]
pub struct Mirrors(HashMap<String, Url>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not of the form HOST=http://127.0.0.1:PORT")]
pub struct MalformedMirror(String);

impl Mirrors {
    /// Where to fetch `url` from, if its host is mirrored.
    pub fn locate(&self, url: &Url) -> Option<Url> {
        let mut mirrored = self.0.get(url.host_str()?)?.clone();
        mirrored.set_path(url.path());
        mirrored.set_query(url.query());
        Some(mirrored)
    }
}

impl FromStr for Mirrors {
    type Err = MalformedMirror;

    fn from_str(list: &str) -> Result<Self, Self::Err> {
        let parse = |item: &str| {
            let (host, origin) = item.split_once('=')?;
            let origin = Url::parse(origin).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
            (origin.path() == "/").then_some((Host::parse(host.trim()).ok()?.to_string(), origin))
        };
        let items = list.split(',').map(str::trim).filter(|item| !item.is_empty());
        items
            .map(|item| parse(item).ok_or_else(|| MalformedMirror(item.to_owned())))
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirror_takes_the_path_and_query_of_its_own_host_only() {
        let mirrors: Mirrors = "Site.example=http://127.0.0.1:81, other.example=http://127.0.0.1:82".parse().unwrap();
        let locate = |url: &str| mirrors.locate(&url.parse().unwrap()).map(String::from);
        assert_eq!(locate("https://site.example//a?b=c").as_deref(), Some("http://127.0.0.1:81//a?b=c"));
        assert_eq!(locate("https://www.site.example/"), None);
        assert_eq!("site.example".parse::<Mirrors>().unwrap_err(), MalformedMirror("site.example".to_owned()));
    }
}
