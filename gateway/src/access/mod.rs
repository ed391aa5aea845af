//! Who may do what: people, roles, scopes and tokens.

mod caller;
mod callers;
mod need;
pub mod oauth;
pub mod people;
mod refusal;
mod secret;
pub mod sign_in;
pub mod tokens;
pub mod worker_tokens;

pub use self::caller::{AppGrant, Caller};
pub use self::callers::Callers;
pub use self::need::Need;
pub use self::refusal::Refusal;
pub use self::secret::{Secret, SecretHash};
use crate::named_enum;

named_enum! {
    pub enum Role {
        Member = "member",
        Staff = "staff",
        Admin = "admin",
    }
}

named_enum! {
    pub enum Scope {
        KnowledgeRead = "knowledge:read",
        KnowledgeWrite = "knowledge:write",
        AppsInvoke = "apps:invoke",
        RunContained = "skills:run-contained",
    }
}

impl Scope {
    /// What a token holds when no scope is asked for. Research is never among them.
    pub const DEFAULT: &[Self] = &[Self::KnowledgeRead, Self::KnowledgeWrite, Self::AppsInvoke];
}

named_enum! {
    /// A person's right on a project.
    pub enum Access {
        Read = "read",
        Write = "write",
    }
}

named_enum! {
    /// A person's right on an app.
    pub enum AppAccess {
        Use = "use",
        Manage = "manage",
    }
}

named_enum! {
    pub enum TokenKind {
        /// Made by the operator or on the tokens page, and sent as a bearer.
        Personal = "personal",
        /// Given to a client that the person approved, and sent as a bearer.
        Oauth = "oauth",
        /// A sign-in, sent as a cookie.
        Browser = "browser",
    }
}

/// The id of a member's home project.
pub fn home_of(person_id: i64) -> String {
    format!("member-{person_id}")
}
