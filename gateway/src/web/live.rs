//! Server-sent events that tell an open page when it is out of date.
//!
//! An event is only a stamp of what the page's live regions show. The page then fetches itself again, so what a
//! person may see is decided in one place.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use axum::extract::Query;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use futures::future::select_all;
use serde::Deserialize;

use super::problem::Problem;
use super::sidebar::Sidebar;
use super::urls;
use super::visit::Visit;
use crate::db::Watch;
use crate::knowledge::workspaces::SIDEBAR_TOPIC;
use crate::{apps, surveys};

/// Each look also sends an event, which keeps a proxy from closing the stream.
const POLL: Duration = Duration::from_secs(10);
/// The least time between two looks, however many hints arrive.
const PACE: Duration = Duration::from_millis(200);

/// What a page is about, as far as that changes what it follows.
#[derive(Default, Deserialize)]
pub struct Subject {
    pub project: Option<String>,
    pub brain: Option<String>,
    #[serde(default)]
    pub changes: bool,
}

impl Subject {
    pub fn events_url(&self) -> String {
        let (project, brain) = (self.project.as_deref(), self.brain.as_deref());
        let given = [("project", project), ("brain", brain), ("changes", self.changes.then_some("true"))];
        let given = given.into_iter().filter_map(|(name, value)| Some((name, value?)));
        given.fold("/events".to_owned(), |url, (name, value)| urls::with(&url, name, value))
    }
}

pub fn stamp(state: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    state.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

struct Follower {
    visit: Visit,
    subject: Subject,
    watches: Vec<Watch>,
}

impl Follower {
    async fn look(&mut self) -> Result<String, Problem> {
        self.visit = self.visit.renewed().await?;
        let mut stamp = Sidebar::load(&self.visit, self.subject.project.as_deref()).await?.stamp();
        if let Some(brain) = &self.subject.brain {
            stamp += &super::brains::stamp(&surveys::brain(&self.visit.db, &self.visit.caller, brain).await?);
        }
        if self.subject.changes {
            stamp += &super::changes::stamp(&apps::pending::list(&self.visit.db, &self.visit.caller).await?);
        }
        Ok(stamp)
    }

    async fn wait(&mut self) {
        tokio::time::sleep(PACE).await;
        select_all(self.watches.iter_mut().map(|watch| Box::pin(watch.next(POLL)))).await;
    }
}

pub async fn events(visit: Visit, Query(subject): Query<Subject>) -> Response {
    let mut topics =
        vec![SIDEBAR_TOPIC.to_owned(), apps::pending::TOPIC.to_owned(), format!("person:{}", visit.caller.person_id)];
    topics.extend(subject.brain.is_some().then(|| surveys::RUNS_CHANGED.to_owned()));
    let watches = topics.into_iter().map(|topic| visit.db.watch(topic)).collect();
    let stopping = visit.gateway.stopping.clone().cancelled_owned();

    // A sign-out or any other failure ends the stream, and the browser opens another.
    let stamps =
        futures::stream::unfold((Follower { visit, subject, watches }, true), async |(mut follower, first)| {
            if !first {
                follower.wait().await;
            }
            let event = Event::default().retry(Duration::from_secs(2)).data(follower.look().await.ok()?);
            Some((Ok::<_, !>(event), (follower, false)))
        });
    // The header stops nginx from holding events back.
    ([("x-accel-buffering", "no")], Sse::new(stamps.take_until(stopping))).into_response()
}
