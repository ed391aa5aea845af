//! Listing a project's documents a page at a time, in the order of their paths without letter case.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgExecutor;

use super::permit::permit_guard;
use super::{ReadPermit, Refusal, Result, path};

#[derive(Debug, Serialize, sqlx::FromRow)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub path: String,
    pub bytes: i32,
    pub updated_at: DateTime<Utc>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    pub documents: Vec<Listed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

/// Up to `limit` documents whose paths start with `prefix`, after the page that gave `cursor`.
pub async fn list_documents(
    executor: impl PgExecutor<'_>,
    permit: &ReadPermit,
    prefix: &str,
    cursor: Option<&str>,
    limit: u32,
) -> Result<Page> {
    if prefix.contains('\0') {
        return Err(Refusal::ArgumentsInvalid("prefix").into());
    }
    let prefix = path::normalise(prefix);
    let folded = path::fold(&prefix);
    let scope = format!("{}/{prefix}", permit.project());
    let after = match cursor {
        Some(cursor) => decode(cursor, &scope).ok_or(Refusal::ArgumentsInvalid("cursor"))?,
        None => String::new(),
    };
    // No text sorts between a string and that string with U+0001 after it, so one lower bound serves for both.
    let from = std::cmp::max(folded.clone(), if after.is_empty() { after } else { after + "\u{1}" });
    let sql = concat!(
        "SELECT path, bytes, updated_at FROM documents
         WHERE project = $3 AND folded >= $4 AND folded < $5 AND starts_with(path, $6) AND ",
        permit_guard!(),
        " ORDER BY folded LIMIT $7"
    );
    let query = sqlx::query_as(sql).bind(permit.person_id).bind(permit.authority).bind(permit.project());
    let query = query.bind(from).bind(format!("{folded}{0}{0}", char::MAX)).bind(&prefix).bind(i64::from(limit) + 1);
    let mut documents: Vec<Listed> = query.fetch_all(executor).await?;
    let more = documents.len() > limit as usize;
    documents.truncate(limit as usize);
    let next_cursor = documents.last().filter(|_| more).map(|last| encode(&path::fold(&last.path), &scope));
    Ok(Page { documents, next_cursor })
}

fn encode(after: &str, scope: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(format!("{scope}\n{after}"))
}

/// The folded path in a cursor, if the cursor belongs to the same project and prefix.
fn decode(cursor: &str, scope: &str) -> Option<String> {
    let text = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?).ok()?;
    text.strip_prefix(scope)?.strip_prefix('\n').filter(|after| !after.contains('\0')).map(str::to_owned)
}

#[cfg(all(test, feature = "fuzz"))]
mod tests {
    use super::*;

    #[test]
    fn fuzz_list_cursors() {
        const SCOPE: &str = "team/notes";
        sasha_shared::fuzz::run([encode("notes/a.md", SCOPE), format!("{SCOPE}\nnotes/é.md")], |bytes| {
            for cursor in [String::from_utf8_lossy(bytes).into_owned(), BASE64_URL_SAFE_NO_PAD.encode(bytes)] {
                let Some(after) = decode(&cursor, SCOPE) else { continue };
                assert!(!after.contains('\0'));
                assert_eq!((encode(&after, SCOPE), decode(&cursor, "team/")), (cursor, None));
            }
        });
    }
}
