//! Moves queued changes into segments, and merges segments. Any gateway or command may do either at any time.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use sqlx::{Executor, PgConnection};

use super::segment::{Draft, Segment};
use super::{compute, store};
use crate::db::{Db, Tx};
use crate::error::Fault;

const BATCH_DOCUMENTS: i64 = 2000;
const BATCH_BYTES: i64 = 8 << 20;
/// How far down the queue a batch looks for more changes to the same documents.
const BATCH_CHANGES: i64 = 20_000;

const POLL: Duration = Duration::from_millis(500);
/// Between a search's looks at a project that another indexer is working on.
const LONGEST_PAUSE: Duration = Duration::from_millis(50);
const AFTER_FAULT: Duration = Duration::from_secs(5);
/// While writes keep coming, the indexer rests this many times as long as it worked, which leaves them the machine.
const REST_FACTOR: u32 = 10;
/// It stops resting at this backlog, which bounds what a search may have to index first.
const MAX_RESTING_BACKLOG: i64 = 50_000;
/// Each search walks the queue's deleted rows, and autovacuum comes only once a minute.
const VACUUM_AFTER_CHANGES: i64 = 1000;

/// The first halves of the advisory locks' keys; the second is the project. A long merge holds up no search.
const APPENDING: i32 = 701;
const MERGING: i32 = 702;

/// Indexes in the background for as long as it is polled, so that a search seldom has to.
pub async fn keep_up(db: Db) {
    let mut indexer = Indexer { db, newest_change: 0, unvacuumed: 0 };
    loop {
        let pause = indexer.round().await.unwrap_or_else(|fault| {
            fault.report();
            AFTER_FAULT
        });
        tokio::time::sleep(pause).await;
    }
}

/// Indexes all that was written to `project` before the call, and leaves its segments merged.
pub async fn settle(db: &Db, project: &str) -> Result<(), Fault> {
    let sql = "SELECT max(id) FROM search_queue WHERE project = $1";
    if let Some(newest) = sqlx::query_scalar(sql).bind(project).fetch_one(db).await? {
        catch_up(db, project, newest).await?;
    }
    while merge_once(db, project).await? {}
    vacuum(db).await
}

