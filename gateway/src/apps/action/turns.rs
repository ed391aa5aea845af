//! Limits how many actions run at once, so that they cannot take every connection and core from other calls.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Weak};
use std::time::Duration;

use tokio::sync::{Mutex, OwnedMutexGuard, Semaphore, SemaphorePermit};

use crate::apps::refusal::Refusal;

const AT_ONCE: usize = 4;
const MAX_WAIT: Duration = Duration::from_secs(30);

type Lane = (i64, i64, String);

static RUNNING: Semaphore = Semaphore::const_new(AT_ONCE);
static LANES: LazyLock<parking_lot::Mutex<HashMap<Lane, Weak<Mutex<()>>>>> = LazyLock::new(Default::default);

pub(super) struct Turn {
    _lane: OwnedMutexGuard<()>,
    _running: SemaphorePermit<'static>,
}

/// One person's calls of one action go one after another. They would mostly conflict anyway, and an action that loops
/// then holds up only its own repeats.
pub(super) async fn wait(person_id: i64, app_version: i64, action: &str) -> Result<Turn, Refusal> {
    let lane = lane((person_id, app_version, action.to_owned()));
    let turn = async { Some(Turn { _lane: lane.lock_owned().await, _running: RUNNING.acquire().await.ok()? }) };
    tokio::time::timeout(MAX_WAIT, turn).await.ok().flatten().ok_or(Refusal::Contended)
}

fn lane(name: Lane) -> Arc<Mutex<()>> {
    let mut lanes = LANES.lock();
    lanes.retain(|_, lane| lane.strong_count() > 0);
    let lane = lanes.get(&name).and_then(Weak::upgrade).unwrap_or_default();
    lanes.insert(name, Arc::downgrade(&lane));
    lane
}
