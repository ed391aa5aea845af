//! Runs a tool with the caller's current authority.

use std::sync::Arc;
use std::time::Instant;

use serde_json::value::RawValue;

use super::apps;
use super::catalog::{self, CATALOG};
use super::tool::{Asking, Call, Failure, Outcome};
use crate::access::{Caller, SecretHash, TokenKind};
use crate::error::Fault;
use crate::server::{Gateway, metrics};

/// How often a call starts again because its person's access changed under it.
const ATTEMPTS: usize = 8;

/// A request's token, and the gateway that it came to.
#[derive(Clone)]
pub struct Bearer {
    pub gateway: Arc<Gateway>,
    pub secret: SecretHash,
}

impl Bearer {
    /// None unless the token is good now. A browser's secret is good only as a cookie.
    pub async fn caller(&self) -> Result<Option<Arc<Caller>>, Fault> {
        Ok(self.gateway.callers.current(self.secret).await?.filter(is_bearer))
    }

    /// The last known snapshot, which may be out of date.
    pub fn unconfirmed(&self) -> Option<Arc<Caller>> {
        self.gateway.callers.unconfirmed(self.secret).filter(is_bearer)
    }
}

fn is_bearer(caller: &Arc<Caller>) -> bool {
    caller.token_kind != TokenKind::Browser
}

/// The tools that the caller has.
pub async fn list_tools(gateway: &Gateway, caller: &Caller) -> Result<Vec<rmcp::model::Tool>, Fault> {
    let fixed = CATALOG.iter().filter(|entry| caller.meets(entry.needs)).map(|entry| entry.listing.clone());
    Ok(fixed.chain(apps::list_tools(&gateway.db, caller).await?).collect())
}

fn guards_itself(name: &str) -> bool {
    name.starts_with(apps::TOOL_PREFIX) || catalog::find(name).is_some_and(|entry| entry.guards_itself)
}

async fn invoke(call: &Call, name: &str, arguments: &RawValue) -> Outcome {
    match catalog::find(name) {
        Some(entry) => entry.call(call, arguments).await,
        None => apps::invoke(call, name, arguments).await,
    }
}

/// None if the token is not good.
pub async fn call_tool(bearer: &Bearer, name: &str, arguments: &RawValue, asking: Asking) -> Option<Outcome> {
    let began = Instant::now();
    let outcome = call_with_current_authority(bearer, name, arguments, asking).await?;
    let verdict = match &outcome {
        Ok(_) => "ok",
        Err(Failure::Refused { .. }) => "refused",
        Err(Failure::Absent) => "absent",
        Err(Failure::Fault(_)) => "fault",
    };
    let family = if name.starts_with("app__") { "app" } else { "unknown" };
    metrics::count_tool_call(catalog::find(name).map_or(family, |entry| entry.name), verdict, began);
    Some(outcome)
}

async fn call_with_current_authority(
    bearer: &Bearer,
    name: &str,
    arguments: &RawValue,
    asking: Asking,
) -> Option<Outcome> {
    let run = |caller| {
        let call = Call { gateway: bearer.gateway.clone(), caller, asking: asking.clone() };
        async move { invoke(&call, name, arguments).await }
    };
    // A tool that guards itself starts from the last snapshot. Its success proves the snapshot; a refusal may
    // have come from the snapshot alone, so it stands only once that is confirmed.
    let mut unproven = None;
    if let Some(caller) = bearer.unconfirmed().filter(|_| guards_itself(name)) {
        match run(caller.clone()).await {
            Err(Failure::Fault(Fault::StaleAuthority)) => {}
            outcome @ (Ok(_) | Err(Failure::Fault(_))) => return Some(outcome),
            refusal => unproven = Some((caller.authority, refusal)),
        }
    }
    for _ in 0..ATTEMPTS {
        let caller = match bearer.caller().await {
            Ok(caller) => caller?,
            Err(fault) => return Some(Err(fault.into())),
        };
        if let Some((_, refusal)) = unproven.take().filter(|(authority, _)| *authority == caller.authority) {
            return Some(refusal);
        }
        match run(caller).await {
            Err(Failure::Fault(Fault::StaleAuthority)) => {}
            outcome => return Some(outcome),
        }
    }
    Some(Err(Fault::StaleAuthority.into()))
}
