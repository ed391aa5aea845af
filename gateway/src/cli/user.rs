//! `sasha user`.

use anyhow::{Context, ensure};
use serde_json::json;

use super::Report;
use crate::access::people::{self, Changes, Person};
use crate::access::sign_in::invitations::{self, INVITATION_DAYS, Inviter};
use crate::access::sign_in::{self, PasswordHash};
use crate::access::{Refusal, Role};
use crate::db::Db;
use crate::server::Site;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a person
    Add {
        email: String,
        /// member, staff or admin
        #[arg(long)]
        role: Role,
        /// Read their password from standard input, instead of printing a link with which they choose it
        #[arg(long)]
        password_stdin: bool,
    },
    /// Print a one-time link with which a person chooses a password. Replacing one ends their tokens and clients
    Invite { email: String },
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
            Self::Add { email, role, password_stdin } => add(db, &email, role, password_stdin).await,
            Self::Invite { email } => {
                let person = people::by_email(db, &email).await?;
                ensure!(person.active, Refusal::Inactive(person.email));
                let (site, mut tx) = (Site::last_served(db).await?, db.begin().await?);
                let link = invitations::invite(&mut tx, person.id, Inviter::Operator, site.origin()).await?;
                tx.commit().await?;
                Ok(Report::new(json!({ "inviteUrl": link }), link_text(&link)))
            }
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

async fn add(db: &Db, email: &str, role: Role, password_stdin: bool) -> anyhow::Result<Report> {
    let password = if password_stdin { Some(read_password().await?) } else { None };
    let site = Site::last_served(db).await?;
    let mut tx = db.begin().await?;
    let person = people::add(&mut tx, email, role).await?;
    let home = person.home().map_or_default(|home| format!(", with the home {home}"));
    let mut text = format!("Added {} as {role}{home}.", person.email);
    let mut json = json!({ "id": person.id, "home": person.home() });
    if let Some(password) = password {
        sign_in::set_password(&mut tx, person.id, &password, None).await?;
    } else {
        let link = invitations::invite(&mut tx, person.id, Inviter::Operator, site.origin()).await?;
        text = format!("{text}\n{}", link_text(&link));
        json["inviteUrl"] = link.into();
    }
    tx.commit().await?;
    Ok(Report::new(json, text))
}

/// The line end that `echo` or an editor adds is no part of the password.
async fn read_password() -> anyhow::Result<PasswordHash> {
    let given = std::io::read_to_string(std::io::stdin()).context("cannot read a password from standard input")?;
    Ok(PasswordHash::of(given.trim_end_matches(['\r', '\n'])).await?)
}

fn link_text(link: &str) -> String {
    format!("They choose a password at this link, which works once, within {INVITATION_DAYS} days:\n  {link}")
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
