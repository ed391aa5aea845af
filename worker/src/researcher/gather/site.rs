//! Reads the business's own site. It goes in waves, so that the same site always gives the same pages.

use std::io;

use url::Url;

use super::frontier::{Frontier, Lead, Via, Want, language};
use crate::channel::{Broker, Fetch, FetchError, Fetched, Sitemaps};
use crate::researcher::business::bare_host;
use crate::researcher::evidence::{Evidence, Missed};
use crate::researcher::language::text::word_count;
use crate::researcher::language::topic::{Topic, path_parts};
use crate::researcher::page::Page;
use crate::researcher::parse::{Content, Parsed, Zone};

const MAX_FETCHES: usize = 52;
const WAVE: usize = 16;
/// Keeps a site of very long pages within the sandbox's memory.
const MAX_TEXT_BYTES: usize = 4_000_000;
/// Failures on pages that say nothing about identity or price are named only up to this many gaps.
const MAX_MINOR_GAPS: usize = 4;
/// A home page with fewer words only leads on to the real one.
const DOORWAY_WORDS: usize = 50;
const LIBRARIES: &[&str] =
    &["vendor", "jquery", "bootstrap", "polyfill", "runtime", "webpack", "framework", "analytics"];
const LAYOUT_SCRIPTS: &[&str] = &["header", "footer", "nav", "layout", "component", "include", "partial", "chrome"];
/// Where to look when no link leads to a legal page, by the site's language.
const USUAL_PAGES: &[(&str, &[&str])] = &[
    ("de", &["impressum", "datenschutz", "kontakt"]),
    ("fr", &["mentions-legales", "contact"]),
    ("nl", &["privacy", "algemene-voorwaarden", "contact"]),
    ("es", &["aviso-legal", "contacto"]),
    ("it", &["privacy", "contatti"]),
];
const USUAL_ENGLISH_PAGES: &[&str] = &["privacy", "terms", "contact"];

pub struct Crawl {
    pub frontier: Frontier,
}

impl Crawl {
    pub fn run(broker: &mut Broker, evidence: &mut Evidence) -> io::Result<Self> {
        let website = evidence.business.identity.website.clone();
        let home = match fetch_home(broker, &website)? {
            Ok(home) => home,
            Err(error) => {
                evidence.miss(Missed::Page(Some(Topic::Home)), Some(website.clone()), error);
                return Ok(Self { frontier: Frontier::new(website) });
            }
        };
        evidence.business.add_host(&home.url);
        let url = home.url.clone();
        let mut crawl = Self { frontier: Frontier::new(url.clone()) };
        let lead = Lead { url: url.clone(), want: Want::Page(Some(Topic::Home)), via: Via::Home, text: String::new() };
        crawl.absorb(evidence, lead, Ok(home));
        let named = broker.call(Sitemaps(url.clone()))?;
        let usual =
            url.join("/sitemap.xml").ok().filter(|_| !named.iter().any(|sitemap| evidence.business.owns(sitemap)));
        for sitemap in named.iter().chain(&usual).filter(|sitemap| evidence.business.owns(sitemap)) {
            crawl.frontier.add(sitemap, Want::Sitemap, "", Via::Sitemap);
        }
        crawl.follow(broker, evidence, MAX_FETCHES)?;
        if crawl.guess(evidence, &url) {
            crawl.follow(broker, evidence, WAVE)?;
        }
        Ok(crawl)
    }

    fn follow(&mut self, broker: &mut Broker, evidence: &mut Evidence, mut allowance: usize) -> io::Result<()> {
        loop {
            let wave = self.frontier.take(WAVE.min(allowance));
            if wave.is_empty() {
                return Ok(());
            }
            allowance -= wave.len();
            self.read(broker, evidence, wave)?;
        }
    }

