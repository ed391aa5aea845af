//! All that runs inside the sandbox. A run gathers with the web open, closes it, and only then sees the brain.
//!
//! `parse` gives a body its structure, `gather` chooses what to read, `extract` finds facts by rule, `compare` sets
//! them against each other, and `draft` writes them down.

mod business;
mod compare;
mod draft;
mod evidence;
mod extract;
mod gather;
mod language;
mod page;
mod parse;

use std::io;

use sasha_shared::protocol::Ending;

use self::draft::Findings;
use self::evidence::Missed;
pub use self::parse::parse;
use crate::channel::{Brief, Broker, FetchError};

/// Does one attempt. An error means that the supervisor is gone.
pub fn run(broker: &mut Broker, brief: Brief) -> io::Result<Ending> {
    let (mut evidence, facts) = gather::gather(broker, &brief)?;
    for gap in &evidence.gaps {
        broker.warn(gap.describe())?;
    }
    // The first page of a run can meet no limit but the clock.
    if evidence.is_empty() && evidence.gaps.first().is_some_and(|gap| gap.reason == FetchError::Exhausted.to_string()) {
        return Ok(Ending::Timeout);
    }
    if evidence.is_empty() {
        broker.warn(format!("Nothing about the business could be read at {}.", brief.identity.website))?;
        return Ok(Ending::NoSources);
    }
    if !brief.has_search {
        evidence.miss(Missed::Search, None, "no search provider is configured");
        broker.warn("No search provider is configured, so competitors, press and reviews were not looked for.")?;
    }
    if !brief.has_model {
        broker
            .warn("No model is configured, so the documents hold facts and quotations without a written analysis.")?;
    }
    let private = broker.close_web()?;
    let disagreements = compare::disagreements(&evidence, &facts, &private);
    draft::write(broker, &brief, &Findings { evidence, facts, private, disagreements })
}
