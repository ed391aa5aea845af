//! Turns one fetched body into text with structure. It runs in a disposable sandbox of its own, which starts cold,
//! so nothing here compiles a regular expression or judges what the text means.

mod content;
mod html;
mod markup;
mod script;
mod structured;

use std::collections::HashMap;

use dom_query::Document;
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use serde::{Deserialize, Serialize};
use url::Url;

pub use self::content::{Block, Content, Kind, Link, Thing, Zone};
use super::language::text::fold_space;

const MAX_SITEMAP_URLS: usize = 1_000;
const MAX_URLS_IN_FOLDER: usize = 50;
const MAX_FEED_ENTRIES: usize = 10;

#[derive(Debug, Serialize, Deserialize)]
pub enum Parsed {
    Page(Box<Content>),
    /// Pages, or further sitemaps.
    Sitemap(Vec<Url>),
    Feed(Vec<FeedEntry>),
    Unreadable,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct FeedEntry {
    pub title: String,
    pub date: Option<String>,
}

pub fn parse(url: &Url, content_type: &str, body: &[u8]) -> Parsed {
    let page = |content| Parsed::Page(Box::new(content));
    let head = String::from_utf8_lossy(&body[..body.len().min(2048)]).to_ascii_lowercase();
    let content_type = content_type.to_ascii_lowercase();
    let is_html = head.contains("<html") || head.contains("<!doctype html");
    if head.starts_with("%pdf-") {
        return pdf_extract::extract_text_from_mem(body).map_or(Parsed::Unreadable, |text| page(paragraphs(&text)));
    }
    if !is_html && ["<rss", "<feed", "<rdf:rdf", "jsonfeed.org"].iter().any(|mark| head.contains(mark)) {
        return feed(body).map_or(Parsed::Unreadable, Parsed::Feed);
    }
    let text = encoding(&content_type, &head, body).decode(body).0;
    if head.contains("<urlset") || head.contains("<sitemapindex") {
        Parsed::Sitemap(sitemap(&text))
    } else if content_type.contains("javascript") {
        page(script::read(url, &text))
    } else if is_html || content_type.contains("html") {
        page(html::read(url, &text))
    } else if content_type.starts_with("text/plain") || content_type.starts_with("text/markdown") {
        page(paragraphs(&text))
    } else {
        Parsed::Unreadable
    }
}

/// The HTML standard's order: the header, then the page's own declaration, then the web's default.
fn encoding(content_type: &str, head: &str, body: &[u8]) -> &'static Encoding {
    let declared = |text: &str| {
        let label = text.split_once("charset=")?.1.trim_start_matches(['"', '\'']);
        Encoding::for_label(label.split(['"', '\'', ';', ' ', '/', '>']).next()?.as_bytes())
    };
    let default = if str::from_utf8(body).is_ok() { UTF_8 } else { WINDOWS_1252 };
    declared(content_type).or_else(|| declared(head).map(Encoding::output_encoding)).unwrap_or(default)
}

/// Plain text, with a block for each paragraph. A short line ends its paragraph, as in a letterhead.
fn paragraphs(text: &str) -> Content {
    let mut content = Content::default();
    let mut paragraph = String::new();
    for line in text.lines().chain([""]) {
        paragraph.extend([line, " "]);
        if line.trim().len() < 60 {
            content.push(Block::new(fold_space(&std::mem::take(&mut paragraph)), Kind::Text));
        }
    }
    content
}

/// The shortest URLs, which are the ones about the business itself. No one folder can take all the room.
fn sitemap(xml: &str) -> Vec<Url> {
    let document = Document::from(xml.replace("<![CDATA[", "").replace("]]>", ""));
    let locations = document.select("loc");
    let urls = locations.nodes().iter().filter_map(|node| Url::parse(node.text().trim()).ok());
    let mut urls: Vec<_> = urls.filter(|url| url.as_str().len() <= content::MAX_URL_BYTES).collect();
    urls.sort_by_key(|url| url.path().len());
    let mut in_folder: HashMap<String, usize> = HashMap::new();
    urls.retain(|url| {
        let (folder, _) = url.path().trim_end_matches('/').rsplit_once('/').unwrap_or_default();
        let count = in_folder.entry(folder.to_owned()).or_default();
        *count += 1;
        *count <= if folder.is_empty() { MAX_SITEMAP_URLS / 2 } else { MAX_URLS_IN_FOLDER }
    });
    urls.truncate(MAX_SITEMAP_URLS);
    urls
}

fn feed(body: &[u8]) -> Option<Vec<FeedEntry>> {
    // The default id is random, and entries need none.
    let parser = feed_rs::parser::Builder::new().id_generator(|_, _, _| String::new()).build();
    let entries = parser.parse(body).ok()?.entries.into_iter().filter_map(|entry| {
        let date = entry.published.or(entry.updated).map(|time| time.date_naive().to_string());
        Some(FeedEntry { title: fold_space(&entry.title?.content), date })
    });
    Some(entries.take(MAX_FEED_ENTRIES).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn page(content_type: &str, body: &[u8]) -> Content {
        match parse(&"https://example.com/a/".parse().unwrap(), content_type, body) {
            Parsed::Page(content) => *content,
            other => panic!("not a page: {other:?}"),
        }
    }

    #[test]
    fn blocks_keep_their_role_and_zone() {
        let html = r#"<nav><a href="b">Menu</a></nav><div id="cookie-banner">We use cookies</div>
            <h1>Two<br>lines</h1><p>One <b>bold</b> word<script>no()</script></p>
            <div><span>Chip A</span><span>Chip B</span></div><footer>No. 1<br>Leeds</footer>"#;
        let content = page("text/html", html.as_bytes());
        let blocks: Vec<_> = content.blocks.iter().map(|block| (block.text.as_str(), block.kind, block.zone)).collect();
        assert_eq!(
            blocks,
            [
                ("Menu", Kind::Text, Zone::Menu),
                ("We use cookies", Kind::Text, Zone::Banner),
                ("Two lines", Kind::Heading(1), Zone::Main),
                ("One bold word", Kind::Text, Zone::Main),
                ("Chip A", Kind::Text, Zone::Main),
                ("Chip B", Kind::Text, Zone::Main),
                ("No. 1", Kind::Text, Zone::Footer),
                ("Leeds", Kind::Text, Zone::Footer),
            ]
        );
        assert_eq!(content.links[0].url.as_str(), "https://example.com/a/b");
    }

    #[test]
    fn other_charsets_give_the_same_text() {
        for (content_type, body) in [
            ("text/html; charset=ISO-8859-1", &b"<p>M\xfcller</p>"[..]),
            ("text/html", b"<meta charset='windows-1252'><p>M\xfcller</p>"),
            ("text/html", b"<p>M\xfcller</p>"),
            ("text/html; charset=ISO-8859-1", b"\xef\xbb\xbf<p>M\xc3\xbcller</p>"),
        ] {
            assert_eq!(page(content_type, body).blocks[0].text, "Müller");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_text_is_lost_or_moved(html in "(</?(div|p|span|b|h2|li|nav|footer|br)>|<a href=x>|</a>|[a-cé] ?){0,40}") {
            let read: String = page("text/html", html.as_bytes()).blocks.into_iter().map(|block| block.text).collect();
            prop_assert_eq!(read.replace(' ', ""), Document::from(html).root().text().replace(' ', ""));
        }
    }
}
