//! Turning a secret into a [`Caller`], and keeping the snapshots so that they need not be taken anew each time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use quick_cache::sync::Cache;

use super::caller::snapshot;
use super::{Caller, SecretHash};
use crate::db::Db;
use crate::error::Fault;

const CAPACITY: usize = 10_000;

pub struct Callers {
    db: Db,
    kept: Cache<SecretHash, Kept>,
}

#[derive(Clone)]
struct Kept {
    caller: Arc<Caller>,
    expires: Option<Instant>,
}

#[derive(sqlx::FromRow)]
struct Row {
    #[sqlx(flatten)]
    caller: Caller,
    /// By the database's clock, which is the one that set the expiry.
    seconds_left: Option<f64>,
}

impl Callers {
    pub fn new(db: Db) -> Self {
        Self { db, kept: Cache::new(CAPACITY) }
    }

    /// What the secret may do now, in one round trip. None if it is unknown, expired or revoked.
    pub async fn current(&self, secret: SecretHash) -> Result<Option<Arc<Caller>>, Fault> {
        if let Some(caller) = self.unconfirmed(secret) {
            let sql = "SELECT authority FROM people WHERE id = $1";
            let authority = sqlx::query_scalar(sql).bind(caller.person_id).fetch_optional(&self.db).await?;
            if authority == Some(caller.authority) {
                return Ok(Some(caller));
            }
            self.kept.remove(&secret);
        }
        let sql = snapshot!(
            ", extract(epoch FROM s.expires_at - now())::float8 AS seconds_left",
            "JOIN token_secrets s ON s.token_id = t.id",
            "s.hash = $1 AND (s.expires_at IS NULL OR s.expires_at > now())"
        );
        let asked = Instant::now();
        let row: Option<Row> = sqlx::query_as(sql).bind(secret).fetch_optional(&self.db).await?;
        Ok(row.map(|row| {
            let caller = Arc::new(row.caller);
            let expires = row.seconds_left.map(|seconds| asked + Duration::from_secs_f64(seconds));
            self.kept.insert(secret, Kept { caller: caller.clone(), expires });
            caller
        }))
    }

    /// The last snapshot, with no round trip. Nothing that rests on it may reach the caller until a statement with
    /// `authority_guard!` has passed.
    pub fn unconfirmed(&self, secret: SecretHash) -> Option<Arc<Caller>> {
        let kept = self.kept.get(&secret)?;
        kept.expires.is_none_or(|expires| Instant::now() < expires).then_some(kept.caller)
    }
}
