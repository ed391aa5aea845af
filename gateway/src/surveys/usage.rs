//! What runs have used of the caps and budgets.

use chrono::NaiveDate;
use serde::Serialize;

use crate::db::Db;
use crate::error::Fault;

#[derive(Debug, Serialize, sqlx::FromRow)]
pub struct Day {
    pub day: NaiveDate,
    pub runs: i64,
    pub tokens: i64,
}

/// The last `days` UTC days, oldest first, those without runs too.
pub async fn by_day(db: &Db, days: u16) -> Result<Vec<Day>, Fault> {
    let sql = "SELECT utc_today() - ago AS day, count(r.day) AS runs, coalesce(sum(tokens_spent), 0)::bigint AS tokens
               FROM generate_series(0, $1 - 1) AS ago LEFT JOIN counted_runs r ON r.day = utc_today() - ago
               GROUP BY ago ORDER BY ago DESC";
    Ok(sqlx::query_as(sql).bind(i32::from(days)).fetch_all(db).await?)
}

#[derive(Debug, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    pub email: String,
    pub runs: i64,
    pub tokens: i64,
    /// The member's own limits, where they override the settings.
    pub daily_runs: Option<i64>,
    pub daily_tokens: Option<i64>,
}

/// Each member who has had a run today, the greatest spender first.
pub async fn today_by_member(db: &Db) -> Result<Vec<Member>, Fault> {
    let sql = "SELECT email, daily_runs, daily_tokens, count(*) AS runs, sum(tokens_spent)::bigint AS tokens
               FROM counted_runs JOIN people p ON p.id = person_id WHERE day = utc_today()
               GROUP BY p.id ORDER BY tokens DESC, email";
    Ok(sqlx::query_as(sql).fetch_all(db).await?)
}
