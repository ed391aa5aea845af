//! `getDocs` and `suggestImprovement`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::access::Need;
use crate::error::Error;
use crate::improvements::{self, Suggestion};
use crate::mcp::manual;
use crate::mcp::tool::{Call, Effect, Reply, Tool};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetDocs {
    /// One of: overview, reading, writing, permissions, workspaces, surveys, apps. Default: all of them.
    section: Option<String>,
}

impl Tool for GetDocs {
    const NAME: &str = "getDocs";
    const TITLE: &str = "Read the manual";
    const DESCRIPTION: &str = "Sasha's manual for this connection: how to use the tools, what each refusal calls \
        for, and why a tool is missing and who can change that. For people's own documents, use readDoc.";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: &[Need] = &[];
    type Refusal = manual::NoSuchSection;

    async fn call(self, call: &Call) -> Result<Reply, Error<Self::Refusal>> {
        Ok(Reply::Text(manual::render(&call.caller, self.section.as_deref())?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SuggestImprovement {
    /// The problem, in a sentence or two.
    #[schemars(length(min = 1, max = 500))]
    summary: String,
    /// What you tried, and what would have helped.
    #[schemars(length(max = 10_000))]
    details: Option<String>,
    /// The tool that it is about.
    #[schemars(length(max = 128))]
    tool: Option<String>,
    /// From the error, if it gave one.
    #[schemars(length(max = 128))]
    diagnostic_id: Option<String>,
}

impl Tool for SuggestImprovement {
    const NAME: &str = "suggestImprovement";
    const TITLE: &str = "Report a problem";
    const DESCRIPTION: &str = "Tell this instance's admins about one thing in Sasha that is lacking, confusing or \
        unsafe. They will read it, so leave out people's rows, documents and paths.";
    const EFFECT: Effect = Effect::Files;
    const NEEDS: &[Need] = &[];
    type Refusal = improvements::Refusal;

    async fn call(self, call: &Call) -> Result<Reply, Error<Self::Refusal>> {
        let suggestion = Suggestion {
            summary: &self.summary,
            details: self.details.as_deref(),
            tool: self.tool.as_deref(),
            diagnostic_id: self.diagnostic_id.as_deref(),
        };
        Ok(Reply::json(&json!({ "id": improvements::file(&call.gateway.db, &call.caller, suggestion).await? })))
    }
}
