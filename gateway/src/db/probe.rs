//! Asking whether the database answers, on a connection apart from the pool, which may only be busy.

use std::time::{Duration, Instant};

use futures::future::OptionFuture;
use sqlx::{Executor, PgConnection};

use super::Db;

/// The connection, and when it last answered.
pub type Probe = tokio::sync::Mutex<Option<(PgConnection, Instant)>>;

impl Db {
    /// Succeeds if the database answers, or has answered within `recently`. It sets no time limit of its own.
    pub async fn probe(&self, recently: Duration) -> sqlx::Result<()> {
        let mut probe = self.probe.lock().await;
        if probe.as_ref().is_some_and(|(_, answered)| answered.elapsed() < recently) {
            return Ok(());
        }
        // Taken out, so that a probe that fails or is given up leaves no half-used connection behind.
        let kept = OptionFuture::from(probe.take().map(|(connection, _)| ask(connection))).await;
        let connection = match kept {
            Some(Ok(connection)) => connection,
            _ => ask(self.connect().await?).await?,
        };
        *probe = Some((connection, Instant::now()));
        Ok(())
    }
}

/// A statement, because a pooler answers a connection or a ping whether or not its server is there.
async fn ask(mut connection: PgConnection) -> sqlx::Result<PgConnection> {
    connection.execute("SELECT").await?;
    Ok(connection)
}
