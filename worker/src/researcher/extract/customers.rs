//! The customers and projects that the site names.

use super::distinct;
use super::offerings::is_name;
use super::positioning::sentences_with;
use crate::researcher::evidence::{Claim, Evidence, Quote};
use crate::researcher::language::pattern::Pattern;
use crate::researcher::language::text::{key, trim_marks, word_count};
use crate::researcher::language::topic::{Topic, path_parts};

const MAX_NAMES: usize = 12;

static NAMES_CUSTOMERS: Pattern = Pattern::new(
    r"(?i)\b(?:(?:trusted|used|chosen) by|(?:clients|customers) (?:include|such as|like)|have worked (?:with|for)|
    zu unseren kunden|parmi nos clients|onze klanten zijn|tra i nostri clienti)\b",
);
static LOGO_WORD: Pattern = Pattern::new(r"(?i)^logo(?: of| de| von| van)? |[ _-]logo$");
static PICTURE_WORD: Pattern = Pattern::new(
    r"(?i)\b(?:image|img|photo|foto|bild|picture|icon|screenshot|client|customer|project|logo|avatar)s?\b|\d$|\.\w{3}$",
);

/// A name is labelled; a sentence about customers is not.
pub fn find(evidence: &Evidence) -> Vec<Claim> {
    let mut found = Vec::new();
    for page in evidence.pages_on(&[Topic::Home, Topic::Customers, Topic::About]) {
        let is_overview = path_parts(&page.url).last().is_none_or(|part| Topic::labelled(part).is_some());
        let is_about_customers = |index: usize| is_overview && page.topic_of(index) == Some(Topic::Customers);
        for (index, block) in page.body().filter(|(index, block)| block.level() > Some(2) && is_about_customers(*index))
        {
            let name = trim_marks(&block.text);
            let is_figure = name.starts_with(|c: char| c.is_ascii_digit()) || name.ends_with('.');
            if is_name(name, &evidence.business) && !is_figure {
                found.push(Claim::new("Named", name, page.quote(index, name)));
            }
        }
        for (index, alt) in &page.content.images {
            let name = LOGO_WORD.remove(alt);
            let name = name.trim();
            // An image has no line of its own, so the line before it must be in the section too.
            let is_logo = word_count(name) <= 3 && name.starts_with(char::is_uppercase) && !PICTURE_WORD.is_in(name);
            let above = index.saturating_sub(1);
            let after_label = page
                .content
                .blocks
                .get(above)
                .is_some_and(|line| Topic::labelled(&line.text) == Some(Topic::Customers));
            if is_logo
                && (after_label || is_about_customers(above) && is_about_customers(*index))
                && !evidence.business.resembles(name)
            {
                found.push(Claim::new("Named", name, Quote::field(page.source, "alt", alt)));
            }
        }
    }
    let names = distinct(found, |claim| key(&claim.value)).into_iter().take(MAX_NAMES);
    let pages = evidence.pages_on(&[Topic::Home, Topic::About, Topic::Customers, Topic::Offer]);
    sentences_with(pages, &NAMES_CUSTOMERS, 2).into_iter().chain(names).collect()
}
