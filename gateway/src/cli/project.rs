//! `sasha project`.

use anyhow::{anyhow, ensure};
use serde_json::json;

use super::Report;
use crate::access::people;
use crate::db::Db;
use crate::error::Error;
use crate::knowledge::Refusal;
use crate::knowledge::projects::{self, ProjectName};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a shared project, with no workspace
    Add { id: String },
    /// Delete a shared project and its documents for good. Its name stays reserved
    #[command(alias = "remove")]
    Delete {
        id: String,
        /// Confirm that the documents are to go
        #[arg(long)]
        yes: bool,
    },
    /// Set or withdraw a member's access to a shared project
    Grant {
        id: String,
        email: String,
        #[arg(value_parser = ["read", "write", "none"])]
        access: String,
    },
    /// List who has a grant on what
    Grants,
    /// List the projects, homes too
    List,
}

impl Command {
    pub async fn run(self, db: &Db) -> anyhow::Result<Report> {
        match self {
            Self::Add { id } => {
                let name = ProjectName::clean(&id).map_err(|refusal| about(&id, refusal.into()))?;
                let clean = name.as_str();
                ensure!(clean == id, "a project's id has lower-case letters, digits, - and _ only; use `{clean}`");
                ensure!(
                    projects::add(db, &name).await.map_err(|error| about(&id, error))?,
                    "the project {id} exists already"
                );
                let text =
                    format!("Made the project {id}. Let a member in with `sasha project grant {id} EMAIL write`.");
                Ok(Report::new(json!({ "id": id }), text))
            }
            Self::Delete { id, yes } => {
                ensure!(yes, "this deletes every document in {id} for good; add --yes to go on");
                let documents = projects::delete(db, &id).await.map_err(|error| about(&id, error))?;
                let text = format!("Deleted the project {id}. Documents that went with it: {documents}.");
                Ok(Report::new(json!({ "id": id, "deleted": true, "documents": documents }), text))
            }
            Self::Grant { id, email, access } => {
                let person = people::by_email(db, &email).await?;
                projects::grant(db, &id, person.id, access.parse().ok()).await.map_err(|error| about(&id, error))?;
                let text = format!("The grant of {} on {id} is now: {access}.", person.email);
                Ok(Report::new(json!({ "project": id, "email": person.email, "access": access }), text))
            }
            Self::Grants => {
                Ok(Report::table(projects::grants(db).await?, &["project", "email", "access"], "No grants."))
            }
            Self::List => Ok(Report::table(
                projects::list(db).await?,
                &["id", "kind", "documents", "hasWorkspace"],
                "No projects.",
            )),
        }
    }
}

fn about(id: &str, error: Error<Refusal>) -> anyhow::Error {
    match error {
        Error::Refused(Refusal::ProjectNotVisible) => {
            anyhow!("there is no shared project `{id}`; see `sasha project list`")
        }
        Error::Refused(refusal) => anyhow!("`{id}`: {}", refusal.in_words()),
        Error::Fault(fault) => fault.into(),
    }
}
