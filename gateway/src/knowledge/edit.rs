//! Replacing one exact passage.

use std::borrow::Cow;

use super::permit::permit_guard;
use super::{Batcher, Change, DocPath, Expect, MAX_DOCUMENT_BYTES, Operation, Reason, Recent, Refusal, Result};
use super::{Version, WritePermit, Written};
use crate::db::Db;

pub struct Edit<'a> {
    pub path: &'a DocPath,
    pub version: Version,
    pub old: &'a str,
    pub new: &'a str,
    pub reason: Reason<'a>,
    pub operation: &'a Operation<'a>,
}

#[derive(sqlx::FromRow)]
struct Before {
    used: bool,
    version: Option<Version>,
    content: Option<String>,
}

pub async fn edit_document(writes: &Batcher, recent: &Recent, permit: &WritePermit, edit: Edit<'_>) -> Result<Written> {
    for (field, text) in [("oldString", edit.old), ("newString", edit.new)] {
        if text.contains('\0') {
            return Err(Refusal::ContentInvalid(field).into());
        }
    }
    // Why an edit does not apply is left to a read, because a stale version or a used id comes first.
    let known = recent.take(permit, edit.version).and_then(|text| replace_once(&text, edit.old, edit.new).ok());
    let edited = match known.filter(|edited| edited.len() <= MAX_DOCUMENT_BYTES) {
        Some(edited) => Some(edited),
        None => read_and_apply(writes.db(), permit, &edit).await?,
    };
    let change = Change {
        action: "editDoc",
        path: edit.path,
        content: Some(edited.as_deref().unwrap_or_default()),
        // The write path answers for an id that it knows. With a version that no document has, it cannot write.
        expect: Expect::Version(if edited.is_some() { edit.version } else { Version::UNKNOWN }),
        reason: edit.reason,
        operation: Some(edit.operation),
    };
    let written = writes.change(permit, change).await?;
    if let Some(edited) = edited {
        recent.keep(permit, written.version, edited);
    }
    Ok(written)
}

/// The edited text, or none if the operation id has been used.
async fn read_and_apply(db: &Db, permit: &WritePermit, edit: &Edit<'_>) -> Result<Option<String>> {
    let sql = concat!(
        "SELECT EXISTS (SELECT FROM document_changes WHERE person_id = $1 AND operation_id = $6) AS used,
             d.version, d.content
         FROM (SELECT) AS one LEFT JOIN documents d ON d.project = $3 AND d.folded = $4 AND d.path = $5 WHERE ",
        permit_guard!()
    );
    let query = sqlx::query_as(sql).bind(permit.person_id).bind(permit.authority).bind(permit.project());
    match query.bind(edit.path.folded()).bind(edit.path.as_str()).bind(edit.operation.id).fetch_one(db).await? {
        Before { used: true, .. } => Ok(None),
        Before { content: None, .. } => Err(Refusal::TargetAbsent.into()),
        Before { version, .. } if version != Some(edit.version) => Err(Refusal::StaleVersion.into()),
        Before { content: Some(content), .. } => Ok(Some(replace_once(&content, edit.old, edit.new)?)),
    }
}

fn replace_once(text: &str, old: &str, new: &str) -> std::result::Result<String, Refusal> {
    let crlf = uses_only_crlf(text);
    let [old, new] = [old, new].map(|part| if crlf { with_crlf(part) } else { Cow::Borrowed(part) });
    if old == new {
        return Err(Refusal::NoChange);
    }
    let start = text.find(&*old).ok_or(Refusal::EditNoMatch)?;
    // From the next character on, so that an overlapping occurrence counts.
    if old.is_empty() || text[text.ceil_char_boundary(start + 1)..].contains(&*old) {
        return Err(Refusal::EditNotUnique);
    }
    Ok([&text[..start], &new, &text[start + old.len()..]].concat())
}

fn uses_only_crlf(text: &str) -> bool {
    let mut breaks = text.match_indices('\n').peekable();
    breaks.peek().is_some() && breaks.all(|(at, _)| text[..at].ends_with('\r'))
}

fn with_crlf(text: &str) -> Cow<'_, str> {
    text.replace("\r\n", "\n").replace('\n', "\r\n").into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn an_edit_applies_exactly_when_its_passage_starts_at_one_place(
            text in "[aé\n]{0,10}", old in "[aé\n]{1,3}", new in r"[x$&\\1\n]{0,3}"
        ) {
            let starts = text.char_indices().filter(|(at, _)| text[*at..].starts_with(&old)).count();
            let expected = match starts {
                _ if old == new => Err(Refusal::NoChange),
                0 => Err(Refusal::EditNoMatch),
                1 => Ok(text.replacen(&old, &new, 1)),
                _ => Err(Refusal::EditNotUnique),
            };
            prop_assert_eq!(&replace_once(&text, &old, &new), &expected);
            if text.contains('\n') {
                let windows = |text: &str| text.replace('\n', "\r\n");
                prop_assert_eq!(replace_once(&windows(&text), &old, &new), expected.map(|text| windows(&text)));
            }
        }
    }
}
