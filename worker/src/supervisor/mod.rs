//! The worker's own life: it checks its sandbox, reports, claims runs while it has slots, and drains when told to stop.

mod gateway;
mod run;
mod session;

use std::sync::Arc;
use std::time::Duration;

use anyhow::bail;
use parking_lot::Mutex;
use sasha_shared::protocol::{self, Assignment, Claim, Ending, SandboxState, WorkerReport};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;
use uuid::Uuid;

pub use self::gateway::Gateway;
use self::gateway::{CallError, Persistence};
use crate::broker::Outside;
use crate::sandbox::{self, NEWEST_LANDLOCK_ABI};

const REPORT_INTERVAL: Duration = Duration::from_secs(protocol::REPORT_SECONDS);
/// A gateway that is shutting down answers claims at once, with nothing.
const CLAIM_SPACING: Duration = Duration::from_millis(200);
const BRIEFLY: Persistence = Persistence::once(Duration::from_secs(5));
const UNTIL_CLAIMED: Persistence = Persistence {
    each_try: Duration::from_secs(protocol::CLAIM_WAIT_SECONDS + 10),
    longest_pause: Duration::from_secs(2),
    in_all: Duration::MAX,
};

pub struct Supervisor {
    id: Uuid,
    gateway: Gateway,
    outside: Outside,
    slots: u32,
    sandbox: Mutex<SandboxState>,
    runs: TaskTracker,
    draining: CancellationToken,
    /// Something has changed that the gateway should hear of before the next regular report.
    changed: Notify,
}

impl Supervisor {
    pub fn new(gateway: Gateway, outside: Outside, slots: u32) -> Arc<Self> {
        let sandbox = Mutex::new(SandboxState::Failed { reason: "it has not been checked yet".to_owned() });
        let (runs, draining, changed) = Default::default();
        Arc::new(Self { id: Uuid::new_v4(), gateway, outside, slots, sandbox, runs, draining, changed })
    }

    /// Works until it has drained. A second signal stops it at once.
    pub async fn serve(self: Arc<Self>, exit_with_stdin: bool) -> anyhow::Result<()> {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let mut next_signal = async || tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} };
        let second_signal = async {
            next_signal().await;
            tracing::info!(runs = self.runs.len(), "finishing the runs under way; another signal stops them");
            self.draining.cancel();
            next_signal().await;
        };
        if exit_with_stdin {
            self.drain_when_stdin_closes();
        }
        sandbox::remove_leftover_folders();
        self.check_sandbox().await;
        let work = async {
            let claimed = self.claim_runs().await;
            self.draining.cancel();
            self.runs.close();
            self.runs.wait().await;
            claimed
        };
        tokio::select! {
            claimed = work => claimed?,
            () = self.keep_reporting() => {}
            () = second_signal => bail!("stopped with {} runs unfinished", self.runs.len()),
        }
        self.send_report().await;
        tracing::info!("stopped");
        Ok(())
    }

    /// The pipe closes when the gateway ends, however it ends. Runs go on only as long as a gateway answers.
    fn drain_when_stdin_closes(&self) {
        let (draining, orphaned) = (self.draining.clone(), self.gateway.orphaned.clone());
        // Not on the runtime, which could not shut down while the read blocks.
        std::thread::spawn(move || {
            let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
            orphaned.cancel();
            draining.cancel();
        });
    }

    async fn check_sandbox(&self) {
        let verdict = sandbox::self_check(NEWEST_LANDLOCK_ABI, None, None).await.and_then(|report| report.verdict());
        let state = match verdict {
            Ok(landlock_abi) => SandboxState::Ready { landlock_abi },
            Err(error) => SandboxState::Failed { reason: format!("{error:#}") },
        };
        if std::mem::replace(&mut *self.sandbox.lock(), state.clone()) == state {
            return;
        }
        match state {
            SandboxState::Ready { landlock_abi } => {
                let (worker, model) = (self.id.to_string(), self.outside.model_name());
                tracing::info!(worker, landlock_abi, slots = self.slots, model, "ready for runs");
            }
            SandboxState::Failed { reason } => {
                tracing::error!(reason, "the sandbox failed its check; claiming no runs")
            }
        }
    }

    async fn sandbox_ready(&self) {
        while matches!(*self.sandbox.lock(), SandboxState::Failed { .. }) {
            tokio::time::sleep(REPORT_INTERVAL).await;
            self.check_sandbox().await;
        }
    }

    async fn claim_runs(self: &Arc<Self>) -> Result<(), CallError> {
        let slots = Arc::new(Semaphore::new(self.slots as usize));
        while let Some(Ok(slot)) = self.draining.run_until_cancelled(slots.clone().acquire_owned()).await
            && self.draining.run_until_cancelled(self.sandbox_ready()).await.is_some()
        {
            let (fence, earliest_next) = (Uuid::new_v4(), Instant::now() + CLAIM_SPACING);
            let claim = || Claim { worker: self.report(), fence };
            let wait = self.gateway.call_with(protocol::CLAIM_PATH, claim, UNTIL_CLAIMED);
            let assignment = match self.draining.run_until_cancelled(wait).await {
                Some(Err(CallError::Away(_))) => None,
                Some(answer) => answer?,
                // The gateway may have given the dropped claim a run just now. Asked again, it answers at once.
                None => self.gateway.call(protocol::CLAIM_PATH, &claim(), BRIEFLY).await.unwrap_or(None),
            };
            match assignment {
                Some(assignment) => self.start(assignment, slot),
                None => tokio::time::sleep_until(earliest_next).await,
            }
        }
        self.changed.notify_one();
        Ok(())
    }

    fn start(self: &Arc<Self>, assignment: Assignment, slot: OwnedSemaphorePermit) {
        let span = tracing::info_span!("run", execution_id = %assignment.lease.execution_id);
        let this = self.clone();
        let run = self.runs.spawn(run::attempt(this.clone(), assignment).instrument(span));
        self.changed.notify_one();
        tokio::spawn(async move {
            let ending = run.await.inspect_err(|error| tracing::error!(%error, "a run's supervision failed"));
            // A machine that has gone wrong, as with a full disk, would otherwise fail every run in the queue.
            if matches!(ending, Ok(Some(Ending::Internal)) | Err(_)) {
                this.check_sandbox().await;
            }
            drop(slot);
            this.changed.notify_one();
            tokio::task::spawn_blocking(sandbox::remove_leftover_folders);
        });
    }

    async fn keep_reporting(&self) {
        loop {
            self.send_report().await;
            let _ = tokio::time::timeout(REPORT_INTERVAL, self.changed.notified()).await;
        }
    }

    async fn send_report(&self) {
        match self.gateway.call(protocol::REPORT_PATH, &self.report(), BRIEFLY).await {
            Ok(pauses) => self.outside.pauses.adopt(pauses),
            Err(error) => tracing::debug!(%error, "a report was not taken"),
        }
    }

    fn report(&self) -> WorkerReport {
        WorkerReport {
            id: self.id,
            host: nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            slots: self.slots,
            busy: self.runs.len() as u32,
            draining: self.draining.is_cancelled(),
            sandbox: self.sandbox.lock().clone(),
            model: self.outside.model_name(),
            pauses: self.outside.pauses.to_report(),
        }
    }
}
