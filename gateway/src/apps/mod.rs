//! Small data apps: packages, their tables and actions, and a person's approval of each change.
//!
//! A row changes in two places only: `Request::make`, which takes the `Terms` that a person approved, and the
//! operator's import.

mod action;
mod approval;
mod arguments;
mod ddl;
mod decimal;
mod effect;
mod grants;
mod idempotency;
pub mod install;
mod model;
mod owners;
pub mod package;
pub mod pending;
mod refusal;
mod registry;
mod request;
mod tables;
mod tickets;
pub mod transfer;
mod value;
mod view;

use serde_json::{Map, Value};

pub use self::approval::{Consent, Outcome};
pub use self::arguments::read_json;
pub use self::effect::{Effect, ValueChange};
pub use self::grants::{Grant, Installed, grant, installed};
pub use self::model::{Action, App, AppTool, Column, Operation, Table, VERSION};
pub use self::owners::owns_rows;
pub use self::refusal::{Refusal, Result};
pub use self::registry::{find, find_managed, find_tool, granted};
pub use self::tables::{OPERATORS, limits};
pub use self::value::Type;
use crate::access::{Caller, TokenKind};
use crate::db::Db;

/// Runs one of an app's tools. A result that comes back has passed the authority guard; a refusal may not have.
pub async fn call(
    db: &Db,
    caller: &Caller,
    app: &App,
    tool: AppTool,
    arguments: Map<String, Value>,
    consent: Consent<'_>,
) -> Result<Outcome> {
    let result = match tool {
        AppTool::Open => {
            arguments::Object::root(arguments, &[])?;
            caller.confirm(db).await?;
            app.overview().to_string()
        }
        AppTool::Table(at, operation) if !operation.changes_data() => {
            tables::read(db, tables::Target { caller, app, table: &app.tables[at] }, operation, arguments).await?
        }
        AppTool::Action(at) if !app.actions[at].changes_data => {
            action::Run::new(caller, app, &app.actions[at], arguments)?.read(db).await?
        }
        _ => return approval::seek(db, caller, app, tool, arguments, consent).await,
    };
    Ok(Outcome::Done(result))
}

/// Runs a tool of one app for a signed-in browser. A change first gives a `confirmationToken`.
pub async fn call_from_browser(
    db: &Db,
    caller: &Caller,
    app_id: &str,
    tool_name: &str,
    arguments: Map<String, Value>,
) -> Result<String> {
    require_browser(caller)?;
    let app = find(db, caller, app_id).await?;
    let tool = *app.tools.get(tool_name).ok_or_else(|| Refusal::invalid("name", "is not a tool of this app"))?;
    match call(db, caller, &app, tool, arguments, Consent::Browser).await? {
        Outcome::Done(result) => Ok(result),
        Outcome::Ask { .. } => unreachable!("only a client with elicitation is asked"),
    }
}

/// Whoever holds a bearer token may be a model, and a model cannot approve its own change.
fn require_browser(caller: &Caller) -> Result<()> {
    if caller.token_kind == TokenKind::Browser { Ok(()) } else { Err(Refusal::AccessDenied.into()) }
}
