//! The part of a run with the web open: the site, what search adds, then the registries.

mod frontier;
mod plan;
mod registries;
mod search;
mod site;

use std::io;

use self::search::Searcher;
use self::site::Crawl;
use super::business::Business;
use super::evidence::Evidence;
use super::extract::{Facts, Identifier, Reputation, identifiers, subject};
use super::language::names::Name;
use super::language::topic::Topic;
use super::page::Page;
use crate::channel::{Brief, Broker};

pub fn gather(broker: &mut Broker, brief: &Brief) -> io::Result<(Evidence, Facts)> {
    let mut evidence = Evidence::new(Business::new(brief.identity.clone()));
    let mut crawl = Crawl::run(broker, &mut evidence)?;
    recognise(&mut evidence);
    let mut facts = Facts::of(&evidence);
    let mut searcher = brief.has_search.then(Searcher::default);
    if let Some(searcher) = &mut searcher {
        let queries = search::standard_queries(&evidence.business);
        searcher.search(broker, &mut evidence, &facts, queries)?;
        facts.reputation = Reputation::of(&evidence);
    }
    for _ in 0..if brief.has_model && !evidence.is_empty() { plan::ROUNDS } else { 0 } {
        let Some(plan) = plan::next(broker, &evidence, &facts, &crawl, searcher.as_ref())? else { break };
        crawl.read(broker, &mut evidence, plan.pages)?;
        if let Some(searcher) = &mut searcher {
            searcher.search(broker, &mut evidence, &facts, plan.queries)?;
        }
        facts = Facts::of(&evidence);
    }
    registries::consult(broker, &brief.registries, &mut evidence, &facts)?;
    Ok((evidence, facts))
}

/// Learns from the site which firm stands behind it, before any fact is given to that firm.
fn recognise(evidence: &mut Evidence) {
    match subject::stated_name(evidence) {
        Some(name) if Name::new(&name.value).agrees_with(&evidence.business.legal_name) => {
            evidence.business.confirm_form()
        }
        Some(name) => evidence.business.add_name(&name.value),
        None => {}
    }
    // A page of any name that states a number which the others lack is the site's legal page.
    let on = |page: &Page| identifiers::on_page(page, &evidence.business);
    let known: Vec<_> = evidence.pages.iter().filter(|page| page.topic.is_some()).flat_map(on).collect();
    let is_new = |number: &Identifier| !known.iter().any(|known| known.is(&number.claim.value));
    if let Some(index) = evidence.pages.iter().position(|page| page.topic.is_none() && on(page).iter().any(is_new)) {
        evidence.pages[index].topic = Some(Topic::Imprint);
    }
}
