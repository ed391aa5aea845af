//! The MCP door: streamable HTTP at `/mcp`, for 2026-07-28 and the 2025 revisions.
//!
//! No gateway holds a session, so any replica serves any request. rmcp answers every method but a well-formed
//! `tools/call`, which [`direct`] takes: it is nearly all of the traffic, and its result goes out without being
//! parsed again.

mod apps;
pub mod arguments;
mod catalog;
mod direct;
mod dispatch;
mod elicitation;
mod endpoint;
mod handler;
mod listen;
mod manual;
mod message;
mod prompts;
mod resources;
mod session;
pub mod tool;
mod tools;

pub use self::endpoint::router;