    pub fn read(&mut self, broker: &mut Broker, evidence: &mut Evidence, leads: Vec<Lead>) -> io::Result<()> {
        let pending = leads.iter().map(|lead| broker.start(Fetch(lead.url.clone()))).collect::<io::Result<Vec<_>>>()?;
        for (lead, request) in leads.into_iter().zip(pending) {
            self.frontier.forget(&lead.url);
            let reply = broker.wait(request)?;
            self.absorb(evidence, lead, reply);
        }
        Ok(())
    }

    /// A footer that a script draws hides its links, so tries the usual names if no legal page has turned up.
    fn guess(&mut self, evidence: &Evidence, home: &Url) -> bool {
        let is_closed =
            evidence.gaps.iter().any(|gap| matches!(gap.missed, Missed::Page(Some(topic)) if topic.is_legal()));
        if is_closed || evidence.pages.iter().any(Page::is_legal) {
            return false;
        }
        let spoken = evidence.pages.first().and_then(Page::language);
        let names = USUAL_PAGES.iter().find(|(language, _)| Some(*language) == spoken);
        let paths = names
            .map_or(USUAL_ENGLISH_PAGES, |(_, names)| names)
            .iter()
            .flat_map(|name| [(*name).to_owned(), format!("{name}.html")]);
        for url in paths.filter_map(|path| home.join(&path).ok()) {
            let topic = Topic::of_url(&url);
            if evidence.pages.iter().all(|page| page.topic != topic) {
                self.frontier.add(&url, Want::Page(topic), "", Via::Guess);
            }
        }
        true
    }

    fn absorb(&mut self, evidence: &mut Evidence, lead: Lead, reply: Result<Fetched, FetchError>) {
        let read = reply.and_then(|fetched| match fetched.parsed()? {
            Parsed::Unreadable => Err(FetchError::Unreadable),
            parsed => Ok((fetched.source, fetched.url, parsed)),
        });
        match read {
            Ok((_, url, _)) if !evidence.business.owns(&url) => {}
            Ok((_, _, Parsed::Sitemap(urls))) => {
                for url in urls.iter().filter(|url| evidence.business.owns(url)) {
                    if url.path().ends_with(".xml") {
                        self.frontier.add(url, Want::Sitemap, "", Via::Sitemap);
                    } else {
                        self.frontier.add_page(url, "", Via::Sitemap);
                    }
                }
            }
            Ok((source, _, Parsed::Feed(entries))) => {
                evidence.sources.insert(source, "News feed".into());
                evidence.feed.extend(entries.into_iter().map(|entry| (source, entry)));
            }
            Ok((source, url, Parsed::Page(mut content))) => {
                let topic = match lead.want {
                    Want::Page(topic) => topic,
                    Want::Bundle | Want::Layout => Some(Topic::Home),
                    Want::Sitemap | Want::Feed => return,
                };
                if lead.want == Want::Layout {
                    content
                        .blocks
                        .iter_mut()
                        .filter(|block| block.zone == Zone::Main)
                        .for_each(|block| block.zone = Zone::Menu);
                }
                self.keep(evidence, Page::new(source, url, topic, *content));
            }
            Ok((_, _, Parsed::Unreadable)) | Err(FetchError::NotFound) => {}
            Err(error) => {
                let Want::Page(topic) = lead.want else { return };
                let matters = topic.is_some_and(|topic| topic <= Topic::Pricing);
                if lead.via != Via::Guess && (matters || evidence.gaps.len() < MAX_MINOR_GAPS) {
                    evidence.miss(Missed::Page(topic), Some(lead.url), error);
                }
            }
        }
    }

