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
    pub(super) fn abridge(&mut self) {
        for value in self.values.iter_mut().flat_map(|change| [&mut change.before, &mut change.after]) {
            if let Some(short) = value.as_str().map_or_else(|| cut_short(&value.to_string()), cut_short) {
                *value = short.into();
            }
        }
    }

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
    // JSON leaves these as they are, and they would break the line or turn it round.
    let steers = |it| matches!(it, '\u{85}' | '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let escaped = |it: char| if steers(it) { format!("\\u{:04x}", u32::from(it)) } else { it.to_string() };
    cut_short(&json).unwrap_or(json).chars().map(escaped).collect()
}

/// `None` for a text that is short enough.
fn cut_short(text: &str) -> Option<String> {
    let (end, _) = text.char_indices().nth(MAX_SHOWN_CHARS)?;
    Some(format!("{}… and {} more characters", &text[..end], text[end..].chars().count()))
}
