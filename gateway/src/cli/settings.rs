//! `sasha settings`.

use serde_json::json;

use super::Report;
use crate::db::Db;
use crate::settings::{self, DEFINITIONS, Settings};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Change a setting, on every gateway at once
    Set {
        key: String,
        #[arg(allow_negative_numbers = true)]
        value: String,
    },
    /// Show every setting
    List,
}

impl Command {
    pub async fn run(self, db: &Db) -> anyhow::Result<Report> {
        match self {
            Self::Set { key, value } => {
                let value = settings::set(db, &key, &value).await?;
                Ok(Report::new(json!({ "key": key, "value": value }), format!("{key} is now {value}.")))
            }
            Self::List => {
                let values = Settings::load(db).await?.by_key();
                let rows =
                    DEFINITIONS.iter().map(|d| json!({ "setting": d.key, "value": values[d.key], "meaning": d.about }));
                Ok(Report::table(Vec::from_iter(rows), &["setting", "value", "meaning"], "").with_json(values))
            }
        }
    }
}
