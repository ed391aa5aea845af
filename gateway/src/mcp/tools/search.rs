//! `searchDocs`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::READING;
use crate::access::Need;
use crate::error::Error;
use crate::mcp::tool::{Call, Effect, Reply, Tool};
use crate::search::{self, Refusal};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchDocs {
    /// A few words that the document contains. Put an exact phrase in double quotes. There are no operators.
    query: String,
    /// An id from listProjects. Default: all of them.
    project: Option<String>,
    /// The most results to return. Default 10.
    #[schemars(range(min = 1, max = search::MAX_LIMIT))]
    limit: Option<usize>,
}

impl Tool for SearchDocs {
    const NAME: &str = "searchDocs";
    const TITLE: &str = "Search documents";
    const DESCRIPTION: &str = "Search the text and paths of documents, ignoring case, accents and English word \
        endings. Results hold every word and come best first, each with a snippet and its line. If there are none, \
        nearMatches lists documents with some of the words.";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: &[Need] = READING;
    const GUARDS_ITSELF: bool = true;
    type Refusal = Refusal;

    async fn call(self, call: &Call) -> Result<Reply, Error<Refusal>> {
        let (project, limit) = (self.project.as_deref(), self.limit.unwrap_or(10));
        Ok(Reply::json(&search::search(&call.gateway.db, &call.caller, &self.query, project, limit).await?))
    }
}
