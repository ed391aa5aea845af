//! LISTEN and NOTIFY as hints that something is worth another look.
//!
//! A hint can be lost, and behind a transaction pooler all are, so every wait also ends after a time.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use sqlx::PgExecutor;
use sqlx::postgres::{PgListener, PgPoolOptions};
use tokio::sync::watch;

use super::Db;

const CHANNEL: &str = "sasha";
const RECONNECT_PAUSE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Hints {
    topics: Mutex<HashMap<String, watch::Sender<()>>>,
}

/// Tells every gateway that watches `topic`, when the transaction commits. It takes a global lock at commit, so
/// keep it off hot paths.
pub async fn notify(executor: impl PgExecutor<'_>, topic: &str) -> sqlx::Result<()> {
    sqlx::query("SELECT pg_notify($1, $2)").bind(CHANNEL).bind(topic).execute(executor).await.map(drop)
}

impl Db {
    /// Start to watch before the first look, so that a change between the two is not missed.
    pub fn watch(&self, topic: impl Into<String>) -> Watch {
        let topic = topic.into();
        let receiver = self.hints.topics.lock().entry(topic.clone()).or_default().subscribe();
        Watch { hints: self.hints.clone(), topic, receiver: Some(receiver) }
    }

    /// Passes hints on to this process's watchers, for as long as it is polled.
    pub async fn listen(&self) -> ! {
        loop {
            if let Err(error) = self.listen_until_lost().await {
                tracing::debug!("cannot listen for notifications: {error}");
            }
            super::pool::close_idle(&self.pool);
            tokio::time::sleep(RECONNECT_PAUSE).await;
        }
    }

    async fn listen_until_lost(&self) -> sqlx::Result<()> {
        if self.is_behind_transaction_pooler().await? {
            tracing::warn!("behind a pooler in transaction mode LISTEN does not work, so every wait is a poll");
            return std::future::pending().await;
        }
        let own = PgPoolOptions::new().max_connections(1).max_lifetime(None).idle_timeout(None);
        let mut listener =
            PgListener::connect_with(&own.connect_lazy_with(self.pool.manager().options.clone())).await?;
        listener.eager_reconnect(false);
        listener.listen(CHANNEL).await?;
        // Anything may have happened while nobody listened.
        self.hints.topics.lock().values().for_each(|topic| topic.send_replace(()));
        while let Some(notification) = listener.try_recv().await? {
            if let Some(topic) = self.hints.topics.lock().get(notification.payload()) {
                topic.send_replace(());
            }
        }
        Ok(())
    }
}

pub struct Watch {
    hints: Arc<Hints>,
    topic: String,
    receiver: Option<watch::Receiver<()>>,
}

impl Watch {
    /// Returns at the next hint, or after `poll` at the latest.
    pub async fn next(&mut self, poll: Duration) {
        if let Some(receiver) = &mut self.receiver {
            let _ = tokio::time::timeout(poll, receiver.changed()).await;
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // The receiver goes under the lock, so that the last watcher knows that it is the last.
        let mut topics = self.hints.topics.lock();
        self.receiver = None;
        if topics.get(&self.topic).is_some_and(watch::Sender::is_closed) {
            topics.remove(&self.topic);
        }
    }
}
