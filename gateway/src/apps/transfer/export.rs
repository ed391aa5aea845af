//! Writes a table as CSV that is safe to open in a spreadsheet and imports back to the same values.

use std::io::Write;

use futures::TryStreamExt;
use sqlx::AssertSqlSafe;

use super::{locate, spelling};
use crate::apps::model::quote;
use crate::apps::tables::{decode, output};
use crate::apps::value::Cell;
use crate::db::Db;

/// Streams every person's rows, by id, and returns how many there were.
pub async fn export(db: &Db, app_id: &str, table: &str, out: impl Write) -> anyhow::Result<u64> {
    let mut tx = db.begin_with("BEGIN READ ONLY; SET LOCAL statement_timeout = 0").await?;
    let (app, at) = locate(&mut tx, app_id, table).await?;
    let columns = &app.tables[at].columns;
    let select: Vec<_> = columns.iter().map(|column| quote(&column.name) + output(column.kind)).collect();
    let sql = format!("SELECT {} FROM {} ORDER BY id", select.join(", "), app.relation(table));
    let mut rows = sqlx::query(AssertSqlSafe(sql)).fetch(&mut *tx);
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(columns.iter().map(|column| &column.name))?;
    let mut count = 0;
    while let Some(row) = rows.try_next().await? {
        let cells = columns.iter().enumerate().map(|(at, column)| {
            decode(&row, at, column.kind).map(|cell| match cell {
                Cell::Text(text) => spelling::guard(text),
                cell => cell.to_string(),
            })
        });
        csv.write_record(cells.collect::<sqlx::Result<Vec<_>>>()?)?;
        count += 1;
    }
    csv.flush()?;
    Ok(count)
}
