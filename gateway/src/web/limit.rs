//! A limit on the rate of requests from one address, for endpoints that anyone may call. Each gateway counts alone.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderMap, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use quick_cache::sync::Cache;
use sasha_shared::address::is_public;

const REMEMBERED_ADDRESSES: usize = 10_000;

pub struct Limit {
    quota: Quota,
    refusal: fn() -> Response,
    senders: Cache<IpAddr, Arc<DefaultDirectRateLimiter>>,
}

impl Limit {
    pub fn new(burst: u32, per_minute: u32, refusal: fn() -> Response) -> Arc<Self> {
        let positive = |count| NonZeroU32::new(count).expect("a limit lets something through");
        let quota = Quota::per_minute(positive(per_minute)).allow_burst(positive(burst));
        Arc::new(Self { quota, refusal, senders: Cache::new(REMEMBERED_ADDRESSES) })
    }
}

pub async fn enforce(
    State(limit): State<Arc<Limit>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let fresh = || Ok::<_, !>(Arc::new(RateLimiter::direct(limit.quota)));
    let Ok(limiter) = limit.senders.get_or_insert_with(&sender(peer.ip(), request.headers()), fresh);
    match limiter.check() {
        Ok(()) => next.run(request).await,
        Err(until) => {
            let seconds = until.wait_time_from(limiter.clock().now()).as_secs() + 1;
            ([(header::RETRY_AFTER, seconds)], (limit.refusal)()).into_response()
        }
    }
}

/// The nearest public address. A private one is taken to be the operator's proxy, which names the hop before it.
fn sender(peer: IpAddr, headers: &HeaderMap) -> IpAddr {
    let forwarded = headers.get_all("x-forwarded-for").iter().filter_map(|value| value.to_str().ok());
    let mut earlier = forwarded.flat_map(|hops| hops.split(',')).rev().map_while(|hop| hop.trim().parse().ok());
    let mut sender = peer.to_canonical();
    while !is_public(sender)
        && let Some(hop) = earlier.next()
    {
        sender = IpAddr::to_canonical(&hop);
    }
    match sender {
        // One subscriber holds a whole /64.
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        IpAddr::V4(_) => sender,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_private_hop_is_believed_about_the_one_before_it() {
        for (peer, forwarded, expected) in [
            ("93.184.215.14", "8.8.8.8", "93.184.215.14"),
            ("::ffff:10.0.0.1", "8.8.8.8, 93.184.215.14, 10.0.0.2", "93.184.215.14"),
            ("10.0.0.1", "8.8.8.8, unknown", "10.0.0.1"),
            ("2606:4700::1234", "", "2606:4700::"),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert("x-forwarded-for", forwarded.parse().unwrap());
            assert_eq!(sender(peer.parse().unwrap(), &headers).to_string(), expected);
        }
    }
}
