//! What one person may have under way at one gateway.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::response::Response;
use futures::{StreamExt, TryFutureExt};
use parking_lot::RwLock;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::db::{Db, Share};

/// One person's larger requests are read a few at a time, which bounds the memory that they can hold.
const SMALL_BODY_BYTES: u64 = 64 * 1024;
const LARGE_BODIES_AT_ONCE: usize = 16;
/// A client that vanished in the middle of a body must not keep its place.
const BODY_TIME: Duration = Duration::from_mins(2);

pub struct Lanes {
    db: Db,
    requests_per_person: usize,
    by_person: RwLock<HashMap<i64, Arc<Lane>>>,
}

struct Lane {
    requests: Arc<Semaphore>,
    large_bodies: Arc<Semaphore>,
    connections: Share,
}

#[derive(Debug, thiserror::Error)]
#[error("This person has {0} requests and event streams open, which is the limit; try again when some have ended")]
pub struct Full(usize);

impl Lanes {
    pub fn new(db: Db, requests_per_person: usize) -> Self {
        Self { db, requests_per_person, by_person: RwLock::default() }
    }

    pub fn enter(&self, person_id: i64) -> Result<Place, Full> {
        let known = self.by_person.read().get(&person_id).cloned();
        let lane = known.unwrap_or_else(|| {
            let lane = Lane {
                requests: Arc::new(Semaphore::new(self.requests_per_person)),
                large_bodies: Arc::new(Semaphore::new(LARGE_BODIES_AT_ONCE)),
                connections: self.db.share(),
            };
            self.by_person.write().entry(person_id).or_insert(Arc::new(lane)).clone()
        });
        let Ok(request) = lane.requests.clone().try_acquire_owned() else {
            metrics::counter!("sasha_refusals_total", "limit" => "requests_per_person").increment(1);
            return Err(Full(self.requests_per_person));
        };
        Ok(Place { lane, request, large_body: None })
    }
}

/// One request's place in its person's lane.
pub struct Place {
    lane: Arc<Lane>,
    request: OwnedSemaphorePermit,
    large_body: Option<OwnedSemaphorePermit>,
}

impl Place {
    /// Reads a body of at most `limit` bytes. None if it is longer or breaks off.
    pub async fn read(&mut self, body: Body, limit: usize) -> Option<bytes::Bytes> {
        if body.size_hint().lower() > limit as u64 {
            return None;
        }
        if body.size_hint().upper().is_none_or(|bytes| bytes > SMALL_BODY_BYTES) {
            self.large_body = self.lane.large_bodies.clone().acquire_owned().await.ok();
        }
        let bytes = tokio::time::timeout(BODY_TIME, axum::body::to_bytes(body, limit)).await.ok()?.ok()?;
        self.large_body.take_if(|_| bytes.len() as u64 <= SMALL_BODY_BYTES);
        Some(bytes)
    }

    /// Answers within the person's share of the database. An event stream keeps the place until it ends.
    pub fn answer<E>(
        self,
        work: impl Future<Output = Result<Response, E>>,
    ) -> impl Future<Output = Result<Response, E>> {
        // No `async fn`, which would hold `work` twice. It is large, and is copied for each request.
        self.lane.connections.scope(work).map_ok(|response| self.hold_through(response))
    }

    fn hold_through(self, response: Response) -> Response {
        if response.body().size_hint().exact().is_some() {
            return response;
        }
        let request = self.request;
        response.map(|body| Body::from_stream(body.into_data_stream().inspect(move |_| _ = &request)))
    }
}
