//! Changes that wait for their person to approve them in the browser.

use chrono::{DateTime, Utc};
use serde_json::json;
use uuid::Uuid;

use super::action::Chance;
use super::effect::Effect;
use super::refusal::{Refusal, Result};
use super::request::{Plan, Request, Terms};
use super::{find, require_browser};
use crate::access::Caller;
use crate::db::{self, Db};
use crate::error::Fault;

/// Notified when a change starts to wait.
pub const TOPIC: &str = "pending-changes";

/// For each person. Past these the oldest make way, so that a client in a loop cannot fill the database.
const MAX_KEPT: i64 = 1000;
const MAX_KEPT_BYTES: i64 = 16 << 20;

#[derive(sqlx::FromRow)]
pub struct PendingChange {
    pub id: Uuid,
    pub app_id: String,
    pub app_name: String,
    pub tool: String,
    /// The name of the token that asked.
    pub client: String,
    #[sqlx(json)]
    pub effects: Vec<Effect>,
    pub asked_at: DateTime<Utc>,
    pub expires_at: DateTime<Utc>,
    pub made: bool,
    /// Whether another waiting change has the same arguments under another key, as when a model tried again.
    pub identical: bool,
}

/// The changes of person `$1`, in apps that they can still use, with the change that has `used` the key, if any.
/// One whose key went to other arguments can never be made, and is left out.
macro_rules! open_changes {
    () => {
        " FROM app_pending_changes p JOIN app_grants USING (person_id, app_id) JOIN apps ON apps.id = app_id
          LEFT JOIN app_changes used USING (person_id, app_id, key)
          WHERE person_id = $1 AND access IS NOT NULL AND expires_at > now() AND coalesce(used.digest, p.digest) = p.digest"
    };
}

/// The waiting changes, and besides them the one with the id `only`, even if it is made.
async fn fetch(db: &Db, caller: &Caller, only: Option<Uuid>) -> Result<Vec<PendingChange>> {
    require_browser(caller)?;
    let sql = concat!(
        "SELECT id, app_id, app_name, tool, client, effects::json, asked_at, expires_at, made, identical FROM (
             SELECT p.*, apps.name AS app_name, used.digest IS NOT NULL AS made,
                 count(*) FILTER (WHERE used.digest IS NULL) OVER (PARTITION BY p.digest) > 1 AS identical",
        open_changes!(),
        ") changes WHERE coalesce(id = $2, NOT made) ORDER BY asked_at"
    );
    Ok(sqlx::query_as(sql).bind(caller.person_id).bind(only).fetch_all(db).await?)
}

/// In the order in which they were asked for, with long values cut short. `show` has them whole.
pub async fn list(db: &Db, caller: &Caller) -> Result<Vec<PendingChange>> {
    let mut changes = fetch(db, caller, None).await?;
    changes.iter_mut().flat_map(|change| &mut change.effects).for_each(Effect::abridge);
    Ok(changes)
}

pub async fn show(db: &Db, caller: &Caller, id: Uuid) -> Result<PendingChange> {
    Ok(fetch(db, caller, Some(id)).await?.pop().ok_or(Refusal::NoSuchChange)?)
}

pub async fn count(db: &Db, caller: &Caller) -> std::result::Result<i64, Fault> {
    let sql = concat!("SELECT count(*)", open_changes!(), " AND used.digest IS NULL");
    Ok(sqlx::query_scalar(sql).bind(caller.person_id).fetch_one(db).await?)
}

/// Makes the change under the client's own key, so that the client's retry gets the result.
pub async fn approve(db: &Db, caller: &Caller, id: Uuid) -> Result<()> {
    require_browser(caller)?;
    let sql = concat!("SELECT app_id, tool, arguments::json, terms", open_changes!(), " AND p.id = $2");
    let found = sqlx::query_as(sql).bind(caller.person_id).bind(id).fetch_optional(db).await?;
    let (app_id, tool, sqlx::types::Json(arguments), terms): (String, String, _, String) =
        found.ok_or(Refusal::NoSuchChange)?;
    let app = find(db, caller, &app_id).await?;
    let tool = *app.tools.get(&tool).ok_or(Refusal::EffectsChanged)?;
    Request::parse(caller, &app, tool, arguments)?.make(db, Terms::from_text(&terms)?).await.map(drop)
}

pub async fn decline(db: &Db, caller: &Caller, id: Uuid) -> Result<()> {
    require_browser(caller)?;
    let query = sqlx::query("DELETE FROM app_pending_changes WHERE person_id = $1 AND id = $2");
    match query.bind(caller.person_id).bind(id).execute(db).await?.rows_affected() {
        0 => Err(Refusal::NoSuchChange.into()),
        _ => Ok(()),
    }
}

/// The clock and ids with which this very call of an action was previewed before, so that its link stays the same.
pub(super) async fn earlier_chance(db: &Db, request: &Request<'_>) -> Result<Option<Chance>> {
    if !request.is_action() {
        return Ok(None);
    }
    let sql = "SELECT terms FROM app_pending_changes
               WHERE (person_id, app_id, key, digest) = ($1, $2, $3, $4) AND expires_at > now()";
    let query = sqlx::query_scalar(sql).bind(request.caller.person_id).bind(&request.app.id);
    let terms: Option<String> = query.bind(&request.key.text).bind(request.key.digest).fetch_optional(db).await?;
    Ok(terms.and_then(|terms| Terms::from_text(&terms).ok()?.chance))
}

/// Gives the id under which the change waits. A retry gets the same id unless the effects are no longer the same:
/// a page that is open must not approve anything but what it shows.
pub(super) async fn keep(db: &Db, request: &Request<'_>, arguments: &str, plan: &Plan) -> Result<Uuid> {
    let sql = "INSERT INTO app_pending_changes AS p (id, person_id, app_id, key, digest, tool, arguments, effects, terms, client)
               SELECT $1, person_id, $3, $4, $5, $6, $7, $8, $9, name FROM tokens WHERE id = $2
               ON CONFLICT (person_id, app_id, key, digest) DO UPDATE SET (id, effects, terms, asked_at, expires_at) = (
                   SELECT p.id, p.effects, excluded.terms, p.asked_at, p.expires_at
                   WHERE p.effects = $8 AND p.expires_at > now()
                   UNION ALL SELECT $1, $8, $9, now(), excluded.expires_at
                   WHERE p.effects <> $8 OR p.expires_at <= now()
               ) RETURNING id";
    let fresh = Uuid::new_v4();
    let query = sqlx::query_scalar(sql).bind(fresh).bind(request.caller.token_id).bind(&request.app.id);
    let query = query.bind(&request.key.text).bind(request.key.digest).bind(&request.tool).bind(arguments);
    let id = query.bind(json!(plan.effects).to_string()).bind(plan.terms.to_text()).fetch_one(db).await?;
    if id == fresh {
        let sql = "DELETE FROM app_pending_changes WHERE id IN (
                       SELECT id FROM (
                           SELECT id, row_number() OVER newest AS place,
                               sum(octet_length(arguments) + octet_length(effects)) OVER newest AS bytes
                           FROM app_pending_changes WHERE person_id = $1 WINDOW newest AS (ORDER BY asked_at DESC, id)
                       ) kept WHERE place > $2 OR (place > 1 AND bytes > $3)
                   )";
        sqlx::query(sql).bind(request.caller.person_id).bind(MAX_KEPT).bind(MAX_KEPT_BYTES).execute(db).await?;
        db::notify(db, TOPIC).await?;
    }
    Ok(id)
}
