//! What a run has spent, has done and waits for: the meter for its tokens, and what its heartbeats carry.

use std::time::Duration;

use parking_lot::Mutex;
use sasha_shared::protocol::{Progress, Stage, Usage};
use tokio::sync::{Notify, watch};
use tokio::time::Instant;

/// A shorter wait is not worth showing.
const NOTABLE_WAIT: Duration = Duration::from_millis(500);

pub struct Tally {
    allowance: u64,
    tokens: watch::Sender<Tokens>,
    progress: Mutex<Progress>,
    waits: Mutex<Vec<(&'static str, Instant)>>,
    /// Announcements are numbered. A heartbeat covers those that were asked for before it was put together.
    asked: Mutex<u64>,
    heard: watch::Sender<u64>,
    urgent: Notify,
}

#[derive(Debug, Clone, Copy, Default)]
struct Tokens {
    spent: Usage,
    in_flight: u64,
}

pub struct Snapshot {
    pub progress: Progress,
    pub usage: Usage,
    pub tokens_in_flight: u64,
    pub announcement: u64,
}

impl Tally {
    pub fn new(allowance: u64) -> Self {
        let progress = Mutex::new(Progress { stage: Stage::Gathering, ..Progress::default() });
        let (tokens, waits, asked, heard, urgent) = Default::default();
        Self { allowance, tokens, progress, waits, asked, heard, urgent }
    }

    pub fn snapshot(&self) -> Snapshot {
        let announcement = *self.asked.lock();
        let Tokens { spent, in_flight } = *self.tokens.borrow();
        let provider = self.waits.lock().iter().find(|(_, since)| since.elapsed() > NOTABLE_WAIT).map(|wait| wait.0);
        let waiting = provider.map(|provider| format!("waiting for the rate limit of {provider}"));
        let progress = Progress { waiting, ..self.progress.lock().clone() };
        Snapshot { progress, usage: spent, tokens_in_flight: in_flight, announcement }
    }

    pub fn update_progress(&self, update: impl FnOnce(&mut Progress)) {
        update(&mut self.progress.lock());
    }

    /// Shows in the run's progress that `wait` is for a provider's rate limit, for as long as it lasts.
    pub async fn waiting_for<T>(&self, provider: &'static str, wait: impl Future<Output = T>) -> T {
        let entry = (provider, Instant::now());
        self.waits.lock().push(entry);
        let _shown = std::mem::DropGuard::new((), |()| self.waits.lock().retain(|other| *other != entry));
        wait.await
    }

    /// Returns once the gateway has taken a heartbeat with the present state.
    pub async fn announce(&self) {
        let number = {
            let mut asked = self.asked.lock();
            *asked += 1;
            *asked
        };
        self.urgent.notify_one();
        self.heard.subscribe().wait_for(|&heard| heard >= number).await.expect("the sender is in self");
    }

    pub async fn wants_heartbeat(&self) {
        self.urgent.notified().await;
    }

    pub fn heard(&self, announcement: u64) {
        self.heard.send_replace(announcement);
    }

    pub fn tokens_left(&self) -> u64 {
        self.allowance.saturating_sub(self.tokens.borrow().spent.total())
    }

    /// Sets `ceiling` tokens aside for a call, if there are so many. It waits while calls under way hold them.
    pub async fn reserve(&self, ceiling: u64) -> Option<Reservation<'_>> {
        let mut changes = self.tokens.subscribe();
        loop {
            let reserved = self.tokens.send_if_modified(|tokens| {
                let fits = tokens.spent.total().saturating_add(tokens.in_flight + ceiling) <= self.allowance;
                tokens.in_flight += if fits { ceiling } else { 0 };
                fits
            });
            if reserved {
                return Some(Reservation { tally: self, ceiling, cost: Usage::default() });
            }
            if self.tokens_left() < ceiling {
                return None;
            }
            changes.changed().await.expect("the sender is in self");
        }
    }
}

/// Tokens set aside for one call. When it is dropped, also in the middle of the call, `cost` is charged.
pub struct Reservation<'a> {
    tally: &'a Tally,
    ceiling: u64,
    pub cost: Usage,
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.tally.tokens.send_modify(|tokens| {
            tokens.in_flight -= self.ceiling;
            tokens.spent.input_tokens += self.cost.input_tokens;
            tokens.spent.output_tokens += self.cost.output_tokens;
        });
    }
}

#[cfg(test)]
mod tests {
    use std::pin::pin;

    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_call_waits_for_tokens_in_flight_and_is_refused_when_they_were_spent() {
        for (spent, fits) in [(400, true), (401, false)] {
            let tally = Tally::new(1000);
            let mut first = tally.reserve(600).await.unwrap();
            let mut second = pin!(tally.reserve(600));
            assert!(second.as_mut().now_or_never().is_none());
            first.cost.input_tokens = spent;
            drop(first);
            assert_eq!(second.await.is_some(), fits);
            assert_eq!((tally.snapshot().usage.total(), tally.snapshot().tokens_in_flight), (spent, 0));
        }
    }
}
