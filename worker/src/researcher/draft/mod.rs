//! Writes the seven documents. Code lays out the facts; a model, if there is one, adds prose that code then checks.

mod brain;
mod document;
mod footprint;
mod grounding;
mod legal;
mod line;
mod market;
mod not_found;
mod offer;
mod passages;
mod prose;
mod synthesis;

use std::fmt::Write;
use std::io;

use sasha_shared::brain::BrainDoc;
use sasha_shared::protocol::{Ending, Private};

use self::document::Document;
use self::line::escape;
use super::compare::Disagreement;
use super::evidence::Evidence;
use super::extract::Facts;
use super::language::text::clip;
use crate::channel::{Brief, Broker, Draft, Stamp};

/// All that the documents are written from.
pub struct Findings {
    pub evidence: Evidence,
    pub facts: Facts,
    pub private: Private,
    pub disagreements: Vec<Disagreement>,
}

impl Findings {
    fn name(&self) -> &str {
        &self.evidence.business.identity.legal_name
    }

    fn document(&self, doc: BrainDoc) -> Option<Document> {
        Some(match doc {
            BrainDoc::Brain => brain::document(self),
            BrainDoc::Legal => legal::document(self),
            BrainDoc::Offer => offer::document(self),
            BrainDoc::Market => market::document(self),
            BrainDoc::Footprint => footprint::document(self),
            BrainDoc::Synthesis => synthesis::document(self),
            BrainDoc::Citations => return None,
        })
    }
}

pub fn write(broker: &mut Broker, brief: &Brief, findings: &Findings) -> io::Result<Ending> {
    let documents = brief.wanted.iter().filter_map(|&doc| Some((doc, findings.document(doc)?)));
    let mut finished = true;
    if brief.has_model {
        finished = prose::write_all(broker, findings, documents.collect())?;
    } else {
        for (doc, document) in documents {
            finished &= send(broker, doc, document)?;
        }
    }
    if finished && brief.wanted.contains(&BrainDoc::Citations) {
        finished =
            broker.call(Draft { doc: BrainDoc::Citations, markdown: citations(findings), inconsistencies: 0 })?.is_ok();
    }
    Ok(if finished { Ending::Completed } else { Ending::Partial })
}

/// Whether the supervisor took it.
fn send(broker: &mut Broker, doc: BrainDoc, mut document: Document) -> io::Result<bool> {
    let markdown = document.render();
    let inconsistencies = document.count(synthesis::INCONSISTENCIES) as u32;
    Ok(broker.call(Draft { doc, markdown, inconsistencies })?.is_ok())
}

fn citations(findings: &Findings) -> String {
    let mut markdown = format!(
        "# {}: sources\n\nEach source that the survey read, with the SHA-256 of the body as it was fetched.\n\n\
         | Source | URL | Fetched | SHA-256 |\n|---|---|---|---|\n",
        escape(findings.name())
    );
    for (&source, title) in &findings.evidence.sources {
        let (url, time, hash) = (Stamp::Url(source), Stamp::Time(source), Stamp::Sha256(source));
        let _ = writeln!(markdown, "| {} | {url} | {time} | {hash} |", escape(clip(title, 12)));
    }
    markdown + "\n" + &not_found::sources(findings)
}
