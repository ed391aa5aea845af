//! `listAppFiles`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::access::{Need, Scope};
use crate::apps::package::{MANIFEST, SCHEMA};
use crate::apps::{self, Refusal, Result};
use crate::mcp::tool::{Call, Effect, Reply, Tool};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListAppFiles {
    /// The id of an app that this person manages.
    app: String,
    /// One file of the package to read, such as actions/log-time.js.
    path: Option<String>,
}

impl Tool for ListAppFiles {
    const NAME: &str = "listAppFiles";
    const TITLE: &str = "Read an app's package";
    const DESCRIPTION: &str = "List the files of an installed app, with the text of its APP.md and schema.sql. \
        With path, read that one file.";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: &[Need] = &[Need::StaffOrAdmin, Need::Scope(Scope::AppsInvoke), Need::ManagesAnApp];
    type Refusal = Refusal;

    async fn call(self, call: &Call) -> Result<Reply> {
        let app = apps::find_managed(&call.gateway.db, &call.caller, &self.app).await?;
        let Some(path) = self.path else {
            let files = app.files.iter().map(|(path, text)| match path.as_str() {
                MANIFEST | SCHEMA => json!({ "path": path, "bytes": text.len(), "content": text }),
                _ => json!({ "path": path, "bytes": text.len() }),
            });
            return Ok(Reply::Structured(json!({ "app": app.id, "files": files.collect::<Vec<_>>() }).to_string()));
        };
        let problem = "is not a file of this app. Leave it out to list them".to_owned();
        let text = app.files.get(&path).ok_or(Refusal::InputInvalid { field: "path".to_owned(), problem })?;
        Ok(Reply::Structured(json!({ "app": app.id, "path": path, "bytes": text.len(), "content": text }).to_string()))
    }
}
