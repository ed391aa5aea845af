//! What a researcher has handed in so far, and what of it is delivered.

use std::collections::BTreeMap;
use std::fmt::Display;

use sasha_shared::brain::BrainDoc;
use sasha_shared::protocol::Ending;

use crate::channel::Draft;

const MAX_WARNINGS: usize = 50;
const MAX_WARNING_CHARS: usize = 500;

pub struct Findings {
    wanted: Vec<BrainDoc>,
    /// The files that a draft may link to.
    siblings: Vec<String>,
    drafts: BTreeMap<BrainDoc, Draft>,
    warnings: Vec<String>,
}

pub struct Outcome {
    pub ending: Ending,
    pub drafts: BTreeMap<BrainDoc, String>,
    pub inconsistencies: u32,
    pub warnings: Vec<String>,
}

impl Findings {
    pub fn new(wanted: &[BrainDoc]) -> Self {
        let siblings = BrainDoc::ALL.map(BrainDoc::file_name).into();
        Self { wanted: wanted.to_vec(), siblings, drafts: BTreeMap::new(), warnings: Vec::new() }
    }

    pub fn allow_links_to(&mut self, files: &[String]) {
        self.siblings.extend_from_slice(files);
    }

    /// Keeps the text that `check` makes of the draft, given the names of its siblings.
    pub fn add_draft<E: Display>(
        &mut self,
        draft: Draft,
        check: impl FnOnce(&str, &[String]) -> Result<String, E>,
    ) -> Result<(), String> {
        if !self.wanted.contains(&draft.doc) {
            return Err("this document was not asked for".to_owned());
        }
        let markdown = check(&draft.markdown, &self.siblings).map_err(|reason| {
            self.warn(&format!("The draft of {} was not kept, because {reason}.", draft.doc.id()));
            reason.to_string()
        })?;
        self.drafts.insert(draft.doc, Draft { markdown, ..draft });
        Ok(())
    }

    pub fn drafted(&self) -> u32 {
        self.drafts.len() as u32
    }

    pub fn warn(&mut self, warning: &str) {
        let one_line = warning.chars().map(|c| if c.is_control() { ' ' } else { c });
        let warning: String = one_line.take(MAX_WARNING_CHARS).collect();
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Whether a run is complete is decided by the drafts that are here, not by the researcher's word.
    pub fn conclude(mut self, ending: Ending) -> Outcome {
        let complete = self.wanted.iter().all(|doc| self.drafts.contains_key(doc));
        let ending = match ending {
            Ending::Completed if !complete => Ending::Partial,
            Ending::Partial | Ending::Timeout if complete => Ending::Completed,
            ending => ending,
        };
        match ending {
            Ending::Completed => {}
            // It lists the sources of all the others, so it waits for the attempt that finishes them.
            Ending::Partial | Ending::Timeout => drop(self.drafts.remove(&BrainDoc::Citations)),
            Ending::NoSources | Ending::Internal => self.drafts.clear(),
        }
        if ending == Ending::Timeout {
            self.warn("The run reached its time limit. Only the documents that were finished by then were saved.");
        }
        let inconsistencies = self.drafts.values().map(|draft| draft.inconsistencies).fold(0, u32::saturating_add);
        let drafts = self.drafts.into_iter().map(|(doc, draft)| (doc, draft.markdown)).collect();
        Outcome { ending, drafts, inconsistencies, warnings: self.warnings }
    }
}
