//! Adds a file's rows to a table, all or none. One thread reads while another batch is stored, so memory holds a few
//! batches whatever the file's size.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;
use sqlx::postgres::PgDatabaseError;
use sqlx::{AssertSqlSafe, Executor, PgConnection};
use tokio::sync::mpsc;

use super::records::{Record, Records};
use super::{ImportOptions, locate};
use crate::apps::ddl::rule_named;
use crate::apps::model::{App, Column, ID, Table, quote};
use crate::db::Db;

const BATCH_ROWS: usize = 5000;
const BATCH_BYTES: usize = 4 << 20;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    pub imported: u64,
    /// The file's columns that were not imported.
    pub ignored_columns: Vec<String>,
}

struct Batch {
    insert: Arc<str>,
    records: Vec<Record>,
}

/// `progress` hears the number of rows so far.
pub async fn import(
    db: &Db,
    app_id: &str,
    table: &str,
    options: ImportOptions,
    progress: impl Fn(u64),
) -> Result<Imported> {
    let mut tx = db.begin_with("BEGIN; SET LOCAL statement_timeout = 0; SET CONSTRAINTS ALL DEFERRED").await?;
    let (app, at) = locate(&mut tx, app_id, table).await?;
    if options.owner.is_some() && app.tables[at].owner.is_none() {
        bail!("{table} is shared, so its rows have no owner. Leave out --owner");
    }
    let sql = "SELECT folded_email, id FROM people UNION ALL SELECT id::text, id FROM people";
    let people: HashMap<String, i64> = sqlx::query_as(sql).fetch_all(&mut *tx).await?.into_iter().collect();

    let app = Arc::new(app);
    let (batches, mut received) = mpsc::channel(1);
    let reader = tokio::task::spawn_blocking({
        let app = app.clone();
        move || read(&app, &app.tables[at], &options, &people, &batches)
    });
    let mut imported = 0;
    while let Some(batch) = received.recv().await {
        store(&mut tx, &app, &app.tables[at], &batch).await?;
        imported += batch.records.len() as u64;
        progress(imported);
    }
    let (ignored_columns, has_ids) = reader.await??;
    tx.execute("SET CONSTRAINTS ALL IMMEDIATE").await.map_err(|error| describe(error, &app, &app.tables[at], None))?;
    let relation = app.relation(table);
    if has_ids {
        // The lock keeps other writers from drawing an id between the reading of the sequence and its setting.
        let sequence = format!("pg_get_serial_sequence('{relation}', 'id')");
        let sql = format!(
            "LOCK {relation} IN SHARE ROW EXCLUSIVE MODE;
             SELECT setval({sequence}, max(id)) FROM {relation}
             HAVING max(id) > coalesce(pg_sequence_last_value({sequence}::regclass), 0)"
        );
        tx.execute(AssertSqlSafe(sql)).await?;
    }
    tx.commit().await?;
    // The rows are in, so a failure must not read as a failed import. Autovacuum would do this within minutes.
    if let Err(error) = db.execute(AssertSqlSafe(format!("VACUUM (ANALYZE, SKIP_LOCKED) {relation}"))).await {
        tracing::warn!("cannot update the table's statistics: {error}");
    }
    Ok(Imported { imported, ignored_columns })
}

/// Sends the file's rows, and gives the ignored columns and whether the file has ids of its own.
fn read(
    app: &App,
    table: &Table,
    options: &ImportOptions,
    people: &HashMap<String, i64>,
    batches: &mpsc::Sender<Batch>,
) -> Result<(Vec<String>, bool)> {
    let file = Records::open(table, options, people)?;
    let columns = file.columns();
    let insert: Arc<str> = insert_sql(app, table, &columns, options.owner).into();
    let send = |records| batches.blocking_send(Batch { insert: insert.clone(), records }).ok().context("stopped");
    let (mut records, mut bytes) = (Vec::new(), 0);
    file.read(|record| {
        bytes += record.values.iter().flatten().map(String::len).sum::<usize>();
        records.push(record);
        if records.len() == BATCH_ROWS || bytes > BATCH_BYTES {
            bytes = 0;
            send(std::mem::take(&mut records))?;
        }
        Ok(())
    })?;
    if !records.is_empty() {
        send(records)?;
    }
    Ok((file.ignored(), columns.iter().any(|column| column.name == ID)))
}

/// Takes one array of text for each column. An empty cell is null where it may be, and the default otherwise.
fn insert_sql(app: &App, table: &Table, columns: &[&Column], owner: Option<i64>) -> String {
    let relation = app.relation(&table.name);
    let value = |(at, column): (usize, &&Column)| {
        let cell = format!("c{at}::{}", column.kind.sql());
        let value = match column.name.as_str() {
            ID => format!("coalesce({cell}, nextval(pg_get_serial_sequence('{relation}', 'id')))"),
            _ if column.nullable => cell,
            _ => format!("coalesce({cell}, {})", column.default_sql()),
        };
        (quote(&column.name), value)
    };
    let owner = table.owner.as_deref().zip(owner).map(|(column, person)| (quote(column), person.to_string()));
    let (names, values): (Vec<_>, Vec<_>) = columns.iter().enumerate().map(value).chain(owner).unzip();
    let (arrays, aliases): (Vec<_>, Vec<_>) =
        (0..columns.len()).map(|at| (format!("${}", at + 1), format!("c{at}"))).unzip();
    let [names, values, arrays, aliases] = [names, values, arrays, aliases].map(|list| list.join(", "));
    format!("INSERT INTO {relation} ({names}) SELECT {values} FROM unnest({arrays}) AS file ({aliases})")
}

/// PostgreSQL does not say which row it refused, so a refused batch is halved until only that row is left.
async fn store(tx: &mut PgConnection, app: &App, table: &Table, batch: &Batch) -> Result<()> {
    let mut parts = vec![&batch.records[..]];
    while let Some(part) = parts.pop() {
        tx.execute("SAVEPOINT part").await?;
        let mut query = sqlx::query(AssertSqlSafe(batch.insert.clone()));
        for at in 0..part[0].values.len() {
            query = query.bind(part.iter().map(|record| record.values[at].as_deref()).collect::<Vec<_>>());
        }
        match (query.execute(&mut *tx).await, part) {
            (Ok(_), _) => _ = tx.execute("RELEASE part").await?,
            (Err(sqlx::Error::Database(_)), [_, _, ..]) => {
                tx.execute("ROLLBACK TO part; RELEASE part").await?;
                let (first, second) = part.split_at(part.len() / 2);
                parts.extend([second, first]);
            }
            (Err(error), _) => return Err(describe(error, app, table, Some(part[0].number))),
        }
    }
    Ok(())
}

fn describe(error: sqlx::Error, app: &App, table: &Table, row: Option<u64>) -> anyhow::Error {
    let Some(cause) = error.as_database_error().and_then(|it| it.try_downcast_ref::<PgDatabaseError>()) else {
        return error.into();
    };
    let row = row.map_or_else(|| "a row".to_owned(), |number| format!("row {number}"));
    let detail = cause.detail().unwrap_or_default();
    match cause.constraint().map(|name| rule_named(app, table, name)) {
        Some(Some(rule)) => anyhow!("{row}, column {}: it {}. {detail}", rule.columns.join(", "), rule.demand(table)),
        Some(None) => anyhow!("{row}, column id: that id is taken. To add the rows as new ones, remove the id column"),
        None => anyhow!("{row}: {}", cause.message()),
    }
}
