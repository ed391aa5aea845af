//! `sasha token` and `sasha worker-token`.

use serde_json::json;

use super::{Format, Report};
use crate::access::{Scope, people, tokens, worker_tokens};
use crate::db::Db;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a token, which is shown once
    Create {
        email: String,
        /// knowledge:read, knowledge:write, apps:invoke (those three are the default) or skills:run-contained
        #[arg(long = "scope", value_name = "SCOPE", value_delimiter = ',')]
        scopes: Vec<Scope>,
        /// What it is for
        #[arg(long, default_value = "command line")]
        name: String,
    },
    /// End a token, on every gateway at once
    #[command(alias = "remove")]
    Revoke { id: i64 },
    /// List the tokens and connected clients of one person or all
    List { email: Option<String> },
}

impl Command {
    pub async fn run(self, db: &Db, format: Format) -> anyhow::Result<Report> {
        match self {
            Self::Create { email, scopes, name } => {
                let token = tokens::create(db, &people::by_email(db, &email).await?, &name, &scopes).await?;
                let (id, secret) = (token.id, token.secret.reveal());
                let scopes = token.scopes.iter().map(|scope| scope.name()).collect::<Vec<_>>();
                announce(&format!("Token {id} ({})", scopes.join(" ")), format);
                Ok(Report::new(json!({ "id": id, "token": secret, "scopes": scopes }), secret))
            }
            Self::Revoke { id } => Ok(tokens::revoke(db, id, None).await.map(|()| revoked(id))?),
            Self::List { email } => {
                let owner = people::id_of(db, email).await?;
                let keys = ["id", "email", "kind", "name", "scopes", "createdAt"];
                Ok(Report::table(tokens::list(db, owner).await?, &keys, "No tokens."))
            }
        }
    }
}

#[derive(clap::Subcommand)]
pub enum WorkerCommand {
    /// Make a token for SASHA_WORKER_TOKEN, which is shown once
    Create { name: String },
    /// End a worker token
    #[command(alias = "remove")]
    Revoke { id: i64 },
    /// List the worker tokens
    List,
}

impl WorkerCommand {
    pub async fn run(self, db: &Db, format: Format) -> anyhow::Result<Report> {
        match self {
            Self::Create { name } => {
                let (id, secret) = worker_tokens::create(db, &name).await?;
                announce(&format!("Worker token {id}"), format);
                Ok(Report::new(json!({ "id": id, "token": secret.reveal() }), secret.reveal()))
            }
            Self::Revoke { id } => Ok(worker_tokens::revoke(db, id).await.map(|()| revoked(id))?),
            Self::List => {
                Ok(Report::table(worker_tokens::list(db).await?, &["id", "name", "createdAt"], "No worker tokens."))
            }
        }
    }
}

/// On standard error, so that a script can take the output as the token.
fn announce(token: &str, format: Format) {
    if format == Format::Text {
        eprintln!("{token}. It is shown only now:");
    }
}

fn revoked(id: i64) -> Report {
    Report::new(json!({ "id": id, "revoked": true }), format!("Token {id} is revoked."))
}
