//! One run of an action: the engine works on a thread of its own, and its table operations are served here.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use sqlx::PgConnection;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, timeout_at};

use super::turns::Turn;
use super::{Chance, Run, engine};
use crate::apps::effect::Effect;
use crate::apps::model::Operation;
use crate::apps::package::action_path;
use crate::apps::refusal::{Refusal, Result};
use crate::apps::tables::{self, Change, Checked, Target};
use crate::error::{Error, Fault};

const MAX_OPERATIONS: usize = 1000;
const MAX_CHANGES: usize = 200;
/// Of all the changes together, and of the result.
const MAX_BYTES: usize = 4 << 20;
const MAX_TOTAL_TIME: Duration = Duration::from_secs(20);

pub(super) struct Session<'a> {
    run: &'a Run<'a>,
    tx: &'a mut PgConnection,
    chance: Chance,
    operations: usize,
    created: usize,
    changed_bytes: usize,
    effects: Vec<Effect>,
}

pub(super) struct Finished {
    pub result: String,
    pub effects: Vec<Effect>,
    pub chance: Chance,
}

/// A table operation, as `start.js` sends it.
#[derive(Deserialize)]
struct Asked {
    table: String,
    operation: Operation,
    arguments: Map<String, Value>,
}

fn failed(message: impl Into<String>) -> Error<Refusal> {
    Refusal::ActionFailed { message: message.into(), place: None }.into()
}

impl<'a> Session<'a> {
    pub fn new(run: &'a Run<'a>, tx: &'a mut PgConnection, chance: Chance) -> Self {
        Self { run, tx, chance, operations: 0, created: 0, changed_bytes: 0, effects: Vec::new() }
    }

    pub async fn run(mut self, turn: Arc<Turn>) -> Result<Finished> {
        let Run { caller, app, action, input } = self.run;
        let path = action_path(&action.name);
        let call = json!({
            "input": input,
            "person": { "id": caller.person_id, "email": caller.email, "role": caller.role },
            "tables": app.tables.iter().map(|table| &table.name).collect::<Vec<_>>(),
            "clock": self.chance.clock,
            "seed": self.chance.seed,
        });
        let (requests, mut received) = mpsc::unbounded_channel();
        let host = Box::new(move |request: String| {
            let (answer, answered) = oneshot::channel();
            requests.send((request, answer)).ok()?;
            answered.blocking_recv().ok()
        });
        let (name, source) = (path.clone(), app.files[&path].clone());
        let engine = tokio::task::spawn_blocking(move || {
            // The thread cannot be cancelled with its call, so it keeps the turn for as long as it works.
            let _turn = turn;
            engine::run(&name, &source, &call.to_string(), host)
        });
        let deadline = Instant::now() + MAX_TOTAL_TIME;
        let too_long = |_| failed(format!("it took more than {} seconds in all", MAX_TOTAL_TIME.as_secs()));

        let mut last_refusal = None;
        while let Some((request, answer)) = timeout_at(deadline, received.recv()).await.map_err(too_long)? {
            let _ = answer.send(match self.serve(&request).await {
                Ok(result) => format!(r#"{{"result":{result}}}"#),
                Err(Error::Refused(refusal)) if refusal.can_be_caught() => {
                    json!({ "error": last_refusal.insert(refusal).to_json() }).to_string()
                }
                Err(error) => return Err(error),
            });
        }
        match engine.await.map_err(|panic| Fault::Internal(panic.into()))? {
            Ok(result) if result.len() > MAX_BYTES => Err(failed("its result is larger than 4 MiB")),
            Ok(result) => {
                let result: Value = serde_json::from_str(&result).map_err(|_| failed("its result is not JSON"))?;
                self.chance.ids.truncate(self.created);
                Ok(Finished {
                    result: json!({ "result": result }).to_string(),
                    effects: self.effects,
                    chance: self.chance,
                })
            }
            Err(engine::Failure { message, line }) => {
                // A table's refusal that the action did not catch keeps its own code.
                let uncaught = last_refusal.filter(|refusal| refusal.to_string() == message);
                let place = line.map(|line| format!("{path}:{line}"));
                Err(uncaught.unwrap_or(Refusal::ActionFailed { message, place }).into())
            }
        }
    }

    async fn serve(&mut self, request: &str) -> Result<String> {
        let Run { caller, app, action, .. } = *self.run;
        self.operations += 1;
        if self.operations > MAX_OPERATIONS {
            return Err(failed(format!("it needed more than {MAX_OPERATIONS} table operations")));
        }
        let Asked { table, operation, arguments } = serde_json::from_str(request)
            .map_err(|error| failed(format!("it passed a table something unreadable: {error}")))?;
        let target =
            Target { caller, app, table: app.table(&table).ok_or_else(|| failed("it named an unknown table"))? };
        if !operation.changes_data() {
            return tables::read(&mut *self.tx, target, operation, arguments).await;
        }
        if !action.changes_data {
            return Err(failed(format!("it called {}, and is not declared with changesData", operation.name())));
        }
        let mut change = Change::parse(target, operation, arguments)?;
        let Checked::Possible(effect) = change.check(&mut *self.tx, None).await? else {
            unreachable!("only a change with a key is remembered")
        };
        self.changed_bytes += json!(effect).to_string().len();
        if self.effects.len() == MAX_CHANGES || self.changed_bytes > MAX_BYTES {
            return Err(failed(format!("it would change more than {MAX_CHANGES} rows or 4 MiB under one approval")));
        }
        if operation == Operation::Create {
            change.id = self.chance.ids.get(self.created).filter(|(drawn_for, _)| *drawn_for == table).map(|it| it.1);
        }
        let made = change.make(&mut *self.tx, None).await?.ok_or(Refusal::Contended)?;
        if operation == Operation::Create {
            if change.id.is_none() {
                self.chance.ids.truncate(self.created);
                self.chance.ids.push((table, made.id));
            }
            self.created += 1;
        }
        self.effects.push(effect);
        Ok(made.result)
    }
}
