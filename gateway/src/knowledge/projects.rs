//! Projects and the grants on them.

use serde::Serialize;
use sqlx::PgConnection;
use unicode_normalization::char::is_combining_mark;

use super::{Refusal, Result};
use crate::access::{Access, Caller};
use crate::db::{self, Db, Tx};
use crate::error::{Error, Fault, LOCK_TIMEOUT, sqlstate};
use crate::named_enum;

const MAX_NAME_CHARS: usize = 100;

named_enum! {
    pub enum ProjectKind {
        Home = "home",
        Shared = "shared",
    }
}

/// A cleaned name that a shared project may have.
#[derive(Debug, Clone)]
pub struct ProjectName(String);

impl ProjectName {
    pub fn clean(name: &str) -> std::result::Result<Self, Refusal> {
        let mut after_letter = false;
        let clean = |c: char| {
            // In scripts such as Devanagari, a mark is part of its letter.
            after_letter = c.is_alphabetic() || (after_letter && is_combining_mark(c));
            if after_letter || c.is_numeric() || c == '_' { c.to_lowercase().next().unwrap_or(c) } else { '-' }
        };
        let name: String = super::path::normalise(name).chars().map(clean).collect();
        let numbered = |prefix| {
            name.strip_prefix(prefix).is_some_and(|n: &str| !n.is_empty() && n.bytes().all(|b| b.is_ascii_digit()))
        };
        if !name.contains(char::is_alphanumeric) {
            Err(Refusal::NameInvalid)
        } else if name.chars().count() > MAX_NAME_CHARS {
            Err(Refusal::ArgumentsInvalid("name"))
        } else if numbered("member-") || numbered("chats-") {
            Err(Refusal::NameReserved)
        } else {
            Ok(Self(name))
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A project as one person sees it.
#[derive(Debug, Serialize)]
pub struct Visible<'a> {
    pub id: &'a str,
    pub kind: ProjectKind,
    pub access: Access,
}

/// The caller's projects, their home first.
pub fn visible(caller: &Caller) -> Vec<Visible<'_>> {
    let home = caller.home();
    let kind = |id| if Some(id) == home.as_ref() { ProjectKind::Home } else { ProjectKind::Shared };
    let mut projects: Vec<Visible> =
        caller.projects.iter().map(|(id, &access)| Visible { id, kind: kind(id), access }).collect();
    projects.sort_by_key(|project| project.kind);
    projects
}

/// A project as the operator sees it.
#[derive(Debug, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    pub id: String,
    pub kind: ProjectKind,
    pub documents: i64,
    pub has_workspace: bool,
}

pub async fn list(db: &Db) -> std::result::Result<Vec<Project>, Fault> {
    let sql = "SELECT id, kind, (SELECT count(*) FROM documents WHERE project = p.id) AS documents,
                   EXISTS (SELECT FROM workspaces WHERE project = p.id) AS has_workspace
               FROM projects p WHERE deleted_at IS NULL ORDER BY kind DESC, id";
    Ok(sqlx::query_as(sql).fetch_all(db).await?)
}

/// Opens a transaction that holds the lock on the set of projects, workspaces and grants.
pub(super) async fn begin(db: &Db) -> Result<Tx> {
    db.begin_with("BEGIN; SET LOCAL lock_timeout = '2s'; SELECT pg_advisory_xact_lock(1, 0)").await.map_err(busy)
}

pub(super) fn busy(error: sqlx::Error) -> Error<Refusal> {
    if sqlstate(&error).as_deref() == Some(LOCK_TIMEOUT) { Refusal::KnowledgeLockBusy.into() } else { error.into() }
}

/// Makes the shared project unless it exists, and says whether it did.
pub(super) async fn ensure(tx: &mut PgConnection, name: &ProjectName) -> Result<bool> {
    let sql = "SELECT deleted_at IS NOT NULL FROM projects WHERE id = $1";
    match sqlx::query_scalar(sql).bind(name.as_str()).fetch_optional(&mut *tx).await.map_err(busy)? {
        Some(true) => Err(Refusal::NameReserved.into()),
        Some(false) => Ok(false),
        None => {
            let sql = "INSERT INTO projects (id, kind) VALUES ($1, 'shared')";
            sqlx::query(sql).bind(name.as_str()).execute(tx).await.map_err(busy)?;
            Ok(true)
        }
    }
}

/// Makes a shared project with no workspace. False if it exists already.
pub async fn add(db: &Db, name: &ProjectName) -> Result<bool> {
    let mut tx = begin(db).await?;
    let created = ensure(&mut tx, name).await?;
    tx.commit().await?;
    Ok(created)
}

async fn require_shared(tx: &mut PgConnection, id: &str) -> Result<()> {
    let sql = "SELECT FROM projects WHERE id = $1 AND kind = 'shared' AND deleted_at IS NULL";
    if id.contains('\0') || sqlx::query(sql).bind(id).fetch_optional(tx).await?.is_none() {
        return Err(Refusal::ProjectNotVisible.into());
    }
    Ok(())
}

/// Deletes a shared project for good, with its documents, whose number it returns. The name stays reserved.
pub async fn delete(db: &Db, id: &str) -> Result<u64> {
    let mut tx = begin(db).await?;
    require_shared(&mut tx, id).await?;
    let steps = [
        // Waits for writes under way; later ones find their authority out of date.
        "SELECT pg_advisory_xact_lock(project_lock($1))",
        "UPDATE projects SET deleted_at = now() WHERE id = $1",
        "DELETE FROM grants WHERE project = $1",
        "DELETE FROM workspaces WHERE project = $1",
    ];
    for step in steps {
        sqlx::query(step).bind(id).execute(&mut *tx).await.map_err(busy)?;
    }
    let deleted = sqlx::query("DELETE FROM documents WHERE project = $1").bind(id).execute(&mut *tx).await?;
    db::notify(&mut *tx, super::workspaces::SIDEBAR_TOPIC).await?;
    tx.commit().await?;
    Ok(deleted.rows_affected())
}

/// Sets or, with `None`, withdraws a person's grant on a shared project.
pub async fn grant(db: &Db, id: &str, person_id: i64, access: Option<Access>) -> Result<()> {
    let mut tx = begin(db).await?;
    require_shared(&mut tx, id).await?;
    let query = match access {
        None => sqlx::query("DELETE FROM grants WHERE person_id = $1 AND project = $2").bind(person_id).bind(id),
        Some(access) => {
            let sql =
                "INSERT INTO grants VALUES ($1, $2, $3) ON CONFLICT (person_id, project) DO UPDATE SET access = $3";
            sqlx::query(sql).bind(person_id).bind(id).bind(access)
        }
    };
    query.execute(&mut *tx).await.map_err(busy)?;
    Ok(tx.commit().await?)
}

#[derive(Debug, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Grant {
    pub project: String,
    pub person_id: i64,
    pub email: String,
    pub access: Access,
}

pub async fn grants(db: &Db) -> std::result::Result<Vec<Grant>, Fault> {
    let sql = "SELECT g.*, p.email FROM grants g JOIN people p ON p.id = g.person_id ORDER BY project, folded_email";
    Ok(sqlx::query_as(sql).fetch_all(db).await?)
}
