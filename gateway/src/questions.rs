//! Yes-or-no questions that one gateway has put to a client, and whose answer may reach another.

use std::time::{Duration, Instant};

use uuid::Uuid;

use crate::access::Caller;
use crate::db::{self, Db};
use crate::error::Fault;

/// No answer in this time counts as no.
const PATIENCE: Duration = Duration::from_mins(10);
const POLL: Duration = Duration::from_millis(500);

/// The id of a new question for the caller's token.
pub async fn post(db: &Db, caller: &Caller) -> Result<Uuid, Fault> {
    let sql = "INSERT INTO relayed_questions (token_id, expires_at) VALUES ($1, now() + $2) RETURNING id";
    Ok(sqlx::query_scalar(sql).bind(caller.token_id).bind(PATIENCE).fetch_one(db).await?)
}

/// Holds no connection between looks, and outlasts a database that is away for a while.
pub async fn is_accepted(db: &Db, question: Uuid) -> bool {
    let mut watch = db.watch(topic(question));
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        let sql = "DELETE FROM relayed_questions WHERE id = $1 AND accepted IS NOT NULL RETURNING accepted";
        if let Ok(Some(accepted)) = sqlx::query_scalar(sql).bind(question).fetch_optional(db).await {
            return accepted;
        }
        watch.next(POLL).await;
    }
    false
}

/// Only the first answer counts, and only from the token that was asked.
pub async fn answer(db: &Db, caller: &Caller, question: Uuid, accepted: bool) -> Result<(), Fault> {
    let sql = "UPDATE relayed_questions SET accepted = $3 WHERE id = $1 AND token_id = $2 AND accepted IS NULL";
    if sqlx::query(sql).bind(question).bind(caller.token_id).bind(accepted).execute(db).await?.rows_affected() > 0 {
        db::notify(db, &topic(question)).await?;
    }
    Ok(())
}

fn topic(question: Uuid) -> String {
    format!("question:{question}")
}
