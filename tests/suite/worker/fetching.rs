//! What the broker fetches and what it does not, and sources that cost only themselves.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::{Body, Bytes};
use axum::response::{Html, IntoResponse};
use futures::{StreamExt, stream};
use sha2::{Digest, Sha256};

use super::*;
use crate::stand_ins::{Site, northwind, status};

#[tokio::test]
async fn a_citation_has_the_public_url_the_time_and_the_hash_of_what_was_read() {
    let legal = "<html><h1>Legal</h1><p>Northwind Advisory Ltd is registered in England, company no. 01234567.</p>";
    let site = northwind(&[]).redirect("/legal", "/legal/notice#top").page("/legal/notice", legal);
    let (stage, site) = tokio::join!(Stage::new(), site.start());
    let run = stage.survey(&[&site], &[("SASHA_WORKER_CONTACT", "ops@operator.example")]).await;
    assert_eq!(ending(&run), ("completed", None));

    let footnote = regex::Regex::new(r#"01234567.*" <https://example\.com/legal/notice> \(fetched \d{4}-\d\d-\d\d\)"#);
    assert!(footnote.unwrap().is_match(&stage.document("legal-entity-and-ownership").await));
    assert!(stage.document("citations").await.contains(&hex::encode(Sha256::digest(legal))));
    assert!(!stage.documents().await.contains("127.0.0.1"));
    assert_eq!(site.paths()[0], "/robots.txt");
    for request in site.requests() {
        let agent = request.header("user-agent");
        assert!(request.method == "GET" && agent.starts_with("SashaBot/") && agent.contains("ops@operator.example"));
    }
}

#[tokio::test]
async fn a_redirect_to_an_unlisted_loopback_listener_is_not_followed_nor_is_a_proxy_used() {
    let unlisted = Site::at("unlisted.example").page("/", "Internal").start().await;
    let by_name = unlisted.origin.replace("127.0.0.1", "localhost");
    let site = northwind(&["/contact"]).redirect("/legal", &unlisted.origin).redirect("/about", &by_name);
    let (stage, site) = tokio::join!(Stage::new(), site.redirect("/contact", "/contact").start());
    let proxies = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].map(|name| (name, unlisted.origin.as_str()));
    assert_eq!(ending(&stage.survey(&[&site], &proxies).await), ("completed", None));
    assert!(["/legal", "/about", "/contact"].iter().all(|path| site.paths().iter().any(|asked| asked == path)));
    assert!(unlisted.requests().is_empty());
}

#[tokio::test]
async fn a_mirror_that_redirects_to_its_own_address_is_cited_by_the_public_one() {
    let (stage, site) = tokio::join!(Stage::new(), northwind(&[]).start());
    let moved = format!("{}/legal?moved", site.origin);
    site.interrupt(move |request| {
        let is_old = request.path() == "/legal" && request.url.query().is_none();
        is_old.then(|| (status(301), [("location", moved.clone())]).into_response())
    });
    stage.survey(&[&site], &[]).await;
    assert!(stage.document("citations").await.contains("<https://example.com/legal?moved>"));
}

#[tokio::test]
async fn robots_txt_holds_for_each_hop_and_is_read_once() {
    let rules = "User-agent: *\nAllow: /\n\nUser-agent: SashaBot\nDisallow: /legal\nDisallow: /private/";
    let site = northwind(&[]).redirect("/robots.txt", "/rules.txt").response("/rules.txt", rules);
    let (stage, site) = tokio::join!(Stage::new(), site.redirect("/about", "/private/about").start());
    assert_eq!(ending(&stage.survey(&[&site], &[]).await), ("completed", None));
    let paths = site.paths();
    assert!(paths.contains(&"/about".to_owned()), "{paths:?}");
    assert!(!paths.iter().any(|path| path.starts_with("/legal") || path.starts_with("/private")), "{paths:?}");
    assert_eq!(paths.iter().filter(|path| *path == "/robots.txt").count(), 1);
}

#[tokio::test]
async fn a_site_whose_robots_txt_fails_is_closed_and_one_that_withholds_it_is_open() {
    let stage = Stage::new().await;
    let failing = northwind(&[]).response("/robots.txt", status(500)).start().await;
    assert_eq!(ending(&stage.survey(&[&failing], &[]).await), ("failed", Some("no_sources")));
    assert!(failing.paths().iter().all(|path| path == "/robots.txt"));

    let withholding = northwind(&[]).response("/robots.txt", status(403)).start().await;
    assert_eq!(ending(&stage.survey(&[&withholding], &[]).await), ("completed", None));
}

#[tokio::test]
async fn a_busy_site_is_asked_once_more() {
    let (stage, site) = tokio::join!(Stage::new(), northwind(&[]).start());
    let mut busy = true;
    site.interrupt(move |request| {
        let refuse = request.path() == "/legal" && std::mem::take(&mut busy);
        refuse.then(|| (status(429), [("retry-after", "1")]).into_response())
    });
    stage.survey(&[&site], &[]).await;
    assert!(stage.document("legal-entity-and-ownership").await.contains("01234567"));
}

#[tokio::test]
async fn endless_stalled_and_broken_pages_cost_only_their_source() {
    let sent = Arc::new(AtomicUsize::new(0));
    let counter = sent.clone();
    let endless = move || {
        let (counter, chunk) = (counter.clone(), Bytes::from("<p>and so on</p>".repeat(4096)));
        let chunks = stream::repeat(chunk).inspect(move |chunk| _ = counter.fetch_add(chunk.len(), Ordering::Relaxed));
        async { Html(Body::from_stream(chunks.map(Ok::<_, !>))) }
    };
    let breaks_off = || async {
        let start = stream::iter([Ok::<_, !>("<html><p>Our prices")]);
        Html(Body::from_stream(start.chain(stream::pending())))
    };
    let costly = ["/contact", "/team", "/pricing", "/terms.pdf", "/products", "/privacy"];
    let site = northwind(&costly)
        .route("/contact", endless)
        .route("/team", std::future::pending::<()>)
        .route("/pricing", breaks_off)
        .response(
            "/terms.pdf",
            ([("content-type", "application/pdf")], "%PDF-1.7\n1 0 obj << /Type /Catalog /Pages 1 0 R"),
        )
        // Within the limit on bytes, and far beyond a parser's memory.
        .page("/products", format!("<html>{}", "<p>a".repeat(2_000_000)))
        .response("/privacy", ([("content-type", "text/html"), ("content-encoding", "gzip")], gzip_of_64_mb()));
    let (stage, site) = tokio::join!(Stage::new(), site.start());

    assert_eq!(ending(&stage.survey(&[&site], &[]).await), ("completed", None));
    assert!(stage.document("legal-entity-and-ownership").await.contains("01234567"));
    let citations = stage.document("citations").await;
    for path in costly {
        assert!(site.paths().iter().any(|asked| asked == path), "{path} was not asked for");
        assert!(!citations.contains(&format!("<https://example.com{path}>")), "{path} is cited");
    }
    assert!(sent.load(Ordering::Relaxed) < 64 << 20);
}

fn gzip_of_64_mb() -> Vec<u8> {
    let output = std::process::Command::new("sh").args(["-c", "head -c 64000000 /dev/zero | gzip -1"]).output();
    output.unwrap().stdout
}
