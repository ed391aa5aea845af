//! Proof that the right to read or write a project was checked.
//!
//! A person's permit carries the authority of their snapshot, and each statement that takes the permit fails if
//! that is out of date.

use sqlx::PgExecutor;

use super::{Refusal, Result};
use crate::access::{Access, Caller, Need};

#[derive(Debug, Clone)]
pub struct ReadPermit {
    pub(super) project: String,
    /// Both are null for the operator.
    pub(super) person_id: Option<i64>,
    pub(super) authority: Option<i64>,
}

/// A SQL condition on a [`ReadPermit`]: bind `person_id` as `$1` and `authority` as `$2`.
macro_rules! permit_guard {
    () => {
        concat!("($1::bigint IS NULL OR ", crate::authority_guard!(), ")")
    };
}
pub(super) use permit_guard;

impl ReadPermit {
    pub fn for_caller(caller: &Caller, project: &str) -> std::result::Result<Self, Refusal> {
        let project = super::path::normalise(project);
        if !caller.projects.contains_key(&project) {
            return Err(Refusal::ProjectNotVisible);
        }
        Ok(Self { project, person_id: Some(caller.person_id), authority: Some(caller.authority) })
    }

    pub fn project(&self) -> &str {
        &self.project
    }
}

#[derive(Debug, Clone)]
pub struct WritePermit {
    read: ReadPermit,
    pub(super) via: String,
}

impl WritePermit {
    pub fn for_caller(caller: &Caller, project: &str) -> std::result::Result<Self, Refusal> {
        let read = ReadPermit::for_caller(caller, project)?;
        let in_home = caller.home().is_some_and(|home| home == read.project);
        if in_home && !caller.settings.writing_home {
            Err(Refusal::HomeWritesDisabled)
        } else if !in_home && !caller.settings.writing_shared {
            Err(Refusal::SharedWritesDisabled)
        } else if !caller.meets(Need::WRITING) || caller.projects[&read.project] != Access::Write {
            Err(Refusal::PathDenied)
        } else {
            Ok(Self { read, via: caller.via() })
        }
    }

    /// The operator holds the database, so neither grants nor switches bind them.
    pub async fn for_operator(executor: impl PgExecutor<'_>, project: &str) -> Result<Self> {
        let sql = "SELECT id FROM projects WHERE id = $1 AND deleted_at IS NULL";
        let found = sqlx::query_scalar(sql).bind(super::path::normalise(project)).fetch_optional(executor).await?;
        let read = ReadPermit { project: found.ok_or(Refusal::ProjectNotVisible)?, person_id: None, authority: None };
        Ok(Self { read, via: "command line".to_owned() })
    }

    /// Names something else than the caller's connection in the audit line, such as a run.
    pub fn via(self, via: String) -> Self {
        Self { via, ..self }
    }
}

/// Whoever may write may read.
impl std::ops::Deref for WritePermit {
    type Target = ReadPermit;

    fn deref(&self) -> &ReadPermit {
        &self.read
    }
}
