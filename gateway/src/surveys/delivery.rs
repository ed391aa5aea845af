//! Saving what a worker drafted. The documents, the suggestions, the receipt and the status are one transaction.

use std::collections::BTreeMap;

use sasha_shared::brain::{BrainDoc, RECEIPT_FILE, SUGGESTIONS_FILE};
use sasha_shared::protocol::{Delivery, Ending, MAX_DRAFT_BYTES, Progress, Stage};
use sqlx::types::Json;

use super::journal::Writer;
use super::leases::{self, Result};
use super::workers::one_line;
use super::{Failure, RUNS_CHANGED, Receipt, RefusedWrite, Run, Status, WorkerRefusal, folder, run, wording};
use crate::db::{self, Db};
use crate::error::{Error, Fault};
use crate::knowledge::{self, Expect, Refusal};

const MAX_WARNINGS: usize = 50;

/// A repeat of a delivery that was saved changes nothing and succeeds.
pub async fn deliver(db: &Db, delivery: Delivery) -> Result<()> {
    let Delivery { lease, ending, mut drafts, inconsistencies, warnings, progress, usage } = delivery;
    let is_invalid = |draft: &str| draft.trim().is_empty() || draft.len() > MAX_DRAFT_BYTES || draft.contains('\0');
    if let Some((doc, _)) = drafts.iter().find(|(_, draft)| is_invalid(draft)) {
        return Err(WorkerRefusal::DraftInvalid(doc.id()).into());
    }

    let mut tx = db.begin().await?;
    let mut run = leases::lock(&mut tx, lease).await?;
    if run.delivered {
        return Ok(());
    }
    let usage = leases::record_usage(&mut tx, &run, usage, 0).await?;
    let (mut tx, caller, permit) = leases::authorise(tx, &run).await?;

    (run.status, run.error) = settle(ending, &run.wanted(), &mut drafts);
    run.progress = Progress { stage: Stage::Finished, waiting: None, ..progress };
    run.finished_at = sqlx::query_scalar("SELECT now()").fetch_one(&mut *tx).await?;
    let warnings = warnings.iter().take(MAX_WARNINGS).map(|warning| one_line(warning)).collect();
    let mut receipt = Receipt { warnings, usage, ..Receipt::default() };

    let reason = format!("Run {}, attempt {}", run.run_id, run.attempt);
    let permit = permit.via(format!("run {}", run.execution_id));
    let brain = folder::as_spelled(&mut *tx, run.brain()).await?;
    let mut writer = Writer { tx: &mut tx, permit: &permit, brain: &brain, action: "survey", reason: &reason };
    save_drafts(&mut writer, &run, &drafts, &mut receipt).await?;
    run.summary = Some(summary(&run, &receipt, inconsistencies));
    if let Err(refusal) = final_verdict(writer.prepend(RECEIPT_FILE, &wording::receipt(&run, &receipt)).await)? {
        receipt.refused.push(refused(format!("{}/{RECEIPT_FILE}", brain.folder), &refusal));
    }

    let sql = "UPDATE runs SET status = $2, error = $3, summary = $4, progress = $5, receipt = $6, delivered = true,
                               finished_at = now(), brain = $7
               WHERE execution_id = $1";
    let query = sqlx::query(sql).bind(run.execution_id).bind(run.status).bind(run.error).bind(&run.summary);
    query.bind(Json(&run.progress)).bind(Json(&receipt)).bind(brain.to_string()).execute(&mut *tx).await?;
    db::notify(&mut *tx, RUNS_CHANGED).await?;
    caller.confirm(&mut *tx).await?;
    tx.commit().await?;
    tracing::info!(execution_id = %run.execution_id, outcome = run.outcome(), "a run was delivered");
    Ok(())
}

