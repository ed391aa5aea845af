//! The operator's switches, caps and budgets.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sqlx::PgExecutor;
use sqlx::types::Json;

use crate::error::{Error, Fault};

/// Keeps every sum and interval that is built from a setting far from overflow.
const MAX_NUMBER: i64 = 1_000_000_000_000;
const MAX_SECONDS: i64 = 7 * 24 * 60 * 60;

pub struct Definition {
    pub key: &'static str,
    pub about: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Switch,
    Count,
    Seconds,
}

macro_rules! settings {
    ($($key:literal $field:ident: $type:ty = $default:literal, $kind:ident, $about:literal;)*) => {
        #[derive(Debug, Clone, Serialize, Deserialize)]
        #[serde(default)]
        pub struct Settings {
            $(#[doc = $about] #[serde(rename = $key)] pub $field: $type,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        pub const DEFINITIONS: &[Definition] = &[$(Definition { key: $key, about: $about, kind: Kind::$kind },)*];
    };
}

settings! {
    "writing.home" writing_home: bool = false, Switch, "Members may write in their own home";
    "writing.shared" writing_shared: bool = false, Switch, "Members may write in shared projects with a write grant";
    "research.enabled" research_enabled: bool = false, Switch, "Members who are allowed research may start runs";
    "research.member_daily_runs" member_daily_runs: i64 = 5, Count, "Runs for each member in a day (UTC)";
    "research.member_daily_tokens" member_daily_tokens: i64 = 500_000, Count, "Model tokens for each member in a day";
    "research.instance_concurrent_runs" instance_concurrent_runs: i64 = 8, Count, "Runs waiting or working at once";
    "research.instance_daily_runs" instance_daily_runs: i64 = 100, Count, "Runs for everyone in a day";
    "research.instance_daily_tokens" instance_daily_tokens: i64 = 10_000_000, Count, "Model tokens for everyone in a day";
    "research.run_tokens" run_tokens: i64 = 100_000, Count, "Model tokens for one run";
    "research.timeout_seconds" timeout_seconds: i64 = 1500, Seconds, "How long a run may work";
    "research.queue_seconds" queue_seconds: i64 = 600, Seconds, "How long a run may wait for a worker";
    "research.lease_seconds" lease_seconds: i64 = 60, Seconds, "How long a worker may be silent before it loses its run";
}

impl Settings {
    pub async fn load(executor: impl PgExecutor<'_>) -> Result<Self, Fault> {
        let sql = "SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM settings";
        Ok(sqlx::query_scalar::<_, Json<Self>>(sql).fetch_one(executor).await?.0)
    }

    pub fn any_writing(&self) -> bool {
        self.writing_home || self.writing_shared
    }

    /// Each value under its key, in the order of [`DEFINITIONS`].
    pub fn by_key(&self) -> Map<String, Value> {
        match serde_json::to_value(self) {
            Ok(Value::Object(values)) => values,
            _ => unreachable!("a struct of numbers and switches is an object"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("there is no setting `{0}`; `sasha settings list` shows them all")]
    UnknownKey(String),
    #[error("`{key}` takes {wanted}, not `{given}`")]
    BadValue { key: &'static str, wanted: String, given: String },
}

impl crate::error::Refusal for Refusal {}

/// Sets `key` to `text` as a person types it, and returns the value.
pub async fn set(executor: impl PgExecutor<'_>, key: &str, text: &str) -> Result<Value, Error<Refusal>> {
    let definition = DEFINITIONS.iter().find(|d| d.key == key).ok_or_else(|| Refusal::UnknownKey(key.to_owned()))?;
    let value = definition.parse(text)?;
    let sql = "INSERT INTO settings VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET value = excluded.value
               WHERE settings.value <> excluded.value";
    sqlx::query(sql).bind(key).bind(&value).execute(executor).await?;
    Ok(value)
}

impl Definition {
    fn parse(&self, given: &str) -> Result<Value, Refusal> {
        let text = given.trim().to_ascii_lowercase();
        let number = |least: i64, most: i64| {
            let value = text.parse().ok().filter(|n| (least..=most).contains(n));
            (value.map(|n: i64| Value::from(n)), format!("a whole number from {least} to {most}"))
        };
        let (value, wanted) = match self.kind {
            Kind::Switch => (text.parse().ok().map(Value::Bool), "true or false".to_owned()),
            Kind::Count => number(0, MAX_NUMBER),
            Kind::Seconds => number(2, MAX_SECONDS),
        };
        value.ok_or_else(|| Refusal::BadValue { key: self.key, wanted, given: given.to_owned() })
    }
}
