//! The workers' API: JSON over HTTP POST, with a worker token as the bearer.
//!
//! A worker claims a run, keeps its lease with heartbeats, asks for the private material once the web is closed,
//! and delivers. Any reply other than 2xx has a [`Problem`] as its body. 401 is a bad token, 409 a lost lease (stop
//! the run), 426 another [`VERSION`]; a 5xx or no reply is worth a retry, and every call may be repeated.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::brain::BrainDoc;
use crate::identity::Identity;

/// Goes up when a message changes in a way that the other side cannot read.
pub const VERSION: u32 = 1;
/// The header that carries [`VERSION`] in each request.
pub const VERSION_HEADER: &str = "sasha-protocol";

/// [`WorkerReport`] → [`Pauses`]. Sent every [`REPORT_SECONDS`], by a worker that cannot claim too.
pub const REPORT_PATH: &str = "/fleet/report";
/// [`Claim`] → an [`Assignment`], or `null` when the wait ends with no run.
pub const CLAIM_PATH: &str = "/fleet/claim";
/// [`Heartbeat`] → [`Pauses`].
pub const HEARTBEAT_PATH: &str = "/fleet/heartbeat";
/// [`Lease`] → [`Private`].
pub const PRIVATE_PATH: &str = "/fleet/private";
/// [`Delivery`] → `null`.
pub const DELIVER_PATH: &str = "/fleet/deliver";

/// How often a worker reports. One that misses three reports is not live.
pub const REPORT_SECONDS: u64 = 10;
/// The longest that a claim waits for a run.
pub const CLAIM_WAIT_SECONDS: u64 = 25;
/// The largest draft that the gateway takes.
pub const MAX_DRAFT_BYTES: usize = 128 * 1024;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Problem {
    pub message: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WorkerReport {
    /// Made anew at each start of the process.
    pub id: Uuid,
    pub host: String,
    pub version: String,
    pub slots: u32,
    pub busy: u32,
    /// It claims no more runs: it is finishing the ones that it has, or has stopped.
    pub draining: bool,
    pub sandbox: SandboxState,
    /// The model's name, if one is configured.
    pub model: Option<String>,
    /// Waits that providers have asked this worker for.
    pub pauses: Pauses,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum SandboxState {
    Ready { landlock_abi: u32 },
    Failed { reason: String },
}

/// For each paused provider, the milliseconds that are left. Durations, because machines' clocks differ.
pub type Pauses = BTreeMap<String, u64>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Claim {
    pub worker: WorkerReport,
    /// Chosen by the worker, and the fence of the lease that this claim gets. A claim that is repeated because its
    /// reply was lost gets the same run again.
    pub fence: Uuid,
}

/// The right to work on one attempt. It is good for that run's brain alone, and only until it is lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    pub execution_id: Uuid,
    pub fence: Uuid,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Assignment {
    pub lease: Lease,
    pub identity: Identity,
    /// The documents to draft: all seven but those that an earlier attempt created.
    pub wanted: Vec<BrainDoc>,
    /// The most model tokens that this attempt may spend, input and output together.
    pub token_allowance: u64,
    /// The delivery must arrive within this time of the claim.
    pub timeout_ms: u64,
    /// The lease is lost after this long without a heartbeat.
    pub lease_ms: u64,
    pub pauses: Pauses,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Heartbeat {
    pub lease: Lease,
    pub progress: Progress,
    /// All that the attempt has spent so far.
    pub usage: Usage,
    /// The most that model calls now under way can cost. It is charged if the worker goes away.
    pub tokens_in_flight: u64,
    pub pauses: Pauses,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl Usage {
    pub fn total(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    pub stage: Stage,
    pub pages_read: u32,
    pub documents_drafted: u32,
    /// What the run waits for, in words for its owner.
    pub waiting: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    Queued,
    Gathering,
    Drafting,
    Finished,
}

/// What a run may see only after the web is closed to it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Private {
    pub owner_notes: Option<String>,
    /// The documents directly in the brain's folder by file name, capped in size, without receipts and suggestions.
    pub documents: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Delivery {
    pub lease: Lease,
    pub ending: Ending,
    /// Only documents that were finished in full.
    pub drafts: BTreeMap<BrainDoc, String>,
    pub inconsistencies: u32,
    /// One line of plain text each.
    pub warnings: Vec<String>,
    pub progress: Progress,
    pub usage: Usage,
}

/// How a worker says that an attempt ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Completed,
    /// The model or the budget gave out.
    Partial,
    Timeout,
    /// Nothing about the business could be read.
    NoSources,
    Internal,
}
