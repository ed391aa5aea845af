//! Segments in PostgreSQL. They never change and their ids are random, so what was read once can be kept.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use sqlx::postgres::PgRow;
use sqlx::{PgConnection, PgExecutor, Row};
use uuid::Uuid;

use super::rank::Lists;
use super::segment::{self, Block, Entry, Segment};
use super::shelf::Shelf;
use super::tokens::Term;
use crate::db::Db;

const KEPT_SHELVES: usize = 4096;
const KEPT_LIST_BYTES: u64 = 64 << 20;
const BLOCKS_PER_INSERT: usize = 256;

static SHELVES: LazyLock<Cache<String, Arc<Shelf>>> = LazyLock::new(|| Cache::new(KEPT_SHELVES));
static LISTS: LazyLock<Cache<ListKey, Arc<[u8]>, ListBytes>> =
    LazyLock::new(|| Cache::with_weighter(10_000, KEPT_LIST_BYTES, ListBytes));

type ListKey = (Uuid, Term);

#[derive(Clone)]
struct ListBytes;

impl Weighter<ListKey, Arc<[u8]>> for ListBytes {
    fn weight(&self, _: &ListKey, list: &Arc<[u8]>) -> u64 {
        const BOOKKEEPING: u64 = 128;
        BOOKKEEPING + list.len() as u64
    }
}

/// The shelf of the segments `ids`, oldest first, or `None` if one has since been merged away.
pub async fn shelf(executor: impl PgExecutor<'_>, project: &str, ids: &[Uuid]) -> sqlx::Result<Option<Arc<Shelf>>> {
    let kept = SHELVES.get(project);
    let kept_segments = || kept.iter().flat_map(|shelf| &shelf.segments);
    if kept.is_some() && kept_segments().map(|segment| &segment.id).eq(ids) {
        return Ok(kept);
    }
    let mut entries: HashMap<Uuid, Arc<[Entry]>> =
        kept_segments().map(|segment| (segment.id, segment.entries.clone())).collect();
    let missing: Vec<Uuid> = ids.iter().copied().filter(|id| !entries.contains_key(id)).collect();
    if !missing.is_empty() {
        let sql = "SELECT id, entries FROM search_segments WHERE id = ANY($1)";
        for row in sqlx::query(sql).bind(missing).fetch_all(executor).await? {
            entries.insert(row.try_get(0)?, segment::decode_entries(row.try_get(1)?).collect());
        }
    }
    let segments: Option<Vec<_>> = ids.iter().map(|id| entries.remove_entry(id)).collect();
    let shelf = segments.map(|segments| Arc::new(Shelf::new(segments)));
    Ok(shelf.inspect(|shelf| SHELVES.insert(project.to_owned(), shelf.clone())))
}

/// For each segment of each shelf, the lists of `terms`; or `None` if a segment has since been merged away.
pub async fn lists(db: &Db, shelves: &[Arc<Shelf>], terms: &[Term]) -> sqlx::Result<Option<Vec<Lists>>> {
    let segments = shelves.iter().flat_map(|shelf| &shelf.segments);
    let keys: Vec<ListKey> = segments.flat_map(|segment| terms.iter().map(|&term| (segment.id, term))).collect();
    let mut lists: Vec<Option<Arc<[u8]>>> = keys.iter().map(|key| LISTS.get(key)).collect();
    let missing: Vec<usize> = (0..keys.len()).filter(|&index| lists[index].is_none()).collect();
    // In parts, because each list arrives with the rest of its block.
    for part in missing.chunks(1024) {
        let (ids, terms): (Vec<Uuid>, Vec<i64>) = part.iter().map(|&at| (keys[at].0, keys[at].1 as i64)).unzip();
        let sql = "SELECT (SELECT lists FROM search_blocks WHERE segment_id = wanted.id AND first_term <= wanted.term
                           ORDER BY first_term DESC LIMIT 1)
                   FROM unnest((SELECT $1::uuid[]), (SELECT $2::bigint[])) WITH ORDINALITY AS wanted (id, term, turn)
                   ORDER BY turn";
        for (&index, row) in part.iter().zip(sqlx::query(sql).bind(ids).bind(terms).fetch_all(db).await?) {
            let Some(block) = row.try_get(0)? else { return Ok(None) };
            let found = segment::lists(block).find(|&(term, _)| term == keys[index].1);
            let list: Arc<[u8]> = found.map_or_default(|(_, list)| list.into());
            LISTS.insert(keys[index], list.clone());
            lists[index] = Some(list);
        }
    }
    Ok(lists.chunks(terms.len()).map(|of_segment| of_segment.iter().cloned().collect()).collect())
}

pub async fn segment_ids(tx: &mut PgConnection, project: &str) -> sqlx::Result<Vec<Uuid>> {
    let sql = "SELECT id FROM search_segments WHERE project = $1 ORDER BY place";
    sqlx::query_scalar(sql).bind(project).fetch_all(tx).await
}

/// Puts a segment that took in so many queued `changes` after all the project's others.
pub async fn append(tx: &mut PgConnection, project: &str, segment: &Segment, changes: i64) -> sqlx::Result<()> {
    let id = add_blocks(tx, &segment.blocks).await?;
    let sql = "INSERT INTO search_segments (id, project, unseen_changes, entries) VALUES ($1, $2, $3, $4)";
    let entries = segment::encode_entries(&segment.entries);
    sqlx::query(sql).bind(id).bind(project).bind(changes).bind(entries).execute(tx).await.map(drop)
}

/// Deletes a segment's blocks, and returns them.
pub async fn take_blocks(tx: &mut PgConnection, id: Uuid) -> sqlx::Result<Vec<Block>> {
    let block = |row: PgRow| Ok(Block { first_term: row.try_get::<i64, _>(0)? as Term, lists: row.try_get(1)? });
    let sql = "DELETE FROM search_blocks WHERE segment_id = $1 RETURNING first_term, lists";
    sqlx::query(sql).bind(id).try_map(block).fetch_all(tx).await
}

/// Puts `merged`, unless it is empty, in the place of neighbouring segments whose blocks have been taken.
pub async fn replace(tx: &mut PgConnection, ids: &[Uuid], merged: &Segment) -> sqlx::Result<()> {
    let id = if merged.entries.is_empty() { None } else { Some(add_blocks(tx, &merged.blocks).await?) };
    let sql = "WITH old AS (DELETE FROM search_segments WHERE id = ANY($1) RETURNING project, place)
               INSERT INTO search_segments (id, project, place, entries)
               SELECT $2, project, max(place), $3 FROM old WHERE $2 IS NOT NULL GROUP BY project";
    sqlx::query(sql).bind(ids).bind(id).bind(segment::encode_entries(&merged.entries)).execute(tx).await.map(drop)
}

async fn add_blocks(tx: &mut PgConnection, blocks: &[Block]) -> sqlx::Result<Uuid> {
    let id = Uuid::new_v4();
    for part in blocks.chunks(BLOCKS_PER_INSERT) {
        let (terms, lists): (Vec<i64>, Vec<&[u8]>) =
            part.iter().map(|block| (block.first_term as i64, &block.lists[..])).unzip();
        let sql = "INSERT INTO search_blocks SELECT $1, * FROM unnest($2::bigint[], $3::bytea[])";
        sqlx::query(sql).bind(id).bind(terms).bind(lists).execute(&mut *tx).await?;
    }
    Ok(id)
}
