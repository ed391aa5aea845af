//! A pool that makes no round trip of its own.
//!
//! sqlx's pool pings each connection when it comes back, which costs a quarter of a small read. Here a connection
//! goes back only when it is known to be idle, and is closed otherwise.

use std::time::Duration;

use deadpool::managed::{self, Metrics, Object, PoolError, QueueMode, RecycleResult};
use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use tokio::sync::OwnedSemaphorePermit;

use crate::error::is_disconnect;

/// A connection that sat unused for longer may have been closed by a restart or a firewall.
const TRUSTED_IDLE: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
pub const WAIT_TIMEOUT: Duration = Duration::from_secs(10);

pub type Pool = managed::Pool<Connector>;

#[derive(Clone, Copy)]
pub struct Limits {
    pub connections: usize,
    /// The longest that a statement may take, and that a transaction may hold its locks with no statement, as one
    /// of a frozen gateway would.
    pub query_seconds: Option<u32>,
}

impl Limits {
    pub const FOR_COMMANDS: Self = Self { connections: 4, query_seconds: None };
}

pub struct Connector {
    pub options: PgConnectOptions,
    query_seconds: Option<u32>,
}

impl managed::Manager for Connector {
    type Type = PgConnection;
    type Error = sqlx::Error;

    async fn create(&self) -> sqlx::Result<PgConnection> {
        let mut connection = PgConnection::connect_with(&self.options).await?;
        if let Some(seconds) = self.query_seconds {
            // The last one ends a statement whose client has hung up, which no share would count any more.
            let limits = format!(
                "SET statement_timeout = '{seconds}s'; SET idle_in_transaction_session_timeout = '{seconds}s';
                 SET client_connection_check_interval = '1s'"
            );
            connection.execute(AssertSqlSafe(limits)).await?;
        }
        Ok(connection)
    }

    async fn recycle(&self, connection: &mut PgConnection, metrics: &Metrics) -> RecycleResult<sqlx::Error> {
        if metrics.last_used() > TRUSTED_IDLE {
            tokio::time::timeout(CONNECT_TIMEOUT, connection.ping()).await.map_err(|_| sqlx::Error::PoolTimedOut)??;
        }
        Ok(())
    }
}

pub fn build(options: PgConnectOptions, limits: Limits) -> anyhow::Result<Pool> {
    Ok(Pool::builder(Connector { options, query_seconds: limits.query_seconds })
        .max_size(limits.connections)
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
pub struct Loan {
    connection: Option<Object<Connector>>,
    _turn: Option<OwnedSemaphorePermit>,
}

impl Loan {
    pub async fn take(pool: &Pool) -> sqlx::Result<Self> {
        let turn = super::share::take_turn().await?;
        match pool.get().await {
            Ok(connection) => Ok(Self { connection: Some(connection), _turn: turn }),
            Err(PoolError::Backend(error)) => Err(error),
            Err(_) => Err(sqlx::Error::PoolTimedOut),
        }
    }

    pub fn connection(&mut self) -> &mut PgConnection {
        self.connection.as_mut().expect("held until the loan ends")
    }

    pub fn peek(&self) -> &PgConnection {
        self.connection.as_ref().expect("held until the loan ends")
    }

    /// Ends the loan with the result of its last statement, which says whether the connection is still good.
    pub fn give_back<T>(mut self, result: sqlx::Result<T>) -> sqlx::Result<T> {
        if !result.as_ref().is_err_and(is_disconnect) {
            self.connection = None;
        } else if let Some(pool) = self.connection.as_ref().and_then(Object::pool) {
            // The others most likely went the same way.
            close_idle(&pool);
        }
        result
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            drop(Object::take(connection));
        }
    }
}
