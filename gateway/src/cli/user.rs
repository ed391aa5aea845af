//! `sasha user`.

use serde_json::json;

use super::Report;
use crate::access::Role;
use crate::access::people::{self, Changes, Person};
use crate::db::Db;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a person
    Add {
        email: String,
        /// member, staff or admin
        #[arg(long)]
        role: Role,
    },
    /// Change a person's role, allowance or limits
    Set {
        email: String,
        #[command(flatten)]
        changes: Options,
    },
    /// Change a person's email
    Rename { email: String, new_email: String },
    /// Shut a person out. Their documents, rows and audit lines stay
    Remove { email: String },
    /// List everyone
    List,
}

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
pub struct Options {
    /// member, staff or admin
    #[arg(long)]
    role: Option<Role>,
    /// Whether they may start research runs
    #[arg(long, value_parser = ["allow", "deny"])]
    research: Option<String>,
    /// Whether they may sign in and use their tokens
    #[arg(long)]
    active: Option<bool>,
    /// Runs a day, or `default` for the instance's setting
    #[arg(long, value_name = "N")]
    daily_runs: Option<Limit>,
    /// Model tokens a day, or `default` for the instance's setting
    #[arg(long, value_name = "N")]
    daily_tokens: Option<Limit>,
}

#[derive(Clone, Copy)]
struct Limit(Option<i64>);

impl std::str::FromStr for Limit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "default" => Ok(Self(None)),
            number => number.parse().map(|n| Self(Some(n))).map_err(|_| "it must be a whole number or `default`"),
        }
    }
}

impl Command {
    pub async fn run(self, db: &Db) -> anyhow::Result<Report> {
        match self {
            Self::Add { email, role } => add(db, &email, role).await,
            Self::Set { email, changes } => {
                let changes = Changes {
                    email: None,
                    role: changes.role,
                    research: changes.research.map(|choice| choice == "allow"),
                    active: changes.active,
                    daily_runs: changes.daily_runs.map(|limit| limit.0),
                    daily_tokens: changes.daily_tokens.map(|limit| limit.0),
                };
                change(db, &email, changes).await
            }
            Self::Rename { email, new_email } => {
                change(db, &email, Changes { email: Some(new_email), ..Changes::default() }).await
            }
            Self::Remove { email } => change(db, &email, Changes { active: Some(false), ..Changes::default() }).await,
            Self::List => {
                let people: Vec<_> = people::list(db).await?.iter().map(as_json).collect();
                let keys = ["id", "email", "role", "active", "research", "dailyRuns", "dailyTokens"];
                Ok(Report::table(people, &keys, "Nobody yet. Add someone with `sasha user add EMAIL --role admin`."))
            }
        }
    }
}

async fn add(db: &Db, email: &str, role: Role) -> anyhow::Result<Report> {
    let mut tx = db.begin().await?;
    let person = people::add(&mut tx, email, role).await?;
    tx.commit().await?;
    let home = person.home().map(|home| format!(", with the home {home}")).unwrap_or_default();
    let text = format!("Added {} as {role}{home}.", person.email);
    Ok(Report::new(json!({ "id": person.id, "home": person.home() }), text))
}

async fn change(db: &Db, email: &str, changes: Changes) -> anyhow::Result<Report> {
    let mut tx = db.begin().await?;
    let id = people::by_email(&mut *tx, email).await?.id;
    let person = people::change(&mut tx, id, &changes).await?;
    tx.commit().await?;
    let active = if person.active { "active" } else { "not active" };
    let research = if person.research { "allowed" } else { "not allowed" };
    Ok(Report::new(as_json(&person), format!("{}: {}, {active}, research {research}.", person.email, person.role)))
}

fn as_json(person: &Person) -> serde_json::Value {
    let mut json = json!(person);
    json["home"] = json!(person.home());
    json
}
