//! Refusals and faults as a person in a browser meets them.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::{Html, html};

use super::layout;
use crate::access::{self, sign_in};
use crate::error::{Error, Fault, Refusal};
use crate::{knowledge, settings};

pub type Page = Result<Response, Problem>;

#[derive(Debug, Clone)]
pub struct Problem {
    pub status: StatusCode,
    /// Whole sentences.
    pub message: String,
    /// The person's access changed under the request, which is therefore worth running again.
    pub stale: bool,
}

impl Problem {
    /// `cause` may be in the lower case of an error's text.
    pub fn new(status: StatusCode, cause: impl ToString) -> Self {
        let mut message = cause.to_string();
        // An email or a path keeps its case.
        if !message.split(' ').next().is_some_and(|word| word.contains(['@', '.', '/']))
            && let Some(first) = message.get_mut(..1)
        {
            first.make_ascii_uppercase();
        }
        if !message.ends_with('.') {
            message.push('.');
        }
        Self { status, message, stale: false }
    }

    pub fn invalid(cause: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, cause)
    }

    pub fn forbidden(cause: impl ToString) -> Self {
        Self::new(StatusCode::FORBIDDEN, cause)
    }

    /// The one answer for what does not exist and for what the person may not see.
    pub fn not_found() -> Self {
        Self::new(StatusCode::NOT_FOUND, "There is nothing at this address, or it is not yours to see.")
    }

    pub fn title(&self) -> &'static str {
        match self.status {
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::FORBIDDEN => "Not allowed",
            StatusCode::GONE => "This link no longer works",
            status if status.is_server_error() => "Something went wrong",
            _ => "That did not work",
        }
    }

    pub fn explanation(&self) -> Html {
        html! {
            p.muted role="alert" { (self.message) }
            p { a.button href="/" { "Go to the start" } }
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let card = layout::card(self.title(), self.explanation());
        (self.status, axum::Extension(self), card).into_response()
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        if matches!(fault, Fault::StaleAuthority) {
            return Self { stale: true, ..Self::new(StatusCode::SERVICE_UNAVAILABLE, fault) };
        }
        let (status, advice) = match fault.is_retryable() {
            true => (StatusCode::SERVICE_UNAVAILABLE, "Sasha is busy or cannot reach its database. Try again shortly"),
            false => (StatusCode::INTERNAL_SERVER_ERROR, "The fault is Sasha's, not yours"),
        };
        Self::new(status, format!("{advice}. The operator can find it in the log under {}", fault.report()))
    }
}

impl From<sqlx::Error> for Problem {
    fn from(error: sqlx::Error) -> Self {
        Fault::from(error).into()
    }
}

impl<R: Refusal + Into<Problem>> From<Error<R>> for Problem {
    fn from(error: Error<R>) -> Self {
        match error {
            Error::Refused(refusal) => refusal.into(),
            Error::Fault(fault) => fault.into(),
        }
    }
}

impl From<knowledge::Refusal> for Problem {
    fn from(refusal: knowledge::Refusal) -> Self {
        use knowledge::Refusal::*;
        let status = match refusal {
            ProjectNotVisible | DocumentNotFound => return Self::not_found(),
            PathDenied => return Self::forbidden("You may read this project but not write in it."),
            HomeWritesDisabled | SharedWritesDisabled => StatusCode::FORBIDDEN,
            StaleVersion | TargetExists | OtherCase(_) | TargetAbsent => StatusCode::CONFLICT,
            ContentTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            _ => StatusCode::BAD_REQUEST,
        };
        Self::new(status, refusal.in_words())
    }
}

impl From<access::Refusal> for Problem {
    fn from(refusal: access::Refusal) -> Self {
        match refusal {
            access::Refusal::UnknownPerson(_) | access::Refusal::UnknownToken(_) => Self::not_found(),
            access::Refusal::ResearchNotAllowed(_) => Self::forbidden("You are not allowed research. Ask an admin."),
            _ => Self::invalid(refusal),
        }
    }
}

impl From<sign_in::Refusal> for Problem {
    fn from(refusal: sign_in::Refusal) -> Self {
        let status = match refusal {
            sign_in::Refusal::WrongCredentials => StatusCode::UNAUTHORIZED,
            sign_in::Refusal::Throttled { .. } | sign_in::Refusal::Busy => StatusCode::TOO_MANY_REQUESTS,
            sign_in::Refusal::PasswordUnfit => StatusCode::BAD_REQUEST,
            sign_in::Refusal::InvitationInvalid => StatusCode::GONE,
            sign_in::Refusal::AccountInUse => StatusCode::FORBIDDEN,
        };
        Self::new(status, refusal)
    }
}

impl From<settings::Refusal> for Problem {
    fn from(refusal: settings::Refusal) -> Self {
        Self::invalid(refusal)
    }
}
