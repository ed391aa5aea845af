//! Logs, on standard error: plain at a terminal and JSON lines elsewhere. `SASHA_LOG` sets the level.

use std::io::IsTerminal;

use tracing_subscriber::EnvFilter;

pub fn start() {
    let chosen = std::env::var("SASHA_LOG").unwrap_or_else(|_| "info".to_owned());
    // rmcp logs whole messages, and so people's text. sqlx passes on PostgreSQL's notices.
    let filter = EnvFilter::new(format!("{chosen},rmcp=off,sqlx=error"));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    if std::io::stderr().is_terminal() {
        logs.with_target(false).init()
    } else {
        logs.json().flatten_event(true).with_span_list(false).init()
    }
}
