//! The three ways to a person's approval: a question in their client, a link to a page, and a token in their browser.
//! No lock or connection is held while they think.

use chrono::SecondsFormat;
use serde_json::{Map, Value, json};

use super::model::{App, AppTool};
use super::refusal::{Refusal, Result};
use super::request::{Preview, Request};
use super::{effect, pending, require_browser, tickets};
use crate::access::Caller;
use crate::db::Db;

/// Where a call stands with the person. `public_url` is where they can approve it otherwise.
#[derive(Clone, Copy)]
pub enum Consent<'a> {
    CanAsk,
    CannotAsk { public_url: &'a str },
    Accepted { state: &'a str },
    Declined { state: &'a str, public_url: &'a str },
    Browser,
}

pub enum Outcome {
    /// The result, as JSON.
    Done(String),
    /// Ask the person, then call again with their answer and this state.
    Ask { message: String, state: String },
}

const TOKEN: &str = "confirmationToken";

pub(super) async fn seek(
    db: &Db,
    caller: &Caller,
    app: &App,
    tool: AppTool,
    mut arguments: Map<String, Value>,
    consent: Consent<'_>,
) -> Result<Outcome> {
    let token = arguments.swap_remove(TOKEN).filter(|token| !token.is_null());
    let parse = |arguments| Request::parse(caller, app, tool, arguments);
    match consent {
        Consent::CanAsk => ask(db, &parse(arguments)?).await,
        Consent::Accepted { state } => {
            let request = parse(arguments)?;
            match tickets::spend(db, &request, state).await? {
                Some(terms) => request.make(db, terms).await.map(Outcome::Done),
                // The answer came too late, twice, or to another question.
                None => ask(db, &request).await,
            }
        }
        Consent::CannotAsk { public_url } => {
            let refusal = |approval_url| Refusal::ConfirmationRequired { approval_url };
            leave_waiting(db, &parse(arguments.clone())?, arguments, public_url, refusal).await
        }
        Consent::Declined { state, public_url } => {
            let request = parse(arguments.clone())?;
            tickets::spend(db, &request, state).await?;
            let refusal = |approval_url| Refusal::ConfirmationDeclined { approval_url };
            leave_waiting(db, &request, arguments, public_url, refusal).await
        }
        Consent::Browser => {
            require_browser(caller)?;
            in_browser(db, &parse(arguments)?, token).await.map(Outcome::Done)
        }
    }
}

async fn ask(db: &Db, request: &Request<'_>) -> Result<Outcome> {
    Ok(match request.preview(db, None).await? {
        Preview::Settled(result) => Outcome::Done(result),
        Preview::Planned(plan) => {
            let state = tickets::issue(db, request, &plan.terms).await?.secret.reveal().to_owned();
            Outcome::Ask { message: effect::question(&request.app.name, &plan.effects), state }
        }
    })
}

async fn leave_waiting(
    db: &Db,
    request: &Request<'_>,
    arguments: Map<String, Value>,
    public_url: &str,
    refusal: fn(String) -> Refusal,
) -> Result<Outcome> {
    match request.preview(db, pending::earlier_chance(db, request).await?).await? {
        Preview::Settled(result) => Ok(Outcome::Done(result)),
        Preview::Planned(plan) => {
            let id = pending::keep(db, request, &Value::from(arguments).to_string(), &plan).await?;
            Err(refusal(format!("{public_url}/changes/{id}")).into())
        }
    }
}

async fn in_browser(db: &Db, request: &Request<'_>, token: Option<Value>) -> Result<String> {
    if let Some(token) = token.as_ref().and_then(Value::as_str)
        && let Some(terms) = tickets::spend(db, request, token).await?
    {
        return request.make(db, terms).await;
    }
    match request.preview(db, None).await? {
        Preview::Settled(result) => Ok(result),
        Preview::Planned(_) if token.is_some() => {
            let problem = "is spent, has expired or is for other arguments. Call without it to get a new one";
            Err(Refusal::invalid(TOKEN, problem).into())
        }
        Preview::Planned(plan) => {
            let ticket = tickets::issue(db, request, &plan.terms).await?;
            let confirmation = json!({
                "required": true,
                TOKEN: ticket.secret.reveal(),
                "expiresAt": ticket.expires_at.to_rfc3339_opts(SecondsFormat::Secs, true),
                "effects": plan.effects,
            });
            Ok(json!({ "confirmation": confirmation }).to_string())
        }
    }
}
