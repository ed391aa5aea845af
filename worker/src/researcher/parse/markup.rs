//! What an element's tag, role and classes say about the text inside it.

use dom_query::NodeRef;

use super::content::{Kind, Zone};

const INLINE: &[&str] = &[
    "a", "abbr", "b", "bdi", "big", "cite", "code", "data", "em", "font", "i", "img", "ins", "kbd", "mark", "nobr",
    "q", "small", "span", "strong", "sub", "sup", "time", "u", "wbr",
];
const TITLE_WORDS: &[&str] = &["title", "heading", "headline", "name", "titel", "titre", "h2", "h3", "h4", "h5"];
const BANNER_WORDS: &[&str] =
    &["banner", "bar", "notice", "popup", "modal", "overlay", "consent", "dialog", "law", "box"];
const CONSENT_TOOLS: &[&str] = &["cookiebot", "onetrust", "cmplz", "cky", "tarteaucitron", "borlabs", "cookieconsent"];

pub struct Markup {
    pub tag: String,
    /// Its id and classes, in lower case.
    pub label: String,
    role: String,
    /// A single line that its own style hides. A hidden container may be a tab that a click opens.
    is_hidden_line: bool,
}

impl Markup {
    pub fn of(node: &NodeRef) -> Self {
        let tag = node.node_name().map_or_default(|name| name.to_string());
        // Themes put every feature of the site into the classes of these.
        let named = !["html", "body", "main"].contains(&tag.as_str());
        let label =
            if named { format!("{} {}", node.attr_or("id", ""), node.attr_or("class", "")) } else { String::new() };
        let is_hidden = node.has_attr("hidden") || node.attr_or("style", "").replace(' ', "").contains("display:none");
        let is_hidden_line = is_hidden && node.has_only_text();
        Self {
            tag,
            label: label.trim().to_ascii_lowercase(),
            role: node.attr_or("role", "").to_string(),
            is_hidden_line,
        }
    }

    pub fn is(&self, tags: &[&str]) -> bool {
        tags.contains(&self.tag.as_str())
    }

    pub fn is_inline(&self) -> bool {
        self.is(INLINE)
    }

    fn says(&self, words: &[&str]) -> bool {
        self.label.split([' ', '-', '_']).any(|word| words.contains(&word))
    }

    /// The zone of what it holds, given the zone that it stands in.
    pub fn zone(&self, outer: Zone, in_article: bool) -> Zone {
        let about_cookies = self.label.contains("cookie") || self.says(&["consent", "gdpr"]);
        let banner =
            about_cookies && (BANNER_WORDS.iter().any(|word| self.label.contains(word)) || self.role == "dialog");
        let footer = self.tag == "footer" || self.role == "contentinfo" || self.says(&["footer", "colophon"]);
        match outer {
            _ if banner || self.says(CONSENT_TOOLS) => Zone::Banner,
            Zone::Main if footer && !in_article && !self.says(&["card", "modal", "has", "with"]) => Zone::Footer,
            Zone::Main if self.tag == "nav" || self.role == "navigation" => Zone::Menu,
            _ => outer,
        }
    }

    /// Links in it are a menu. Its other text is not: a restaurant's dishes are a `menu` too.
    pub fn holds_menu(&self) -> bool {
        self.says(&["nav", "navbar", "navigation", "menu", "breadcrumb", "breadcrumbs", "topbar"])
    }

    /// The kind of what it holds, given the kind that it stands in.
    pub fn kind(&self, outer: Kind, column: u8) -> Kind {
        match (self.tag.as_bytes(), outer) {
            _ if self.is_hidden_line && !matches!(outer, Kind::Heading(_)) => Kind::Inert,
            ([b'h', level @ b'1'..=b'6'], _) => Kind::Heading(level - b'0'),
            (_, Kind::Heading(_) | Kind::Inert) => outer,
            _ if self.is(&["button", "select", "textarea", "label", "pre", "del", "s", "strike"]) => Kind::Inert,
            _ if self.tag == "a" && self.says(&["btn", "button", "skip"]) => Kind::Inert,
            _ if self.says(&["icons", "symbols"]) && self.says(&["material"]) => Kind::Inert,
            _ if self.says(&["modal", "popup", "toast"]) => Kind::Inert,
            _ if self.says(&["success", "error"]) && self.says(&["message", "msg", "form"]) => Kind::Inert,
            (b"blockquote", _) | (_, Kind::Quotation) => Kind::Quotation,
            (b"li", _) => Kind::Item,
            (b"td" | b"th", _) => Kind::Cell(column),
            _ => outer,
        }
    }

    pub fn looks_like_title(&self) -> bool {
        let container = self.says(&["sub", "wrap", "wrapper", "container", "area", "block", "box"]);
        self.is(&["b", "strong", "dt", "summary"]) || (self.says(TITLE_WORDS) && !container)
    }
}

/// Whether the inline children of an element are separate things, as tags and buttons in a row are, and not a line.
pub fn lays_out_children(node: &NodeRef, markup: &Markup) -> bool {
    if markup.is(&["p", "b", "strong", "em"]) || node.children_it(false).any(|child| child.is_nonempty_text()) {
        return false;
    }
    if node.children_it(false).filter(NodeRef::is_element).count() < 2 {
        return false;
    }
    // A price is often spelled in parts: the sign, the number, the period.
    let is_part = |text: &str| {
        let cents = text.strip_prefix(['.', ',']).is_some_and(|cents| cents.starts_with(|c: char| c.is_ascii_digit()));
        cents || ["$", "€", "£", "CHF"].contains(&text)
    };
    !node.children_it(false).any(|child| child.has_only_text() && is_part(child.text().trim()))
}
