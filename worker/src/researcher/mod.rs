//! What runs inside the sandbox. So far it reads the home page and records that it was read.

use std::io;

use sasha_shared::protocol::Ending;
use url::Url;

use crate::channel::{Brief, Broker, Draft, Fetch, Stamp};

pub fn parse(_url: &Url, _content_type: &str, body: &[u8]) -> usize {
    body.len()
}

pub fn run(broker: &mut Broker, brief: Brief) -> io::Result<Ending> {
    let Ok(home) = broker.call(Fetch(brief.identity.website))? else { return Ok(Ending::NoSources) };
    broker.close_web()?;
    for doc in brief.wanted {
        let markdown = format!("# {}\n\nRead: {}\n", doc.id(), Stamp::Cite(home.source));
        if broker.call(Draft { doc, markdown, inconsistencies: 0 })?.is_err() {
            return Ok(Ending::Partial);
        }
    }
    Ok(Ending::Completed)
}
