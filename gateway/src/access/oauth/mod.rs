//! The rules of OAuth 2.1 for MCP clients: who a client is, what a person approves, and the tokens that follow.
//!
//! All state is in PostgreSQL, so each step of a sign-in may reach another gateway.

mod authorization;
mod clients;
mod documents;
mod grants;
mod redirect;
mod refusal;

use url::Url;

pub use self::authorization::{Authorization, Request, may_offer_research};
pub use self::clients::{AuthMethod, Client, Metadata, Registered, register};
pub use self::documents::Documents;
pub use self::grants::{ACCESS_LIFETIME, Exchange, Tokens, exchange_code, refresh, revoke};
pub use self::redirect::Destination;
pub use self::refusal::Refusal;

type Result<T> = std::result::Result<T, crate::error::Error<Refusal>>;

/// Checks that a client's `resource` (RFC 8707), if it sent one, is the MCP endpoint `audience` or its origin.
fn check_resource(resource: Option<&str>, audience: &str) -> std::result::Result<(), Refusal> {
    // People type either name for a gateway on their own computer.
    let plain = |url: &str| url.trim_end_matches('/').replacen("http://localhost:", "http://127.0.0.1:", 1);
    let is_audience = |url: Url| {
        let (named, audience) = (plain(url.as_str()), plain(audience));
        named == audience || Some(&*named) == audience.strip_suffix("/mcp")
    };
    match resource {
        Some(resource) if !Url::parse(resource).is_ok_and(is_audience) => Err(Refusal::Target(audience.to_owned())),
        _ => Ok(()),
    }
}
