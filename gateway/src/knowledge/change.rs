//! The one write path. Every change to a document, from any door or from a run, is a call of [`change_document`].

use sha2::{Digest, Sha256};
use sqlx::PgExecutor;

use super::{DocPath, Refusal, Result, Version, WritePermit, path};
use crate::error::{Error, Fault, LOCK_TIMEOUT, sqlstate, violates};
use crate::label;

pub const MAX_DOCUMENT_BYTES: usize = 1024 * 1024;

pub struct Change<'a> {
    /// A word for the audit line, such as `writeDoc` or `import`.
    pub action: &'static str,
    pub path: &'a DocPath,
    /// The whole new text, or none to delete the document.
    pub content: Option<&'a str>,
    pub expect: Expect,
    pub reason: Reason<'a>,
    /// Makes a retry safe.
    pub operation: Option<&'a Operation<'a>>,
}

/// What the writer believes to be at the path.
#[derive(Debug, Clone, Copy)]
pub enum Expect {
    Absent,
    Version(Version),
    /// For the operator, who asked to replace whatever is there.
    Anything,
}

/// Why a change is made: one trimmed line of 1 to 100 characters.
#[derive(Debug, Clone, Copy)]
pub struct Reason<'a>(&'a str);

impl<'a> Reason<'a> {
    pub fn parse(text: &'a str) -> std::result::Result<Self, Refusal> {
        label::check(text).map(Self).ok_or(Refusal::ArgumentsInvalid("reason"))
    }

    pub fn as_str(self) -> &'a str {
        self.0
    }
}

/// A person's id for one change, with a digest of what they asked for.
pub struct Operation<'a> {
    pub(super) id: &'a str,
    pub(super) digest: [u8; 32],
}

impl<'a> Operation<'a> {
    pub fn new<'b>(id: &'a str, arguments: impl IntoIterator<Item = &'b str>) -> Self {
        let mut digest = Sha256::new();
        for argument in arguments {
            digest.update((argument.len() as u64).to_be_bytes());
            digest.update(argument);
        }
        Self { id, digest: digest.finalize().into() }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Written {
    pub version: Version,
    pub bytes: i32,
    pub created: bool,
}

/// Checks authority, operation id and version, writes, and leaves the audit line, in one statement.
///
/// A refusal other than a busy lock or a raced operation id leaves a surrounding transaction usable.
pub async fn change_document(
    executor: impl PgExecutor<'_>,
    permit: &WritePermit,
    change: Change<'_>,
) -> Result<Written> {
    if change.content.is_some_and(|content| content.len() > MAX_DOCUMENT_BYTES) {
        return Err(Refusal::ContentTooLarge.into());
    }
    if change.content.is_some_and(|content| content.contains('\0')) {
        return Err(Refusal::ContentInvalid("content").into());
    }
    let (expect, expected) = match change.expect {
        Expect::Absent => ("absent", None),
        Expect::Version(version) => ("version", Some(version)),
        Expect::Anything => ("anything", None),
    };
    let (folded, fresh) = (change.path.folded(), Version::fresh());
    let row: (String, Option<Version>, Option<i32>, Option<bool>, Option<String>) = sqlx::query_as(
        "SELECT * FROM change_document($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)",
    )
    .bind(permit.person_id)
    .bind(permit.authority)
    .bind(&permit.via)
    .bind(change.operation.map(|operation| operation.id))
    .bind(change.operation.map(|operation| operation.digest))
    .bind(change.action)
    .bind(change.reason.0)
    .bind(permit.project())
    .bind(change.path.as_str())
    .bind(&folded)
    .bind(path::file_like_folders(&folded))
    .bind(expect)
    .bind(expected)
    .bind(change.content)
    .bind(fresh)
    .fetch_one(executor)
    .await
    .map_err(refuse_or_fail)?;
    let (verdict, version, bytes, created, other_path) = row;
    Err(Error::Refused(match verdict.as_str() {
        "done" => {
            let (version, bytes) = (version.unwrap_or(fresh), bytes.unwrap_or(0));
            return Ok(Written { version, bytes, created: created.unwrap_or(false) });
        }
        "project_gone" => Refusal::ProjectNotVisible,
        "operation_id_reused" => Refusal::OperationIdReused,
        "target_absent" => Refusal::TargetAbsent,
        "target_exists" => Refusal::TargetExists,
        "other_case" => Refusal::OtherCase(other_path.unwrap_or_default()),
        "file_and_folder" => Refusal::FileAndFolder(other_path.unwrap_or_default()),
        "stale_version" => Refusal::StaleVersion,
        "no_change" => Refusal::NoChange,
        other => return Err(Fault::Internal(anyhow::anyhow!("change_document gave the verdict {other}")).into()),
    }))
}

pub(super) fn refuse_or_fail(error: sqlx::Error) -> Error<Refusal> {
    // Two calls with one id wait for each other on the document's lock, unless their paths differ.
    if violates(&error, "document_changes_operation_unique") {
        Refusal::OperationIdReused.into()
    } else if sqlstate(&error).as_deref() == Some(LOCK_TIMEOUT) {
        Refusal::DocumentLockBusy.into()
    } else {
        error.into()
    }
}
