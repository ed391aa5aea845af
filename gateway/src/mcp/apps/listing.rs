//! An app's tools as `tools/list` shows them. Each says enough for a model to get its first call right.

use std::sync::{Arc, LazyLock};

use quick_cache::sync::Cache;
use rmcp::model::Tool;
use serde_json::{Value, json};

use super::{schemas, view_uri};
use crate::access::Caller;
use crate::apps::{self, App, AppTool, Operation, Table};
use crate::db::Db;
use crate::error::Fault;
use crate::mcp::tool::Effect;

/// By the app's installed version.
static LISTED: LazyLock<Cache<i64, Arc<[Tool]>>> = LazyLock::new(|| Cache::new(1024));

const APPROVAL: &str = "The person approves it first.";

pub async fn list_tools(db: &Db, caller: &Caller) -> Result<Vec<Tool>, Fault> {
    let mut tools = Vec::new();
    for app in apps::granted(db, caller).await? {
        let describe_all = || Ok::<_, Fault>(app.tools().map(|tool| describe(&app, tool)).collect());
        tools.extend_from_slice(&LISTED.get_or_insert_with(&app.version, describe_all)?);
    }
    Ok(tools)
}

fn describe(app: &App, tool: AppTool) -> Tool {
    let (title, description, schema, effect) = match tool {
        AppTool::Open => {
            let description = format!(
                "Show the app {} to the person, and get its link, notes, tables and actions. {}",
                app.name, app.description
            );
            ("open".to_owned(), description, schemas::object(json!({}), &[]), Effect::Reads)
        }
        AppTool::Action(at) => {
            let action = &app.actions[at];
            let (effect, closing) =
                if action.changes_data { (Effect::Replaces, APPROVAL) } else { (Effect::Reads, "It only reads.") };
            let description = format!("{} An action of the app {}. {closing}", action.description, app.name);
            (action.name.clone(), description, schemas::action(action), effect)
        }
        AppTool::Table(at, operation) => {
            let table = &app.tables[at];
            let effect = match operation {
                Operation::List | Operation::Get | Operation::Aggregate => Effect::Reads,
                Operation::Create => Effect::Adds,
                Operation::Update | Operation::Delete => Effect::Replaces,
            };
            let title = format!("{} {}", operation.name(), table.name);
            (title, table_description(app, table, operation), schemas::table(table, operation), effect)
        }
    };
    let Value::Object(schema) = schema else { unreachable!("every input schema is an object") };
    let mut listed = Tool::new(app.tool_name(tool), description.trim().to_owned(), schema)
        .with_title(format!("{}: {title}", app.name))
        .with_annotations(effect.annotations());
    if tool == AppTool::Open {
        listed.meta = serde_json::from_value(json!({ "ui": { "resourceUri": view_uri(app) } })).ok();
    }
    listed
}

fn table_description(app: &App, table: &Table, operation: Operation) -> String {
    let (verb, result) = match operation {
        Operation::List => {
            ("Filter, sort and page through the rows of", "Gives rows, and nextCursor while there are more.")
        }
        Operation::Get => ("Read one row of", "Gives row, with its _sasha_version."),
        Operation::Aggregate => ("Count, sum or average the rows of", "Gives groups."),
        Operation::Create => ("Add a row to", "Gives row."),
        Operation::Update => ("Change some columns in one row of", "Gives row."),
        Operation::Delete => ("Delete for good one row of", "It cannot be undone."),
    };
    let mut sentences = vec![format!("{verb} the table {} in the app {}. {result}", table.name, app.name)];
    if operation.changes_data() {
        sentences.push(APPROVAL.to_owned());
        if app.actions.iter().any(|action| action.changes_data) {
            sentences
                .push("Where one of the app's actions does the job, use that: it knows the app's rules.".to_owned());
        }
    }
    sentences.extend(table.description.clone());
    sentences.push(match &table.owner {
        Some(owner) => format!("The table is owner-scoped: this person's rows only, with their id in {owner}."),
        None => "The table is shared: everyone who uses the app has the same rows.".to_owned(),
    });
    let columns: Vec<_> =
        table.columns.iter().map(|column| format!("{} ({})", column.name, column.kind.name())).collect();
    sentences.push(format!("Columns: {}.", columns.join(", ")));
    sentences.join(" ")
}
