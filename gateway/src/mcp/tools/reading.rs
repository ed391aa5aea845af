//! `listDocs`, `readDoc` and `listBrains`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::READING;
use crate::access::Need;
use crate::knowledge::{self, DocPath, ReadPermit, Refusal, Result, brains};
use crate::mcp::tool::{Call, Effect, Reply, Tool};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListDocs {
    /// An id from listProjects.
    project: String,
    /// Only paths that start with this, such as `notes/`.
    #[schemars(length(max = 1024))]
    prefix: Option<String>,
    /// Documents in a page. Default 100.
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<u32>,
    /// The last page's nextCursor, with the same project and prefix.
    cursor: Option<String>,
}

impl Tool for ListDocs {
    const NAME: &str = "listDocs";
    const TITLE: &str = "List documents";
    const DESCRIPTION: &str = "List a project's documents in path order, with each one's size and last change. \
        A nextCursor in the result means that there are more.";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: &[Need] = READING;
    const GUARDS_ITSELF: bool = true;
    type Refusal = Refusal;

    async fn call(self, call: &Call) -> Result<Reply> {
        let permit = ReadPermit::for_caller(&call.caller, &self.project)?;
        let (prefix, cursor) = (self.prefix.unwrap_or_default(), self.cursor.filter(|cursor| !cursor.is_empty()));
        let limit = self.limit.unwrap_or(100);
        Ok(Reply::json(&knowledge::list_documents(&call.gateway.db, &permit, &prefix, cursor.as_deref(), limit).await?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ReadDoc {
    /// An id from listProjects.
    project: String,
    /// The path within the project, such as `notes/plan.md`.
    path: String,
    /// The first line to return, counting from 1.
    #[schemars(range(min = 1))]
    start_line: Option<usize>,
    /// The most lines to return.
    #[schemars(range(min = 1))]
    max_lines: Option<usize>,
}

#[derive(Serialize)]
struct Read<'a> {
    project: &'a str,
    path: &'a DocPath,
    content: &'a str,
    version: String,
    bytes: usize,
    #[serde(flatten)]
    part: Option<Part>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Part {
    partial: bool,
    start_line: usize,
    lines: usize,
    total_lines: usize,
    note: &'static str,
}

impl Tool for ReadDoc {
    const NAME: &str = "readDoc";
    const TITLE: &str = "Read a document";
    const DESCRIPTION: &str = "Read a document, whole unless lines are given. Keep its version: editDoc and \
        writeDoc take it as expectedVersion. The version from a partial read works with editDoc only.";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: &[Need] = READING;
    const GUARDS_ITSELF: bool = true;
    type Refusal = Refusal;

    async fn call(self, call: &Call) -> Result<Reply> {
        let permit = ReadPermit::for_caller(&call.caller, &self.project)?;
        let path = DocPath::parse(&self.path)?;
        let document = knowledge::read_document(&call.gateway.db, &permit, &path).await?;
        let (content, version) = (document.content.as_str(), document.version.to_string());
        let mut read =
            Read { project: permit.project(), path: &path, content, version, bytes: content.len(), part: None };
        if self.start_line.is_some() || self.max_lines.is_some() {
            let start_line = self.start_line.unwrap_or(1);
            let excerpt = document.excerpt(start_line, self.max_lines.unwrap_or(usize::MAX));
            if excerpt.text.len() < content.len() {
                let note = "This is part of the document. Its version works with editDoc, not with writeDoc.";
                let (lines, total_lines) = (excerpt.lines, excerpt.total_lines);
                read.part = Some(Part { partial: true, start_line, lines, total_lines, note });
                (read.content, read.version) = (excerpt.text, document.version.for_excerpt());
            }
        }
        let reply = Reply::json(&read);
        if call.caller.meets(Need::WRITING) {
            call.gateway.recent.keep(&permit, document.version, document.content);
        }
        Ok(reply)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListBrains {}

impl Tool for ListBrains {
    const NAME: &str = "listBrains";
    const TITLE: &str = "List brains";
    const DESCRIPTION: &str = "List the brains that this person can see. A brain is a folder of documents about one \
        business. One with exists: false is a place to start a new brain.";
    const EFFECT: Effect = Effect::Reads;
    const NEEDS: &[Need] = READING;
    const GUARDS_ITSELF: bool = true;
    type Refusal = Refusal;

    async fn call(self, call: &Call) -> Result<Reply> {
        Ok(Reply::json(&json!({ "brains": brains::list(&call.gateway.db, &call.caller).await? })))
    }
}
