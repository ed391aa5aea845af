//! Whose fact it is. A legal page also names hosts, payment providers, regulators and sister firms, each with an
//! address and a number of its own.

use std::ops::Range;

use crate::researcher::business::Business;
use crate::researcher::evidence::{Claim, Evidence, Quote};
use crate::researcher::language::names::{Name, forms};
use crate::researcher::language::pattern::Pattern;
use crate::researcher::language::text::{sentences, word_count};
use crate::researcher::language::topic::Topic;
use crate::researcher::page::Page;
use crate::researcher::parse::{Kind, Thing, Zone};

use super::IDENTITY_PAGES;
use super::identifiers::has_long_number;

/// How many lines above a value its owner may be named.
const REACH: usize = 10;

/// Words that bring in another party wherever they stand.
static INTRODUCES: Pattern = Pattern::new(
    r"(?i)\b(?:hosted (?:by|on|with|at)|hosting (?:provider|is provided)|hebergee?s? (?:par|chez|sur)|hebergeur|gehostet|gehost|
    payments? (?:provider|processor|partner|gateway|service provider)|(?:processed|handled|underwritten|insured) by|
    zahlungsdienstleister|prestataire de paiement|betaalprovider|sister(?: company| firm| business|,)|affiliated company|
    parent(?: company|,)|holding company|subsidiary|schwester(?:gesellschaft|unternehmen|firma)|muttergesellschaft|tochter\w+|
    societe (?:soeur|mere)|filiale de|zuster\w+|moeder(?:bedrijf|maatschappij)|our (?:partner|accountants?|insurers?)|
    appointed representative|datenschutzbeauftragte[rn]?|data protection officer|eu representative)\b",
);
/// A credit says nothing about the lines after it in a footer.
pub static CREDIT: Pattern = Pattern::new(
    r"(?i)\b(?:(?:site|website|design|webdesign|designed|developed|built|made|powered|theme|template|created|distributed) by|
    (?:realise|concu|cree|developpe) par|(?:erstellt|gestaltet|umgesetzt) (?:von|durch)|
    (?:gemaakt|ontwikkeld|ontworpen|website|webdesign|realisatie) door|realizzato da|disenado por)\b",
);
/// Lines and headings of a legal page that open another party's part. Elsewhere they may be things for sale.
static OPENS_PART: Pattern = Pattern::new(
    r"(?i)^(?:\W|\d|article)*(?:(?:web ?)?hosting|hoster|host|hebergement|payments?|zahlungs\w+|paiement|credits?|realisation|
    conception|creation du site|webmaster|(?:web ?)?design|gestaltung|umsetzung|realisierung|konzept\w*|bildnachweis\w*|
    mediat(?:eur|ion)|\w*haftpflicht\w*|assurance|insurance|third.part\w+|sub-?processors?|sous-traitants?|google|
    (?:other )?group companies|related companies)\b[^.]{0,45}(?::|$)",
);
static AUTHORITY: Pattern = Pattern::new(
    r"(?i)\b(?:regulator|regulated by|ombudsman|(?:conduct|regulation|supervisory|regulatory|protection) authority|
    commissioner\w*|data protection commission|cnil|\w*behorde|\w*kammer|\w*schlichtungs\w+|landesbeauftragte\w*|
    autoriteit \w+|\w*autoriteit|geschillencommissie|garante|agencia espanola|autorite de|barreau|ordre des)\b",
);
static FIRST_PERSON: Pattern = Pattern::new(
    r"(?i)\b(?:our (?:(?:company|vat|registered|registration|business|postal|head) \w+|address|office|abn|acn)|
    we are (?:an? \w+|registered|incorporated|based|located)|(?:contact|write to|email|reach|find|visit) us|
    unsere? (?:anschrift|adresse|sitz|ust\S*)|notre (?:siege|adresse)|ons (?:kvk|btw|adres)|wij zijn (?:gevestigd|ingeschreven))\b",
);
static CONTROLLER: Pattern = Pattern::new(
    r"(?i)\b(?:who we are|about us|contact\w*|controller|verantwortliche[rn]?|kontakt|responsable d\w+ trait\w+|editeur|
    \w*verantwoordelijke|identiteit|wie zijn|titolare|company (?:details|information))\b",
);
/// After an aside on another party, the sentence goes back to its own subject.
static RESUMES: Pattern =
    Pattern::new(r"(?i)(?:\band|,|\)|\bund|\bet|\ben) (?:is|ist|est)\b|\band (?:registered|incorporated|has)\b");
