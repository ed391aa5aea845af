//! PostgreSQL: connections, transactions, migrations, notifications and the private cluster.

pub mod cluster;
mod executor;
mod hints;
mod pool;
mod programs;
pub mod schema;
mod transaction;

use std::sync::Arc;

use anyhow::Context;
use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;

pub use self::hints::{Watch, notify};
pub use self::programs::Programs;
pub use self::transaction::Tx;

/// The database. `&Db` is a sqlx executor that runs each statement on a pooled connection.
#[derive(Clone)]
pub struct Db {
    pool: pool::Pool,
    hints: Arc<hints::Hints>,
}

impl Db {
    /// Connections are made as they are needed, up to `connections`.
    pub fn new(url: &str, connections: usize) -> anyhow::Result<Self> {
        let options: PgConnectOptions =
            url.parse().context("SASHA_DATABASE_URL is not a URL of the form postgres://USER@HOST/DATABASE")?;
        // Statements are never logged by sqlx: the text of some holds the names of users' columns.
        let options = options.application_name("sasha").statement_cache_capacity(256).disable_statement_logging();
        Ok(Self { pool: pool::build(options, connections)?, hints: Arc::default() })
    }
}

impl std::fmt::Debug for Db {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Db")
    }
}
