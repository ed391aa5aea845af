//! Sasha's gateway. `docs/architecture.md` has the map and the invariants.

// Features: the rules and the SQL. They know nothing of HTTP or MCP.
pub mod access;
pub mod apps;
pub mod housekeeping;
pub mod improvements;
pub mod knowledge;
pub mod questions;
pub mod search;
pub mod settings;
pub mod surveys;
pub mod transfer;

// Doors: they parse, call a feature and render.
pub mod cli;
pub mod fleet;
pub mod mcp;
pub mod server;
pub mod web;

// What both stand on.
pub mod db;
pub mod error;
mod input;
mod json;
pub mod label;
mod names;

pub use self::cli::main;
