//! A snapshot of what one token may do.
//!
//! Permission rules are plain code on the snapshot. What keeps them current is its `authority`: triggers raise that
//! number at each change to the person's access, and a statement that finds another number fails with
//! [`Fault::StaleAuthority`] before it reads or changes anything.

use std::collections::BTreeMap;

use sqlx::PgExecutor;

use super::{Access, AppAccess, Role, Scope, TokenKind};
use crate::error::Fault;
use crate::settings::Settings;

/// A SQL condition that is true while the caller's snapshot is current and raises otherwise, even where no row
/// matches. Bind `person_id` as `$1` and `authority` as `$2`.
#[macro_export]
macro_rules! authority_guard {
    () => {
        "(SELECT authority = $2 OR stale_authority(authority) FROM people WHERE id = $1)"
    };
}

#[derive(Debug, sqlx::FromRow)]
pub struct Caller {
    pub person_id: i64,
    pub authority: i64,
    pub email: String,
    pub role: Role,
    /// Whether an admin has allowed this person research.
    pub research: bool,
    pub token_id: i64,
    pub token_kind: TokenKind,
    pub scopes: Vec<Scope>,
    #[sqlx(json)]
    pub settings: Settings,
    /// Every project that the person can see. `Write` is their right; the switches may still forbid a write.
    #[sqlx(json)]
    pub projects: BTreeMap<String, Access>,
    /// Every app on which the person has or once had a grant.
    #[sqlx(json)]
    pub apps: BTreeMap<String, AppGrant>,
}

#[derive(Debug, serde::Deserialize)]
pub struct AppGrant {
    /// None once it is withdrawn.
    pub access: Option<AppAccess>,
    /// Names the package that is installed now.
    pub version: i64,
}

/// The statement that takes a snapshot, with more `$columns` and `$tables`, of the token `t` that fits `$condition`.
macro_rules! snapshot {
    ($columns:literal, $tables:literal, $condition:literal) => {
        concat!(
            "SELECT p.id AS person_id, p.authority, p.email, p.role, p.research,
                t.id AS token_id, t.kind AS token_kind, t.scopes,
                (SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM settings) AS settings,
                (SELECT coalesce(jsonb_object_agg(id, access), '{}') FROM (
                    SELECT id, 'write' FROM projects WHERE p.role = 'member' AND owner_id = p.id
                    UNION ALL SELECT project, access FROM grants WHERE p.role = 'member' AND person_id = p.id
                    UNION ALL SELECT id, 'read' FROM projects
                        WHERE p.role <> 'member' AND kind = 'shared' AND deleted_at IS NULL
                ) AS visible (id, access)) AS projects,
                (SELECT coalesce(jsonb_object_agg(app_id, jsonb_build_object('access', access, 'version', version)), '{}')
                    FROM app_grants JOIN apps ON apps.id = app_id WHERE person_id = p.id) AS apps",
            $columns,
            " FROM tokens t JOIN people p ON p.id = t.person_id ",
            $tables,
            " WHERE p.active AND t.revoked_at IS NULL AND ",
            $condition
        )
    };
}
pub(super) use snapshot;

impl Caller {
    /// What the token may do now, whether or not any of its secrets is still good. None once it is revoked or its
    /// person is inactive.
    pub async fn for_token(executor: impl PgExecutor<'_>, token_id: i64) -> Result<Option<Self>, Fault> {
        Ok(sqlx::query_as(snapshot!("", "", "t.id = $1")).bind(token_id).fetch_optional(executor).await?)
    }

    /// Fails unless the snapshot is still current. A transaction calls this last before it commits.
    pub async fn confirm(&self, executor: impl PgExecutor<'_>) -> Result<(), Fault> {
        let sql = concat!("SELECT ", authority_guard!());
        sqlx::query(sql).bind(self.person_id).bind(self.authority).execute(executor).await?;
        Ok(())
    }

    pub fn holds(&self, scope: Scope) -> bool {
        self.scopes.contains(&scope)
    }

    /// The id of their home project, if they are a member.
    pub fn home(&self) -> Option<String> {
        (self.role == Role::Member).then(|| super::home_of(self.person_id))
    }

    /// Through what they act, for the audit line.
    pub fn via(&self) -> String {
        match self.token_kind {
            TokenKind::Browser => "web".to_owned(),
            TokenKind::Personal | TokenKind::Oauth => format!("mcp, token {}", self.token_id),
        }
    }
}
