//! Running Sasha as a fleet: limits, metrics, backups, outages and faults.

mod backup;
mod doctor;
mod faults;
mod housekeeping;
mod limits;
mod metrics;
mod outage;
mod pgbouncer;
mod postgres;
mod relay;
mod traffic;

use crate::harness::{Database, Gateway, Sasha, http};

/// An instance on a database that the test has prepared, with its settings as they are.
async fn serve(database: Database) -> Sasha {
    Sasha { gateway: Gateway::spawn(&mut Sasha::command_on(&database), &[]).await, database }
}

/// The same, with writing and research turned on.
async fn serve_at(url: &str) -> Sasha {
    let sasha = serve(Database::elsewhere(url)).await;
    sasha.set("writing.home", "true").await;
    sasha.set("research.enabled", "true").await;
    sasha
}

async fn probe(sasha: &Sasha, path: &str) -> u16 {
    http().get(format!("{}{path}", sasha.url())).send().await.unwrap().status().as_u16()
}

async fn count(sasha: &Sasha, sql: &str) -> i64 {
    sqlx::query_scalar(sqlx::AssertSqlSafe(sql)).fetch_one(&mut sasha.database.connect().await).await.unwrap()
}
