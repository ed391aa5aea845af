//! Research runs: admitting them, leasing them to workers, and saving what they deliver.
//!
//! An attempt is one row of `runs`. It waits for a worker, is claimed under a fence, and ends once: by a delivery
//! ([`deliver`]), or without one when it is cancelled, loses its authority or expires ([`ending`]).

mod admission;
mod brain;
mod delivery;
mod ending;
mod folder;
mod identity;
mod journal;
pub mod leases;
mod limits;
mod lookup;
mod refusal;
mod run;
pub mod suggestions;
pub mod usage;
mod wording;
pub mod workers;

pub use self::admission::{Start, Started, may_survey, start};
pub use self::brain::{Brain, BrainDocument, DocumentState, brain};
pub use self::delivery::deliver;
pub use self::ending::{cancel, sweep};
pub use self::identity::{ConfirmedIdentity, GivenIdentity, GivenLeader, website};
pub use self::lookup::{RunFilter, check, list};
pub use self::refusal::{Limit, Refusal, WorkerRefusal};
pub use self::run::{Failure, Receipt, RefusedWrite, Run, Status, Target};

pub type Result<T> = std::result::Result<T, crate::error::Error<Refusal>>;

/// The topic of a hint that some run started, was claimed, made progress or ended.
pub const RUNS_CHANGED: &str = "runs";
/// The topic of a hint that a run waits for a worker.
const RUN_QUEUED: &str = "runs:queued";
/// How often a wait looks again when no hint comes.
const POLL: std::time::Duration = std::time::Duration::from_secs(1);
