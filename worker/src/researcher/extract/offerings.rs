//! What the business sells. Sites say it in many places, so each place gives a name a score, and the scores rank them.

use std::cmp::Reverse;

use super::prices;
use crate::researcher::business::Business;
use crate::researcher::evidence::{Claim, Evidence, Quote};
use crate::researcher::language::money::amounts;
use crate::researcher::language::pattern::Pattern;
use crate::researcher::language::text::{clip, key, trim_marks, word_count};
use crate::researcher::language::topic::{Topic, path_parts};
use crate::researcher::page::{Page, is_noise};
use crate::researcher::parse::{Kind, Zone};

/// From this score on, the site itself presents the name as a product or a service.
const SURE: u32 = 60;
/// From this score on, it is at least the title of something that the site puts forward.
const LIKELY: u32 = 32;
/// From this score on, it stands somewhere inside the offer, and not merely on the site.
const WITHIN_OFFER: u32 = 45;
/// From this score on, it has a card of its own in the offer, and is more than an entry in a menu.
const FEATURED: u32 = 70;
/// From this score on, it is at least an entry in the menu of the offer.
const IN_MENU: u32 = 68;
const DESCRIPTION_WORDS: usize = 22;
const PRODUCT_TYPES: &[&str] = &[
    "Product",
    "Service",
    "SoftwareApplication",
    "MobileApplication",
    "WebApplication",
    "Course",
    "MenuItem",
    "Offer",
];

/// Calls to act, and the small change of web pages.
static CALL_TO_ACT: Pattern = Pattern::new(
    r"(?i)^(?:learn|read|see|view|find out|discover|explore|get|request|subscribe|ready|let'?s|need|go to|skip|follow|click|
    welcome|thanks?|why|mehr|jetzt|weiterlesen|zuruck|zu[mr]|warum|(?:herzlich )?willkommen|en savoir|decouvr\w+|voir|demandez|
    contactez|besoin|pret a|retour a|bienvenue|lire|reservez|pourquoi|lees|meer|bekijk|ontdek|vraag|neem|klaar|terug|welkom|
    waarom|benefits of|voordelen|vorteile|avantages|scopri|leggi|richiedi|ver|saber|conoce|solicit[ae]r?|saiba|and (?:much )?more)\b|
    ^(?:book|call|contact|start|try|buy|join|download|talk|send|schedule|back)(?:$| (?:an?|us|now|to|the|your|our|for|free|today)\b)|
    ^(?:home|homepage|startseite|accueil|inicio|menu|new|popular|most popular|best value|coming soon|features?|key features|
    overview|details?|more|all|free|custom|included|what'?s included|description|do[ck]umentation|quotes?|english|deutsch|
    francais|nederlands|(?:step|stap|schritt|etape|phase) \d+.*)$|@|https?:|www\.",
);
/// A figure that the business shows off, as against the number of a card.
static FIGURE: Pattern = Pattern::new(r"^\d[\d,. ]*[+%]$");
/// A slogan speaks to someone or asks something; a product's name does not.
pub static SLOGAN: Pattern = Pattern::new(
    r"(?i)\b(?:we|you|your|our|wir|sie|ihre?[nmrs]?|unsere?|nous|vous|votre|vos|notre|wij|uw?|jouw|je|onze|tu|nuestr\w+|how|what|
    wie|was|hoe|wat|is|are|ist|est)\b|[.!]$",
);

#[derive(Debug, Clone)]
pub struct Offering {
    /// The name is its value.
    pub name: Claim,
    pub description: Option<Claim>,
    score: u32,
}

impl Offering {
    pub fn is_sure(&self) -> bool {
        self.score >= SURE
    }

    pub fn is_featured(&self) -> bool {
        self.score >= FEATURED
    }

    /// Whether it only spins out another's name, as pages for search engines do: "Roof repair in Leeds".
    pub fn is_variant_of(&self, other: &Self) -> bool {
        let (own, other) = (key(&self.name.value), key(&other.name.value));
        self.score < IN_MENU && other.contains(' ') && own.starts_with(&format!("{other} "))
    }

    pub fn is_within_offer(&self) -> bool {
        self.score >= WITHIN_OFFER
    }

    pub fn is_likely(&self) -> bool {
        self.score >= LIKELY
    }
}

pub fn find(evidence: &Evidence) -> Vec<Offering> {
    let business = &evidence.business;
    let mut found: Vec<(String, Offering)> = Vec::new();
    for page in evidence.pages.iter().filter(|page| !page.is_legal()) {
        let sightings = [titles(page, evidence), lists(page), menus(page, business), in_data(page)];
        for sighting in sightings.into_iter().flatten().filter(|sighting| is_name(&sighting.name.value, business)) {
            let name = sighting.name.value.split(" (").next().map_or_default(key).replace(" and ", " ");
            match found.iter_mut().find(|(known, _)| *known == name) {
                Some((_, known)) => {
                    known.score = known.score.max(sighting.score);
                    known.description = known.description.take().or(sighting.description);
                }
                None => found.push((name, sighting)),
            }
        }
    }
    let mut found: Vec<_> = found.into_iter().map(|(_, offering)| offering).collect();
    found.sort_by_key(|offering| Reverse(offering.score));
    found
}

