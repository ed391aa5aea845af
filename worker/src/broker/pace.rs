//! Keeps all runs of a worker together under a rate for each host or provider.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;

/// How many requests one host or provider gets at a time.
const AT_ONCE: usize = 4;

/// At most `requests` start in any stretch of time that is `per` long.
#[derive(Debug, Clone, Copy)]
pub struct Rate {
    pub requests: usize,
    pub per: Duration,
}

impl Rate {
    pub const fn new(requests: usize, per_seconds: u64) -> Self {
        Self { requests, per: Duration::from_secs(per_seconds) }
    }
}

#[derive(Default)]
pub struct Pacing(Mutex<HashMap<String, Arc<Lane>>>);

struct Lane {
    under_way: Arc<Semaphore>,
    /// When each recent request stops counting. Whoever holds the lock is next.
    recent: tokio::sync::Mutex<VecDeque<Instant>>,
}

impl Pacing {
    /// Waits until a request to `name` may start. Hold the permit until it has ended.
    pub async fn turn(&self, name: &str, rate: Rate) -> OwnedSemaphorePermit {
        let lane = self.lane(name);
        let permit = lane.under_way.clone().acquire_owned().await.expect("the semaphore is never closed");
        let mut recent = lane.recent.lock().await;
        while recent.len() >= rate.requests {
            tokio::time::sleep_until(recent[0]).await;
            recent.pop_front();
        }
        recent.push_back(Instant::now() + rate.per);
        permit
    }

    fn lane(&self, name: &str) -> Arc<Lane> {
        let mut lanes = self.0.lock();
        lanes.retain(|_, lane| Arc::strong_count(lane) > 1 || !lane.is_idle());
        let new = || Arc::new(Lane { under_way: Arc::new(Semaphore::new(AT_ONCE)), recent: Default::default() });
        lanes.entry(name.to_owned()).or_insert_with(new).clone()
    }
}

impl Lane {
    fn is_idle(&self) -> bool {
        let forgotten = |recent: &VecDeque<Instant>| recent.back().is_none_or(|&until| until < Instant::now());
        self.under_way.available_permits() == AT_ONCE && self.recent.try_lock().is_ok_and(|recent| forgotten(&recent))
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_full_window_or_four_open_requests_hold_back_that_host_alone() {
        let pacing = Pacing::default();
        let turn = |name, requests| pacing.turn(name, Rate::new(requests, 3600)).now_or_never();
        assert!(turn("a", 2).is_some() && turn("a", 2).is_some());
        assert!(turn("a", 2).is_none());

        let mut open: Vec<_> = (0..AT_ONCE).map(|_| turn("b", 100).unwrap()).collect();
        assert!(turn("b", 100).is_none());
        open.pop();
        assert!(turn("b", 100).is_some());
    }
}
