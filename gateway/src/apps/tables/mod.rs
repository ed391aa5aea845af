//! The six operations on an app's table. Each statement starts from a `Target`, which confines it to the rows that
//! the caller may see and makes it prove that the caller's authority is current.

mod aggregate;
mod change;
mod cursor;
mod filter;
mod list;
mod obstacles;
mod rows;
mod statement;

use serde_json::{Map, Value};
use sqlx::PgExecutor;

pub(super) use change::{Change, Checked};
pub(super) use rows::{decode, output};
pub(super) use statement::Target;

use super::arguments::Object;
use super::model::Operation;
use super::refusal::Result;

/// What the table tools accept at most. Their schemas state the same numbers.
pub mod limits {
    pub const SELECT: usize = 50;
    pub const WHERE: usize = 20;
    pub const IN: usize = 1000;
    pub const ORDER_BY: usize = 3;
    pub const PAGE: i64 = 200;
    pub const DEFAULT_PAGE: i64 = 50;
    pub const GROUP_BY: usize = 3;
    pub const METRICS: usize = 10;
    pub const GROUPS: usize = 10_000;
    pub const VALUES: usize = 50;
    pub const KEY_CHARS: usize = 128;
}

pub use filter::OPERATORS;

/// Runs `list`, `get` or `aggregate` in one round trip, and gives the result as JSON.
pub(super) async fn read(
    db: impl PgExecutor<'_>,
    target: Target<'_>,
    operation: Operation,
    arguments: Map<String, Value>,
) -> Result<String> {
    let mut arguments = Object::root(arguments, operation.arguments())?;
    match operation {
        Operation::Get => list::get(db, target, arguments.required("id")?.integer(i64::MIN..=i64::MAX)?).await,
        Operation::Aggregate => aggregate::run(db, target, arguments.required("aggregation")?).await,
        _ => list::page(db, target, arguments.optional("query")).await,
    }
}

impl Operation {
    /// Its arguments, apart from those of approval and idempotency.
    pub(super) fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::List => &["query"],
            Self::Get => &["id"],
            Self::Aggregate => &["aggregation"],
            Self::Create => &["values"],
            Self::Update => &["id", "changes", "expectedVersion"],
            Self::Delete => &["id", "expectedVersion"],
        }
    }
}
