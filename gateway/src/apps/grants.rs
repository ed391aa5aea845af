//! Who may use each app. The doors check that it is the operator or an admin who asks.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::refusal::{Refusal, Result};
use crate::access::AppAccess;
use crate::db::Db;
use crate::error::Fault;

#[derive(Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Installed {
    pub id: String,
    pub name: String,
    pub description: String,
    pub updated_at: DateTime<Utc>,
    #[sqlx(json)]
    pub grants: Vec<Grant>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub person_id: i64,
    pub email: String,
    pub access: AppAccess,
}

pub async fn installed(db: &Db) -> std::result::Result<Vec<Installed>, Fault> {
    let sql = "SELECT id, name, description, updated_at, (
                   SELECT coalesce(jsonb_agg(
                       jsonb_build_object('personId', p.id, 'email', email, 'access', access) ORDER BY folded_email
                   ), '[]')
                   FROM app_grants JOIN people p ON p.id = person_id WHERE app_id = apps.id AND access IS NOT NULL
               ) AS grants
               FROM apps ORDER BY id";
    Ok(sqlx::query_as(sql).fetch_all(db).await?)
}

/// Sets or, with `None`, withdraws a person's access.
pub async fn grant(db: &Db, app_id: &str, person_id: i64, access: Option<AppAccess>) -> Result<()> {
    // The lock makes an upgrade see this grant, or this grant's holder see the upgrade.
    let sql = "WITH app AS (SELECT id FROM apps WHERE id = $2 FOR SHARE), granted AS (
                   INSERT INTO app_grants SELECT $1, id, $3 FROM app
                   WHERE $3 IS NOT NULL OR EXISTS (SELECT FROM app_grants WHERE person_id = $1 AND app_id = $2)
                   ON CONFLICT (person_id, app_id) DO UPDATE SET access = $3
               ) SELECT FROM app";
    let found = sqlx::query(sql).bind(person_id).bind(app_id).bind(access).fetch_optional(db).await?;
    found.map(drop).ok_or_else(|| Refusal::NotInstalled(app_id.to_owned()).into())
}
