//! The tools and views of the apps that a caller may use. They follow installs and grants through the caller's
//! snapshot.

pub mod files;
mod listing;
mod schemas;

use rmcp::model::{Resource, ResourceContents};
use serde_json::value::RawValue;
use serde_json::{Value, json};

pub use self::listing::list_tools;
use super::tool::{Asking, Call, Failure, Outcome, Reply};
use crate::access::Caller;
use crate::apps::{self, App, AppTool, Consent, Refusal};
use crate::db::Db;
use crate::error::{Error, Fault};

pub const TOOL_PREFIX: &str = "app__";
pub const VIEW_PREFIX: &str = "ui://sasha/apps/";
const VIEW_TYPE: &str = "text/html;profile=mcp-app";

pub async fn invoke(call: &Call, name: &str, arguments: &RawValue) -> Outcome {
    let (db, public_url) = (&call.gateway.db, call.gateway.site.origin());
    let (app, tool) = apps::find_tool(db, &call.caller, name).await.map_err(failure)?.ok_or(Failure::Absent)?;
    let consent = match &call.asking {
        Asking::Possible => Consent::CanAsk,
        Asking::Impossible => Consent::CannotAsk { public_url },
        Asking::Answered { accepted: true, state } => Consent::Accepted { state },
        Asking::Answered { accepted: false, state } => Consent::Declined { state, public_url },
    };
    let arguments = apps::read_json(arguments.get()).map_err(|error| {
        failure(
            Refusal::InputInvalid { field: "arguments".to_owned(), problem: format!("cannot be read: {error}") }.into(),
        )
    })?;
    match apps::call(db, &call.caller, &app, tool, arguments, consent).await.map_err(failure)? {
        apps::Outcome::Done(overview) if tool == AppTool::Open => {
            // For a client that cannot show the view.
            let mut overview: Value = serde_json::from_str(&overview).expect("a result is JSON");
            overview["url"] = format!("{public_url}/apps/{}", app.id).into();
            Ok(Reply::Structured(overview.to_string()))
        }
        apps::Outcome::Done(result) => Ok(Reply::Structured(result)),
        apps::Outcome::Ask { message, state } => Ok(Reply::Question { message, state }),
    }
}

fn failure(error: Error<Refusal>) -> Failure {
    let report = match error {
        Error::Refused(refusal) => refusal.report(),
        Error::Fault(stale @ Fault::StaleAuthority) => return stale.into(),
        Error::Fault(fault) => {
            let (code, message) = match fault.is_retryable() {
                true => (
                    "APP_UNAVAILABLE",
                    "app_unavailable: The database did not answer in time. Repeat the same call shortly.",
                ),
                false => {
                    ("APP_INTERNAL", "app_internal: Something went wrong in Sasha. Give an admin the diagnosticId.")
                }
            };
            json!({ "error": { "code": code, "message": message, "retryable": fault.is_retryable(), "diagnosticId": fault.report() } })
        }
    };
    let text = report["error"]["message"].as_str().unwrap_or_default().to_owned();
    Failure::Refused { text, structured: Some(report.to_string()) }
}

fn view_uri(app: &App) -> String {
    format!("{VIEW_PREFIX}{}", app.id)
}

pub async fn list_views(db: &Db, caller: &Caller) -> Result<Vec<Resource>, Fault> {
    let apps = apps::granted(db, caller).await?;
    Ok(apps.iter().map(|app| Resource::new(view_uri(app), app.name.clone()).with_mime_type(VIEW_TYPE)).collect())
}

pub async fn read_view(db: &Db, caller: &Caller, app_id: &str) -> Result<Option<ResourceContents>, Fault> {
    match apps::find(db, caller, app_id).await {
        Ok(app) => Ok(Some(ResourceContents::text(app.view_html(), view_uri(&app)).with_mime_type(VIEW_TYPE))),
        Err(Error::Refused(_)) => Ok(None),
        Err(Error::Fault(fault)) => Err(fault),
    }
}
