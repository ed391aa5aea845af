//! The receipt and the suggestions file: each attempt's section goes on top, and nothing below it changes.

use sqlx::PgConnection;

use super::folder::{self, File};
use crate::error::Error;
use crate::knowledge::brains::BrainId;
use crate::knowledge::{self, Change, DocPath, Expect, MAX_DOCUMENT_BYTES, Reason, Refusal, WritePermit, Written};

/// Leaves people room to edit a full file, and to mark its suggestions.
const ROLL_OVER_BYTES: usize = MAX_DOCUMENT_BYTES - 16 * 1024;
const BOM: &str = "\u{feff}";

/// Writes in one brain's folder, inside one transaction.
pub(super) struct Writer<'a> {
    pub tx: &'a mut PgConnection,
    pub permit: &'a WritePermit,
    pub brain: &'a BrainId,
    /// The action and the reason of each audit line.
    pub action: &'static str,
    pub reason: &'a str,
}

impl Writer<'_> {
    pub async fn write(&mut self, path: &DocPath, content: &str, expect: Expect) -> knowledge::Result<Written> {
        let reason = Reason::parse(self.reason)?;
        let change = Change { action: self.action, path, content: Some(content), expect, reason, operation: None };
        knowledge::change_document(&mut *self.tx, self.permit, change).await
    }

    /// Puts `section` at the top of the file `name`. If the two do not fit, the old text moves to a numbered file.
    pub async fn prepend(&mut self, name: &str, section: &str) -> knowledge::Result<()> {
        // A write that someone else got ahead of keeps the file's lock, so nobody gets ahead of the second.
        match self.try_prepend(name, section).await {
            Err(Error::Refused(
                Refusal::StaleVersion | Refusal::TargetExists | Refusal::TargetAbsent | Refusal::OtherCase(_),
            )) => self.try_prepend(name, section).await,
            result => result,
        }
    }

    async fn try_prepend(&mut self, name: &str, section: &str) -> knowledge::Result<()> {
        let path = self.brain.file(name)?;
        let Some(File { path, content: old, version }) = folder::find(&mut *self.tx, self.brain, &path).await? else {
            return self.write(&path, section, Expect::Absent).await.map(drop);
        };
        let text = if section.len() + old.len() < ROLL_OVER_BYTES {
            let (bom, rest) = old.strip_prefix(BOM).map_or(("", old.as_str()), |rest| (BOM, rest));
            format!("{bom}{section}\n{rest}")
        } else {
            let older = self.keep(name, &old).await?;
            format!("{section}\nEarlier attempts are in [`{older}`]({older}).\n")
        };
        self.write(&path, &text, Expect::Version(version)).await.map(drop)
    }

    /// Saves `text` under the first free number, and returns that file's name.
    async fn keep(&mut self, name: &str, text: &str) -> knowledge::Result<String> {
        let mut number = 1;
        loop {
            let numbered = format!("{}-{number}.md", folder::stem(name));
            match self.write(&self.brain.file(&numbered)?, text, Expect::Absent).await {
                Err(Error::Refused(Refusal::TargetExists | Refusal::OtherCase(_))) => number += 1,
                result => return result.map(|_| numbered),
            }
        }
    }
}
