//! Logs, on standard error: plain at a terminal and JSON lines elsewhere. `SASHA_LOG` sets the level.

use std::io::IsTerminal;

use tracing_subscriber::EnvFilter;

#[derive(Debug, thiserror::Error)]
#[error("SASHA_LOG is not a log filter, such as `debug` or `info,sasha_gateway=debug`")]
pub struct BadFilter(#[from] tracing_subscriber::filter::ParseError);

/// `silenced` holds filters for the libraries that would log people's text. They override `SASHA_LOG`.
pub fn start(silenced: &str) -> Result<(), BadFilter> {
    let chosen = std::env::var("SASHA_LOG").ok().filter(|chosen| !chosen.trim().is_empty());
    let filter = EnvFilter::try_new(format!("{},{silenced}", chosen.as_deref().unwrap_or("info").trim()))?;
    // Reporting that a line could not be written would panic once the terminal is gone.
    let logs =
        tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).log_internal_errors(false);
    if std::io::stderr().is_terminal() {
        logs.with_target(false).init();
    } else {
        logs.json().flatten_event(true).with_span_list(false).init();
    }
    Ok(())
}
