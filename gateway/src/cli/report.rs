//! What a command prints.

use std::io::{ErrorKind, Write};

use comfy_table::{Table, presets};
use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

/// A command's result, for a script and for a person.
pub struct Report(Option<(Value, String)>);

impl Report {
    pub fn new(json: impl Serialize, text: impl Into<String>) -> Self {
        Self(Some((serde_json::to_value(json).expect("a result has only string keys"), text.into())))
    }

    /// For a command that has written its output itself.
    pub fn nothing() -> Self {
        Self(None)
    }

    /// A JSON array, and for a person a table of the given keys, or `when_empty`.
    pub fn table(rows: impl Serialize, keys: &[&str], when_empty: &str) -> Self {
        let json = serde_json::to_value(rows).expect("a result has only string keys");
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_header(keys.iter().map(|key| heading(key)));
        table.add_rows(json.as_array().into_iter().flatten().map(|row| keys.iter().map(|key| cell(&row[key]))));
        table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
        let text = if table.is_empty() { when_empty.to_owned() } else { table.trim_fmt() };
        Self(Some((json, text)))
    }

    /// The same text with another JSON value.
    pub fn with_json(self, json: impl Serialize) -> Self {
        Self::new(json, self.0.map_or_default(|(_, text)| text))
    }

    pub fn print(self, format: Format) -> anyhow::Result<()> {
        let written = match (self.0, format) {
            (None, _) => Ok(()),
            (Some((json, _)), Format::Json) => writeln!(std::io::stdout(), "{json}"),
            (Some((_, text)), Format::Text) => writeln!(std::io::stdout(), "{text}"),
        };
        match written {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        }
    }
}

/// `createdAt` as `CREATED AT`.
fn heading(key: &str) -> String {
    key.chars().flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain(c.to_uppercase())).collect()
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => match chrono::DateTime::parse_from_rfc3339(text) {
            Ok(time) => time.to_utc().format("%Y-%m-%d %H:%M:%S").to_string(),
            // People's text must not steer the terminal.
            Err(_) => text.replace(char::is_control, " "),
        },
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}
