//! An app's page: its view in a sandboxed frame, and the calls that the host script makes for that view.

use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Form, Json};
use maud::html;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::headers::Policy;
use super::layout::Frame;
use super::problem::{Page, Problem};
use super::render::markdown;
use super::visit::Visit;
use super::{assets, changes};
use crate::apps::{self, AppTool, Effect, Refusal};
use crate::error::{Error, Fault};

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::AccessDenied => Self::not_found(),
            Refusal::NoSuchChange => {
                Self::new(StatusCode::NOT_FOUND, "No such change waits for you. It may have expired or been declined.")
            }
            Refusal::Conflict { .. } | Refusal::EffectsChanged | Refusal::RecordNotFound { .. } => Self::new(
                StatusCode::CONFLICT,
                "The data has changed since this was asked for, so nothing was done. Have your AI client ask again.",
            ),
            _ => Self::new(StatusCode::CONFLICT, refusal.in_words().to_string()),
        }
    }
}

pub async fn show(visit: Visit, Path(id): Path<String>) -> Page {
    let app = apps::find(&visit.db, &visit.caller, &id).await?;
    let content = html! {
        iframe.view title=(app.name) sandbox="allow-scripts allow-forms" referrerpolicy="no-referrer"
            data-view={ "/apps/" (app.id) "/view" } data-call={ "/apps/" (app.id) "/call" } data-csrf=(visit.csrf_token)
            data-open-tool=(app.tool_name(AppTool::Open)) data-version=(env!("CARGO_PKG_VERSION")) {}
        noscript { p.muted { "An app's view needs JavaScript." } }
        dialog aria-labelledby="question-title" {
            form.stack method="dialog" {
                h2 #question-title { (app.name) " asks for your approval" }
                .stack data-question {}
                .actions { button.primary value="approve" { "Approve" } button value="decline" autofocus { "Decline" } }
            }
        }
        @if !app.notes.trim().is_empty() {
            details { summary.muted { "About this app" } .prose.panel { (markdown::render(&app.notes)) } }
        }
        script type="module" src=(assets::url("app-host.js")) {}
    };
    Frame::new(&app.name).about(&app.description).show(&visit, content).await
}

pub async fn view(visit: Visit, Path(id): Path<String>) -> Page {
    let app = apps::find(&visit.db, &visit.caller, &id).await?;
    Ok((Extension(Policy::AppView), axum::response::Html(app.view_html())).into_response())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    name: String,
    /// JSON, as the view gave it.
    arguments: String,
    /// From the host page, once the person has approved.
    confirmation_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Confirmation {
    confirmation_token: String,
    effects: Vec<Effect>,
}

/// Answers with the tool's `result`, and with a `question` for the person if that result asks for confirmation.
pub async fn call(visit: Visit, Path(id): Path<String>, Form(call): Form<Call>) -> Page {
    let mut arguments: Map<String, Value> = apps::read_json(&call.arguments).map_err(Problem::invalid)?;
    // Only the host page's own field can approve.
    arguments.remove("confirmationToken");
    arguments.extend(call.confirmation_token.map(|token| ("confirmationToken".to_owned(), token.into())));

    let text = match apps::call_from_browser(&visit.db, &visit.caller, &id, &call.name, arguments).await {
        Ok(text) => text,
        Err(Error::Refused(refusal)) => return Ok(refused(&refusal)),
        Err(Error::Fault(fault)) => return Err(fault.into()),
    };
    let content: Value = serde_json::from_str(&text).map_err(|error| Fault::Internal(error.into()))?;
    let question = Confirmation::deserialize(&content["confirmation"]).ok().map(|confirmation| {
        json!({
            "token": confirmation.confirmation_token,
            "html": changes::effects(&confirmation.effects).into_string(),
        })
    });
    let result = json!({ "content": [{ "type": "text", "text": text }], "structuredContent": content });
    Ok(Json(json!({ "result": result, "question": question })).into_response())
}

fn refused(refusal: &Refusal) -> Response {
    let status = if *refusal == Refusal::AccessDenied { StatusCode::FORBIDDEN } else { StatusCode::OK };
    let content = [json!({ "type": "text", "text": refusal.to_string() })];
    let result = json!({ "isError": true, "content": content, "structuredContent": refusal.report() });
    (status, Json(json!({ "result": result }))).into_response()
}
