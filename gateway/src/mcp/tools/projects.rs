//! `listProjects` and `createProject`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::READING;
use crate::access::{Need, Scope};
use crate::knowledge::{Refusal, Result, projects, workspaces};
use crate::mcp::tool::{Call, Effect, Reply, Tool};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListProjects {}

impl Tool for ListProjects {
    const NAME: &str = "listProjects";
    const TITLE: &str = "List projects";
    const DESCRIPTION: &str = "List the projects that this person can see, with read or write access for each. \
        Documents live in projects: a member's own home, or shared ones. Start here.";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: &[Need] = READING;
    type Refusal = Refusal;

    async fn call(self, call: &Call) -> Result<Reply> {
        let mut projects: Vec<_> = projects::visible(&call.caller).iter().map(|project| json!(project)).collect();
        if call.caller.meets(CreateProject::NEEDS) {
            let workspaces = workspaces::list(&call.gateway.db).await?;
            let with_workspace: std::collections::HashSet<_> =
                workspaces.iter().map(|w| Some(w.project.as_str())).collect();
            for project in &mut projects {
                project["hasWorkspace"] = with_workspace.contains(&project["id"].as_str()).into();
            }
        }
        Ok(Reply::json(&json!({ "projects": projects })))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct CreateProject {
    /// The project's id. It is lower-cased, and each character but letters, digits, - and _ turns into -.
    #[schemars(length(max = 100))]
    name: String,
    /// What the sidebar shows for a new workspace. Default: name, as sent.
    display_name: Option<String>,
    /// The sidebar folder for a new workspace.
    folder_id: Option<String>,
}

impl Tool for CreateProject {
    const NAME: &str = "createProject";
    const TITLE: &str = "Create a workspace";
    const DESCRIPTION: &str = "Give a shared project a workspace, so that its documents show in the web sidebar. \
        Makes the project too if there is none. Safe to repeat: a workspace that exists is left alone.";
    const EFFECT: Effect = Effect::Adds;
    const NEEDS: &[Need] = &[Need::StaffOrAdmin, Need::Scope(Scope::KnowledgeRead), Need::Scope(Scope::KnowledgeWrite)];
    type Refusal = Refusal;

    async fn call(self, call: &Call) -> Result<Reply> {
        let (display_name, folder_id) = (self.display_name.as_deref(), self.folder_id.as_deref());
        let (created, workspace) =
            workspaces::create(&call.gateway.db, &call.caller, &self.name, display_name, folder_id).await?;
        let project = json!({
            "id": workspace.project,
            "name": workspace.project,
            "displayName": workspace.display_name,
            "folderId": workspace.folder_id,
        });
        Ok(Reply::json(&json!({ "created": created, "project": project })))
    }
}
