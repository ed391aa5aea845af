//! Asking the person behind a client yes or no.
//!
//! On 2026-07-28 the question is the call's result and the client calls again with the answer. On the 2025
//! revisions it goes out on the call's event stream, and the answer is a request of its own that may reach any
//! replica, so it is relayed through the database.

use std::convert::Infallible;
use std::time::{Duration, Instant};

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
use crate::db::{self, Db};
use crate::error::Fault;

/// The name of the one question in an `input_required` result.
const KEY: &str = "confirm";
/// With no answer in this time, the call goes on as if the person had said no.
const PATIENCE: Duration = Duration::from_secs(600);
const POLL: Duration = Duration::from_millis(500);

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
    let messages = stream::unfold(start, |(waiting, step)| async move {
        let outcome = match step {
            Step::Send(outcome) => outcome,
            Step::Await { question, state } => waiting.resume(question, state).await,
            Step::Done => return None,
        };
        let (message, next) = waiting.send(outcome).await;
        Some((message, (waiting, next)))
    });
    let events = messages.map(|message| Ok::<_, Infallible>(Event::default().event("message").data(message)));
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
        let sql = "WITH expired AS (DELETE FROM relayed_questions WHERE expires_at < now())
                   INSERT INTO relayed_questions (token_id, expires_at) VALUES ($1, now() + $2) RETURNING id";
        let query = sqlx::query_scalar(sql).bind(caller.token_id).bind(PATIENCE);
        Ok(query.fetch_one(&self.bearer.gateway.db).await.map_err(Fault::from)?)
    }

    async fn resume(&self, question: Uuid, state: String) -> Outcome {
        let gateway = &self.bearer.gateway;
        let accepted = gateway.stopping.run_until_cancelled(await_answer(&gateway.db, question)).await.unwrap_or(false);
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

/// Holds no connection between looks, and outlasts a database that is away for a while.
async fn await_answer(db: &Db, question: Uuid) -> bool {
    let mut watch = db.watch(topic(question));
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        let sql = "DELETE FROM relayed_questions WHERE id = $1 AND accepted IS NOT NULL RETURNING accepted";
        if let Ok(Some(accepted)) = sqlx::query_scalar(sql).bind(question).fetch_optional(db).await {
            return accepted;
        }
        watch.next(POLL).await;
    }
    false
}

/// Takes a client's answer. Only the first counts, and only from the token that was asked; an error is a no.
pub async fn relay_answer(db: &Db, caller: &Caller, id: &RequestId, result: Option<&Value>) -> Result<(), Fault> {
    let Ok(question) = id.to_string().parse::<Uuid>() else { return Ok(()) };
    let sql = "UPDATE relayed_questions SET accepted = $3 WHERE id = $1 AND token_id = $2 AND accepted IS NULL";
    let query = sqlx::query(sql).bind(question).bind(caller.token_id).bind(result.is_some_and(is_accept));
    if query.execute(db).await?.rows_affected() > 0 {
        db::notify(db, &topic(question)).await?;
    }
    Ok(())
}

fn topic(question: Uuid) -> String {
    format!("question:{question}")
}
