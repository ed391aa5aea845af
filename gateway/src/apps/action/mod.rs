//! Actions: an app's own JavaScript, run as the calling person in one serializable transaction.
//!
//! One that changes data runs twice. The first run is rolled back and gives the effects to approve. The second is
//! committed only if its effects are those.

pub(super) mod engine;
mod session;
mod turns;

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::session::{Finished, Session};
use self::turns::Turn;
use super::arguments::Object;
use super::decimal::is_long_number;
use super::idempotency::Key;
use super::model::{Action, App};
use super::refusal::{Refusal, Result, explain};
use super::request::{Plan, Preview, Terms};
use crate::access::Caller;
use crate::authority_guard;
use crate::db::{Db, Tx};
use crate::error::{Error, violates};
use crate::input::{fields_of, forgive};

/// How long a run that lost a race with another transaction is tried again.
const PATIENCE: Duration = Duration::from_secs(10);

/// All that could differ between two runs on the same data, fixed by the first.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Chance {
    /// Milliseconds since 1970.
    clock: i64,
    seed: u32,
    /// The table and the id of each new row. A sequence never gives a number twice, so these are still free.
    ids: Vec<(String, i64)>,
}

impl Chance {
    fn draw() -> Self {
        Self { clock: chrono::Utc::now().timestamp_millis(), seed: rand::random(), ids: Vec::new() }
    }
}

pub(super) struct Run<'a> {
    caller: &'a Caller,
    app: &'a App,
    action: &'a Action,
    input: Value,
}

impl<'a> Run<'a> {
    pub fn new(caller: &'a Caller, app: &'a App, action: &'a Action, arguments: Map<String, Value>) -> Result<Self> {
        let given = Object::root(arguments, &["input"])?.optional("input");
        let mut input = Value::Object(given.map_or(Ok(Map::new()), |mut part| part.map())?);
        forgive(&action.input, &mut input);
        if let Err(error) = action.validator.validate(&input) {
            let inside = fields_of(&error).into_iter().find(|path| !path.is_empty());
            let field = inside.map_or_else(|| "input".to_owned(), |path| format!("input.{path:.100}"));
            if error.instance().as_str().is_some_and(is_long_number) {
                let problem = "has more digits than JavaScript keeps. It can go only where the schema takes a string";
                return Err(Refusal::invalid(field, problem).into());
            }
            return Err(Refusal::invalid(field, format!("does not fit the action's schema: {}", error.masked())).into());
        }
        Ok(Self { caller, app, action, input })
    }

    pub async fn read(&self, db: &Db) -> Result<String> {
        self.in_turn(|turn| async move {
            let begin = "BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY; SET LOCAL statement_timeout = '10s'";
            let mut tx = db.begin_with(begin).await?;
            self.caller.confirm(&mut *tx).await?;
            let finished = Session::new(self, &mut tx, Chance::draw()).run(turn).await?;
            tx.commit().await.map_err(explain)?;
            Ok(finished.result)
        })
        .await
    }

    pub async fn preview(&self, db: &Db, key: &Key, chance: Option<Chance>) -> Result<Preview> {
        let chance = &chance.unwrap_or_else(Chance::draw);
        self.in_turn(|turn| async move {
            if let Some(result) = self.first_result(db, key).await? {
                return Ok(Preview::Settled(result));
            }
            let (tx, finished) = self.attempt(db, key, chance.clone(), turn).await?;
            if finished.effects.is_empty() {
                return self.commit(tx, key, finished.result).await.map(Preview::Settled);
            }
            tx.rollback().await?;
            Ok(Preview::Planned(Plan::new(self.app, finished.effects, Some(finished.chance))))
        })
        .await
    }

    pub async fn make(&self, db: &Db, key: &Key, terms: &Terms) -> Result<String> {
        let chance = terms.chance.as_ref().ok_or(Refusal::EffectsChanged)?;
        self.in_turn(|turn| async move {
            if let Some(result) = self.first_result(db, key).await? {
                return Ok(result);
            }
            let (tx, finished) = self.attempt(db, key, chance.clone(), turn).await?;
            terms.require(&finished.effects)?;
            self.commit(tx, key, finished.result).await
        })
        .await
    }

    /// Waits for a turn, and then does `work` until it no longer loses a race.
    async fn in_turn<T, F: Future<Output = Result<T>>>(&self, work: impl Fn(Arc<Turn>) -> F) -> Result<T> {
        let turn = Arc::new(turns::wait(self.caller.person_id, self.app.version, &self.action.name).await?);
        let started = Instant::now();
        loop {
            match work(turn.clone()).await {
                Err(Error::Refused(Refusal::Contended)) if started.elapsed() < PATIENCE => {
                    let longest = started.elapsed().min(Duration::from_millis(200));
                    tokio::time::sleep(longest.mul_f64(rand::random())).await;
                }
                outcome => return outcome,
            }
        }
    }

    async fn first_result(&self, db: &Db, key: &Key) -> Result<Option<String>> {
        let sql = concat!(
            "SELECT digest, result FROM app_changes WHERE (person_id, app_id, key) = ($1, $3, $4) AND ",
            authority_guard!()
        );
        let query = sqlx::query_as::<_, (Vec<u8>, String)>(sql).bind(self.caller.person_id).bind(self.caller.authority);
        let Some((digest, result)) = query.bind(&self.app.id).bind(&key.text).fetch_optional(db).await? else {
            return Ok(None);
        };
        key.expect(&digest)?;
        Ok(Some(result))
    }

    async fn attempt(&self, db: &Db, key: &Key, chance: Chance, turn: Arc<Turn>) -> Result<(Tx, Finished)> {
        let mut tx = db.begin_with("BEGIN ISOLATION LEVEL SERIALIZABLE; SET LOCAL statement_timeout = '10s'").await?;
        // A call on another gateway may have used the key since `first_result` looked.
        let sql = "SELECT pg_try_advisory_xact_lock($4),
                       EXISTS (SELECT FROM app_changes WHERE (person_id, app_id, key) = ($1, $2, $3))";
        let query = sqlx::query_as(sql).bind(self.caller.person_id).bind(&self.app.id).bind(&key.text).bind(key.lock);
        let outcome = match query.fetch_one(&mut *tx).await.map_err(explain)? {
            (false, _) => Err(Refusal::Busy.into()),
            (true, true) => Err(Refusal::Contended.into()),
            (true, false) => Session::new(self, &mut tx, chance).run(turn).await,
        };
        match outcome {
            Ok(finished) => Ok((tx, finished)),
            // The next attempt must find the key's lock released.
            Err(error) => tx.rollback().await.map_err(Error::from).and(Err(error)),
        }
    }

    async fn commit(&self, mut tx: Tx, key: &Key, result: String) -> Result<String> {
        // This transaction's snapshot cannot see a revocation since it began, but locking the row then fails.
        let sql = concat!(
            "INSERT INTO app_changes (person_id, app_id, key, digest, result)
             SELECT id, $3, $4, $5, $6 FROM people WHERE id = $1 AND ",
            authority_guard!(),
            " FOR SHARE"
        );
        let query = sqlx::query(sql).bind(self.caller.person_id).bind(self.caller.authority).bind(&self.app.id);
        if let Err(error) = query.bind(&key.text).bind(key.digest).bind(&result).execute(&mut *tx).await {
            tx.rollback().await?;
            return Err(if violates(&error, "app_changes_key_unique") {
                Refusal::Contended.into()
            } else {
                explain(error)
            });
        }
        tx.commit().await.map_err(explain)?;
        Ok(result)
    }
}
