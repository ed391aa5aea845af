//! The one write path. Every change to a document, from any door or from a run, is a [`Wanted`] that is sent to
//! the SQL function `change_documents`.

use sha2::{Digest, Sha256};
use sqlx::PgExecutor;

use super::{DocPath, Refusal, Result, Version, WritePermit, path};
use crate::error::{Error, Fault, LOCK_TIMEOUT, sqlstate};
use crate::label;

pub const MAX_DOCUMENT_BYTES: usize = 1024 * 1024;

#[derive(Clone, Copy)]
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
    digest: [u8; 32],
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
/// A refusal other than a busy lock leaves a surrounding transaction usable.
pub async fn change_document(
    executor: impl PgExecutor<'_>,
    permit: &WritePermit,
    change: Change<'_>,
) -> Result<Written> {
    match send(executor, &[Wanted::new(permit, change)?], true).await {
        Ok(mut answers) => answers.pop().ok_or(sqlx::Error::RowNotFound)?.into_result(),
        Err(error) if sqlstate(&error).as_deref() == Some(LOCK_TIMEOUT) => Err(Refusal::DocumentLockBusy.into()),
        Err(error) => Err(error.into()),
    }
}

/// An answer for each change. Only one that is `alone` waits for its locks.
pub(super) async fn send(executor: impl PgExecutor<'_>, changes: &[Wanted], alone: bool) -> sqlx::Result<Vec<Answer>> {
    let (rows, texts): (Vec<_>, Vec<_>) = changes.iter().map(|wanted| (&wanted.row, wanted.text.as_deref())).unzip();
    let query = sqlx::query_as("SELECT * FROM change_documents($1, $2, $3)").bind(rows).bind(texts);
    query.bind(alone).fetch_all(executor).await
}

/// A checked change with its permit.
pub(super) struct Wanted {
    row: Row,
    text: Option<String>,
}

/// The fields are those of the SQL type, in its order.
#[derive(sqlx::Type)]
#[sqlx(type_name = "wanted_change")]
struct Row {
    person_id: Option<i64>,
    authority: Option<i64>,
    via: String,
    operation_id: Option<String>,
    digest: Option<[u8; 32]>,
    action: String,
    reason: String,
    project: String,
    path: String,
    folded: String,
    file_like_folders: Vec<String>,
    expect: String,
    expected: Option<Version>,
    bytes: Option<i32>,
    version: Version,
}

impl Wanted {
    pub fn new(permit: &WritePermit, change: Change<'_>) -> std::result::Result<Self, Refusal> {
        if change.content.is_some_and(|content| content.len() > MAX_DOCUMENT_BYTES) {
            return Err(Refusal::ContentTooLarge);
        }
        if change.content.is_some_and(|content| content.contains('\0')) {
            return Err(Refusal::ContentInvalid("content"));
        }
        let (expect, expected) = match change.expect {
            Expect::Absent => ("absent", None),
            Expect::Version(version) => ("version", Some(version)),
            Expect::Anything => ("anything", None),
        };
        let folded = change.path.folded();
        let row = Row {
            person_id: permit.person_id,
            authority: permit.authority,
            via: permit.via.clone(),
            operation_id: change.operation.map(|operation| operation.id.to_owned()),
            digest: change.operation.map(|operation| operation.digest),
            action: change.action.to_owned(),
            reason: change.reason.0.to_owned(),
            project: permit.project().to_owned(),
            path: change.path.to_string(),
            file_like_folders: path::file_like_folders(&folded).into_iter().map(str::to_owned).collect(),
            folded,
            expect: expect.to_owned(),
            expected,
            bytes: change.content.map(|content| content.len() as i32),
            version: Version::fresh(),
        };
        Ok(Self { row, text: change.content.map(str::to_owned) })
    }

    /// Whether no other change can be to a document that has the name of one of its folders.
    pub fn can_have_company(&self) -> bool {
        self.row.file_like_folders.is_empty()
    }

    /// Whether one of the two has to see the other's result.
    pub fn clashes_with(&self, other: &Self) -> bool {
        let (one, other) = (&self.row, &other.row);
        let same_id = one.operation_id.is_some() && one.operation_id == other.operation_id;
        (one.folded == other.folded && one.project == other.project) || (same_id && one.person_id == other.person_id)
    }
}

#[derive(sqlx::FromRow)]
pub(super) struct Answer {
    verdict: String,
    version: Version,
    bytes: Option<i32>,
    created: bool,
    other_path: Option<String>,
}

impl Answer {
    pub fn is_busy(&self) -> bool {
        self.verdict == "busy"
    }

    pub fn into_result(self) -> Result<Written> {
        let Self { verdict, version, bytes, created, other_path } = self;
        Err(Error::Refused(match verdict.as_str() {
            "done" | "repeated" => return Ok(Written { version, bytes: bytes.unwrap_or(0), created }),
            "stale_authority" => return Err(Fault::StaleAuthority.into()),
            "project_gone" => Refusal::ProjectNotVisible,
            "operation_id_reused" => Refusal::OperationIdReused,
            "target_absent" => Refusal::TargetAbsent,
            "target_exists" => Refusal::TargetExists,
            "other_case" => Refusal::OtherCase(other_path.unwrap_or_default()),
            "file_and_folder" => Refusal::FileAndFolder(other_path.unwrap_or_default()),
            "stale_version" => Refusal::StaleVersion,
            "no_change" => Refusal::NoChange,
            other => return Err(Fault::Internal(anyhow::anyhow!("change_documents gave the verdict {other}")).into()),
        }))
    }
}
