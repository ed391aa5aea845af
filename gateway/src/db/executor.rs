//! Lets a sqlx query run on `&Db`.

use futures::future::BoxFuture;
use futures::stream::{self, BoxStream};
use futures::{FutureExt, StreamExt, TryFutureExt, TryStreamExt};
use sqlx::postgres::{PgQueryResult, PgRow, PgStatement, PgTypeInfo};
use sqlx::{Describe, Either, Execute, Executor, Postgres, SqlStr};

use super::Db;
use super::pool::Loan;

/// Borrows a connection for one call of the executor's method.
macro_rules! on_loan {
    ($db:expr, |$connection:ident| $call:expr) => {
        async move {
            let mut loan = Loan::take(&$db.pool).await?;
            let $connection = loan.connection();
            let result = $call.await;
            loan.give_back(result)
        }
    };
}

impl<'c> Executor<'c> for &'c Db {
    type Database = Postgres;

    /// Reads the whole result before it yields a row. To stream a large one, use a transaction.
    fn fetch_many<'e, 'q: 'e, E>(self, query: E) -> BoxStream<'e, sqlx::Result<Either<PgQueryResult, PgRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        on_loan!(self, |connection| connection.fetch_many(query).try_collect::<Vec<_>>())
            .map_ok(|steps| stream::iter(steps).map(Ok))
            .try_flatten_stream()
            .boxed()
    }

    fn fetch_all<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, sqlx::Result<Vec<PgRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        on_loan!(self, |connection| connection.fetch_all(query)).boxed()
    }

    fn fetch_optional<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, sqlx::Result<Option<PgRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        on_loan!(self, |connection| connection.fetch_optional(query)).boxed()
    }

    fn prepare_with<'e>(self, sql: SqlStr, parameters: &'e [PgTypeInfo]) -> BoxFuture<'e, sqlx::Result<PgStatement>>
    where
        'c: 'e,
    {
        on_loan!(self, |connection| connection.prepare_with(sql, parameters)).boxed()
    }

    fn describe<'e>(self, sql: SqlStr) -> BoxFuture<'e, sqlx::Result<Describe<Postgres>>>
    where
        'c: 'e,
    {
        on_loan!(self, |connection| connection.describe(sql)).boxed()
    }
}
