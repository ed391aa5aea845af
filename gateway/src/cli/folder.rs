//! `sasha folder`.

use super::Report;
use crate::db::Db;
use crate::knowledge::folders;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a folder, whose id createProject takes as folderId
    Add { name: String },
    /// Give a folder another name
    Rename { id: String, name: String },
    /// Remove a folder. Its workspaces stay
    Remove { id: String },
    /// List the folders
    List,
}

impl Command {
    pub async fn run(self, db: &Db) -> anyhow::Result<Report> {
        let (verb, folder) = match self {
            Self::Add { name } => ("Made", folders::add(db, &name).await?),
            Self::Rename { id, name } => ("Renamed", folders::rename(db, &id, &name).await?),
            Self::Remove { id } => ("Removed", folders::remove(db, &id).await?),
            Self::List => return Ok(Report::table(folders::list(db).await?, &["id", "name"], "No folders.")),
        };
        Ok(Report::new(&folder, format!("{verb} the folder {} ({}).", folder.name, folder.id)))
    }
}
