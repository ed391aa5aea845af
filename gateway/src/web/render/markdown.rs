//! Markdown as HTML in which the author's text stays text: no raw HTML, no image, and only harmless links.

use std::collections::HashMap;

use maud::{Html, html};
use pulldown_cmark::{Alignment, CodeBlockKind, CowStr, Event, LinkType, Options, Parser, Tag, TagEnd};
use url::Url;

pub fn render(source: &str) -> Html {
    let source = source.trim_prefix('\u{feff}');
    let mut options =
        Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    // The parser would also take text between two rules further down for front matter.
    options.set(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS, source.starts_with("---"));

    let mut document = Document::default();
    Parser::new_ext(source, options).for_each(|event| document.take(event));
    html! {
        (write(document.body))
        @if !document.footnotes.is_empty() {
            ol.footnotes aria-label="Footnotes" {
                @for (index, footnote) in document.footnotes.into_iter().enumerate() {
                    li id={ "note-" (index + 1) } { (write(footnote)) }
                }
            }
        }
    }
}

fn write(events: Vec<Event>) -> Html {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    Html::from_already_escaped(html)
}

/// The parser's events, made safe. Every `Event::Html` in here was written by this module.
#[derive(Default)]
struct Document<'a> {
    body: Vec<Event<'a>>,
    footnotes: Vec<Vec<Event<'a>>>,
    /// Each label's place in `footnotes`, in order of first mention.
    labels: HashMap<String, usize>,
    open_footnotes: Vec<usize>,
    /// For each open link or image, whether it was kept as a link.
    open_links: Vec<bool>,
    /// Where in `body` the open heading starts.
    open_heading: Option<usize>,
    anchors: HashMap<String, usize>,
    alignments: Vec<Alignment>,
    column: usize,
    in_table_head: bool,
}

impl<'a> Document<'a> {
    fn take(&mut self, event: Event<'a>) {
        match event {
            Event::Html(text) | Event::InlineHtml(text) => self.push(Event::Text(text)),
            Event::Start(Tag::HtmlBlock | Tag::MetadataBlock(_)) => {
                self.push(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)));
            }
            Event::End(TagEnd::HtmlBlock | TagEnd::MetadataBlock(_)) => self.push(Event::End(TagEnd::CodeBlock)),

            Event::Start(Tag::Link { link_type, dest_url, title, .. }) => self.open_link(link_type, &dest_url, title),
            Event::Start(Tag::Image { link_type, dest_url, title, .. }) => {
                self.open_link(link_type, &dest_url, title);
                self.push(Event::Text("Image: ".into()));
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                if self.open_links.pop() == Some(true) {
                    self.push(Event::End(TagEnd::Link));
                }
            }

            Event::FootnoteReference(label) => {
                let number = self.footnote(&label) + 1;
                let mark = html! {
                    sup.cite { a href={ "#note-" (number) } aria-describedby={ "note-" (number) } { (number) } }
                };
                self.push_html(mark.into_string());
            }
            Event::Start(Tag::FootnoteDefinition(label)) => {
                let index = self.footnote(&label);
                self.open_footnotes.push(index);
            }
            Event::End(TagEnd::FootnoteDefinition) => _ = self.open_footnotes.pop(),