static RELATIVE: Pattern = Pattern::new(r"(?i)\b(?:which|who|whose|that|qui|welche)\b");
static OPERATES: Pattern = Pattern::new(
    r"(?i)(?:(?:trading (?:name|style)|brand|division|service|product) of|(?:operated|run|owned) by|handelsnaam van|
    (?:edite|exploite) par(?: la societe)?|(?:marke|angebot) der|(?:marque|nom commercial) de(?: la societe)?) ?:? $",
);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Whose {
    Ours,
    Theirs,
    /// Nobody is named nearby.
    Unsaid,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Party {
    Us,
    Firm,
    Introduced,
    Credit,
    Authority,
}

struct Mention {
    at: Range<usize>,
    party: Party,
}

/// Whose is the value that starts at `offset` in the page's text.
pub fn whose(page: &Page, business: &Business, offset: usize) -> Whose {
    judge(page, business, offset, REACH)
}

/// Imprints list their regulator and go on to their own numbers with no heading between.
pub fn whose_number(page: &Page, business: &Business, offset: usize) -> Whose {
    judge(page, business, offset, 1)
}

fn judge(page: &Page, business: &Business, offset: usize, authority_reach: usize) -> Whose {
    let index = page.block_at(offset);
    let block = page.block(index);
    let offset = offset - page.span(index).start;
    let mut mentions = mentions(page, business, index);
    mentions.retain(|mention| mention.at.start < offset);
    if block.zone == Zone::Footer {
        mentions = after_last_credit(&block.text, mentions, offset);
    }
    if let Some(whose) = in_line(&block.text, &mentions, offset) {
        return whose;
    }
    let mut above = (index.saturating_sub(REACH)..index).rev().take_while(|&line| page.block(line).zone == block.zone);
    let mut at_heading = matches!(block.kind, Kind::Heading(_));
    while let Some(line) = above.next().filter(|&line| !at_heading && page.heading_of(index) <= Some(line)) {
        at_heading = matches!(page.block(line).kind, Kind::Heading(_));
        let mut mentions = self::mentions(page, business, line);
        let credits = block.zone == Zone::Footer && mentions.iter().any(|mention| mention.party == Party::Credit);
        mentions.retain(|mention| match mention.party {
            Party::Authority => index - line <= authority_reach || page.block(line).level().is_some(),
            Party::Us => true,
            _ => !credits,
        });
        if let Some(whose) = about(&page.block(line).text, &mentions) {
            return whose;
        }
    }
    let headings = std::iter::successors(page.heading_of(index), |&heading| page.heading_of(heading));
    let mut verdicts = headings.filter_map(|heading| {
        let text = &page.block(heading).text;
        about(text, &self::mentions(page, business, heading)).or(CONTROLLER.is_in(text).then_some(Whose::Ours))
    });
    verdicts.next().unwrap_or(Whose::Unsaid)
}

/// A footer's credit ends at the next separator.
fn after_last_credit(text: &str, mut mentions: Vec<Mention>, offset: usize) -> Vec<Mention> {
    if let Some(credit) = mentions.iter().position(|mention| mention.party == Party::Credit)
        && text.get(mentions[credit].at.end..offset).is_some_and(|between| between.contains(['|', '·', '•']))
    {
        let after = mentions.split_off(credit);
        mentions.extend(after.into_iter().filter(|mention| mention.party == Party::Us));
    }
    mentions
}

/// By what stands before the value in its own line.
fn in_line(text: &str, mentions: &[Mention], offset: usize) -> Option<Whose> {
    sentences(text).into_iter().rev().find_map(|sentence| {
        let first = mentions.partition_point(|mention| mention.at.start < sentence.start);
        let within = &mentions[first..mentions.partition_point(|mention| mention.at.start < sentence.end)];
        if offset >= sentence.end {
            return about(&text[sentence], within);
        }
        let last = within.last()?;
        let between = text.get(last.at.end..offset).unwrap_or_default();
        let closed = between.matches(')').count() > between.matches('(').count();
        let resumed = closed || (RESUMES.is_in(between) && !RELATIVE.is_in(between));
        let ours = last.party == Party::Us || (resumed && within[0].party == Party::Us);
        Some(if ours { Whose::Ours } else { Whose::Theirs })
    })
}

/// Whom a whole line or sentence is about, so whom the values below it belong to.
fn about(text: &str, mentions: &[Mention]) -> Option<Whose> {
    let (first, last) = (mentions.first()?, mentions.last()?);
    let hands_over = text.ends_with(':') || mentions.iter().any(|mention| mention.party == Party::Introduced);
    let party = if hands_over { last.party } else { first.party };
    Some(if party == Party::Us { Whose::Ours } else { Whose::Theirs })
}

fn mentions(page: &Page, business: &Business, index: usize) -> Vec<Mention> {
    let block = page.block(index);
    let text = block.text.as_str();
    let mut found: Vec<Mention> = Vec::new();
    for firm in forms(text) {
        match business.is_firm(text, &firm) {
            Some(start) => found.push(Mention { at: start..firm.name.end, party: Party::Us }),
            None => found.extend(firm.has_name().then_some(Mention { at: firm.name, party: Party::Firm })),
        }
    }
    let bare = business.names().iter().flat_map(|name| name.find_in(text));
    let bare: Vec<_> = bare.filter(|name| !found.iter().any(|firm| firm.at.contains(&(name.end - 1)))).collect();
    found.extend(bare.into_iter().map(|at| Mention { at, party: Party::Us }));
    let mut cues = vec![(&INTRODUCES, Party::Introduced), (&CREDIT, Party::Credit), (&AUTHORITY, Party::Authority)];
    cues.push((&FIRST_PERSON, Party::Us));
    cues.extend((page.is_legal_at(index) && block.zone == Zone::Main).then_some((&OPENS_PART, Party::Introduced)));
    for (words, party) in cues {
        found.extend(words.all(text).into_iter().map(|cue| Mention { at: cue.whole, party }));
    }
    found.sort_by_key(|mention| mention.at.start);
    found
}

/// Whether an unlabelled detail, such as an address, is the business's. Terms must say so, as they name so many.
pub fn is_ours(page: &Page, business: &Business, offset: usize) -> bool {
    let index = page.block_at(offset);
    let in_footer = page.block(index).zone == Zone::Footer;
    let about_others = matches!(page.section_of(index), Some(Topic::Reviews | Topic::Customers | Topic::News));
    match whose(page, business, offset) {
        _ if page.block(index).zone == Zone::Banner => false,
        Whose::Theirs => false,
        _ if in_footer => true,
        _ if about_others && !page.is_legal() => false,
        Whose::Ours => true,
        Whose::Unsaid => page.topic != Some(Topic::Terms) && page.section_of(index) != Some(Topic::Terms),
    }
}

/// The items of structured data that describe the business itself.
pub fn own_things<'a>(evidence: &'a Evidence) -> impl Iterator<Item = (&'a Page, usize, &'a Thing)> {
    const NOT_FIRMS: &[&str] = &["Person", "WebSite", "WebPage", "Product", "Service", "Article", "ListItem", "Brand"];
    let things =
        |page: &'a Page| page.content.things.iter().enumerate().map(move |(index, thing)| (page, index, thing));
    evidence.pages_on(IDENTITY_PAGES).flat_map(things).filter(|(_, _, thing)| {
        let business = &evidence.business;
        let named =
            ["legalName", "name"].iter().any(|field| thing.get(field).is_some_and(|name| business.is_named(name)));
        let at_home = thing.get("url").and_then(|url| url.parse().ok()).is_some_and(|url| business.owns(&url));
        let subject = ["", "publisher", "provider", "mainEntity", "about"].contains(&thing.property());
        subject
            && !thing.is(NOT_FIRMS)
            && (named || (at_home && thing.get("name").is_none_or(|name| business.resembles(name))))
    })
}

