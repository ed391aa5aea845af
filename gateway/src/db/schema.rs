//! Setting up and upgrading the schema.

use anyhow::{Context, bail, ensure};
use sqlx::migrate::Migrator;
use sqlx::{Connection, PgConnection};

use super::Db;

/// What to do with a database that an older release set up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Older {
    Upgrade,
    Refuse,
}

fn migrator() -> Migrator {
    sqlx::migrate!()
}

/// The schema version that this program works with.
pub fn latest() -> i64 {
    migrator().iter().map(|migration| migration.version).max().unwrap_or_default()
}

/// The database's schema version, or none if it has not been set up.
pub async fn version(connection: &mut PgConnection) -> sqlx::Result<Option<i64>> {
    let exists = "SELECT EXISTS (SELECT FROM pg_class WHERE relname = '_sqlx_migrations' AND pg_table_is_visible(oid))";
    if !sqlx::query_scalar::<_, bool>(exists).fetch_one(&mut *connection).await? {
        return Ok(None);
    }
    sqlx::query_scalar("SELECT max(version) FROM _sqlx_migrations").fetch_one(connection).await
}

/// Brings the database to [`latest`], all or nothing, or says why it will not.
pub async fn prepare(db: &Db, older: Older) -> anyhow::Result<()> {
    let mut connection = db.connect_first().await?;
    let mut tx = connection.begin().await?;
    // Behind a pooler, this connection may come with a gateway's limit.
    sqlx::query("SET LOCAL statement_timeout = 0").execute(&mut *tx).await?;
    // Held to the end of the transaction, unlike sqlx's own lock, so it works behind a pooler too.
    sqlx::query("SELECT pg_advisory_xact_lock(0, 0)").execute(&mut *tx).await?;
    let latest = latest();
    match version(&mut tx).await? {
        Some(found) if found > latest => {
            bail!("the database has schema version {found}, and this sasha knows only {latest}; install a newer sasha")
        }
        Some(found) if found < latest && older == Older::Refuse => {
            bail!("the database has schema version {found}, and this sasha needs {latest}; run `sasha migrate`")
        }
        Some(found) if found == latest => {}
        _ => {
            let encoding: String = sqlx::query_scalar("SHOW server_encoding").fetch_one(&mut *tx).await?;
            ensure!(encoding == "UTF8", "the database's encoding is {encoding}; create it with ENCODING 'UTF8'");
            migrator().set_locking(false).run(&mut *tx).await.context("cannot set up the database")?;
        }
    }
    tx.commit().await?;
    Ok(connection.close().await?)
}
