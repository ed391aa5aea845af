//! Which redirect URIs a client may register, and which requests match one.

use url::{Host, Url};

const MAX_BYTES: usize = 1024;
/// Schemes that a browser acts on itself, where an app's own scheme hands the URL to that app.
const NOT_AN_APP: [&str; 11] =
    ["about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript", "view-source", "ws", "wss"];

/// Where a redirect URI leads, as the person who approves must be told.
#[derive(Debug, PartialEq, Eq)]
pub enum Destination {
    /// An https host.
    Site(String),
    /// A host and port on the person's own computer. Any program there can listen on it.
    Loopback(String),
    /// The scheme of an installed app. Any app can claim one.
    App(String),
}

/// The URI and its destination, if a client may use it.
pub(super) fn parse(uri: &str) -> Option<(Url, Destination)> {
    // The parser would drop white space and control characters, and so accept what a browser may read otherwise.
    if uri.len() > MAX_BYTES || uri.contains(|c: char| c.is_control() || c.is_whitespace()) {
        return None;
    }
    let url = Url::parse(uri).ok()?;
    if url.fragment().is_some() || !url.username().is_empty() || url.password().is_some() {
        return None;
    }
    let destination = match url.scheme() {
        "http" | "https" if is_loopback(&url) => Destination::Loopback(url.authority().to_owned()),
        "https" => Destination::Site(url.authority().to_owned()),
        scheme if scheme == "http" || NOT_AN_APP.contains(&scheme) => return None,
        scheme => Destination::App(scheme.to_owned()),
    };
    Some((url, destination))
}

/// Exact, but for the port of a loopback URI, which a native app picks when it starts (RFC 8252, section 7.3).
pub(super) fn matches(registered: &str, requested: &str) -> bool {
    let without_port = |uri| match parse(uri)? {
        (mut url, Destination::Loopback(_)) => url.set_port(None).ok().map(|()| url),
        _ => None,
    };
    registered == requested || without_port(registered).is_some_and(|url| Some(url) == without_port(requested))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_port_of_a_loopback_uri_may_differ() {
        for (registered, requested, expected) in [
            ("http://127.0.0.1:1/cb", "http://127.0.0.1:2/cb", true),
            ("http://localhost/cb", "http://localhost:2/cb", true),
            ("http://[::1]/cb", "http://[::1]:2/cb", true),
            ("http://localhost/cb", "http://127.0.0.1/cb", false),
            ("http://localhost/cb", "http://localhost:2/other", false),
            ("http://localhost/cb", "http://localhost:2/cb?more", false),
            ("http://localhost/cb", "http://localhost.example/cb", false),
            ("http://localhost/cb", "http://localhost:2@site.example/cb", false),
            ("https://site.example/cb", "https://site.example:2/cb", false),
            ("https://site.example/cb", "https://site.example/cb/", false),
            ("cursor://a.b/cb", "cursor://a.b/cb", true),
            ("cursor://localhost/cb", "cursor://localhost:2/cb", false),
        ] {
            assert_eq!(matches(registered, requested), expected, "{registered} and {requested}");
        }
    }
}
