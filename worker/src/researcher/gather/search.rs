//! Finds pages about the business on other sites. A page counts only if the domain, a number or the full name ties it.

use std::io;

use url::Url;

use crate::channel::{Broker, Fetch, FetchError, Search};
use crate::researcher::business::{Business, bare_host};
use crate::researcher::evidence::{Evidence, Missed};
use crate::researcher::extract::Facts;
use crate::researcher::language::names::{Name, firms};
use crate::researcher::language::text::{digits, has_phrase, key};
use crate::researcher::page::Page;
use crate::researcher::parse::Parsed;

const HITS_PER_QUERY: usize = 5;
const MAX_PAGES: usize = 28;

#[derive(Default)]
pub struct Searcher {
    pub queries: Vec<String>,
    tried: Vec<Url>,
}

pub fn standard_queries(business: &Business) -> Vec<String> {
    let identity = &business.identity;
    let known_as = identity.trading_name.as_deref().unwrap_or(&identity.legal_name);
    let host = business.host();
    vec![
        format!("\"{}\" news", identity.legal_name),
        format!("{known_as} {host} reviews"),
        format!("{known_as} {host} competitors alternatives"),
    ]
}

impl Searcher {
    pub fn search(
        &mut self,
        broker: &mut Broker,
        evidence: &mut Evidence,
        facts: &Facts,
        mut queries: Vec<String>,
    ) -> io::Result<()> {
        queries.retain(|query| !self.queries.contains(query));
        let known = self.tried.len();
        for reply in broker.call_all(queries.iter().cloned().map(Search))? {
            let hits = reply.unwrap_or_else(|reason| {
                evidence.miss(Missed::Search, None, reason);
                Vec::new()
            });
            for url in
                hits.into_iter().map(|hit| hit.url).filter(|url| !evidence.business.owns(url)).take(HITS_PER_QUERY)
            {
                if !self.tried.contains(&url) && self.tried.len() < MAX_PAGES {
                    self.tried.push(url);
                }
            }
        }
        self.queries.extend(queries);
        let replies = broker.call_all(self.tried[known..].iter().cloned().map(Fetch))?;
        let is_closed =
            |reply: &Result<_, FetchError>| reply.as_ref().is_err_and(|error| *error != FetchError::NotFound);
        if !replies.is_empty() && replies.iter().all(is_closed) && evidence.elsewhere.is_empty() {
            evidence.miss(Missed::Search, None, "none of the pages that it found could be read");
        }
        for fetched in replies.into_iter().flatten() {
            let Ok(Parsed::Page(content)) = fetched.parsed() else { continue };
            let page = Page::new(fetched.source, fetched.url, None, *content);
            let is_new = !evidence.sources.contains_key(&page.source) && !evidence.business.owns(&page.url);
            if is_new && is_tied(&page, &evidence.business, facts) {
                evidence.sources.insert(page.source, format!("{} ({})", page.content.title, bare_host(&page.url)));
                evidence.elsewhere.push(page);
            }
        }
        Ok(())
    }
}

fn is_tied(page: &Page, business: &Business, facts: &Facts) -> bool {
    let is_host = |word: &str| business.owns_host(&word.trim_matches('.').to_lowercase());
    let mut words = page.text.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '-');
    let by_domain = page.content.links.iter().any(|link| business.owns(&link.url)) || words.any(is_host);

    let text = key(&page.text);
    let numbers = facts.identifiers.iter().map(|identifier| identifier.claim.value.as_str());
    let mut numbers =
        numbers.chain(business.identity.company_number.as_deref()).filter(|number| digits(number).len() >= 6);
    let by_number = numbers.any(|number| has_phrase(&text, &key(number))) && business.is_mentioned_in(&page.text);

    let name = &business.legal_name;
    let by_name = match name.form {
        Some(_) => page.blocks().any(|(_, block)| {
            let mut named = firms(&block.text).into_iter().map(|firm| Name::new(&block.text[firm.name]));
            named.any(|other| other.form == name.form && other.core() == name.core())
        }),
        // Without a legal form, a short name may be anybody's.
        None => name.words.len() >= 3 && business.is_mentioned_in(&page.text),
    };
    by_domain || by_number || by_name
}
