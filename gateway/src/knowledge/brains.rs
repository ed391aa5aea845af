//! Brains: folders that hold a `brain.md`, or are about to.

use sasha_shared::brain::{BrainDoc, SUGGESTIONS_FILE};
use serde::Serialize;

use super::{DocPath, Refusal};
use crate::access::Caller;
use crate::db::Db;
use crate::error::Fault;

/// `<project>/<folder>`, where each of a brain's files has a valid path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BrainId {
    pub project: String,
    pub folder: String,
}

impl BrainId {
    pub fn parse(id: &str) -> Option<Self> {
        let id = super::path::normalise(id);
        let (project, folder) = id.trim_suffix('/').split_once('/')?;
        let brain = Self { project: project.to_owned(), folder: folder.to_owned() };
        // With room for the number of a file that has rolled over.
        brain.file(&format!("000000000-{SUGGESTIONS_FILE}")).is_ok().then_some(brain)
    }

    /// The path of a file in the brain's folder.
    pub fn file(&self, name: &str) -> Result<DocPath, Refusal> {
        DocPath::parse(&format!("{}/{name}", self.folder))
    }

    pub fn document(&self, document: BrainDoc) -> DocPath {
        self.file(&document.file_name()).expect("a longer name was checked when the id was parsed")
    }
}

impl std::fmt::Display for BrainId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.project, self.folder)
    }
}

#[derive(Debug, Serialize)]
pub struct Brain {
    pub id: String,
    pub exists: bool,
}

/// Every brain that the caller can see, and for a member with none in their home, one to start.
pub async fn list(db: &Db, caller: &Caller) -> Result<Vec<Brain>, Fault> {
    let sql = concat!(
        "SELECT project || '/' || left(path, -length('/brain.md')) FROM documents
         WHERE project = ANY($3) AND folded LIKE '%/brain.md' AND ",
        crate::authority_guard!(),
        " ORDER BY project, path"
    );
    let projects: Vec<&str> = caller.projects.keys().map(String::as_str).collect();
    let query = sqlx::query_scalar(sql).bind(caller.person_id).bind(caller.authority).bind(projects);
    let mut brains: Vec<Brain> = query.fetch_all(db).await?.into_iter().map(|id| Brain { id, exists: true }).collect();
    if let Some(home) = caller.home().map(|home| home + "/")
        && !brains.iter().any(|brain| brain.id.starts_with(&home))
    {
        brains.push(Brain { id: format!("{home}brains/business"), exists: false });
    }
    Ok(brains)
}
