//! The order of results.

use serde_json::json;

use super::{found, paths_of, write_all};
use crate::harness::Sasha;

#[tokio::test]
async fn the_likelier_document_comes_first() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    // Each winner is written first, because the newer document wins a tie.
    let cases = [
        ("onboarding", ("onboarding.md", "Steps."), ("1.md", "onboarding onboarding onboarding")),
        ("roadmap", ("2.md", "\u{feff}# Roadmap\n\nSoon."), ("3.md", "roadmap roadmap\n```\n# roadmap\n```")),
        ("pricing", ("4.md", "\u{feff}---\r\ntitle: Pricing\r\n---\r\nSoon."), ("5.md", "pricing pricing")),
        ("travel", ("6.md", "# Travel"), ("7.md", "# Travel costs in the second half of the year\n\ntravel")),
        ("invoice", ("8.md", "invoice and invoice"), ("9.md", "invoice and receipt")),
        ("red wine", ("10.md", "some very red wine"), ("11.md", "wine, wine: so red, red")),
        ("C++", ("12.md", "We use C++ at times."), ("13.md", "C, C# and more C")),
        ("a_b", ("14.md", "set a_b"), ("15.md", "a b")),
    ];
    for (_, better, worse) in cases {
        write_all(&ann, &[better, worse]).await;
    }
    for (query, better, worse) in cases {
        assert_eq!(found(&ann, query).await, [better.0, worse.0], "{query}");
        let first = ann.call("searchDocs", json!({ "query": query, "limit": 1 })).await;
        assert_eq!(paths_of(&first["results"]), [better.0], "{query}");
    }
}
