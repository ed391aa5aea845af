//! The business's accounts on other platforms, as against share buttons and the accounts of its staff and suppliers.

use url::Url;

use super::distinct;
use super::subject::{CREDIT, own_things};
use crate::researcher::business::Business;
use crate::researcher::evidence::{Claim, Evidence, Quote};
use crate::researcher::language::topic::Topic;
use crate::researcher::page::Page;
use crate::researcher::parse::{Link, Zone};

const MAX_ACCOUNTS: usize = 14;

/// By the first label of the registrable domain, with the first path parts that come before a handle there.
const PLATFORMS: &[(&str, &str, &[&str])] = &[
    ("linkedin", "LinkedIn", &["company", "in", "showcase", "school"]),
    ("facebook", "Facebook", &["", "people", "pages", "p", "groups"]),
    ("instagram", "Instagram", &[""]),
    ("x", "X", &[""]),
    ("twitter", "X", &[""]),
    ("youtube", "YouTube", &["", "channel", "c", "user"]),
    ("tiktok", "TikTok", &[""]),
    ("github", "GitHub", &["", "orgs"]),
    ("gitlab", "GitLab", &[""]),
    ("xing", "XING", &["pages", "companies", "profile"]),
    ("bsky", "Bluesky", &["profile"]),
    ("threads", "Threads", &[""]),
    ("mastodon", "Mastodon", &[""]),
    ("pinterest", "Pinterest", &[""]),
    ("vimeo", "Vimeo", &[""]),
    ("medium", "Medium", &[""]),
    ("discord", "Discord", &["", "invite"]),
    ("t", "Telegram", &[""]),
    ("behance", "Behance", &[""]),
    ("dribbble", "Dribbble", &[""]),
    ("crunchbase", "Crunchbase", &["organization"]),
    ("trustpilot", "Trustpilot", &["review"]),
    ("yelp", "Yelp", &["biz"]),
    ("clutch", "Clutch", &["profile"]),
    ("checkatrade", "Checkatrade", &["trades"]),
];
const NOT_HANDLES: &[&str] = &[
    "share",
    "sharer",
    "sharer.php",
    "share.php",
    "intent",
    "home",
    "watch",
    "embed",
    "privacy",
    "policy",
    "policies",
    "policy.php",
    "legal",
    "about",
    "help",
    "login",
    "settings",
    "pin",
    "hashtag",
    "search",
    "dialog",
    "playlist",
    "p",
    "reel",
    "shorts",
    "terms",
    "tos",
    "en",
    "de",
    "fr",
    "site",
    "t",
    "i",
    "username",
    "yourprofile",
    "yourcompany",
];

pub fn find(evidence: &Evidence) -> Vec<Claim> {
    let business = &evidence.business;
    let mut found = Vec::new();
    for (page, _, thing) in own_things(evidence) {
        for (field, value) in thing.fields.iter().filter(|(field, _)| field == "sameAs") {
            let account = value.parse().ok().and_then(|url| Account::at(&url)).filter(|account| !account.is_deep);
            found.extend(account.map(|account| account.claim(Quote::field(page.source, field, without_scheme(value)))));
        }
    }
    for page in &evidence.pages {
        for link in &page.content.links {
            let account = Account::at(&link.url).filter(|account| is_own(account, link, page, business));
            found.extend(
                account.map(|account| account.claim(Quote::field(page.source, "href", without_scheme(&link.href)))),
            );
        }
    }
    let mut found = distinct(found, |claim| {
        (claim.label.clone(), claim.value.split_once('/').map(|(_, path)| path.to_lowercase()))
    });
    found.truncate(MAX_ACCOUNTS);
    found.sort_by_key(|claim| PLATFORMS.iter().position(|(_, name, _)| *name == claim.label));
    found
}

fn is_own(account: &Account, link: &Link, page: &Page, business: &Business) -> bool {
    if business.resembles(&account.handle) {
        return true;
    }
    let credited =
        page.content.blocks.get(link.block).is_some_and(|block| !link.text.is_empty() && CREDIT.is_in(&block.text));
    let placed = match link.zone {
        Zone::Footer | Zone::Menu => true,
        Zone::Main => {
            let is_button = link.text.len() < 30 && matches!(page.topic, Some(Topic::Home | Topic::Contact));
            is_button && !matches!(page.section_of(link.block), Some(Topic::Team | Topic::Reviews | Topic::Customers))
        }
        Zone::Banner => false,
    };
    placed && !credited && !account.is_deep
}

/// Quoted so, it is no URL that a reader could turn into a link.
fn without_scheme(href: &str) -> &str {
    let address = href.split_once("//").map_or(href, |(_, rest)| rest);
    address.trim_start_matches("www.").split(['?', '#']).next().unwrap_or(address)
}

struct Account {
    platform: &'static str,
    handle: String,
    /// The host and the path as far as the handle.
    address: String,
    /// The link leads to something that the account posted.
    is_deep: bool,
}

impl Account {
    fn at(url: &Url) -> Option<Self> {
        let host = url.host_str()?;
        let domain = psl::domain_str(host)?;
        let (_, platform, folders) = PLATFORMS.iter().find(|(label, ..)| domain.split('.').next() == Some(label))?;
        let subdomain = host.strip_suffix(domain)?.trim_end_matches('.');
        let parts: Vec<_> = url.path_segments()?.filter(|part| !part.is_empty()).collect();
        let in_folder = folders.contains(parts.first()?);
        // Facebook's pages in these folders have a name and then a number.
        let length =
            if ["people", "pages"].contains(&parts[0]) && parts.len() > 2 { 3 } else { 1 + usize::from(in_folder) };
        let handle = *parts.get(usize::from(in_folder))?;
        if (!in_folder && !folders.contains(&""))
            || NOT_HANDLES.contains(&handle)
            || (subdomain.split('-').any(|part| part.len() > 2) && subdomain != "www")
        {
            return None;
        }
        let id = url.query_pairs().find(|(name, _)| name == "id").map(|(_, id)| format!("?id={id}"));
        let address =
            format!("{}/{}{}", host.trim_start_matches("www."), parts[..length].join("/"), id.unwrap_or_default());
        let is_deep = parts.len() > length && !in_folder;
        Some(Self { platform, handle: handle.to_owned(), address, is_deep })
    }

    fn claim(self, quote: Quote) -> Claim {
        Claim::new(self.platform, self.address, quote)
    }
}
