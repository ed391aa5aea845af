//! Noticing a pooler in transaction mode, behind which a connection has no session of its own.

use sqlx::{Connection, Row};

use super::Db;

const ROUNDS: usize = 4;

impl Db {
    /// Whether two connections share server processes. Without such a pooler each keeps one, and not the other's.
    pub async fn is_behind_transaction_pooler(&self) -> sqlx::Result<bool> {
        let mut connections = [self.connect().await?, self.connect().await?];
        let mut seen = Vec::new();
        for turn in 0..2 * ROUNDS {
            // Unprepared, so that it works behind a pooler that cannot keep prepared statements.
            let row = sqlx::raw_sql("SELECT pg_backend_pid()").fetch_one(&mut connections[turn % 2]).await?;
            seen.push(row.try_get::<i32, _>(0)?);
        }
        for connection in connections {
            connection.close().await?;
        }
        Ok(seen[0] == seen[1] || seen != seen[..2].repeat(ROUNDS))
    }
}