            Event::Start(Tag::Heading { .. }) => {
                self.open_heading = self.open_footnotes.is_empty().then_some(self.body.len());
                self.push(event);
            }
            Event::End(TagEnd::Heading(_)) => {
                self.anchor_heading();
                self.push(event);
            }
            event => self.take_table_part(event),
        }
    }

    /// The library aligns cells with `style` attributes, which the content security policy forbids.
    fn take_table_part(&mut self, event: Event<'a>) {
        match event {
            Event::Start(Tag::Table(alignments)) => {
                self.alignments = alignments;
                self.push_html(r#"<div class="scroll"><table>"#);
            }
            Event::End(TagEnd::Table) => self.push_html("</tbody></table></div>"),
            Event::Start(Tag::TableHead | Tag::TableRow) => {
                self.in_table_head = matches!(event, Event::Start(Tag::TableHead));
                self.column = 0;
                self.push(event);
            }
            Event::Start(Tag::TableCell) => {
                let class = match self.alignments.get(self.column) {
                    Some(Alignment::Right) => r#" class="right""#,
                    Some(Alignment::Center) => r#" class="center""#,
                    _ => "",
                };
                self.column += 1;
                self.push_html(format!("<{}{class}>", if self.in_table_head { "th" } else { "td" }));
            }
            event => self.push(event),
        }
    }

    fn push(&mut self, event: Event<'a>) {
        match self.open_footnotes.last() {
            Some(&index) => self.footnotes[index].push(event),
            None => self.body.push(event),
        }
    }

    fn push_html(&mut self, html: impl Into<CowStr<'a>>) {
        self.push(Event::Html(html.into()));
    }

    fn footnote(&mut self, label: &str) -> usize {
        *self.labels.entry(label.to_lowercase()).or_insert_with(|| {
            self.footnotes.push(Vec::new());
            self.footnotes.len() - 1
        })
    }

    fn open_link(&mut self, link_type: LinkType, destination: &str, title: CowStr<'a>) {
        // HTML has no link inside a link, which a linked image would become.
        let destination = link_target(destination).filter(|_| self.open_links.is_empty());
        self.open_links.push(destination.is_some());
        if let Some(destination) = destination {
            self.push(Event::Start(Tag::Link { link_type, dest_url: destination.into(), title, id: "".into() }));
        }
    }

    /// Gives the heading that just ended GitHub's anchor, behind a prefix that keeps it off the page's own ids.
    fn anchor_heading(&mut self) {
        let Some(start) = self.open_heading.take() else { return };
        let words = self.body[start..].iter().filter_map(|event| match event {
            Event::Text(text) | Event::Code(text) => Some(text.to_lowercase().replace(' ', "-")),
            _ => None,
        });
        let mut anchor = format!("{ANCHOR_PREFIX}{}", words.collect::<String>());
        anchor.retain(|c| c.is_alphanumeric() || c == '-' || c == '_');
        let uses = self.anchors.entry(anchor.clone()).or_default();
        if *uses > 0 {
            anchor = format!("{anchor}-{uses}");
        }
        *uses += 1;
        if let Event::Start(Tag::Heading { id, .. }) = &mut self.body[start] {
            *id = Some(anchor.into());
        }
    }
}

const ANCHOR_PREFIX: &str = "h-";

/// Where a link may lead: the web, a mail address, or another document. Parsed as a browser parses it.
fn link_target(destination: &str) -> Option<String> {
    match Url::parse(destination) {
        Ok(url) => matches!(url.scheme(), "http" | "https" | "mailto").then(|| destination.to_owned()),
        Err(url::ParseError::RelativeUrlWithoutBase) => {
            Some(destination.replacen('#', &format!("#{ANCHOR_PREFIX}"), 1))
        }
        Err(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn renders_each_form() {
        let cases = [
            ("\u{feff}# Plan B", r#"<h1 id="h-plan-b">Plan B</h1>"#),
            ("# A\n# A", r#"<h1 id="h-a">A</h1><h1 id="h-a-1">A</h1>"#),
            ("a <b onclick=x>", "<p>a &lt;b onclick=x&gt;</p>"),
            ("<script>x</script>", "<pre><code>&lt;script&gt;x&lt;/script&gt;</code></pre>"),
            ("---\ntitle: x\n---\ntext", "<pre><code>title: x</code></pre><p>text</p>"),
            ("[a](javascript:x) [b](<JaVa\tScript:x>) [c](data:text/html,x)", "<p>a b c</p>"),
            ("[a](offer.md#prices)", r#"<p><a href="offer.md#h-prices">a</a></p>"#),
            ("<me@example.com>", r#"<p><a href="mailto:me@example.com">me@example.com</a></p>"#),
            ("![logo](https://example.com/a.png)", r#"<p><a href="https://example.com/a.png">Image: logo</a></p>"#),
            ("[![logo](a.png)](b.md)", r#"<p><a href="b.md">Image: logo</a></p>"#),
            (
                "|a|\n|-:|\n|1|",
                concat!(
                    r#"<div class="scroll"><table><thead><tr><th class="right">a</th></tr></thead>"#,
                    r#"<tbody><tr><td class="right">1</td></tr></tbody></table></div>"#
                ),
            ),
            (
                "Fact.[^Src]\n\n[^src]: Quote\n\nMore.",
                concat!(
                    r##"<p>Fact.<sup class="cite"><a href="#note-1" aria-describedby="note-1">1</a></sup></p>"##,
                    r#"<p>More.</p><ol class="footnotes" aria-label="Footnotes"><li id="note-1"><p>Quote</p></li></ol>"#
                ),
            ),
        ];
        for (source, expected) in cases {
            assert_eq!(render(source).into_string().replace('\n', ""), expected, "{source:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_mix_of_syntax_makes_a_script_or_an_image(parts in prop::collection::vec(prop::sample::select(&[
            "<script>", "<img src=x>", "![", "[", "]", "](", ")", "[^a]", "[^a]: ", "javascript:x", "\n", "\n\n", "# ",
            "```", "|", "|-|", "> ", "- ", "\"", "<", ">", "---\n", "    ",
        ][..]), 0..24)) {
            let html = render(&parts.concat()).into_string();
            for forbidden in ["<script", "<img", "href=\"javascript:"] {
                prop_assert!(!html.contains(forbidden), "{html}");
            }
        }
    }
}
