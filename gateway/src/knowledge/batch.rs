//! Group commit: changes that arrive while others are being saved go to PostgreSQL together.
//!
//! A change never waits for company, and is acknowledged only after its own commit. What a batch cannot do at once,
//! because of a lock or a failure, its caller does alone, so nobody's change fails another's.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::change::{self, Answer, Wanted};
use super::{Change, Result, WritePermit, Written, change_document};
use crate::db::Db;

const MAX_CHANGES: usize = 32;
/// Beyond this the text costs more than the round trip that it would share.
const MAX_TEXT_BYTES: usize = 32 * 1024;
/// The longest that a slow batch holds up the next.
const PATIENCE: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Batcher {
    db: Db,
    queue: Arc<Mutex<Queue>>,
}

#[derive(Default)]
struct Queue {
    waiting: VecDeque<(Wanted, oneshot::Sender<Answer>)>,
    senders: usize,
}

impl Batcher {
    pub fn new(db: Db) -> Self {
        Self { db, queue: Arc::default() }
    }

    pub fn db(&self) -> &Db {
        &self.db
    }

    /// As [`change_document`]. If a commit's answer is lost the change is sent again, and without an operation id it
    /// may then be refused because it was made.
    pub async fn change(&self, permit: &WritePermit, change: Change<'_>) -> Result<Written> {
        if change.content.is_none_or(|content| content.len() <= MAX_TEXT_BYTES) {
            let wanted = Wanted::new(permit, change)?;
            if wanted.can_have_company()
                && let Ok(answer) = self.join(wanted).await
                && !answer.is_busy()
            {
                return answer.into_result();
            }
        }
        change_document(&self.db, permit, change).await
    }

    fn join(&self, wanted: Wanted) -> oneshot::Receiver<Answer> {
        let (reply, answer) = oneshot::channel();
        let mut queue = self.queue.lock();
        queue.waiting.push_back((wanted, reply));
        // A second batch at a time only halves their size, until there is a queue that fills it.
        if queue.senders <= queue.waiting.len() / MAX_CHANGES {
            queue.senders += 1;
            // A task of its own, so that a caller who hangs up does not end the others' statement.
            tokio::spawn(self.clone().send_all());
        }
        answer
    }

    async fn send_all(self) {
        while let Some((batch, replies)) = self.take() {
            let _ = tokio::time::timeout(PATIENCE, tokio::spawn(self.clone().send(batch, replies))).await;
        }
    }

    async fn send(self, batch: Vec<Wanted>, mut replies: Vec<oneshot::Sender<Answer>>) {
        let answers = tokio::select! {
            answers = change::send(&self.db, &batch, false) => answers,
            _ = join_all(replies.iter_mut().map(oneshot::Sender::closed)) => return,
        };
        // After a failure there are none, and each caller finds the cause by going alone.
        for (reply, answer) in replies.into_iter().zip(answers.unwrap_or_default()) {
            let _ = reply.send(answer);
        }
    }

    /// The next batch. With none, this sender has ended.
    fn take(&self) -> Option<(Vec<Wanted>, Vec<oneshot::Sender<Answer>>)> {
        let mut queue = self.queue.lock();
        let (mut batch, mut replies) = (Vec::<Wanted>::new(), Vec::new());
        while batch.len() < MAX_CHANGES
            && let Some((wanted, reply)) = queue.waiting.pop_front()
        {
            if !reply.is_closed() && !batch.iter().any(|other| other.clashes_with(&wanted)) {
                batch.push(wanted);
                replies.push(reply);
            }
        }
        queue.senders -= usize::from(batch.is_empty());
        (!batch.is_empty()).then_some((batch, replies))
    }
}
