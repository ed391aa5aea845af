//! Why a request about documents or projects is refused. Clients match on these texts.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("invalid_input:arguments_invalid ({0})")]
    ArgumentsInvalid(&'static str),
    #[error("invalid_input:path_invalid ({0})")]
    PathInvalid(&'static str),
    #[error("invalid_input:path_invalid (a path cannot be both a file and a folder, and {0} exists)")]
    FileAndFolder(String),
    #[error("invalid_input:file_type_not_allowed (use .md, .txt, .csv, .json, .xml, .yaml or .yml)")]
    FileTypeNotAllowed,
    #[error("invalid_input:content_invalid ({0} holds a NUL character)")]
    ContentInvalid(&'static str),
    #[error("invalid_input:edit_no_match")]
    EditNoMatch,
    #[error("invalid_input:edit_not_unique")]
    EditNotUnique,
    #[error("invalid_input:no_change")]
    NoChange,
    #[error("payload_too_large:content_too_large")]
    ContentTooLarge,
    #[error(
        "version_conflict:stale_version (recoverable: read the document again, check that the change still makes \
         sense, then send it with the new version and a new operationId)"
    )]
    StaleVersion,
    #[error(
        "version_conflict:stale_version (recoverable: this version came with an excerpt and is good for editDoc \
         only; read the whole document to replace it)"
    )]
    ExcerptVersion,
    #[error("version_conflict:target_exists")]
    TargetExists,
    #[error("version_conflict:target_exists ({0} exists, and differs only in letter case)")]
    OtherCase(String),
    #[error("version_conflict:target_absent")]
    TargetAbsent,
    #[error("idempotency_conflict:operation_id_reused")]
    OperationIdReused,
    #[error("forbidden:home_writes_disabled")]
    HomeWritesDisabled,
    #[error("forbidden:not_a_member_home")]
    SharedWritesDisabled,
    #[error("forbidden:path_denied")]
    PathDenied,
    #[error("not_found:project_not_visible")]
    ProjectNotVisible,
    #[error("not_found:document_not_found")]
    DocumentNotFound,
    #[error(
        "repository_busy:document_lock_busy (recoverable: wait a moment, then send the same call again, with the \
         same operationId)"
    )]
    DocumentLockBusy,
    #[error("forbidden:name_reserved")]
    NameReserved,
    #[error("invalid_input:name_invalid")]
    NameInvalid,
    #[error("not_found:folder_not_found")]
    FolderNotFound,
    #[error("repository_busy:knowledge_lock_busy")]
    KnowledgeLockBusy,
}

impl crate::error::Refusal for Refusal {}

impl Refusal {
    /// The same for a person at a terminal or in a browser.
    pub fn in_words(&self) -> String {
        let words = match self {
            Self::ArgumentsInvalid(field) => return format!("the {field} is not valid"),
            Self::FileAndFolder(other) => {
                return format!("a path cannot be both a file and a folder, and {other} exists");
            }
            Self::OtherCase(other) => return format!("{other} exists, and differs only in letter case"),
            Self::PathInvalid(cause) => cause,
            Self::FileTypeNotAllowed => "a document's name ends in .md, .txt, .csv, .json, .xml, .yaml or .yml",
            Self::ContentInvalid(_) => "the text holds a NUL character",
            Self::EditNoMatch => "that passage is not in the document",
            Self::EditNotUnique => "that passage is in the document more than once",
            Self::NoChange => "the document has this text already",
            Self::ContentTooLarge => "a document holds at most 1 MiB",
            Self::StaleVersion | Self::ExcerptVersion => "the document has changed since it was read",
            Self::TargetExists => "there is a document at that path already",
            Self::TargetAbsent | Self::DocumentNotFound => "there is no document at that path",
            Self::OperationIdReused => "that operation id belongs to another change",
            Self::HomeWritesDisabled => "writing in member homes is turned off",
            Self::SharedWritesDisabled => "writing in shared projects is turned off",
            Self::PathDenied => "this person may read that project but not write in it",
            Self::ProjectNotVisible => "there is no such project",
            Self::DocumentLockBusy | Self::KnowledgeLockBusy => "another change is under way; try again in a moment",
            Self::NameReserved => "that name is kept for a member home, a chats project or a deleted project",
            Self::NameInvalid => "a name needs at least one letter or digit",
            Self::FolderNotFound => "there is no such folder",
        };
        words.to_owned()
    }
}
