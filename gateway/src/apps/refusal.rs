//! Why an app tool said no, with the codes and the error object that clients rely on.

use std::fmt;

use serde_json::{Value, json};
use uuid::Uuid;

use crate::error::{Error, Fault};

pub type Result<T> = std::result::Result<T, Error<Refusal>>;

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    AccessDenied,
    /// `problem` reads on from the field's name.
    InputInvalid {
        field: String,
        problem: String,
    },
    FieldUndeclared {
        field: String,
        problem: String,
    },
    /// PostgreSQL could not compute or store a value, which also ends a transaction.
    Unworkable(String),
    RecordNotFound {
        table: String,
        id: i64,
    },
    Conflict {
        id: i64,
        expected: i64,
        current: i64,
    },
    /// The change would no longer do what the person approved.
    EffectsChanged,
    IdempotencyMismatch,
    Busy,
    /// Other calls kept getting in first.
    Contended,
    ConfirmationRequired {
        approval_url: String,
    },
    ConfirmationDeclined {
        approval_url: String,
    },
    ActionFailed {
        message: String,
        place: Option<String>,
    },
    NoSuchChange,
    NotInstalled(String),
}

impl Refusal {
    pub(super) fn invalid(field: impl Into<String>, problem: impl fmt::Display) -> Self {
        Self::InputInvalid { field: field.into(), problem: problem.to_string() }
    }

    pub fn code(&self) -> &'static str {
        match self {
            Self::AccessDenied => "APP_ACCESS_DENIED",
            Self::InputInvalid { .. } | Self::Unworkable(_) => "APP_INPUT_INVALID",
            Self::FieldUndeclared { .. } => "APP_FIELD_UNDECLARED",
            Self::RecordNotFound { .. } | Self::NoSuchChange | Self::NotInstalled(_) => "APP_RECORD_NOT_FOUND",
            Self::Conflict { .. } | Self::EffectsChanged => "APP_CONFLICT",
            Self::IdempotencyMismatch => "APP_IDEMPOTENCY_MISMATCH",
            Self::Busy | Self::Contended => "APP_BUSY",
            Self::ConfirmationRequired { .. } => "APP_CONFIRMATION_REQUIRED",
            Self::ConfirmationDeclined { .. } => "APP_CONFIRMATION_DECLINED",
            Self::ActionFailed { .. } => "APP_ACTION_FAILED",
        }
    }

    /// Whether an action may go on after a table refused it so.
    pub(super) fn can_be_caught(&self) -> bool {
        matches!(
            self,
            Self::InputInvalid { .. }
                | Self::FieldUndeclared { .. }
                | Self::RecordNotFound { .. }
                | Self::Conflict { .. }
        )
    }

    /// `retryable` says that the very same call may succeed later, with nobody doing anything in between.
    pub(super) fn to_json(&self) -> Value {
        let retryable = matches!(self, Self::Busy | Self::Contended);
        let mut error = json!({ "code": self.code(), "message": self.to_string(), "retryable": retryable });
        match self {
            Self::InputInvalid { field, .. } | Self::FieldUndeclared { field, .. } => {
                error["details"] = json!({ "field": field });
            }
            Self::ConfirmationRequired { approval_url } | Self::ConfirmationDeclined { approval_url } => {
                error["details"] = json!({ "approvalUrl": approval_url });
            }
            Self::ActionFailed { place: Some(place), .. } => error["details"] = json!({ "place": place }),
            _ => {}
        }
        error
    }

    /// The `structuredContent` of an error result. Its diagnostic id goes to the log, without the caller's values.
    pub fn report(&self) -> Value {
        let id = Uuid::new_v4().to_string();
        tracing::info!(diagnostic_id = id, code = self.code(), "an app call was refused");
        let mut error = self.to_json();
        error["diagnosticId"] = id.into();
        json!({ "error": error })
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code().to_ascii_lowercase(), self.in_words())
    }
}

impl Refusal {
    /// The message without its code.
    pub fn in_words(&self) -> impl fmt::Display {
        fmt::from_fn(move |f| match self {
            Self::AccessDenied => {
                f.write_str("You lack the access to this app that this takes. An admin can grant it.")
            }
            Self::InputInvalid { field, problem } | Self::FieldUndeclared { field, problem } => {
                write!(f, "{field} {problem}.")
            }
            Self::Unworkable(cause) => write!(f, "These values cannot be worked with: {cause}."),
            Self::RecordNotFound { table, id } => {
                write!(f, "Among the rows of {table} that you see, none has id {id}.")
            }
            Self::Conflict { id, expected, current } => write!(
                f,
                "Row {id} is at version {current}, not {expected}. Get it again, look at what changed, \
                 then send its _sasha_version with a fresh idempotencyKey."
            ),
            Self::EffectsChanged => f.write_str(
                "The data has moved on, and this would no longer do what was approved. Nothing changed. Ask again.",
            ),
            Self::IdempotencyMismatch => {
                f.write_str("This idempotencyKey belongs to another change. Give each change a key of its own.")
            }
            Self::Busy => {
                f.write_str("Another call with this idempotencyKey has not finished. Repeat this one shortly.")
            }
            Self::Contended => f.write_str("Too many calls are at work on this data. Repeat this one shortly."),
            Self::ConfirmationRequired { approval_url } => write!(
                f,
                "Nothing changed yet: this needs the person's approval, and this client cannot ask for it. \
                 Give them this link: {approval_url} Once they approve there, the same call returns the result."
            ),
            Self::ConfirmationDeclined { approval_url } => write!(
                f,
                "The change was declined, so nothing changed. If the person never saw the question, \
                 they can still approve it here: {approval_url}"
            ),
            Self::ActionFailed { message, .. } => write!(f, "The action stopped and changed nothing: {message}"),
            Self::NoSuchChange => f.write_str("No such change waits for you. It may have expired or been dismissed."),
            Self::NotInstalled(id) => {
                write!(f, "No app is installed as {id:?}. `sasha app list` shows those that are.")
            }
        })
    }
}

impl crate::error::Refusal for Refusal {}

/// Tells apart the errors of a statement on an app's table that are no fault of Sasha's.
pub(super) fn explain(error: sqlx::Error) -> Error<Refusal> {
    let Some(cause) = error.as_database_error() else { return error.into() };
    match cause.code().as_deref().unwrap_or_default() {
        "40001" | "40P01" => Refusal::Contended.into(),
        // The app was removed or replaced, and PostgreSQL missed the table before it came to the guard.
        "42P01" | "42703" | "42883" | "42804" => Fault::StaleAuthority.into(),
        "54000" => Refusal::Unworkable("together they are too long for an index".into()).into(),
        code if code.starts_with("22") => Refusal::Unworkable(cause.message().to_owned()).into(),
        _ => error.into(),
    }
}
