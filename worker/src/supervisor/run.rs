//! One attempt from its claim to its delivery: the lease is kept, the deadline is met, and what is done is handed in.

use std::sync::Arc;
use std::time::Duration;

use sasha_shared::protocol::{self, Assignment, Delivery, Ending, Heartbeat, Lease, Private};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::Supervisor;
use super::gateway::{CallError, Persistence};
use super::session::{self, Outcome};
use crate::broker::Tally;

/// Progress and a cancellation ride on heartbeats, so they come more often than the lease needs.
const LONGEST_HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
/// The gateway alone decides that a lease is lost, and forgives its own absence. So it is tried this much longer.
const PATIENCE_PAST_LEASE: Duration = Duration::from_mins(2);
/// The researcher is stopped a tenth of the time early, within these bounds, to leave time for the delivery.
const DELIVERY_TIME: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(15));
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(20);

/// What the parts of an attempt share.
pub struct Run {
    pub supervisor: Arc<Supervisor>,
    pub assignment: Assignment,
    pub tally: Tally,
    /// When the researcher is stopped.
    pub deadline: Instant,
}

/// How the research ended, unless the lease was lost first.
pub async fn attempt(supervisor: Arc<Supervisor>, assignment: Assignment) -> Option<Ending> {
    let (started, time) = (Instant::now(), Duration::from_millis(assignment.timeout_ms));
    let deadline = started + time.saturating_sub((time / 10).clamp(DELIVERY_TIME.0, DELIVERY_TIME.1));
    supervisor.outside.pauses.adopt(assignment.pauses.clone());
    tracing::info!(documents = assignment.wanted.len(), tokens = assignment.token_allowance, "claimed a run");
    let run = Arc::new(Run { supervisor, tally: Tally::new(assignment.token_allowance), assignment, deadline });

    // A task of its own, so that no slow step of the session can cost the lease.
    let mut lease = AbortOnDropHandle::new(tokio::spawn(run.clone().keep_lease().in_current_span()));
    let outcome = tokio::select! {
           outcome = session::research(&run) => outcome,
           Ok(reason) = &mut lease => {
    tracing::warn!(%reason, "gave up a run");
    return None;
    }
       };
    let delivery = run.delivery(outcome);
    let Delivery { ending, usage, .. } = delivery;
    let (pages, documents) = (delivery.progress.pages_read, delivery.drafts.len());
    match run.deliver(delivery).await {
        Ok(()) => {
            let milliseconds = started.elapsed().as_millis() as u64;
            tracing::info!(?ending, pages, documents, tokens = usage.total(), milliseconds, "delivered a run");
        }
        Err(reason) => tracing::warn!(%reason, "a delivery was not taken"),
    }
    Some(ending)
}

impl Run {
    /// Returns only when the run cannot go on.
    async fn keep_lease(self: Arc<Self>) -> CallError {
        let Supervisor { gateway, outside, .. } = &*self.supervisor;
        let interval = (self.lease_time() / 4).min(LONGEST_HEARTBEAT_INTERVAL);
        loop {
            let _ = tokio::time::timeout(interval, self.tally.wants_heartbeat()).await;
            let mut announcement = 0;
            let heartbeat = || {
                let now = self.tally.snapshot();
                announcement = now.announcement;
                let (progress, usage, tokens_in_flight) = (now.progress, now.usage, now.tokens_in_flight);
                Heartbeat { lease: self.lease(), progress, usage, tokens_in_flight, pauses: outside.pauses.to_report() }
            };
            match gateway.call_with(protocol::HEARTBEAT_PATH, heartbeat, self.persistence()).await {
                Ok(pauses) => outside.pauses.adopt(pauses),
                Err(reason) => return reason,
            }
            self.tally.heard(announcement);
        }
    }

    pub async fn private(&self) -> Result<Private, CallError> {
        let persistence = Persistence { each_try: DELIVERY_TIMEOUT, ..self.persistence() };
        self.supervisor.gateway.call(protocol::PRIVATE_PATH, &self.lease(), persistence).await
    }

    fn delivery(&self, Outcome { ending, drafts, inconsistencies, warnings }: Outcome) -> Delivery {
        let now = self.tally.snapshot();
        Delivery {
            lease: self.lease(),
            ending,
            drafts,
            inconsistencies,
            warnings,
            progress: now.progress,
            usage: now.usage,
        }
    }

    async fn deliver(&self, delivery: Delivery) -> Result<(), CallError> {
        let persistence = Persistence { each_try: DELIVERY_TIMEOUT, ..self.persistence() };
        let gateway = &self.supervisor.gateway;
        match gateway.call(protocol::DELIVER_PATH, &delivery, persistence).await {
            Err(CallError::Malformed(reason)) => {
                tracing::error!(reason, "the gateway could not use a delivery; ending the run as failed");
                let (drafts, warnings) = Default::default();
                let failure = Delivery { ending: Ending::Internal, drafts, warnings, inconsistencies: 0, ..delivery };
                gateway.call(protocol::DELIVER_PATH, &failure, persistence).await
            }
            answer => answer,
        }
    }

    /// Quick enough that a replica which has stopped answering leaves time to reach another within the lease.
    fn persistence(&self) -> Persistence {
        let lease = self.lease_time();
        let (each_try, longest_pause) = (lease / 3, (lease / 4).min(Duration::from_secs(2)));
        Persistence { each_try, longest_pause, in_all: lease + PATIENCE_PAST_LEASE }
    }

    fn lease(&self) -> Lease {
        self.assignment.lease
    }

    fn lease_time(&self) -> Duration {
        Duration::from_millis(self.assignment.lease_ms)
    }
}
