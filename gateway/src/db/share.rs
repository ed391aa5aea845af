//! A cap on the connections that one person's requests hold, so that some are always left for the others.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Db;
use super::pool::WAIT_TIMEOUT;

tokio::task_local! {
    static CURRENT: Share;
}

#[derive(Clone)]
pub struct Share(Arc<Semaphore>);

impl Db {
    /// A share of all connections but an eighth: one busy person still gets nearly all that the database can do.
    pub fn share(&self) -> Share {
        let connections = self.pool.status().max_size;
        Share(Arc::new(Semaphore::new((connections - connections.div_ceil(8)).max(1))))
    }
}

impl Share {
    /// The share that the running work is in. Outside any, one with no limit.
    pub fn current() -> Self {
        CURRENT.try_with(Self::clone).unwrap_or_else(|_| Self(Arc::new(Semaphore::new(Semaphore::MAX_PERMITS))))
    }

    /// Runs `work` with each connection that it takes counted against this share.
    pub fn scope<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        CURRENT.scope(self.clone(), work)
    }
}

/// Waits until the current share has room for a connection. Work outside any share does not wait.
pub(super) async fn take_turn() -> sqlx::Result<Option<OwnedSemaphorePermit>> {
    let Ok(share) = CURRENT.try_with(|share| share.0.clone()) else { return Ok(None) };
    let turn = tokio::time::timeout(WAIT_TIMEOUT, share.acquire_owned()).await;
    turn.map(Result::ok).map_err(|_| sqlx::Error::PoolTimedOut)
}
