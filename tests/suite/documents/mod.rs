//! Documents, projects and workspaces over MCP.

mod edit;
mod races;
mod read;
mod rights;
mod workspaces;
mod write;

use serde_json::{Value, json};

use crate::harness::{Client, new_id};

/// The arguments of an edit in the member's home.
fn editing(member: &Client, path: &str, version: &Value, old: &str, new: &str) -> Value {
    json!({
        "operationId": new_id(), "project": member.home, "path": path,
        "oldString": old, "newString": new, "expectedVersion": version, "reason": "Test",
    })
}
