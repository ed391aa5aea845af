//! What a change would do to a row: the thing that a person approves.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::model::Operation;

const MAX_SHOWN_CHARS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub app: String,
    pub table: String,
    pub operation: Operation,
    /// `None` for a new row.
    pub id: Option<i64>,
    /// Whether everyone who uses the app sees the row.
    pub shared: bool,
    pub values: Vec<ValueChange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValueChange {
    pub column: String,
    pub before: Value,
    pub after: Value,
}

impl Effect {
    pub fn heading(&self) -> String {
        let table = &self.table;
        let shared = if self.shared { " (shared with everyone who uses the app)" } else { "" };
        match (self.operation, self.id) {
            (Operation::Delete, Some(id)) => format!("Permanently delete row {id} of {table}{shared}"),
            (_, Some(id)) => format!("Change row {id} of {table}{shared}"),
            (_, None) => format!("Add a row to {table}{shared}"),
        }
    }
}

/// The question for a client that shows plain text. Values are JSON, so that none can pose as a line of its own.
pub(super) fn question(app_name: &str, effects: &[Effect]) -> String {
    let mut text = format!("Approve this change in the app {app_name}?");
    for effect in effects {
        let _ = write!(text, "\n\n{}", effect.heading());
        for ValueChange { column, before, after } in &effect.values {
            let _ = match effect.operation {
                Operation::Create => write!(text, "\n  {column}: {}", shown(after)),
                Operation::Delete => write!(text, "\n  {column}: {}", shown(before)),
                _ => write!(text, "\n  {column}: {} → {}", shown(before), shown(after)),
            };
        }
    }
    text
}

fn shown(value: &Value) -> String {
    let json = value.to_string();
    match json.char_indices().nth(MAX_SHOWN_CHARS) {
        Some((end, _)) => format!("{}… and {} more characters", &json[..end], json[end..].chars().count()),
        None => json,
    }
}
