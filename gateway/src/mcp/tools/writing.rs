//! `writeDoc` and `editDoc`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::OWN_ID;
use crate::access::Need;
use crate::knowledge::{
    self, Change, DocPath, Edit, Expect, Operation, Reason, Refusal, Result, Version, WritePermit, Written,
};
use crate::mcp::tool::{Call, Effect, Reply, Tool};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct WriteDoc {
    /// A new id for this change, such as a UUID. Send it again only to retry the same call.
    #[schemars(pattern(OWN_ID))]
    operation_id: String,
    /// An id from listProjects.
    project: String,
    /// The path within the project. Types: .md .txt .csv .json .xml .yaml .yml.
    path: String,
    /// The whole text, at most 1 MiB.
    content: String,
    /// Why, in one line of at most 100 characters.
    reason: String,
    /// To replace a document, its version from readDoc. Leave it out to create one.
    expected_version: Option<String>,
}

impl Tool for WriteDoc {
    const NAME: &str = "writeDoc";
    const TITLE: &str = "Write a document";
    const DESCRIPTION: &str = "Create a document, or with expectedVersion replace all of one. Replaced text cannot \
        be brought back, so prefer editDoc for changing part of a document.";
    const EFFECT: Effect = Effect::Replaces;
    const NEEDS: &[Need] = Need::WRITING;
    const GUARDS_ITSELF: bool = true;
    type Refusal = Refusal;

    async fn call(self, call: &Call) -> Result<Reply> {
        let target = Target::check(call, Self::NAME, &self.operation_id, &self.project, &self.path, &self.reason)?;
        let expect = match self.expected_version.as_deref().map(Version::parse) {
            None => Expect::Absent,
            Some((version, false)) => Expect::Version(version),
            Some((_, true)) => return Err(Refusal::ExcerptVersion.into()),
        };
        let operation = target.operation([Some(&self.content), self.expected_version.as_ref()].into_iter().flatten());
        let change = Change {
            action: Self::NAME,
            path: &target.path,
            content: Some(&self.content),
            expect,
            reason: target.reason,
            operation: Some(&operation),
        };
        let written = call.gateway.writes.change(&target.permit, change).await?;
        if let Expect::Version(replaced) = expect {
            call.gateway.recent.take(&target.permit, replaced);
        }
        call.gateway.recent.keep(&target.permit, written.version, self.content);
        Ok(target.reply(written))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct EditDoc {
    /// A new id for this change, such as a UUID. Send it again only to retry the same call.
    #[schemars(pattern(OWN_ID))]
    operation_id: String,
    /// An id from listProjects.
    project: String,
    /// The path within the project.
    path: String,
    /// The exact text to replace. Take enough around it that the document has it once only.
    #[schemars(length(min = 1))]
    old_string: String,
    /// What to put in its place, as typed. Empty removes the passage.
    new_string: String,
    /// The version from readDoc, or from your last change to this document.
    expected_version: String,
    /// Why, in one line of at most 100 characters.
    reason: String,
}

impl Tool for EditDoc {
    const NAME: &str = "editDoc";
    const TITLE: &str = "Edit a document";
    const DESCRIPTION: &str = "Replace one passage of a document and leave the rest as it is. Call readDoc first for \
        the exact text and the version. There is no undo.";
    const EFFECT: Effect = Effect::Replaces;
    const NEEDS: &[Need] = Need::WRITING;
    const GUARDS_ITSELF: bool = true;
    type Refusal = Refusal;

    async fn call(self, call: &Call) -> Result<Reply> {
        let target = Target::check(call, Self::NAME, &self.operation_id, &self.project, &self.path, &self.reason)?;
        let edit = Edit {
            path: &target.path,
            version: Version::parse(&self.expected_version).0,
            old: &self.old_string,
            new: &self.new_string,
            reason: target.reason,
            operation: &target.operation([&self.old_string, &self.new_string, &self.expected_version]),
        };
        Ok(target
            .reply(knowledge::edit_document(&call.gateway.writes, &call.gateway.recent, &target.permit, edit).await?))
    }
}

/// The arguments that both tools take, checked.
struct Target<'a> {
    tool: &'static str,
    operation_id: &'a str,
    permit: WritePermit,
    path: DocPath,
    reason: Reason<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Done<'a> {
    operation_id: &'a str,
    operation: &'a str,
    path: &'a DocPath,
    bytes: i32,
    created: bool,
    reason: &'a str,
    version: String,
    project: &'a str,
}

impl<'a> Target<'a> {
    fn check(
        call: &Call,
        tool: &'static str,
        operation_id: &'a str,
        project: &str,
        path: &str,
        reason: &'a str,
    ) -> Result<Self> {
        let reason = Reason::parse(reason)?;
        let permit = WritePermit::for_caller(&call.caller, project)?;
        Ok(Self { tool, operation_id, permit, path: DocPath::parse(path)?, reason })
    }

    fn operation<'b>(&'b self, own_arguments: impl IntoIterator<Item = &'b String>) -> Operation<'a> {
        let shared = [self.tool, self.permit.project(), self.path.as_str(), self.reason.as_str()];
        Operation::new(self.operation_id, shared.into_iter().chain(own_arguments.into_iter().map(String::as_str)))
    }

    fn reply(&self, written: Written) -> Reply {
        Reply::json(&Done {
            operation_id: self.operation_id,
            operation: self.tool,
            path: &self.path,
            bytes: written.bytes,
            created: written.created,
            reason: self.reason.as_str(),
            version: written.version.to_string(),
            project: self.permit.project(),
        })
    }
}
