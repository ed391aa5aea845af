//! The business under survey: which names and which hosts are its own.

use sasha_shared::identity::Identity;
use url::Url;

use super::language::names::{Firm, Name};
use super::language::text::squash;

pub struct Business {
    pub identity: Identity,
    pub legal_name: Name,
    /// The legal name, the trading name, and the firm that the site names as its operator.
    names: Vec<Name>,
    /// The site spells out the legal name, so the same words with another legal form are a sister firm.
    form_is_confirmed: bool,
    /// Without `www.`: the given host, and the one that it redirects to.
    hosts: Vec<String>,
}

impl Business {
    pub fn new(identity: Identity) -> Self {
        let legal_name = Name::new(&identity.legal_name);
        let names = [legal_name.clone()].into_iter().chain(identity.trading_name.as_deref().map(Name::new)).collect();
        let hosts = vec![bare_host(&identity.website).to_owned()];
        Self { identity, legal_name, names, form_is_confirmed: false, hosts }
    }

    pub fn names(&self) -> &[Name] {
        &self.names
    }

    pub fn add_name(&mut self, name: &str) {
        self.names.push(Name::new(name));
    }

    pub fn confirm_form(&mut self) {
        self.form_is_confirmed = self.legal_name.form.is_some();
    }

    pub fn add_host(&mut self, url: &Url) {
        if !self.owns(url) {
            self.hosts.push(bare_host(url).to_owned());
        }
    }

    pub fn host(&self) -> &str {
        &self.hosts[0]
    }

    pub fn owns(&self, url: &Url) -> bool {
        matches!(url.scheme(), "http" | "https") && self.owns_host(bare_host(url))
    }

    /// Its hosts and their subdomains. The domain above them only if it bears the name, as a host's platform does not.
    pub fn owns_host(&self, host: &str) -> bool {
        let is_under = |own: &str| host.strip_suffix(own).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        let named_parent =
            |own: &str| psl::domain_str(own).is_some_and(|domain| is_under(domain) && self.bears_name(domain));
        self.hosts.iter().any(|own| is_under(own) || named_parent(own))
    }

    pub fn is_named(&self, text: &str) -> bool {
        let name = Name::new(text);
        self.names.iter().any(|own| own.core() == name.core())
    }

    pub fn is_mentioned_in(&self, text: &str) -> bool {
        self.names.iter().any(|name| !name.find_in(text).is_empty())
    }

    /// Whether a firm in `text` is this one, and if so where its name starts.
    pub fn is_firm(&self, text: &str, firm: &Firm) -> Option<usize> {
        if self.form_is_confirmed && firm.form != self.legal_name.form {
            return None;
        }
        let before = text[..firm.form_start].trim_end_matches([' ', ',', '.', ')']);
        let mut found = self.names.iter().flat_map(|name| name.find_in(before));
        found.find(|range| range.end == before.len()).map(|range| range.start)
    }

    /// Whether a handle, a domain or another name looks like this business's.
    pub fn resembles(&self, text: &str) -> bool {
        let label = psl::domain_str(self.host()).and_then(|domain| domain.split('.').next()).map(squash);
        self.bears_name(text) || label.is_some_and(|label| label.len() > 3 && squash(text).contains(&label))
    }

    fn bears_name(&self, text: &str) -> bool {
        let text = squash(text);
        self.names.iter().any(|name| {
            let opening =
                (1..=name.words.len()).map(|count| name.words[..count].concat()).find(|start| start.len() > 4);
            let opening = opening.unwrap_or_else(|| name.core());
            !opening.is_empty() && text.contains(&opening)
        })
    }
}

pub fn bare_host(url: &Url) -> &str {
    let host = url.host_str().unwrap_or_default();
    host.trim_prefix("www.")
}
