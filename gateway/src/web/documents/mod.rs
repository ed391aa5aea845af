//! The pages of a project and its documents.

pub mod edit;
pub mod folder;
pub mod manage;
pub mod read;

use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;

use super::icons::Icon;
use super::layout::Frame;
use super::problem::Problem;
use super::urls;
use super::visit::Visit;
use crate::access::Caller;
use crate::knowledge::browse::Entry;
use crate::knowledge::workspaces::Workspace;
use crate::knowledge::{self, DocPath, Document, ReadPermit, WritePermit};

/// What a person calls a project.
pub fn title<'a>(caller: &Caller, project: &'a str) -> &'a str {
    if caller.home().as_deref() == Some(project) { "My home" } else { project }
}

/// The same, but by its workspace's name if it has one.
pub fn display_name<'a>(caller: &Caller, workspaces: &'a [Workspace], project: &'a str) -> &'a str {
    let workspace = workspaces.iter().find(|workspace| workspace.project == project);
    workspace.map_or(title(caller, project), |workspace| &workspace.display_name)
}

pub fn icon(caller: &Caller, project: &str) -> Icon {
    if caller.home().as_deref() == Some(project) { Icon::Home } else { Icon::Project }
}

pub fn entry_link(project: &str, folder: &str, entry: &Entry) -> (Icon, String) {
    let (icon, end) = if entry.is_folder { (Icon::Folder, "/") } else { (Icon::Document, "") };
    (icon, urls::document(project, &format!("{folder}{}{end}", entry.name)))
}

/// The folder of a path, with its `/`, and the name in it.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// A frame whose trail leads from the project down to `folder`.
fn frame(visit: &Visit, project: &str, folder: &str, heading: &str) -> Frame {
    let mut frame =
        Frame::new(heading).in_project(project).under(title(&visit.caller, project), urls::project(project));
    for (slash, _) in folder.match_indices('/') {
        frame = frame.under(split(&folder[..slash]).1, urls::document(project, &folder[..=slash]));
    }
    frame
}

/// The document that an address names, in a project that the person can see.
pub struct Target {
    permit: ReadPermit,
    path: DocPath,
}

impl Target {
    fn new(visit: &Visit, project: &str, path: &str) -> Result<Self, Problem> {
        let permit = ReadPermit::for_caller(&visit.caller, project)?;
        Ok(Self { permit, path: DocPath::parse(path).map_err(|_| Problem::not_found())? })
    }

    async fn read(&self, visit: &Visit) -> knowledge::Result<Document> {
        knowledge::read_document(&visit.db, &self.permit, &self.path).await
    }

    fn write_permit(&self, visit: &Visit) -> Result<WritePermit, knowledge::Refusal> {
        WritePermit::for_caller(&visit.caller, self.permit.project())
    }

    fn url(&self, verb: &str) -> String {
        urls::action(self.permit.project(), verb, self.path.as_str())
    }

    /// The frame of a page that does something to the document.
    fn frame(&self, visit: &Visit, heading: &str) -> Frame {
        let (folder, name) = split(self.path.as_str());
        frame(visit, self.permit.project(), folder, heading).under(name, self.url("docs"))
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Target {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, state: &S) -> Result<Self, Problem> {
        let Path((project, path)): Path<(String, String)> =
            Path::from_request_parts(request, state).await.map_err(|_| Problem::not_found())?;
        Self::new(&Visit::from_request_parts(request, state).await?, &project, &path)
    }
}
