//! A real instance in one line: its own database, a gateway process, and a client for each person.
//!
//! ```ignore
//! let sasha = Sasha::start().await;
//! let ann = sasha.member("ann").await;
//! ann.write("notes/plan.md", "text").await;
//! ```

// Two test binaries share it, and neither uses every part.
#![allow(dead_code, unused_imports)]

mod client;
mod database;
mod instance;
mod process;

use std::time::{Duration, Instant};

pub use self::client::{Client, LEGACY, MODERN, events};
pub use self::database::Database;
pub use self::instance::Sasha;
pub use self::process::{Gateway, Process};

pub const SASHA: &str = env!("CARGO_BIN_EXE_sasha");
pub const WORKER: &str = env!("CARGO_BIN_EXE_sasha-worker");

/// A fresh id for an operation, a run or an idempotency key.
pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// An HTTP client that follows no redirect and uses no proxy.
pub fn http() -> reqwest::Client {
    sasha_shared::http::client().no_proxy().tls_certs_only([]).build().unwrap()
}

/// Looks again until `look` gives something. The limit is only there to end a test that has failed.
pub async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_mins(2);
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

/// `base` with the fields of `changes` put over it.
pub fn with(mut base: serde_json::Value, changes: serde_json::Value) -> serde_json::Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}
