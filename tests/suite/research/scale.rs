//! A site of any size gives a short brief for a bounded number of requests.

use axum::response::{Html, IntoResponse};
use serde_json::json;

use super::{LEGAL, assert_says, survey_as};
use crate::stand_ins::{StandIn, status};
use crate::surveys::DOCUMENTS;
use crate::worker::Stage;

#[tokio::test]
async fn ten_thousand_pages_do_not_crowd_out_the_legal_page_or_pass_the_word_limit() {
    let site = StandIn::start(&["example.com"], |request| {
        let card = |n| {
            format!(
                "<div><h3>Widget model W{n}</h3><p>A sturdy widget of size {n} for work in any weather at all.</p><p>£{n}</p></div>"
            )
        };
        std::future::ready(match request.path() {
            "/robots.txt" => status(404).into_response(),
            "/sitemap.xml" => {
                let paths = (0..10_000).map(|n| format!("products/w{n}")).chain(["company/info/imprint".to_owned()]);
                let entries: String =
                    paths.map(|path| format!("<url><loc>https://example.com/{path}</loc></url>")).collect();
                format!("<urlset>{entries}</urlset>").into_response()
            }
            "/" => Html(format!("<h2>Products</h2>{}", (1..200).map(card).collect::<String>())).into_response(),
            "/company/info/imprint" => Html("<p>Company no. 01234567</p>").into_response(),
            path => Html(format!("<h1>Widget {path}</h1><a href='{path}/more'>More</a>")).into_response(),
        })
    });
    let (stage, site) = tokio::join!(Stage::new(), site);
    let run = survey_as(&stage, &[&site], &[], json!({})).await;

    assert_eq!(run["status"], "completed");
    assert!(site.requests().len() <= 60, "{:?}", site.paths());
    assert_says(&stage.document(LEGAL).await, &["01234567"], &[]);
    for id in &DOCUMENTS[..6] {
        assert!(stage.document(id).await.split_whitespace().count() <= 1_500, "{id}");
    }
}