pub fn is_name(text: &str, business: &Business) -> bool {
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    let shaped = word_count(text) <= 10 && letters >= 3 && letters * 2 > text.chars().count() && !text.ends_with('?');
    shaped && !CALL_TO_ACT.is_in(text) && !is_noise(text) && !business.is_named(text) && Topic::labelled(text).is_none()
}

/// A page that lists the offer, as against a page about one part of it.
fn is_overview(page: &Page) -> bool {
    page.topic == Some(Topic::Offer) && path_parts(&page.url).last().is_none_or(|part| Topic::labelled(part).is_some())
        || page.topic == Some(Topic::Offer)
            && page.headline().is_some_and(|index| Topic::labelled(&page.block(index).text).is_some())
}

/// Headings and the titles of cards.
fn titles(page: &Page, evidence: &Evidence) -> Vec<Offering> {
    let (is_home, is_overview) = (page.topic == Some(Topic::Home), is_overview(page));
    let mut found: Vec<(usize, Offering)> = Vec::new();
    for (index, block) in page.body() {
        let captions_figure = index > 0 && FIGURE.is_in(&page.block(index - 1).text);
        let Some(level) = block.level().filter(|level| *level < 3 || !captions_figure) else { continue };
        let leads_on = || {
            let mut links = page.links_in(index.saturating_sub(2)..page.card(index).end).map(|link| &link.url);
            links.any(|url| {
                evidence.business.owns(url)
                    && url.path() != page.url.path()
                    && matches!(Topic::of_url(url), None | Some(Topic::Offer))
            })
        };
        let under_label =
            page.heading_of(index).is_some_and(|heading| Topic::labelled(&page.block(heading).text).is_some());
        let mut score: u32 = match page.section_of(index) {
            _ if level == 1 && page.topic == Some(Topic::Offer) && !is_overview => 62,
            _ if level == 1 && (is_home || page.topic.is_none()) => 38,
            _ if level == 1 => continue,
            Some(Topic::Offer) if is_home => 100,
            Some(Topic::Offer) | None if is_overview => 90,
            Some(Topic::Offer) if under_label && matches!(page.topic, Some(Topic::About | Topic::Pricing)) => 62,
            Some(Topic::Offer) if under_label && matches!(page.topic, None | Some(Topic::Offer)) => 45,
            Some(Topic::Pricing) if is_home || is_overview => 55,
            Some(Topic::Pricing) | None if page.topic == Some(Topic::Pricing) => 55,
            None if is_home && level > 2 && leads_on() => 80,
            None if is_home && level > 2 => 44,
            None if is_home && word_count(&block.text) <= 4 && leads_on() => 76,
            None if is_home => 36,
            Some(Topic::About | Topic::Customers) if is_home && level > 2 => 12,
            _ => continue,
        };
        // What stands under a product's name is mostly one of its features.
        let holder = found.iter().find(|(title, _)| Some(*title) == page.heading_of(index));
        if holder.is_some_and(|(title, holder)| {
            holder.is_sure()
                && page.block(*title).level() > Some(1)
                && (level == 7 || holder.description.is_some() && !is_home)
        }) {
            score = score.min(50);
        }
        if level == 2 && is_home && page.card(index).any(|below| page.block(below).level().is_some()) && !under_label {
            score = score.min(30);
        }
        let name = prices::without_price(&block.text);
        if SLOGAN.is_in(name) {
            score = if score >= 90 && level > 2 && !name.ends_with(['.', '!']) { SURE } else { score / 4 };
        }
        if score >= 12 {
            found.push((index, Offering { name: named(page, index, name), description: describe(page, index), score }));
        }
    }
    found.into_iter().map(|(_, offering)| offering).collect()
}

/// The first sentences of a card, or else the points that it lists.
pub fn describe(page: &Page, title: usize) -> Option<Claim> {
    let card = page.card(title).take_while(|&index| !matches!(page.block(index).kind, Kind::Heading(_)));
    let is_body = |index: &usize| page.block(*index).kind != Kind::Inert && page.block(*index).zone == Zone::Main;
    let lines: Vec<_> = card.filter(is_body).take(6).collect();
    let sentence = lines.iter().find(|&&index| {
        let block = page.block(index);
        let says_something =
            word_count(&block.text) >= 3 && !CALL_TO_ACT.is_in(&block.text) || word_count(&block.text) > 4;
        (block.kind == Kind::Text || word_count(&block.text) > 8)
            && says_something
            && !is_noise(&block.text)
            && (amounts(&block.text).is_empty() || word_count(&block.text) > 8)
    });
    if let Some(&index) = sentence {
        let words = trim_marks(clip(&page.block(index).text, DESCRIPTION_WORDS));
        return Some(Claim::new("", words, page.quote(index, words)));
    }
    let first = *lines.iter().find(|&&index| page.block(index).kind == Kind::Item)?;
    let is_point = |index: &usize| page.block(*index).kind == Kind::Item && word_count(&page.block(*index).text) <= 8;
    let points: Vec<_> = (first..page.card(title).end).take_while(is_point).take(5).collect();
    let value = points.iter().map(|&index| trim_marks(&page.block(index).text)).collect::<Vec<_>>().join("; ");
    Some(Claim::new("", value, page.quote_span(page.span(first).start..page.span(*points.last()?).end)))
}

