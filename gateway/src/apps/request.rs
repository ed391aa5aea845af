//! A call that would change data, by a table tool or an action: first previewed, then made on approved terms.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::action::{Chance, Run};
use super::effect::Effect;
use super::idempotency::Key;
use super::model::{App, AppTool};
use super::refusal::{Refusal, Result};
use super::tables::{Change, Checked, Target};
use crate::access::Caller;
use crate::db::Db;

pub(super) struct Request<'a> {
    pub caller: &'a Caller,
    pub app: &'a App,
    pub tool: String,
    pub key: Key,
    work: Work<'a>,
}

enum Work<'a> {
    Row(Change<'a>),
    Action(Run<'a>),
}

pub(super) enum Preview {
    /// There is nothing to approve, and this is the result.
    Settled(String),
    Planned(Plan),
}

pub(super) struct Plan {
    pub effects: Vec<Effect>,
    pub terms: Terms,
}

/// What is kept between the question and the answer, to hold the change to what was shown.
#[derive(Serialize, Deserialize)]
pub(super) struct Terms {
    app_version: i64,
    effects_digest: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chance: Option<Chance>,
}

impl Plan {
    pub fn new(app: &App, effects: Vec<Effect>, chance: Option<Chance>) -> Self {
        Self { terms: Terms { app_version: app.version, effects_digest: digest(&effects), chance }, effects }
    }
}

fn digest(effects: &[Effect]) -> String {
    hex::encode(Sha256::digest(serde_json::to_vec(effects).expect("effects are plain JSON")))
}

impl Terms {
    pub fn require(&self, effects: &[Effect]) -> std::result::Result<(), Refusal> {
        if self.effects_digest == digest(effects) { Ok(()) } else { Err(Refusal::EffectsChanged) }
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string(self).expect("terms are plain JSON")
    }

    pub fn from_text(text: &str) -> std::result::Result<Self, Refusal> {
        serde_json::from_str(text).map_err(|_| Refusal::EffectsChanged)
    }
}

impl<'a> Request<'a> {
    pub fn parse(caller: &'a Caller, app: &'a App, tool: AppTool, mut arguments: Map<String, Value>) -> Result<Self> {
        let name = app.tool_name(tool);
        let key = Key::take(caller.person_id, &app.id, &name, &mut arguments)?;
        let work = match tool {
            AppTool::Table(at, operation) if operation.changes_data() => {
                Work::Row(Change::parse(Target { caller, app, table: &app.tables[at] }, operation, arguments)?)
            }
            AppTool::Action(at) if app.actions[at].changes_data => {
                Work::Action(Run::new(caller, app, &app.actions[at], arguments)?)
            }
            // A pending change whose action an upgrade has made read-only.
            _ => return Err(Refusal::EffectsChanged.into()),
        };
        Ok(Self { caller, app, tool: name, key, work })
    }

    pub fn is_action(&self) -> bool {
        matches!(self.work, Work::Action(_))
    }

    /// Changes nothing. With the `chance` of an earlier preview, an action shows the same effects on the same data.
    pub async fn preview(&self, db: &Db, chance: Option<Chance>) -> Result<Preview> {
        match &self.work {
            Work::Action(run) => run.preview(db, &self.key, chance).await,
            Work::Row(change) => Ok(match change.check(db, Some(&self.key)).await? {
                Checked::Made(remembered) => Preview::Settled(change.recall(db, &remembered).await?),
                Checked::Possible(effect) => Preview::Planned(Plan::new(self.app, vec![effect], None)),
            }),
        }
    }

    /// Makes the change that a person approved, after checking access, key and versions once more.
    pub async fn make(&self, db: &Db, terms: Terms) -> Result<String> {
        let change = match &self.work {
            Work::Action(run) => return run.make(db, &self.key, &terms).await,
            Work::Row(change) => change,
        };
        // Within one version of the app, the arguments alone fix the effects.
        if terms.app_version != self.app.version
            && let Preview::Planned(plan) = self.preview(db, None).await?
        {
            terms.require(&plan.effects)?;
        }
        if let Some(made) = change.make(db, Some(&self.key)).await? {
            return Ok(made.result);
        }
        match self.preview(db, None).await? {
            Preview::Settled(result) => Ok(result),
            Preview::Planned(_) => Err(Refusal::Busy.into()),
        }
    }
}
