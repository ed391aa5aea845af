//! The draft check on named cases, and on seeded heaps of Markdown.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Options, Parser, html};
use regex::Regex;

use super::*;
use crate::channel::SourceId;

const FETCHED: &str = "https://site.example/terms";

fn check(markdown: &str) -> Result<String, Unfit> {
    let fetched_at = "2027-01-02T13:05:09Z".parse().unwrap();
    let source = Source { fetched_at, ..Source::new(&FETCHED.parse().unwrap(), b"abc") };
    finish(markdown, &[source], &["brain.md".to_owned(), "our prices.md".to_owned()])
}

#[test]
fn stamps_come_from_the_brokers_own_record() {
    let id = SourceId(0);
    let draft = format!(
        "[^1]: \"Ltd\" {}\n\n[terms]({}) {} {}",
        Stamp::Cite(id),
        Stamp::Url(id),
        Stamp::Time(id),
        Stamp::Sha256(id)
    );
    let expected = "[^1]: \"Ltd\" <https://site.example/terms> (fetched 2027-01-02)\n\n\
                    [terms](<https://site.example/terms>) 2027-01-02T13:05:09Z \
                    ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(check(&draft).unwrap(), expected);
    assert_eq!(check(&Stamp::Cite(SourceId(1)).to_string()), Err(Unfit::UnknownSource));
    assert_eq!(check(&"x".repeat(MAX_DRAFT_BYTES + 1)), Err(Unfit::TooLong));
}

#[test]
fn an_ordinary_draft_is_left_as_it_is() {
    let draft = "# Offer\n\n| Plan | Price |\n|---|---|\n| A \\| B | £5 \\< £6[^1] |\n\nSee [the summary](./brain.md#top), \
                 [prices](our%20prices.md), `https://other.example` or hello@site.example.[^2]\n\n\
                 [^1]: \"£5\" <https://site.example/terms> (fetched 2027-01-02)\n\n[^2]: Owner\n";
    assert_eq!(check(draft).unwrap(), draft);
}

#[test]
fn whatever_could_carry_private_text_out_becomes_code() {
    let cases = [
        ("a ![x](https://site.example/terms) b", "a `![x](https://site.example/terms)` b"),
        ("[x](https://site.example/terms?secret)", "`[x](https://site.example/terms?secret)`"),
        ("<https://site.example/terms#secret>", "`<https://site.example/terms#secret>`"),
        ("[x](../other/brain.md) [y](//other.example)", "`[x](../other/brain.md)` `[y](//other.example)`"),
        ("<secret@other.example>", "`<secret@other.example>`"),
        ("a <img src=x> b", "a `<img src=x>` b"),
        ("<div>\nx\n</div>\n\nnext", "`<div> x </div>`\n\nnext"),
        ("[x]: https://other.example\n", "`[x]: https://other.example`\n"),
        ("```mermaid\nx\n```\n", "`'''mermaid x '''`\n"),
        ("\"Go to https://other.example/a\\_b.\"", "\"Go to `https://other.example/a_b`.\""),
        ("www.a&#27;b", "`www.a b`"),
        ("WWW\\.other.example, h&#116;tp\\://other.example", "`WWW.other.example`, `http://other.example`"),
    ];
    for (draft, expected) in cases {
        assert_eq!(check(draft).as_deref(), Ok(expected), "{draft}");
    }
}

fn heap_of_markdown() -> impl Strategy<Value = String> {
    let marks = "[ ] ( ) < > ! ` `` ``` ~~~ \\ | * _ # : \" & ; - [^1] [^1]: [r] [r]: ]( ![ <!-- --> <a <img <p> &#58; \
                 &lt; é word brain.md // www. https: other.example https://other.example/x https://site.example/terms";
    let spaces = [" ", "    ", "\t", "\n", "\n\n", "\r", "\n> ", "\n- ", "\n|-|-|\n", "\u{a0}", "\u{1f}u0\u{1f}"];
    let pieces: Vec<&str> = marks.split(' ').chain(spaces).collect();
    prop::collection::vec(prop::sample::select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

/// Judged on the HTML that comes out, not on the events that the check itself reads.
fn check_rendering(draft: &str) {
    static ALLOWED: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
        Regex::new(concat!(
            r#"(?s)<code>.*?</code>|<a href="(https://site\.example/terms|(\./)*(brain\.md)?(#[^"]*)?|[^":/]*)"( title="[^"]*")?>.*?</a>|"#,
            r#"</?(p|em|strong|del|h[1-6]|ul|ol|li|blockquote|pre|table|thead|tbody|tr|th|td|sup|div|hr|br)( (class|id|style|start)="[^"]*")*( /)?>"#,
        )).unwrap()
    });
    let Ok(accepted) = check(draft) else { return };
    assert_eq!(check(&accepted), Ok(accepted.clone()));
    for options in
        [Options::empty(), Options::ENABLE_TABLES | Options::ENABLE_FOOTNOTES | Options::ENABLE_STRIKETHROUGH]
    {
        let mut page = String::new();
        html::push_html(&mut page, Parser::new_ext(&accepted, options));
        let rest = ALLOWED.replace_all(&page, " ");
        assert!(!["<", "https://", "www."].iter().any(|live| rest.contains(live)), "{accepted:?} gives {page:?}");
    }
}

#[cfg(feature = "fuzz")]
#[test]
fn fuzz_drafts() {
    use proptest::strategy::ValueTree;
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let seeds = (0..200).map(|_| heap_of_markdown().new_tree(&mut runner).unwrap().current());
    sasha_shared::fuzz::run(seeds, |bytes| check_rendering(&String::from_utf8_lossy(bytes)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_accepted_draft_renders_anything_live(draft in heap_of_markdown()) {
        check_rendering(&draft);
    }
}
