//! Which of a site's pages to read next. Each topic has a quota, so no size of site can crowd out the legal page.

use std::collections::{HashMap, HashSet};

use url::Url;

use crate::researcher::business::bare_host;
use crate::researcher::language::topic::{Topic, path_parts};

const MAX_LEADS: usize = 3_000;
const MAX_ON_SUBDOMAINS: usize = 4;
const READABLE: &[&str] = &["html", "htm", "shtml", "xhtml", "php", "asp", "aspx", "jsp", "cfm", "pdf"];
const LANGUAGES: &[&str] = &[
    "en", "de", "fr", "nl", "es", "it", "pt", "pl", "cs", "sv", "da", "no", "fi", "ru", "uk", "tr", "ar", "ja", "ko",
    "zh", "cn", "ro", "hu", "el",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Want {
    Page(Option<Topic>),
    Sitemap,
    Feed,
    /// The code that draws a page, or only its menu and footer.
    Bundle,
    Layout,
}

impl Want {
    /// Its rank, the lowest first, and how many of its kind to read.
    fn share(self) -> (u32, usize) {
        match self {
            Self::Page(Some(Topic::Home)) | Self::Bundle | Self::Layout | Self::Sitemap => (0, 4),
            Self::Page(Some(Topic::Imprint)) => (0, 3),
            Self::Page(Some(Topic::Contact)) => (5, 2),
            Self::Page(Some(Topic::About | Topic::Pricing)) => (10, 4),
            Self::Page(Some(Topic::Terms)) => (10, 5),
            Self::Page(Some(Topic::Offer)) => (15, 16),
            Self::Page(Some(Topic::Team | Topic::Customers)) => (20, 2),
            Self::Page(Some(Topic::Audience | Topic::Reviews | Topic::Strengths | Topic::News)) | Self::Feed => (25, 1),
            Self::Page(None) => (35, 20),
            Self::Page(Some(Topic::Aside)) => (60, 2),
        }
    }
}

/// How a URL came to be known, the most telling first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Via {
    Home,
    Link,
    Sitemap,
    /// Sites often have such a page. It is no loss if this one has not.
    Guess,
}

#[derive(Debug, Clone)]
pub struct Lead {
    pub url: Url,
    pub want: Want,
    pub via: Via,
    /// The text of the link to it.
    pub text: String,
}

pub struct Frontier {
    home: Url,
    leads: Vec<(u32, Lead)>,
    seen: HashSet<String>,
    taken: HashMap<Want, usize>,
    on_subdomains: usize,
}

impl Frontier {
    pub fn new(home: Url) -> Self {
        Self { seen: HashSet::from([place(&home)]), home, leads: Vec::new(), taken: HashMap::new(), on_subdomains: 0 }
    }

    pub fn add_page(&mut self, url: &Url, text: &str, via: Via) {
        let file = url.path().rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
        let is_readable = file.rsplit_once('.').is_none_or(|(_, extension)| READABLE.contains(&extension));
        if !is_readable || self.seen.contains(&place(url)) {
            return;
        }
        let from_host =
            || bare_host(url).split('.').next().filter(|_| self.is_subdomain(url)).and_then(Topic::labelled);
        let from_text = || Topic::mentioned(text).filter(|_| text.len() < 40);
        // An imprint that also holds the privacy notice has links under both names.
        let from_path = Topic::of_url(url);
        let topic = from_path
            .filter(|topic| *topic == Topic::Imprint)
            .or_else(|| Topic::labelled(text))
            .or(from_path)
            .or_else(from_host)
            .or_else(from_text);
        // A site in a folder of a shared host has neighbours that are not its own.
        let folder = self.home.path().trim_end_matches(|c| c != '/');
        let is_inside = url.path().starts_with(folder) || language(&self.home).is_some();
        if is_inside || (via != Via::Sitemap && topic.is_some()) {
            self.add(url, Want::Page(topic), text, via);
        }
    }

    pub fn add(&mut self, url: &Url, want: Want, text: &str, via: Via) {
        let mut url = url.clone();
        url.set_fragment(None);
        let is_legal = matches!(want, Want::Page(Some(Topic::Imprint)));
        // A guess may be a page's other spelling, with or without `.html`.
        let name = if via == Via::Guess { url.to_string() } else { place(&url) };
        if (self.leads.len() < MAX_LEADS || is_legal) && self.seen.insert(name) {
            let lead = Lead { url, want, via, text: text.to_owned() };
            self.leads.push((self.rank(&lead), lead));
        }
    }

    fn rank(&self, lead: &Lead) -> u32 {
        let Want::Page(_) = lead.want else { return lead.want.share().0 };
        let depth = path_parts(&lead.url).len().saturating_sub(path_parts(&self.home).len()).min(5) as u32;
        let is_translation = language(&lead.url).is_some_and(|own| Some(own) != language(&self.home));
        let penalties = [
            (lead.via == Via::Link, 8),
            (lead.via == Via::Sitemap, 10),
            (lead.url.query().is_some(), 15),
            (self.is_subdomain(&lead.url), 30),
            (is_translation, 40),
        ];
        let penalty: u32 = penalties.iter().filter(|(applies, _)| *applies).map(|(_, penalty)| penalty).sum();
        lead.want.share().0 + depth * 6 + penalty
    }

    fn is_subdomain(&self, url: &Url) -> bool {
        bare_host(url) != bare_host(&self.home)
    }

    /// The best leads that their quotas still allow.
    pub fn take(&mut self, count: usize) -> Vec<Lead> {
        self.leads.sort_by_key(|(rank, _)| *rank);
        let mut chosen = Vec::new();
        for (rank, lead) in std::mem::take(&mut self.leads) {
            let on_subdomain = self.is_subdomain(&lead.url);
            let taken = self.taken.entry(lead.want).or_default();
            let allowed = *taken < lead.want.share().1 && !(on_subdomain && self.on_subdomains >= MAX_ON_SUBDOMAINS);
            if chosen.len() < count && (allowed || lead.via == Via::Guess) {
                *taken += 1;
                self.on_subdomains += usize::from(on_subdomain);
                chosen.push(lead);
            } else {
                self.leads.push((rank, lead));
            }
        }
        chosen
    }

    /// The pages that were not read, the most promising first.
    pub fn left(&self) -> impl Iterator<Item = &Lead> {
        self.leads.iter().map(|(_, lead)| lead).filter(|lead| matches!(lead.want, Want::Page(_)))
    }

    pub fn forget(&mut self, url: &Url) {
        self.leads.retain(|(_, lead)| lead.url != *url);
    }
}

/// The same for the spellings of one page.
fn place(url: &Url) -> String {
    let path = url.path().trim_end_matches(".html").trim_end_matches("/index").trim_end_matches('/');
    let query = url.query().filter(|query| !query.starts_with("utm_")).unwrap_or_default();
    format!("{}{path}?{query}", bare_host(url))
}

/// The language that the path's first folder names.
pub fn language(url: &Url) -> Option<&str> {
    let folder = url.path_segments()?.next()?;
    let code = folder.split(['-', '_']).next().filter(|_| folder.len() <= 7)?;
    LANGUAGES.contains(&code).then_some(code)
}
