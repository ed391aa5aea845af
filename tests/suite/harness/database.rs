//! A database for each test, in one private cluster that lasts as long as the test binary.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

use super::SASHA;

/// The child keeps the cluster up until its standard input closes, which it does however this process ends.
static CLUSTER: LazyLock<(String, Child)> = LazyLock::new(|| {
    let mut holder = Command::new(SASHA)
        .args(["with-database", "sh", "-c", "echo \"$SASHA_DATABASE_URL\"; exec cat"])
        .env_remove("SASHA_DATABASE_URL")
        .env("SASHA_DATA_DIR", format!("{}/cluster", env!("CARGO_TARGET_TMPDIR")))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let url = BufReader::new(holder.stdout.take().unwrap()).lines().next().expect("the cluster starts").unwrap();
    (url, holder)
});

pub struct Database {
    /// In the shared cluster.
    name: Option<String>,
    pub url: String,
}

impl Database {
    pub async fn create() -> Self {
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        administer(format!("CREATE DATABASE {name}")).await.unwrap();
        Self { url: CLUSTER.0.replacen("///postgres?", &format!("///{name}?"), 1), name: Some(name) }
    }

    /// One that the test looks after itself.
    pub fn elsewhere(url: &str) -> Self {
        Self { name: None, url: url.to_owned() }
    }

    /// For what no door can do, such as holding a lock or moving a clock.
    pub async fn connect(&self) -> PgConnection {
        PgConnection::connect(&self.url).await.unwrap()
    }

    pub async fn execute(&self, sql: &str) {
        self.connect().await.execute(AssertSqlSafe(sql)).await.unwrap();
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let Some(name) = &self.name else { return };
        let sql = format!("DROP DATABASE {name} WITH (FORCE)");
        // On a thread of its own, because a drop cannot wait in the test's runtime.
        let dropper = std::thread::spawn(|| {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(administer(sql))
        });
        let _ = dropper.join();
    }
}

async fn administer(sql: String) -> sqlx::Result<()> {
    let mut connection = PgConnection::connect(&CLUSTER.0).await?;
    connection.execute(AssertSqlSafe(sql)).await?;
    connection.close().await
}
