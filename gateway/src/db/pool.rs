//! A pool that makes no round trip of its own.
//!
//! sqlx's pool pings each connection when it comes back, which costs a quarter of a small read. Here a connection
//! goes back only when it is known to be idle, and is closed otherwise.

use std::time::Duration;

use deadpool::managed::{self, Metrics, Object, PoolError, QueueMode, RecycleResult};
use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, PgConnection};

use crate::error::is_disconnect;

/// A connection that sat unused for longer may have been closed by a restart or a firewall.
const TRUSTED_IDLE: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const WAIT_TIMEOUT: Duration = Duration::from_secs(10);

pub type Pool = managed::Pool<Connector>;

pub struct Connector {
    pub options: PgConnectOptions,
}

impl managed::Manager for Connector {
    type Type = PgConnection;
    type Error = sqlx::Error;

    async fn create(&self) -> sqlx::Result<PgConnection> {
        PgConnection::connect_with(&self.options).await
    }

    async fn recycle(&self, connection: &mut PgConnection, metrics: &Metrics) -> RecycleResult<sqlx::Error> {
        if metrics.last_used() > TRUSTED_IDLE {
            tokio::time::timeout(CONNECT_TIMEOUT, connection.ping()).await.map_err(|_| sqlx::Error::PoolTimedOut)??;
        }
        Ok(())
    }
}

pub fn build(options: PgConnectOptions, connections: usize) -> anyhow::Result<Pool> {
    Ok(Pool::builder(Connector { options })
        .max_size(connections)
        .queue_mode(QueueMode::Lifo)
        .runtime(deadpool::Runtime::Tokio1)
        .create_timeout(Some(CONNECT_TIMEOUT))
        .wait_timeout(Some(WAIT_TIMEOUT))
        .build()?)
}

/// Closes every connection that is not in use.
pub fn close_idle(pool: &Pool) {
    pool.retain(|_, _| false);
}

/// A connection on loan. Dropped without [`Loan::give_back`], as when its caller is cancelled, it is closed.
pub struct Loan(Option<Object<Connector>>);

impl Loan {
    pub async fn take(pool: &Pool) -> sqlx::Result<Self> {
        match pool.get().await {
            Ok(connection) => Ok(Self(Some(connection))),
            Err(PoolError::Backend(error)) => Err(error),
            Err(_) => Err(sqlx::Error::PoolTimedOut),
        }
    }

    pub fn connection(&mut self) -> &mut PgConnection {
        self.0.as_mut().expect("held until the loan ends")
    }

    pub fn peek(&self) -> &PgConnection {
        self.0.as_ref().expect("held until the loan ends")
    }

    /// Ends the loan with the result of its last statement, which says whether the connection is still good.
    pub fn give_back<T>(mut self, result: sqlx::Result<T>) -> sqlx::Result<T> {
        if !result.as_ref().is_err_and(is_disconnect) {
            self.0 = None;
        } else if let Some(pool) = self.0.as_ref().and_then(Object::pool) {
            // The others most likely went the same way.
            close_idle(&pool);
        }
        result
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(connection) = self.0.take() {
            drop(Object::take(connection));
        }
    }
}