/// Short lines in a section on the offer, and the tags under the home page's headline.
fn lists(page: &Page) -> Vec<Offering> {
    let (is_home, is_overview) = (page.topic == Some(Topic::Home), is_overview(page));
    let lines = page.body().filter(|(_, block)| matches!(block.kind, Kind::Item | Kind::Text | Kind::Cell(0)));
    let sightings = lines.filter_map(|(index, block)| {
        let heading = page.heading_of(index).map(|heading| page.block(heading));
        let under_label = heading.is_some_and(|heading| Topic::labelled(&heading.text) == Some(Topic::Offer));
        let in_list = block.kind != Kind::Text;
        let score = match page.section_of(index) {
            Some(Topic::Offer)
                if under_label && in_list && (is_home || is_overview || page.topic == Some(Topic::About)) =>
            {
                75
            }
            Some(Topic::Offer) if is_home && under_label => 48,
            Some(Topic::Offer) if is_home => WITHIN_OFFER,
            Some(Topic::Offer) | None if is_overview => {
                if under_label {
                    46
                } else {
                    28
                }
            }
            None if is_home && in_list => 20,
            None if is_home && heading.is_some_and(|heading| heading.kind == Kind::Heading(1)) => 18,
            _ => return None,
        };
        let (name, rest) = [": ", " – ", " — ", " - "]
            .iter()
            .find_map(|mark| block.text.split_once(mark))
            .unwrap_or((&block.text, ""));
        let name = prices::without_price(name);
        let rest = trim_marks(clip(rest, DESCRIPTION_WORDS));
        let description = (word_count(rest) >= 3).then(|| Claim::new("", rest, page.quote(index, rest)));
        let is_eyebrow = !in_list && page.content.blocks.get(index + 1).is_some_and(|next| next.level().is_some());
        let fits = word_count(name) <= if in_list { 8 } else { 5 } && !SLOGAN.is_in(name) && !is_eyebrow;
        fits.then(|| Offering { name: named(page, index, name), description, score })
    });
    sightings.collect()
}

/// The home page's links into the offer: by their path, or by the menu entry or footer column that holds them.
fn menus(page: &Page, business: &Business) -> Vec<Offering> {
    let mut found = Vec::new();
    let mut column_depth = None;
    for (index, block) in page.blocks().filter(|_| page.topic == Some(Topic::Home)) {
        column_depth = column_depth.filter(|depth| block.shared_depth > *depth && block.zone != Zone::Main);
        if block.zone != Zone::Main && column_depth.is_none() && Topic::labelled(&block.text) == Some(Topic::Offer) {
            let below = page.content.blocks.get(index + 1).map_or(0, |next| next.shared_depth);
            column_depth = (below > block.shared_depth).then(|| below - 1);
            continue;
        }
        let Some(link) = page.links_in(index..index + 1).last().filter(|_| block.linked) else { continue };
        let topic = business.owns(&link.url).then(|| Topic::of_url(&link.url));
        let score = match (topic, block.zone) {
            (_, Zone::Banner | Zone::Main) => continue,
            (Some(topic), _)
                if column_depth.is_some() && topic.is_none_or(|topic| topic > Topic::About && topic != Topic::News) =>
            {
                IN_MENU
            }
            (Some(Some(Topic::Offer)), _) => 64,
            (Some(None), Zone::Menu) if link.url.path() != page.url.path() => 32,
            _ => continue,
        };
        if word_count(&block.text) <= 6 && !SLOGAN.is_in(&block.text) {
            found.push(Offering { name: named(page, index, &block.text), description: None, score });
        }
    }
    found
}

fn in_data(page: &Page) -> Vec<Offering> {
    let is_about_offer = matches!(page.topic, None | Some(Topic::Home | Topic::Offer | Topic::Pricing));
    let products = page.content.things.iter().filter(|thing| is_about_offer && thing.is(PRODUCT_TYPES));
    let sightings = products.filter_map(|thing| {
        let field = |name, value| Claim::new("", value, Quote::field(page.source, name, value));
        let description = thing.get("description").map(|text| field("description", clip(text, DESCRIPTION_WORDS)));
        let score = if thing.is(&["Offer"]) {
            52
        } else if page.topic == Some(Topic::Home) {
            66
        } else {
            58
        };
        Some(Offering { name: field("name", thing.get("name")?), description, score })
    });
    sightings.collect()
}

fn named(page: &Page, index: usize, name: &str) -> Claim {
    let name = trim_marks(name);
    Claim::new("", name, page.quote(index, name))
}
