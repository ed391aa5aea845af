//! Asking the person behind a client yes or no.
//!
//! On 2026-07-28 the question is the call's result and the client calls again with the answer. On the 2025
//! revisions it goes out on the call's event stream, and the answer is a request of its own that may reach any
//! replica, so it is relayed through the database.

use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures::{StreamExt, stream};
use rmcp::model::RequestId;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use uuid::Uuid;

use super::direct::Envelope;
use super::dispatch::{Bearer, call_tool};
use super::message::Params;
use super::tool::{Asking, Failure, Outcome, Reply};
use crate::access::Caller;
use crate::db::{Db, Share};
use crate::error::Fault;
use crate::questions;

/// The name of the one question in an `input_required` result.
const KEY: &str = "confirm";

fn request(message: &str) -> Value {
    let form = json!({ "type": "object", "properties": {} });
    json!({ "method": "elicitation/create", "params": { "mode": "form", "message": message, "requestedSchema": form } })
}

fn is_accept(result: &Value) -> bool {
    result["action"] == "accept"
}

pub fn input_required(message: &str, state: &str) -> Value {
    json!({ "resultType": "input_required", "inputRequests": { KEY: request(message) }, "requestState": state })
}

/// The answer that a 2026-07-28 call carries, if any.
pub fn answer_in(params: &Params) -> Asking {
    match (params.input_responses.as_ref().and_then(|responses| responses.get(KEY)), &params.request_state) {
        (Some(result), Some(state)) => Asking::Answered { accepted: is_accept(result), state: state.clone() },
        _ => Asking::Possible,
    }
}

/// A call of a 2025 revision whose tool has asked something.
struct Waiting {
    bearer: Bearer,
    envelope: Envelope,
    arguments: Box<RawValue>,
}

enum Step {
    Send(Outcome),
    Await { question: Uuid, state: String },
    Done,
}

/// A stream that carries each question, and then the call's result.
pub fn ask_on_stream(
    bearer: Bearer,
    envelope: Envelope,
    arguments: Box<RawValue>,
    message: String,
    state: String,
) -> Response {
    let start = (Waiting { bearer, envelope, arguments }, Step::Send(Ok(Reply::Question { message, state })));
    let advance = async |(waiting, step): (Waiting, Step)| {
        let outcome = match step {
            Step::Send(outcome) => outcome,
            Step::Await { question, state } => waiting.resume(question, state).await,
            Step::Done => return None,
        };
        let (message, next) = waiting.send(outcome).await;
        Some((message, (waiting, next)))
    };
    // The stream outlives the request's handler, and must stay within its person's share of the database.
    let share = Share::current();
    let messages = stream::unfold(start, move |state| share.scope(advance(state)));
    let events = messages.map(|message| Ok::<_, !>(Event::default().event("message").data(message)));
    Sse::new(events).keep_alive(KeepAlive::default()).into_response()
}

impl Waiting {
    async fn send(&self, outcome: Outcome) -> (String, Step) {
        let outcome = match outcome {
            Ok(Reply::Question { message, state }) => match self.post().await {
                Ok(question) => {
                    let mut request = request(&message);
                    request["jsonrpc"] = "2.0".into();
                    request["id"] = question.to_string().into();
                    return (request.to_string(), Step::Await { question, state });
                }
                Err(failure) => Err(failure),
            },
            outcome => outcome,
        };
        (String::from_utf8(self.envelope.seal(outcome)).expect("JSON is UTF-8"), Step::Done)
    }

    async fn post(&self) -> Result<Uuid, Failure> {
        let caller = self.bearer.caller().await?.ok_or_else(|| self.signed_out())?;
        Ok(questions::post(&self.bearer.gateway.db, &caller).await?)
    }

    async fn resume(&self, question: Uuid, state: String) -> Outcome {
        let gateway = &self.bearer.gateway;
        let accepted =
            gateway.stopping.run_until_cancelled(questions::is_accepted(&gateway.db, question)).await.unwrap_or(false);
        let asking = Asking::Answered { accepted, state };
        call_tool(&self.bearer, &self.envelope.tool, &self.arguments, asking).await.ok_or_else(|| self.signed_out())?
    }

    fn signed_out(&self) -> Failure {
        Failure::refused(
            &self.envelope.tool,
            "unauthorized:token_invalid (the token ended while the call waited; nothing changed)",
        )
    }
}

/// Takes a client's answer. An error is a no.
pub async fn relay_answer(db: &Db, caller: &Caller, id: &RequestId, result: Option<&Value>) -> Result<(), Fault> {
    let Ok(question) = id.to_string().parse() else { return Ok(()) };
    questions::answer(db, caller, question, result.is_some_and(is_accept)).await
}