/// The things that the thing at `index` holds under one of `properties`.
pub fn parts_of<'a>(page: &'a Page, index: usize, properties: &'a [&str]) -> impl Iterator<Item = &'a Thing> {
    let is_part =
        move |(holder, property): &(usize, String)| *holder == index && properties.contains(&property.as_str());
    page.content.things.iter().filter(move |thing| thing.within.as_ref().is_some_and(is_part))
}

/// The sentence around a name, if it is short and has no other firm's name or number.
fn in_context(text: &str, at: usize) -> Option<&str> {
    let sentence = &text[sentences(text).into_iter().find(|sentence| sentence.contains(&at))?];
    (word_count(sentence) <= 30 && forms(sentence).len() == 1 && !has_long_number(sentence)).then_some(sentence)
}

/// The firm behind the site: the owner's legal name where the site has it, or else the firm that the site names.
pub fn stated_name(evidence: &Evidence) -> Option<Claim> {
    let business = &evidence.business;
    let mut named = Vec::new();
    for page in evidence.pages_on(IDENTITY_PAGES) {
        for (index, block) in page.blocks().filter(|(_, block)| block.zone != Zone::Banner) {
            for firm in forms(&block.text) {
                let own_start = business.is_firm(&block.text, &firm);
                if own_start.is_none() && !firm.has_name() {
                    continue;
                }
                let name = &block.text[own_start.unwrap_or(firm.name.start)..firm.name.end];
                let claim = Claim::new(
                    "Legal name",
                    name,
                    page.quote(index, in_context(&block.text, firm.form_start).unwrap_or(name)),
                );
                if Name::new(name).agrees_with(&business.legal_name) {
                    return Some(claim);
                }
                let before = &block.text[..firm.name.start];
                let signs = before.contains('©') || (page.topic == Some(Topic::Imprint) && word_count(before) < 5);
                let stranger = whose(page, business, page.span(index).start + firm.name.start) == Whose::Theirs;
                let leads_imprint = signs && !before.contains('©') && named.is_empty();
                if !stranger && (OPERATES.is_in(before) || leads_imprint || (signs && business.resembles(name))) {
                    named.push(claim);
                }
            }
        }
    }
    let in_data = own_things(evidence).find_map(|(page, _, thing)| {
        let name = thing.get("legalName")?;
        Some(Claim::new("Legal name", name, Quote::field(page.source, "legalName", name)))
    });
    let (given, other) = in_data.into_iter().partition::<Vec<_>, _>(|claim| business.is_named(&claim.value));
    given.into_iter().chain(named).chain(other).next()
}
