//! A run's progress on standard error: one live line at a terminal, and a line for each change elsewhere.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use sasha_shared::protocol::{Progress, Stage};

pub struct Display {
    bar: ProgressBar,
    documents: usize,
}

impl Display {
    /// For a run that is to draft that many documents.
    pub fn new(documents: usize) -> Self {
        let style = ProgressStyle::with_template("{spinner:.cyan} {elapsed:>4.dim}  {wide_msg}");
        let bar = ProgressBar::new_spinner().with_style(style.expect("a valid template"));
        bar.enable_steady_tick(Duration::from_millis(100));
        Self { bar, documents }
    }

    pub fn show(&self, progress: &Progress) {
        let Progress { stage, pages_read, documents_drafted, waiting } = progress;
        let work = match stage {
            Stage::Queued => "Queued".to_owned(),
            Stage::Gathering => format!("Reading the web: {pages_read} read"),
            Stage::Drafting => format!("Drafting: {documents_drafted} of {} documents", self.documents),
            Stage::Finished => return,
        };
        let line = waiting.iter().fold(work, |work, waiting| format!("{work}. {waiting}"));
        if self.bar.is_hidden() && line != self.bar.message() {
            eprintln!("{line}");
        }
        self.bar.set_message(line);
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