    fn keep(&mut self, evidence: &mut Evidence, page: Page) {
        // Many servers answer any path with the same page.
        if evidence.pages.iter().any(|known| known.text == page.text && known.content.title == page.content.title) {
            return;
        }
        let is_full = evidence.pages.iter().map(|page| page.text.len()).sum::<usize>() > MAX_TEXT_BYTES;
        if repeats_in_translation(evidence, &page) || (is_full && !page.is_legal()) {
            return;
        }
        let is_home = page.topic == Some(Topic::Home);
        if is_home {
            self.leads_from_home(evidence, &page.url, &page.content, word_count(&page.text) < DOORWAY_WORDS);
        }
        for link in page.content.links.iter().filter(|link| evidence.business.owns(&link.url)) {
            self.frontier.add_page(&link.url, &link.text, if is_home { Via::Home } else { Via::Link });
        }
        if page.content.is_shell && is_home && page.content.forwards.is_empty() {
            let reason = "it is built by JavaScript, which a survey does not run, so only text in its source was read";
            evidence.miss(Missed::Scripts, Some(page.url.clone()), reason);
        }
        if !page.is_blank() {
            let kind = if page.url.path().ends_with(".js") { "site's script" } else { Topic::page_name(page.topic) };
            let title = Some(page.content.title.as_str()).filter(|title| !title.is_empty());
            evidence.sources.insert(page.source, title.map_or_else(|| format!("The {kind}"), str::to_owned));
            evidence.pages.push(page);
        }
    }

    fn leads_from_home(&mut self, evidence: &Evidence, url: &Url, content: &Content, is_doorway: bool) {
        let own = |url: &&Url| evidence.business.owns(url);
        let is_language_home =
            |link: &&Url| language(link).is_some() && path_parts(link).len() == 1 && language(url).is_none();
        let doors = content.links.iter().map(|link| &link.url).filter(is_language_home).take(1);
        for door in content.forwards.iter().chain(doors).filter(own).filter(|_| is_doorway) {
            self.frontier.add(door, Want::Page(Some(Topic::Home)), "", Via::Home);
        }
        for feed in content.feeds.iter().filter(own) {
            self.frontier.add(feed, Want::Feed, "", Via::Home);
        }
        for script in content.scripts.iter().filter(own) {
            let file = path_parts(script).pop().unwrap_or_default();
            let is_named = |names: &[&str]| names.iter().any(|name| file.contains(name));
            if content.is_shell && !is_named(LIBRARIES) {
                self.frontier.add(script, Want::Bundle, "", Via::Home);
            } else if is_named(LAYOUT_SCRIPTS) && content.blocks.iter().all(|block| block.zone != Zone::Footer) {
                self.frontier.add(script, Want::Layout, "", Via::Home);
            }
        }
    }
}

/// Once the site has been read in its own language, only the legal pages are worth having in another.
fn repeats_in_translation(evidence: &Evidence, page: &Page) -> bool {
    let Some(home) = evidence.pages.first() else { return false };
    let own = language(&home.url).or(home.language());
    let is_translation = |page: &Page| language(&page.url).is_some_and(|code| Some(code) != own);
    is_translation(page) && !page.is_legal() && evidence.pages.iter().filter(|page| !is_translation(page)).count() >= 3
}

/// The website as given, or else with or without `www.`, or else over plain HTTP. The first error is the one to report.
fn fetch_home(broker: &mut Broker, website: &Url) -> io::Result<Result<Fetched, FetchError>> {
    let first = broker.call(Fetch(website.clone()))?;
    if !matches!(first, Err(FetchError::Unreachable(_) | FetchError::Refused(_) | FetchError::NotFound)) {
        return Ok(first);
    }
    let host = bare_host(website);
    let other_host = if website.host_str() == Some(host) { format!("www.{host}") } else { host.to_owned() };
    let (mut other, mut plain) = (website.clone(), website.clone());
    let others =
        [other.set_host(Some(&other_host)).ok().map(|()| other), plain.set_scheme("http").ok().map(|()| plain)];
    for url in others.into_iter().flatten().filter(|url| url != website) {
        if let Ok(home) = broker.call(Fetch(url))? {
            return Ok(Ok(home));
        }
    }
    Ok(first)
}
