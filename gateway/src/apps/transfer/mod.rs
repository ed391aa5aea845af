//! The operator's way to move a whole table in and out, as CSV or `.xlsx`.

mod cells;
mod export;
mod import;
mod records;
mod sheet;
mod spelling;
mod totals;

use std::path::PathBuf;

use anyhow::Context;
use sqlx::PgConnection;

pub use self::export::export;
pub use self::import::{Imported, import};
pub use self::spelling::{DateOrder, DecimalMark};
use super::model::App;
use super::refusal::Refusal;
use super::registry;

#[derive(Clone)]
pub struct ImportOptions {
    pub file: PathBuf,
    /// The person who gets every row, in an owner-scoped table.
    pub owner: Option<i64>,
    pub dates: Option<DateOrder>,
    pub decimal: Option<DecimalMark>,
    pub sheet: Option<String>,
    /// Whether rows that look like totals are data.
    pub keep_totals: bool,
}

/// The installed app, and the position of the table in it.
async fn locate(tx: &mut PgConnection, app_id: &str, table: &str) -> anyhow::Result<(App, usize)> {
    let app = registry::read(tx, app_id).await?.context(Refusal::NotInstalled(app_id.to_owned()))?;
    let names: Vec<_> = app.tables.iter().map(|table| table.name.as_str()).collect();
    let at = names.iter().position(|name| *name == table);
    let at = at.with_context(|| format!("{app_id} has no table {table}. Its tables: {}", names.join(", ")))?;
    Ok((app, at))
}