/// How the attempt ended. Drops the drafts that such an ending may not save.
fn settle(ending: Ending, wanted: &[BrainDoc], drafts: &mut BTreeMap<BrainDoc, String>) -> (Status, Option<Failure>) {
    drafts.retain(|doc, _| wanted.contains(doc));
    let (status, error) = match ending {
        Ending::Completed if drafts.len() == wanted.len() => (Status::Completed, None),
        Ending::Completed | Ending::Partial => (Status::Partial, None),
        Ending::Timeout => (Status::Timeout, None),
        Ending::NoSources => (Status::Failed, Some(Failure::NoSources)),
        Ending::Internal => (Status::Failed, Some(Failure::Internal)),
    };
    match status {
        Status::Completed => {}
        Status::Failed => drafts.clear(),
        // The list of sources is whole only when the other documents are.
        _ => drop(drafts.remove(&BrainDoc::Citations)),
    }
    (status, error)
}

/// Creates each document that is absent, and makes a suggestion of every other draft.
async fn save_drafts(
    writer: &mut Writer<'_>,
    run: &Run,
    drafts: &BTreeMap<BrainDoc, String>,
    receipt: &mut Receipt,
) -> std::result::Result<(), Fault> {
    let mut unchanged = Vec::new();
    let mut suggestions = Vec::new();
    for (&doc, draft) in drafts {
        let path = writer.brain.document(doc);
        let refusal = match final_verdict(writer.write(&path, draft, Expect::Absent).await)? {
            Ok(written) => {
                folder::remember_as_drafted(&mut *writer.tx, written.version).await?;
                receipt.created.push(doc);
                continue;
            }
            Err(refusal) => refusal,
        };
        if !run.will_suggest.contains(&doc) {
            receipt.refused.push(refused(path.to_string(), &refusal));
        }
        receipt.suggested.push(doc);
        let current = folder::find(&mut *writer.tx, writer.brain, &path).await?;
        if current.is_some_and(|current| wording::says_the_same(draft, &current.content)) {
            unchanged.push(wording::no_change(doc));
        } else {
            let sql = "INSERT INTO suggestions (execution_id, document, draft) VALUES ($1, $2, $3) RETURNING id";
            let query = sqlx::query_scalar(sql).bind(run.execution_id).bind(doc.id()).bind(draft);
            suggestions.push(wording::suggestion(query.fetch_one(&mut *writer.tx).await?, doc, draft));
        }
    }
    if receipt.suggested.is_empty() {
        return Ok(());
    }
    let section = [vec![wording::heading("Suggestions", run)], unchanged, suggestions].concat().join("\n");
    if let Err(refusal) = final_verdict(writer.prepend(SUGGESTIONS_FILE, &section).await)? {
        receipt.suggested.clear();
        receipt.refused.push(refused(format!("{}/{SUGGESTIONS_FILE}", writer.brain.folder), &refusal));
    }
    Ok(())
}

/// Parts the refusals that go in the receipt from the failures after which the worker should deliver again.
fn final_verdict<T>(result: knowledge::Result<T>) -> std::result::Result<std::result::Result<T, Refusal>, Fault> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(Error::Refused(Refusal::DocumentLockBusy)) => Err(Fault::Busy),
        Err(Error::Refused(refusal)) => Ok(Err(refusal)),
        Err(Error::Fault(fault)) => Err(fault),
    }
}

/// The reason is the middle of the refusal's text, `code:reason (detail)`.
fn refused(path: String, refusal: &Refusal) -> RefusedWrite {
    RefusedWrite { path, reason: refusal.to_string().split([':', ' ']).nth(1).unwrap_or_default().to_owned() }
}

fn summary(run: &Run, receipt: &Receipt, inconsistencies: u32) -> String {
    if let Some(error) = run.error {
        return run::summary(error.explanation());
    }
    let (created, suggested) = (receipt.created.len(), receipt.suggested.len());
    let mut text = format!(
        "drafted {created} document{}, suggested changes to {suggested}, {inconsistencies} inconsistenc{}",
        if created == 1 { "" } else { "s" },
        if inconsistencies == 1 { "y" } else { "ies" },
    );
    if run.status != Status::Completed {
        text += &format!("; {} left for the next attempt with this runId", run.wanted().len() - created - suggested);
    }
    run::summary(&text)
}
