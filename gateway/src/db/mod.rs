//! PostgreSQL: connections, transactions, migrations, notifications and the private cluster.

pub mod backup;
pub mod cluster;
mod executor;
mod hints;
pub mod libpq;
mod pool;
mod pooler;
mod probe;
mod programs;
pub mod schema;
mod share;
mod transaction;

use std::sync::Arc;

use anyhow::{Context, anyhow};
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection, PgConnection};

pub use self::hints::{Watch, notify};
pub use self::pool::Limits;
pub use self::programs::Programs;
pub use self::share::Share;
pub use self::transaction::Tx;

/// The database. `&Db` is a sqlx executor that runs each statement on a pooled connection.
#[derive(Clone)]
pub struct Db {
    pool: pool::Pool,
    hints: Arc<hints::Hints>,
    probe: Arc<probe::Probe>,
}

impl Db {
    /// Connections are made as they are needed.
    pub fn new(url: &str, limits: Limits) -> anyhow::Result<Self> {
        let options: PgConnectOptions =
            url.parse().context("SASHA_DATABASE_URL is not a URL of the form postgres://USER@HOST/DATABASE")?;
        // Statements are never logged by sqlx: the text of some holds the names of users' columns.
        let options = options.application_name("sasha").statement_cache_capacity(256).disable_statement_logging();
        // PgBouncer refuses this parameter, and PostgreSQL's default loses no digit.
        let options = options.extra_float_digits(None);
        Ok(Self { pool: pool::build(options, limits)?, hints: Arc::default(), probe: Arc::default() })
    }

    /// A connection outside the pool, with none of its limits.
    async fn connect(&self) -> sqlx::Result<PgConnection> {
        PgConnection::connect_with(&self.pool.manager().options).await
    }

    /// The same for a command's first, whose failure the operator reads.
    async fn connect_first(&self) -> anyhow::Result<PgConnection> {
        self.connect().await.map_err(|error| match error.as_database_error() {
            Some(refusal) => anyhow!("cannot connect to the database: {}; check SASHA_DATABASE_URL", refusal.message()),
            None => anyhow!(
                "cannot connect to the database: {error}; check SASHA_DATABASE_URL and that PostgreSQL is running"
            ),
        })
    }
}

impl std::fmt::Debug for Db {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Db")
    }
}
