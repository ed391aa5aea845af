//! The text that a script-built page carries: named strings in embedded JSON and in bundles, and HTML in templates.
//! Nothing is run.

use dom_query::Document;
use url::Url;

use super::content::{Block, Content, Kind, Zone};
use super::html;
use crate::researcher::language::text::fold_space;

const TITLES: &[&str] = &["title", "heading", "headline", "name"];
const TEXTS: &[&str] = &[
    "description",
    "desc",
    "subtitle",
    "tagline",
    "summary",
    "text",
    "body",
    "content",
    "children",
    "price",
    "address",
    "email",
    "phone",
    "copyright",
    "role",
];
const LINKS: &[&str] = &["href", "url", "link", "to"];

pub fn read(url: &Url, script: &str) -> Content {
    let mut content = Content::default();
    // A script's relative links start from the page that loads it, which is mostly at the root.
    read_into(&url.join("/").unwrap_or_else(|_| url.clone()), script, &mut content);
    content
}

pub fn read_into(base: &Url, script: &str, content: &mut Content) {
    let templates = script.split('`').skip(1).step_by(2).filter(|text| text.trim_start().starts_with('<'));
    for template in templates.filter(|text| text.contains("</")) {
        html::read_body(base, &Document::from(without_placeholders(template)), content);
    }
    // Looking back from each colon needs no lexer, so a quotation mark in a regular expression cannot derail it.
    for (colon, _) in script.match_indices(':') {
        let before = script[..colon].trim_end_matches(['"', '\'']);
        let name = &before[before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').len()..];
        let Some(value) = string_at(&script[colon + 1..]) else { continue };
        if LINKS.contains(&name) {
            content.push_link(base, &value, "", Zone::Main);
        } else if is_prose(&value, name) {
            let kind = if TITLES.contains(&name) { Kind::Title } else { Kind::Text };
            content.push(Block { field: Some(name.to_owned()), ..Block::new(value, kind) });
        }
    }
}

/// Each `${…}` becomes a line break, so that no quotation runs across one.
fn without_placeholders(template: &str) -> String {
    let mut parts = template.split("${");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |mut html, part| {
        let in_tag = html.rfind('<') > html.rfind('>');
        html.extend([if in_tag { "" } else { "<br>" }, part.split_once('}').map_or("", |(_, rest)| rest)]);
        html
    })
}

/// The string literal that opens `code`, with JSON's escapes undone.
fn string_at(code: &str) -> Option<String> {
    let code = code.trim_start_matches(' ');
    let text = match code.chars().next()? {
        '"' => serde_json::Deserializer::from_str(code).into_iter::<String>().next()?.ok()?,
        mark @ ('\'' | '`') => code[1..].split(mark).next().filter(|text| !text.contains(['\\', '\n']))?.to_owned(),
        _ => return None,
    };
    Some(fold_space(&text))
}

/// Words for people, as against the names and snippets that a library keeps under the same keys.
fn is_prose(value: &str, name: &str) -> bool {
    let is_code = value.contains(['<', '{', '=', '_']) || value.starts_with('(');
    let reads_well = match name {
        "name" => value.contains(' ') && value.starts_with(char::is_uppercase),
        _ => value.contains([' ', '@']) || !value.starts_with(char::is_lowercase),
    };
    (TITLES.contains(&name) || TEXTS.contains(&name)) && value.len() > 2 && !is_code && reads_well
}
