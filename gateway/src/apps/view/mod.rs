//! What a person sees of an app: its own `view.html`, or a grid of its tables.

use serde_json::{Value, json};

use super::model::{App, AppTool, Column, Operation, Table};
use super::package::VIEW;

/// A view that has this tag gets `sasha.js` in its place, since a view cannot load anything.
const BRIDGE_TAG: &str = r#"<script src="sasha.js"></script>"#;

impl App {
    /// The result of the `open` tool.
    pub(super) fn overview(&self) -> Value {
        let tables = self.tables.iter().enumerate().map(|(at, table)| {
            let list_tool = self.tool_name(AppTool::Table(at, Operation::List));
            json!({
                "name": table.name,
                "scope": if table.owner.is_some() { "owner" } else { "shared" },
                "toolPrefix": list_tool.strip_suffix(Operation::List.name()),
                "columns": table.columns.iter().map(|column| describe(table, column)).collect::<Vec<_>>(),
            })
        });
        let actions = self.actions.iter().enumerate().map(|(at, action)| {
            json!({ "name": action.name, "tool": self.tool_name(AppTool::Action(at)), "changesData": action.changes_data })
        });
        json!({
            "id": self.id,
            "name": self.name,
            "description": self.description,
            "notes": self.notes,
            "writable": self.writable,
            "tables": tables.collect::<Vec<_>>(),
            "actions": actions.collect::<Vec<_>>(),
        })
    }

    /// A whole HTML document for a sandboxed frame that speaks MCP Apps.
    pub fn view_html(&self) -> String {
        let page = self.files.get(VIEW).cloned().unwrap_or_else(|| {
            include_str!("grid.html").replace(r#"<script src="grid.js">"#, concat!("<script>", include_str!("grid.js")))
        });
        // Escaped so that no text of the package can end the script element.
        let app = self.overview().to_string().replace('<', r"\u003c");
        let script = format!(
            r#"<script id="sasha-app" type="application/json">{app}</script><script>{}</script>"#,
            include_str!("sasha.js")
        );
        page.replacen(BRIDGE_TAG, &script, 1)
    }
}

fn describe(table: &Table, column: &Column) -> Value {
    let settable = table.is_settable(column);
    json!({ "name": column.name, "type": column.kind.name(), "settable": settable, "required": settable && column.is_required() })
}
