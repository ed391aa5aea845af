//! What runs have used of the caps and budgets.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;

use super::Status;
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

#[derive(Debug, sqlx::FromRow)]
pub struct Totals {
    /// Runs that no worker has claimed yet.
    pub waiting: i64,
    #[sqlx(json)]
    pub by_status: BTreeMap<Status, i64>,
    pub tokens_spent_today: i64,
    /// With the whole allowance of each run that has not ended.
    pub tokens_held_today: i64,
}

pub async fn totals(db: &Db) -> Result<Totals, Fault> {
    let sql = "SELECT (SELECT count(*) FROM runs WHERE status = 'running' AND fence IS NULL) AS waiting,
                      (SELECT coalesce(jsonb_object_agg(status, count), '{}')
                       FROM (SELECT status, count(*) FROM runs GROUP BY status) AS counts) AS by_status,
                      coalesce(sum(tokens_spent), 0)::bigint AS tokens_spent_today,
                      coalesce(sum(tokens_held), 0)::bigint AS tokens_held_today
               FROM counted_runs WHERE day = utc_today()";
    Ok(sqlx::query_as(sql).fetch_one(db).await?)
}
