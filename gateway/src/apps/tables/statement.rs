//! Builds statements on an app's table. Names come from the parsed schema and values are always parameters, so calls
//! of one shape share one prepared statement.

use sqlx::postgres::{PgArguments, PgRow};
use sqlx::{Arguments, AssertSqlSafe, Encode, PgExecutor, Postgres};

use crate::access::Caller;
use crate::apps::model::{App, Table, quote};
use crate::apps::value::{Cell, Type};

/// A table as one caller sees it.
#[derive(Clone, Copy)]
pub(in crate::apps) struct Target<'a> {
    pub caller: &'a Caller,
    pub app: &'a App,
    pub table: &'a Table,
}

impl Target<'_> {
    pub(super) fn relation(&self) -> String {
        self.app.relation(&self.table.name)
    }

    pub(super) fn statement(&self) -> Statement {
        let mut statement = Statement { arguments: PgArguments::default(), version: self.app.version };
        statement.bind(self.caller.person_id);
        statement.bind(self.caller.authority);
        statement
    }
}

/// The caller's id, in every statement.
pub(super) const PERSON: &str = "$1";
pub(super) const GUARD: &str = crate::authority_guard!();

/// The condition for the rows of `table`, known as `alias`, that the caller sees.
pub(super) fn visible(table: &Table, alias: &str) -> String {
    table.owner.as_ref().map_or_else(|| "true".to_owned(), |owner| format!("{alias}.{} = {PERSON}", quote(owner)))
}

pub(super) struct Statement {
    arguments: PgArguments,
    version: i64,
}

impl Statement {
    /// Adds a parameter and gives the SQL that stands for it.
    pub fn bind<'q>(&mut self, value: impl Encode<'q, Postgres> + sqlx::Type<Postgres>) -> String {
        self.arguments.add(value).expect("arguments are far below PostgreSQL's limits of size and number");
        format!("${}", self.arguments.len())
    }

    pub fn cell(&mut self, kind: Type, cell: &Cell) -> String {
        match cell {
            Cell::Null => format!("NULL::{}", kind.sql()),
            Cell::Integer(integer) => self.bind(integer),
            Cell::Real(real) => self.bind(real),
            Cell::Numeric(decimal) => self.bind(decimal.as_str()) + "::numeric",
            Cell::Text(text) => self.bind(text),
            Cell::Boolean(flag) => self.bind(flag),
            Cell::Date(date) => self.bind(date),
            Cell::Timestamp(time) => self.bind(time),
            Cell::Json(value) => self.bind(value),
        }
    }

    pub async fn fetch(self, db: impl PgExecutor<'_>, mut sql: String) -> sqlx::Result<Vec<PgRow>> {
        // The same text may have other types after an upgrade, and connections cache statements by their text.
        sql += &format!(" -- {}", self.version);
        sqlx::query_with(AssertSqlSafe(sql), self.arguments).fetch_all(db).await
    }
}
