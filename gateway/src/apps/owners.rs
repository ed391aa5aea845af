//! Whether a person has rows that only they may see.

use sqlx::{AssertSqlSafe, PgConnection};

use super::model::quote;
use super::registry;
use crate::error::Fault;

pub async fn owns_rows(connection: &mut PgConnection, person_id: i64) -> Result<bool, Fault> {
    let ids: Vec<String> = sqlx::query_scalar("SELECT id FROM apps").fetch_all(&mut *connection).await?;
    for id in ids {
        let Some(app) = registry::read(&mut *connection, &id).await? else { continue };
        for table in &app.tables {
            let Some(owner) = &table.owner else { continue };
            let sql = format!("SELECT FROM {} WHERE {} = $1 LIMIT 1", app.relation(&table.name), quote(owner));
            if sqlx::query(AssertSqlSafe(sql)).bind(person_id).fetch_optional(&mut *connection).await?.is_some() {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
