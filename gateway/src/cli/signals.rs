//! The signals that ask a command to stop. It gets to leave the private cluster and remove its drafts first.

use anyhow::Context;
use futures::future::select_all;
use nix::sys::signal::{self as raw, SigHandler, Signal};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// Cancelled at Ctrl-C, at SIGTERM, or when the terminal closes.
pub fn stop_on_signal() -> std::io::Result<CancellationToken> {
    let mut signals = vec![signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
    // SAFETY: ignoring runs no code, and the handler that is returned is only compared.
    let under_nohup = matches!(unsafe { raw::signal(Signal::SIGHUP, SigHandler::SigIgn) }?, SigHandler::SigIgn);
    if !under_nohup {
        signals.push(signal(SignalKind::hangup())?);
    }
    let stop = CancellationToken::new();
    let guard = stop.clone().drop_guard();
    tokio::spawn(async move {
        select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
        drop(guard);
    });
    Ok(stop)
}

/// For work that can take long, and that never blocks its thread for long. `left` says what a stop leaves behind.
pub async fn until_stopped<T, E>(left: &str, work: impl Future<Output = Result<T, E>>) -> anyhow::Result<T>
where
    anyhow::Error: From<E>,
{
    Ok(stop_on_signal()?.run_until_cancelled(work).await.with_context(|| format!("stopped; {left}"))??)
}
