//! The two kinds of failure.
//!
//! A [`Refusal`] is for the caller: it says what they did wrong, in words that they may see. A [`Fault`] is for
//! the operator: a door logs it under a diagnostic id, and the caller gets that id and no SQL, path or secret.

use std::fmt::{Debug, Display};

use uuid::Uuid;

/// One family's reasons to say no.
pub trait Refusal: Display + Debug + Send + Sync + 'static {}

#[derive(Debug, thiserror::Error)]
pub enum Error<R: Refusal> {
    #[error("{0}")]
    Refused(R),
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl<R: Refusal> Error<R> {
    /// The same error as another family's.
    pub fn map_refusal<S: Refusal>(self, convert: impl FnOnce(R) -> S) -> Error<S> {
        match self {
            Self::Refused(refusal) => Error::Refused(convert(refusal)),
            Self::Fault(fault) => Error::Fault(fault),
        }
    }
}

impl<R: Refusal> From<R> for Error<R> {
    fn from(refusal: R) -> Self {
        Self::Refused(refusal)
    }
}

impl<R: Refusal> From<sqlx::Error> for Error<R> {
    fn from(error: sqlx::Error) -> Self {
        Self::Fault(error.into())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The caller's rights changed after their snapshot was taken. Nothing was changed: reload it and go again.
    #[error("this person's access changed during the call; try again")]
    StaleAuthority,
    /// The same call may work later.
    #[error("the database is not available")]
    Unavailable(#[source] sqlx::Error),
    /// Another change holds a lock that this one needs. The same call may work later.
    #[error("another change to the same data is under way; try again")]
    Busy,
    #[error(transparent)]
    Internal(#[from] anyhow::Error),
}

impl Fault {
    pub fn is_retryable(&self) -> bool {
        !matches!(self, Self::Internal(_))
    }

    /// Logs the fault, and returns the id that the caller can quote.
    pub fn report(&self) -> Uuid {
        let diagnostic_id = Uuid::new_v4();
        match self {
            Self::StaleAuthority | Self::Busy => tracing::warn!(%diagnostic_id, "{self}"),
            Self::Unavailable(cause) => tracing::warn!(%diagnostic_id, "{self}: {cause}"),
            Self::Internal(cause) => tracing::error!(%diagnostic_id, "{cause:#}"),
        }
        diagnostic_id
    }
}

impl From<sqlx::Error> for Fault {
    fn from(error: sqlx::Error) -> Self {
        match sqlstate(&error).as_deref() {
            Some("SA001") => Self::StaleAuthority,
            Some(LOCK_TIMEOUT) => Self::Busy,
            // Lost a race, ran out of a resource, or took too long.
            Some(code) if code.starts_with("40") || code.starts_with("53") || code == "57014" => {
                Self::Unavailable(error)
            }
            _ if is_disconnect(&error) || matches!(error, sqlx::Error::PoolTimedOut) => Self::Unavailable(error),
            _ => Self::Internal(error.into()),
        }
    }
}

/// The SQLSTATE of a statement that gave up waiting for a lock.
pub const LOCK_TIMEOUT: &str = "55P03";

pub fn sqlstate(error: &sqlx::Error) -> Option<String> {
    Some(error.as_database_error()?.code()?.into_owned())
}

/// Whether the statement broke the constraint of that name.
pub fn violates(error: &sqlx::Error, constraint: &str) -> bool {
    error.as_database_error().is_some_and(|error| error.constraint() == Some(constraint))
}

/// Whether the connection is gone, or the server is going or not yet back.
pub fn is_disconnect(error: &sqlx::Error) -> bool {
    matches!(error, sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::Protocol(_))
        // 25P03: the server ended a transaction that sat idle.
        || sqlstate(error).is_some_and(|code| code.starts_with("08") || code.starts_with("57P") || code == "25P03")
}
