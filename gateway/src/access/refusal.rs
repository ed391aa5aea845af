//! Why a change to people or tokens is refused. Operators and admins read these.

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("`{0}` is not an email address")]
    EmailInvalid(String),
    #[error("{0} has an account already")]
    EmailTaken(String),
    #[error("nobody has the email {0}; `sasha user list` shows who there is")]
    UnknownPerson(String),
    #[error("{0} is not active; turn the account on with `sasha user set {0} --active true`")]
    Inactive(String),
    #[error("{0} is not allowed research; an admin can allow it with `sasha user set {0} --research allow`")]
    ResearchNotAllowed(String),
    #[error("there is no token {0}")]
    UnknownToken(i64),
    #[error("a name has 1 to 100 characters, on one line")]
    NameInvalid,
    #[error("a daily limit cannot be negative")]
    LimitNegative,
}

impl crate::error::Refusal for Refusal {}
