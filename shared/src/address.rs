//! Which addresses are public, and an HTTP client that can reach no others.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, LazyLock};

use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// IANA's special-purpose ranges. For IPv6 these are only the ones inside global unicast.
const RESERVED: [&str; 20] = [
    "0.0.0.0/8",        // this network
    "10.0.0.0/8",       // private
    "100.64.0.0/10",    // carrier-grade NAT
    "127.0.0.0/8",      // loopback
    "168.63.129.16/32", // Azure's host services
    "169.254.0.0/16",   // link-local, where clouds serve credentials
    "172.16.0.0/12",    // private
    "192.0.0.0/24",     // protocol assignments
    "192.0.2.0/24",     // documentation
    "192.88.99.0/24",   // 6to4 relays
    "192.168.0.0/16",   // private
    "198.18.0.0/15",    // benchmarking
    "198.51.100.0/24",  // documentation
    "203.0.113.0/24",   // documentation
    "224.0.0.0/4",      // multicast
    "240.0.0.0/4",      // reserved, and broadcast
    "2001::/23",        // protocol assignments, Teredo among them
    "2001:db8::/32",    // documentation
    "2002::/16",        // 6to4
    "3fff::/20",        // documentation
];

/// Whether `address` is on the public internet.
pub fn is_public(address: IpAddr) -> bool {
    static RANGES: LazyLock<[IpNet; RESERVED.len()]> =
        LazyLock::new(|| RESERVED.map(|range| range.parse().expect("a range in CIDR form")));
    // Outside 2000::/3 lie loopback, link-local, unique-local, multicast, IPv4-mapped and NAT64.
    let routable = match address {
        IpAddr::V4(_) => true,
        IpAddr::V6(v6) => v6.segments()[0] >> 13 == 0b001,
    };
    routable && !RANGES.iter().any(|range| range.contains(&address))
}

/// Why a URL may not be fetched.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NotPublic {
    #[error("only http and https URLs are fetched")]
    Scheme,
    #[error("only ports 80 and 443 are fetched")]
    Port,
    #[error("a URL with a user name or password is not fetched")]
    Credentials,
    #[error("the address is not public")]
    Address,
}

/// Checks all that can be known without DNS. Call it for the first URL and for each redirect.
pub fn check_url(url: &Url) -> Result<(), NotPublic> {
    if !matches!(url.scheme(), "http" | "https") {
        return Err(NotPublic::Scheme);
    }
    if !matches!(url.port_or_known_default(), Some(80 | 443)) {
        return Err(NotPublic::Port);
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(NotPublic::Credentials);
    }
    match url.host() {
        Some(Host::Domain(_)) => Ok(()),
        Some(Host::Ipv4(address)) if is_public(address.into()) => Ok(()),
        Some(Host::Ipv6(address)) if is_public(address.into()) => Ok(()),
        _ => Err(NotPublic::Address),
    }
}

/// A client that ignores proxy variables and connects to a name only at addresses that it has checked.
///
/// A literal address skips DNS, so each URL must pass [`check_url`] too.
pub fn public_client() -> reqwest::ClientBuilder {
    crate::http::client().no_proxy().dns_resolver(Arc::new(PublicResolver))
}

struct PublicResolver;

impl Resolve for PublicResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let addresses: Vec<SocketAddr> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if !addresses.iter().all(|address| is_public(address.ip())) {
                return Err(NotPublic::Address.into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_public_web_urls_pass() {
        let check = |url: &str| check_url(&url.parse().unwrap());
        for url in ["https://example.com/a", "http://example.com:443", "http://93.184.215.14", "http://[2606:4700::1]"]
        {
            assert_eq!(check(url), Ok(()), "{url}");
        }
        assert_eq!(check("ftp://example.com"), Err(NotPublic::Scheme));
        assert_eq!(check("https://example.com:8443"), Err(NotPublic::Port));
        assert_eq!(check("https://me:secret@example.com"), Err(NotPublic::Credentials));
        let hosts = "127.0.0.1 127.1 2130706433 0x7f.1 0.0.0.0 10.1.2.3 172.31.0.1 192.168.1.1 169.254.1.1 100.64.0.1 \
                     224.0.0.1 255.255.255.255 [::1] [::] [fe80::1] [fd00::1] [ff02::1] [::ffff:8.8.8.8] \
                     [64:ff9b::a00:1] [2002:a00:1::] [2001:0:a00:1::]";
        for host in hosts.split(' ') {
            assert_eq!(check(&format!("http://{host}/")), Err(NotPublic::Address), "{host}");
        }
    }

    #[tokio::test]
    async fn a_name_that_resolves_to_loopback_is_not_connected_to() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://localhost:{}/", listener.local_addr().unwrap().port());
        let error = public_client().build().unwrap().get(url).send().await.unwrap_err();
        assert!(format!("{error:?}").contains("Address"), "{error:?}");
        assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
    }
}
