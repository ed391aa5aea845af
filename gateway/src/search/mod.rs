//! Full-text search over the documents that a person may see.
//!
//! A write only appends a row to a queue. Indexers turn the queue into immutable segments of posting lists, a shelf of
//! them for each project, and merge those as they pile up. A search first indexes whatever still waits in its projects,
//! so it always sees the latest text.

mod analysis;
mod indexer;
mod postings;
mod query;
mod rank;
mod segment;
mod shelf;
mod snippet;
mod store;
mod tokens;
mod varint;

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use serde::Serialize;
use uuid::Uuid;

pub use self::indexer::{keep_up, settle};
use self::query::Query;
use self::rank::Lists;
use self::shelf::Shelf;
use crate::access::Caller;
use crate::authority_guard;
use crate::db::Db;
use crate::error::{Error, Fault};
use crate::knowledge::{self, ReadPermit};

pub const MAX_LIMIT: usize = 100;
const MAX_QUERY_CHARS: usize = 1000;
const MAX_QUERY_WORDS: usize = 128;
/// Bounds the memory of one search, as each text may take 1 MiB.
const TEXTS_AT_ONCE: usize = 10;
/// A merge can end between reading the list of segments and reading them.
const ATTEMPTS: usize = 10;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("invalid_input:arguments_invalid (query)")]
    QueryEmpty,
    #[error("invalid_input:query_too_long (at most {MAX_QUERY_CHARS} characters and {MAX_QUERY_WORDS} words)")]
    QueryTooLong,
    #[error("{}", knowledge::Refusal::ProjectNotVisible)]
    ProjectNotVisible,
}

impl crate::error::Refusal for Refusal {}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Found {
    /// The documents that hold every word, best first.
    pub results: Vec<Hit>,
    /// Only when there are none: those that hold at least half of the words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub near_matches: Vec<Hit>,
}

#[derive(Debug, Serialize)]
pub struct Hit {
    pub project: String,
    pub path: String,
    pub snippet: String,
    pub line: usize,
    /// The bytes of the snippet that match.
    #[serde(skip)]
    pub marks: Vec<Range<usize>>,
}

/// Searches one project, or all that the caller can see.
pub async fn search(
    db: &Db,
    caller: &Caller,
    text: &str,
    project: Option<&str>,
    limit: usize,
) -> Result<Found, Error<Refusal>> {
    let query = Arc::new(parse(text)?);
    let permit = project.map(|project| ReadPermit::for_caller(caller, project)).transpose();
    let permit = permit.map_err(|_| Refusal::ProjectNotVisible)?;
    let projects: Vec<&str> = match &permit {
        Some(permit) => vec![permit.project()],
        None => caller.projects.keys().map(String::as_str).collect(),
    };

    let (shelves, lists) = read_index(db, caller, &projects, &query).await?;
    let ranked = query.clone();
    let bytes = lists.iter().flatten().map(|list| list.len()).chain(shelves.iter().map(|shelf| shelf.documents)).sum();
    let ranking = compute_over(bytes, move || rank::rank(&ranked, &shelves, &lists, limit.min(MAX_LIMIT))).await?;
    let mut hits = Vec::new();
    for ids in ranking.documents.chunks(TEXTS_AT_ONCE) {
        hits.extend(read_hits(db, query.clone(), ids).await?);
    }
    Ok(match ranking.complete {
        true => Found { results: hits, ..Found::default() },
        false => Found { near_matches: hits, ..Found::default() },
    })
}

fn parse(text: &str) -> Result<Query, Refusal> {
    if text.chars().nth(MAX_QUERY_CHARS).is_some() {
        return Err(Refusal::QueryTooLong);
    }
    match Query::parse(text) {
        query if query.required.is_empty() => Err(Refusal::QueryEmpty),
        query if query.words > MAX_QUERY_WORDS => Err(Refusal::QueryTooLong),
        query => Ok(query),
    }
}

/// The projects' shelves and the query's lists on them, with every change that was committed before the call.
async fn read_index(
    db: &Db,
    caller: &Caller,
    projects: &[&str],
    query: &Query,
) -> Result<(Vec<Arc<Shelf>>, Vec<Lists>), Fault> {
    let mut standings = Standing::read(db, caller, projects).await?;
    if standings.iter().any(|standing| standing.newest_waiting.is_some()) {
        for standing in &standings {
            if let Some(newest) = standing.newest_waiting {
                indexer::catch_up(db, &standing.project, newest).await?;
            }
        }
        standings = Standing::read(db, caller, projects).await?;
    }
    for _ in 0..ATTEMPTS {
        let mut shelves = Vec::with_capacity(standings.len());
        for standing in &standings {
            shelves.extend(store::shelf(db, &standing.project, &standing.segments).await?);
        }
        if shelves.len() == standings.len()
            && let Some(lists) = store::lists(db, &shelves, &query.terms).await?
        {
            return Ok((shelves, lists));
        }
        standings = Standing::read(db, caller, projects).await?;
    }
    Err(anyhow!("a segment of the search index has no blocks").into())
}

/// A document that a write has just deleted, or emptied of the query's words, is left out.
async fn read_hits(db: &Db, query: Arc<Query>, ids: &[i64]) -> Result<Vec<Hit>, Fault> {
    let sql = "SELECT project, path, content FROM unnest((SELECT $1::bigint[])) WITH ORDINALITY AS best (id, rank),
               LATERAL (SELECT project, path, content FROM documents WHERE id = best.id LIMIT 1) AS document
               ORDER BY rank";
    let documents: Vec<(String, String, String)> = sqlx::query_as(sql).bind(ids).fetch_all(db).await?;
    let hit = move |(project, path, content): (String, String, String)| {
        let snippet::Snippet { text, line, marks } = snippet::snippet(&query, &path, &content)?;
        Some(Hit { project, path, snippet: text, line, marks })
    };
    let bytes = documents.iter().map(|(.., content)| content.len()).sum();
    compute_over(bytes, move || documents.into_iter().filter_map(hit).collect()).await
}

/// Where a project's index stands.
#[derive(sqlx::FromRow)]
struct Standing {
    project: String,
    newest_waiting: Option<i64>,
    segments: Vec<Uuid>,
}

impl Standing {
    async fn read(db: &Db, caller: &Caller, projects: &[&str]) -> sqlx::Result<Vec<Self>> {
        // Behind a sub-select the array's length is unknown, so PostgreSQL keeps one plan instead of making each anew.
        let sql = concat!(
            "SELECT project, (SELECT max(id) FROM search_queue WHERE project = p.project) AS newest_waiting,
                ARRAY(SELECT id FROM search_segments WHERE project = p.project ORDER BY place) AS segments
             FROM unnest((SELECT $3::text[])) AS p (project) WHERE ",
            authority_guard!()
        );
        sqlx::query_as(sql).bind(caller.person_id).bind(caller.authority).bind(projects).fetch_all(db).await
    }
}

/// Runs work that grows with the documents away from the threads that serve requests.
async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Fault> {
    Ok(tokio::task::spawn_blocking(work).await.context("search stopped")?)
}

/// The same, unless the work reads so few bytes that it is done before another thread could wake.
async fn compute_over<T: Send + 'static>(bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Fault> {
    if bytes <= 64 << 10 { Ok(work()) } else { compute(work).await }
}
