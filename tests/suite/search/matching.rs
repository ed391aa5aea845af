//! Which documents a query finds, and what is shown of them.

use serde_json::json;

use super::{found, paths_of, write_all};
use crate::harness::Sasha;

async fn check(documents: &[(&str, &str)], cases: &[(&str, &[&str])]) {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    write_all(&ann, documents).await;
    for (query, expected) in cases {
        let mut paths = found(&ann, query).await;
        paths.sort();
        assert_eq!(paths, *expected, "{query}");
    }
}

#[tokio::test]
async fn case_accents_word_forms_and_nfd_make_no_difference() {
    let documents = [
        ("1.md", "The CAFÉ on Hauptstraße is hiring."),
        ("2.md", "Her re\u{301}sume\u{301} lists three companies."),
        ("lunches/cre\u{300}me.md", "Nothing yet."),
        ("4.md", "ΟΔΌΣ Москва"),
    ];
    let cases: &[(_, &[_])] = &[
        ("cafe", &["1.md"]),
        ("cafe\u{301} hauptstrasse", &["1.md"]),
        ("hired", &["1.md"]),
        ("Résumé company's", &["2.md"]),
        ("crème", &["lunches/crème.md"]),
        ("lunch", &["lunches/crème.md"]),
        ("οδος москва", &["4.md"]),
        ("caf", &[]),
    ];
    check(&documents, cases).await;
}

#[tokio::test]
async fn every_word_must_occur_and_a_quoted_phrase_in_order() {
    let documents = [
        ("1.md", "We raised the standard\r\nprice, twice."),
        ("2.md", "The price is standard."),
        ("3.md", "To be, or not to be"),
        ("standard.md", "Price"),
    ];
    let cases: &[(_, &[_])] = &[
        ("standard price", &["1.md", "2.md", "standard.md"]),
        ("\"standard price\"", &["1.md"]),
        ("“standard prices” raised", &["1.md"]),
        ("\"price standard\"", &[]),
        ("\"md price\"", &[]),
        ("\"standard price", &["1.md", "2.md", "standard.md"]),
        ("When did we raise the price?", &["1.md"]),
        ("\"to be or not to be\"", &["3.md"]),
        ("the", &["1.md", "2.md"]),
        ("standard zebra", &[]),
    ];
    check(&documents, cases).await;
}

#[tokio::test]
async fn text_without_spaces_is_found() {
    let documents = [
        ("zh.md", "明年的预算已经批准"),
        ("ja.md", "東京でカ\u{3099}ス料金のAPIを公開"),
        ("ko.md", "내년 예산은 승인되었다"),
    ];
    let cases: &[(_, &[_])] = &[
        ("预算", &["zh.md"]),
        ("批", &["zh.md"]),
        ("预算已经，明年", &["zh.md"]),
        ("算预", &[]),
        ("ガス料金", &["ja.md"]),
        ("カス", &[]),
        ("api", &["ja.md"]),
        ("예산", &["ko.md"]),
    ];
    check(&documents, cases).await;
}

#[tokio::test]
async fn punctuation_is_text() {
    let documents = [
        ("1.md", "Invoice INV-2024-0042 to jane@example.com: 100% paid 🎉"),
        ("2.md", "Invoice INV-2024-0043, 0042 units; a => b, don’t wait"),
    ];
    let cases: &[(_, &[_])] = &[
        ("INV-2024-0042", &["1.md"]),
        ("jane@example.com", &["1.md"]),
        ("100%", &["1.md"]),
        ("%", &["1.md"]),
        ("🎉", &["1.md"]),
        ("=>", &["2.md"]),
        ("don't", &["2.md"]),
        ("-invoice & (paid) | !", &["1.md"]),
        ("invoice:*", &["1.md", "2.md"]),
        ("paid\0", &["1.md"]),
        ("_", &[]),
        ("\\", &[]),
        ("\"", &[]),
        ("'); DROP TABLE documents; --", &[]),
    ];
    check(&documents, cases).await;
}

#[tokio::test]
async fn a_result_has_the_best_passage_and_its_line() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let long_line = format!("{}needle{}", "hay ".repeat(500), " hay".repeat(500));
    let text = format!("\u{feff}# Plan\r\n\r\nThe budget.\r\n  - The travel budget is <b>gone</b>.\r\n{long_line}");
    ann.write("notes/q3.md", &text).await;
    let best = async |query| ann.call("searchDocs", json!({ "query": query })).await["results"][0].take();

    let snippet = "- The travel budget is <b>gone</b>.";
    let expected = json!({ "project": ann.home, "path": "notes/q3.md", "snippet": snippet, "line": 4 });
    assert_eq!(best("budget travel").await, expected);
    let by_path = best("q3").await;
    assert_eq!((&by_path["snippet"], &by_path["line"]), (&json!("# Plan"), &json!(1)));
    let deep = best("needle").await;
    let snippet = deep["snippet"].as_str().unwrap();
    assert!(snippet.len() < 300 && snippet.starts_with("hay ") && snippet.contains(" needle "), "{snippet}");
    assert_eq!(deep["line"], 5);
}

#[tokio::test]
async fn the_last_of_a_mebibyte_of_distinct_words_is_found() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let words: String = (0..1 << 17).map(|number| format!("w{number:06}\n")).collect();
    let one_word = "x".repeat(1 << 20);
    assert_eq!(words.len(), one_word.len());
    write_all(&ann, &[("words.txt", &words), ("word.txt", &one_word), ("empty.md", "")]).await;

    let results = ann.call("searchDocs", json!({ "query": "\"w131070 w131071\"" })).await["results"].take();
    let expected = json!({ "project": ann.home, "path": "words.txt", "snippet": "w131070\nw131071", "line": 131071 });
    assert_eq!(results, json!([expected]));
    assert_eq!(found(&ann, "empty").await, ["empty.md"]);
}

#[tokio::test]
async fn a_mebibyte_of_punctuation_is_searched_like_any_text() {
    let dashes = format!("force\n{}", "-".repeat(1_000_000));
    let mixed = format!("force\n{}", "-+".repeat(200_000));
    check(&[("dashes.txt", &dashes), ("mixed.txt", &mixed)], &[("--force -+force", &["dashes.txt", "mixed.txt"])])
        .await;
}

#[tokio::test]
async fn near_matches_are_kept_apart_and_come_only_without_results() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    write_all(&ann, &[("two.md", "client diagnostic"), ("one.md", "client")]).await;

    let near = ann.call("searchDocs", json!({ "query": "client diagnostic pricing" })).await;
    assert_eq!(near["results"], json!([]));
    assert_eq!(paths_of(&near["nearMatches"]), ["two.md"]);
    let exact = ann.call("searchDocs", json!({ "query": "client diagnostic" })).await;
    assert_eq!(paths_of(&exact["results"]), ["two.md"]);
    assert_eq!(exact.get("nearMatches"), None);
}

#[tokio::test]
async fn an_empty_or_oversized_request_is_refused() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let too_long = "invalid_input:query_too_long (at most 1000 characters and 128 words)";
    for (arguments, expected) in [
        (json!({ "query": " \n" }), "invalid_input:arguments_invalid (query)"),
        (json!({ "query": "x".repeat(1001) }), too_long),
        (json!({ "query": "x ".repeat(129) }), too_long),
        (json!({ "query": "x", "limit": 101 }), "invalid_input:arguments_invalid (limit)"),
    ] {
        assert_eq!(ann.refusal("searchDocs", arguments).await, expected);
    }
}
