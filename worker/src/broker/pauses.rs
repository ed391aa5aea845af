//! Until when each provider is to be left alone, by its own word to this worker or to another of the fleet.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use sasha_shared::protocol;
use tokio::time::Instant;

/// A longer pause, such as to the end of a month's quota, is cut to this, in case the operator buys more.
const LONGEST: Duration = Duration::from_hours(1);

/// The two are kept apart so that only `own` is reported. A pause that went back and forth between worker and gateway
/// would grow by the delay of each trip.
#[derive(Default)]
pub struct Pauses {
    own: Mutex<HashMap<String, Instant>>,
    fleet: Mutex<HashMap<String, Instant>>,
}

impl Pauses {
    pub fn begin(&self, provider: &str, pause: Duration) {
        let until = Instant::now() + pause.min(LONGEST);
        self.own.lock().entry(provider.to_owned()).and_modify(|known| *known = until.max(*known)).or_insert(until);
    }

    /// Takes the gateway's list for the whole fleet.
    pub fn adopt(&self, pauses: protocol::Pauses) {
        let until = |ms| Instant::now() + Duration::from_millis(ms).min(LONGEST);
        self.fleet.lock().extend(pauses.into_iter().map(|(provider, ms)| (provider, until(ms))));
    }

    pub fn left(&self, provider: &str) -> Duration {
        let until =
            [&self.own, &self.fleet].into_iter().filter_map(|pauses| pauses.lock().get(provider).copied()).max();
        until.map_or(Duration::ZERO, |until| until.saturating_duration_since(Instant::now()))
    }

    pub fn to_report(&self) -> protocol::Pauses {
        let (mut own, now) = (self.own.lock(), Instant::now());
        own.retain(|_, until| *until > now);
        own.iter().map(|(provider, until)| (provider.clone(), (*until - now).as_millis() as u64)).collect()
    }
}