/// Returns once the project's changes up to the queue's row `newest` are in segments.
pub(super) async fn catch_up(db: &Db, project: &str, newest: i64) -> Result<(), Fault> {
    let mut pause = Duration::from_millis(1);
    loop {
        // Waiting on the lock would hold a connection, and enough such searches would leave none for writes.
        if !index_unless_taken(db, project).await? {
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        let sql = "SELECT min(id) FROM search_queue WHERE project = $1";
        let oldest: Option<i64> = sqlx::query_scalar(sql).bind(project).fetch_one(db).await?;
        if oldest.is_none_or(|oldest| oldest > newest) {
            return Ok(());
        }
    }
}

struct Indexer {
    db: Db,
    newest_change: i64,
    unvacuumed: i64,
}

impl Indexer {
    /// Indexes one batch of each project that has changes waiting, and returns how long to pause.
    async fn round(&mut self) -> Result<Duration, Fault> {
        let started = Instant::now();
        let sql = "SELECT project, count(*), max(id) FROM search_queue GROUP BY project";
        let waiting: Vec<(String, i64, i64)> = sqlx::query_as(sql).fetch_all(&self.db).await?;
        let (mut indexed, mut first_fault) = (false, None);
        for (project, ..) in &waiting {
            // One project's fault must not starve the others.
            match index_unless_taken(&self.db, project).await {
                Ok(done) => indexed |= done,
                Err(fault) => first_fault = first_fault.or(Some(fault)),
            }
        }
        self.tidy().await?;
        first_fault.map_or(Ok(()), Err)?;

        let backlog: i64 = waiting.iter().map(|&(_, changes, _)| changes).sum();
        let newest = waiting.iter().map(|&(.., newest)| newest).fold(self.newest_change, i64::max);
        let writes_keep_coming = std::mem::replace(&mut self.newest_change, newest) < newest;
        Ok(match (indexed, writes_keep_coming && backlog < MAX_RESTING_BACKLOG) {
            (false, _) => POLL,
            (true, true) => POLL.max(started.elapsed() * REST_FACTOR),
            (true, false) => Duration::ZERO,
        })
    }

    /// Merges wherever a segment was added, by this gateway or another.
    async fn tidy(&mut self) -> Result<(), Fault> {
        let sql = "UPDATE search_segments s SET unseen_changes = NULL
                   FROM (SELECT id, unseen_changes FROM search_segments WHERE unseen_changes IS NOT NULL
                         FOR UPDATE SKIP LOCKED) AS unseen
                   WHERE s.id = unseen.id RETURNING s.project, unseen.unseen_changes";
        let added: Vec<(String, i64)> = sqlx::query_as(sql).fetch_all(&self.db).await?;
        self.unvacuumed += added.iter().map(|(_, changes)| changes).sum::<i64>();
        for project in added.iter().map(|(project, _)| project).collect::<BTreeSet<_>>() {
            while merge_once(&self.db, project).await? {}
        }
        if self.unvacuumed >= VACUUM_AFTER_CHANGES {
            self.unvacuumed = 0;
            vacuum(&self.db).await?;
        }
        Ok(())
    }
}

/// A transaction that holds the lock, or `None` if another holds it.
async fn try_begin(db: &Db, lock: i32, project: &str) -> sqlx::Result<Option<Tx>> {
    const BEGIN: &str = "
        BEGIN ISOLATION LEVEL READ COMMITTED;
        -- A commit that a crash loses takes its deletions from the queue with it.
        SET LOCAL synchronous_commit = off;
        -- A plan that was made for small tables is kept while a burst fills them.
        SET LOCAL enable_seqscan = off;
        SET LOCAL jit = off;
        -- Frees the locks of a gateway that froze.
        SET LOCAL idle_in_transaction_session_timeout = '1min'";
    let mut tx = db.begin_with(BEGIN).await?;
    let sql = "SELECT pg_try_advisory_xact_lock($1, hashtext($2))";
    let locked: bool = sqlx::query_scalar(sql).bind(lock).bind(project).fetch_one(&mut *tx).await?;
    Ok(locked.then_some(tx))
}

async fn index_unless_taken(db: &Db, project: &str) -> Result<bool, Fault> {
    let Some(mut tx) = try_begin(db, APPENDING, project).await? else { return Ok(false) };
    index_batch(&mut tx, project).await?;
    tx.commit().await?;
    Ok(true)
}

#[derive(sqlx::FromRow)]
struct Changed {
    document_id: i64,
    changes: i64,
    /// Null, like the content, once the document is deleted.
    path: Option<String>,
    content: Option<String>,
}

/// Takes the oldest changes off the queue and adds a segment for them. Needs the project's [`APPENDING`] lock.
async fn index_batch(tx: &mut PgConnection, project: &str) -> Result<(), Fault> {
    // One snapshot for the queue and the text: a later write has a row of its own, which this leaves.
    // Each LIMIT 1 keeps its look-up from being repeated or turned into a join of whole tables.
    let sql = "
        WITH changed AS (
            SELECT document_id, min(id) AS first, array_agg(ctid) AS queued
            FROM (SELECT id, document_id, ctid FROM search_queue WHERE project = $1 ORDER BY id LIMIT $2) AS head
            GROUP BY document_id ORDER BY first LIMIT $3
        ), batch AS (
            SELECT * FROM (
                SELECT *, sum(bytes) OVER (ORDER BY first) - bytes AS bytes_before
                FROM changed, LATERAL (
                    SELECT coalesce((SELECT bytes FROM documents WHERE id = document_id), 0) AS bytes LIMIT 1
                ) AS size
            ) AS sized WHERE bytes_before < $4
        ), taken AS (
            DELETE FROM search_queue WHERE ctid = ANY (ARRAY(SELECT unnest(queued) FROM batch))
        )
        SELECT document_id, cardinality(queued)::bigint AS changes, path, content FROM batch
        LEFT JOIN LATERAL (SELECT path, content FROM documents WHERE id = document_id LIMIT 1) AS document ON true";
    let query = sqlx::query_as(sql).bind(project).bind(BATCH_CHANGES).bind(BATCH_DOCUMENTS).bind(BATCH_BYTES);
    let batch: Vec<Changed> = query.fetch_all(&mut *tx).await?;
    if batch.is_empty() {
        return Ok(());
    }
    let changes = batch.iter().map(|changed| changed.changes).sum();
    let segment = compute(move || {
        Segment::build(batch.iter().map(|it| (it.document_id, it.path.as_deref().zip(it.content.as_deref()))))
    });
    Ok(store::append(tx, project, &segment.await?, changes).await?)
}

/// Makes one merge if any is worth it, and says whether it did.
async fn merge_once(db: &Db, project: &str) -> Result<bool, Fault> {
    let Some(mut tx) = try_begin(db, MERGING, project).await? else { return Ok(false) };
    let ids = store::segment_ids(&mut tx, project).await?;
    let shelf = store::shelf(&mut *tx, project, &ids).await?;
    let Some((run, shelf)) = shelf.and_then(|shelf| Some((shelf.worth_merging()?, shelf))) else {
        tx.rollback().await?;
        return Ok(false);
    };
    let mut draft = Draft::default();
    for (input, kept) in shelf.segments[run.clone()].iter().zip(shelf.survivors(run.clone())) {
        let (entries, blocks) = (input.entries.clone(), store::take_blocks(&mut tx, input.id).await?);
        draft = compute(move || draft.with(&entries, &blocks, &kept)).await?;
    }
    store::replace(&mut tx, &ids[run], &compute(move || draft.finish()).await?).await?;
    tx.commit().await?;
    Ok(true)
}

async fn vacuum(db: &Db) -> Result<(), Fault> {
    db.execute("VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON) search_queue").await?;
    Ok(())
}
