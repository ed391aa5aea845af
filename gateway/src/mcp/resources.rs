//! Documents as MCP resources: `sasha://docs/<project>/<path>`. The views of apps are resources too.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::ErrorData;
use rmcp::model::{ListResourcesResult, Resource, ResourceContents, ResourceTemplate};

use super::apps;
use crate::access::{Caller, Scope};
use crate::error::{Error, Fault};
use crate::knowledge::{self, DocPath, ReadPermit};
use crate::server::Gateway;

const PREFIX: &str = "sasha://docs/";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const PAGE: usize = 500;

pub fn templates(caller: &Caller) -> Vec<ResourceTemplate> {
    let template = ResourceTemplate::new(format!("{PREFIX}{{project}}/{{+path}}"), "document");
    Vec::from_iter(
        caller.holds(Scope::KnowledgeRead).then(|| template.with_description("A document, by project and path")),
    )
}

/// A page of the caller's documents. The cursor is a project, a `/` and the cursor within that project.
pub async fn list(gateway: &Gateway, caller: &Caller, cursor: Option<&str>) -> Result<ListResourcesResult, ErrorData> {
    let bad_cursor = || ErrorData::invalid_params("The cursor is not one that this server gave", None);
    let (first, within) =
        cursor.filter(|cursor| !cursor.is_empty()).unwrap_or("/").split_once('/').ok_or_else(bad_cursor)?;
    let mut result = ListResourcesResult::default();
    if first.is_empty() {
        result.resources = apps::list_views(&gateway.db, caller).await?;
    }
    let readable = caller.projects.keys().filter(|_| caller.holds(Scope::KnowledgeRead));
    for project in readable.skip_while(|project| project.as_str() < first) {
        let room = PAGE.saturating_sub(result.resources.len()) as u32;
        if room == 0 {
            result.next_cursor = Some(format!("{project}/"));
            break;
        }
        let permit = ReadPermit::for_caller(caller, project).map_err(|_| bad_cursor())?;
        let within = Some(within).filter(|within| project == first && !within.is_empty());
        let page =
            found(knowledge::list_documents(&gateway.db, &permit, "", within, room).await)?.ok_or_else(bad_cursor)?;
        result.resources.extend(page.documents.into_iter().map(|document| {
            let name = format!("{project}/{}", document.path);
            let uri = format!("{PREFIX}{}", utf8_percent_encode(&name, ESCAPED));
            Resource::new(uri, name).with_mime_type(media_type(&document.path)).with_size(document.bytes as u64)
        }));
        if let Some(within) = page.next_cursor {
            result.next_cursor = Some(format!("{project}/{within}"));
            break;
        }
    }
    Ok(result)
}

/// None for what does not exist and for what the caller may not see alike.
pub async fn read(gateway: &Gateway, caller: &Caller, uri: &str) -> Result<Option<ResourceContents>, Fault> {
    if let Some(app_id) = uri.strip_prefix(apps::VIEW_PREFIX) {
        return apps::read_view(&gateway.db, caller, app_id).await;
    }
    let Some((permit, path)) = locate(caller, uri) else { return Ok(None) };
    let document = found(knowledge::read_document(&gateway.db, &permit, &path).await)?;
    Ok(document.map(|document| ResourceContents::text(document.content, uri).with_mime_type(media_type(path.as_str()))))
}

fn locate(caller: &Caller, uri: &str) -> Option<(ReadPermit, DocPath)> {
    let name = uri.strip_prefix(PREFIX).filter(|_| caller.holds(Scope::KnowledgeRead))?;
    let name = percent_decode_str(name).decode_utf8().ok()?;
    let (project, path) = name.split_once('/')?;
    Some((ReadPermit::for_caller(caller, project).ok()?, DocPath::parse(path).ok()?))
}

/// None in place of a refusal.
pub fn found<T>(result: knowledge::Result<T>) -> Result<Option<T>, Fault> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Error::Refused(_)) => Ok(None),
        Err(Error::Fault(fault)) => Err(fault),
    }
}

fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "md" => "text/markdown",
        "csv" => "text/csv",
        "json" => "application/json",
        "xml" => "application/xml",
        "yaml" | "yml" => "application/yaml",
        _ => "text/plain",
    }
}
