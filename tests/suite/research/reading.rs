//! What is read from a site, in each form that sites take.

use serde_json::json;

use super::{LEGAL, OFFER, assert_says, body, section, survey_as, surveyed};
use crate::stand_ins::{Site, northwind, status};
use crate::worker::Stage;

const NAME: &str = "Northwind Advisory Ltd";

#[tokio::test]
async fn when_nothing_can_be_fetched_it_says_so_and_writes_no_document() {
    let (stage, site) = tokio::join!(Stage::new(), Site::at("example.com").response("/", status(500)).start());
    let run = survey_as(&stage, &[&site], &[], json!({})).await;

    assert_eq!((&run["status"], &run["error"]), (&json!("failed"), &json!("no_sources")));
    assert_says(
        &run["receipt"]["warnings"].to_string(),
        &["HTTP 500", "Nothing about the business could be read"],
        &[],
    );
    assert_eq!(stage.ann.paths().await, ["brains/business/_setup-public-context-run.md"]);
}

#[tokio::test]
async fn a_home_page_that_outlasts_the_run_is_a_timeout() {
    let site = Site::at("example.com").route("/", std::future::pending::<&str>);
    let (stage, site) = tokio::join!(Stage::new(), site.start());
    stage.sasha.set("research.timeout_seconds", "3").await;

    assert_eq!(survey_as(&stage, &[&site], &[], json!({})).await["status"], "timeout");
}

#[tokio::test]
async fn cards_and_tables_become_offerings_and_prices_without_menus_or_banners() {
    let home = r#"<header><a href="/">Home</a> <a href="/login">Customer portal</a></header>
        <div class="cookie-notice"><p>We use cookies to improve your visit to this site. Accept them all?</p></div>
        <h1>Heat without the gas bill</h1><p>Northwind Advisory plans and fits heat pumps for older homes in Yorkshire.</p>
        <section><span>Our services</span><h2>Three ways to a warmer home</h2>
          <div><div><h3>Heat loss survey</h3><p>We measure every room.</p><a class="btn" href="/book">Book now</a></div>
          <div><h3>Pump &amp; tank *fitting*</h3><p>Done in three days.</p></div></div></section>
        <section><h2>Why choose us</h2><h3>Tidy fitters</h3><p>We leave no dust behind us.</p></section>
        <section><h2>Pricing</h2>
          <div><h3>Care Basic</h3><div><span>£</span><span>12</span><span>/month</span></div><p>One visit a year.</p></div>
          <div><h3>Care Plus</h3><div><s>£30</s> <b>£24.50</b> per month</div></div>
          <table><tr><td>Call-out</td><td>1 hour</td><td>from £85</td></tr></table>
          <p>Our customers saved £400 last year.</p></section>
        <footer><a href="https://www.linkedin.com/company/northwind-advisory/">LinkedIn</a>
          <a href="https://twitter.com/intent/tweet?text=hi">Share</a>
          <p>Theme by <a href="https://github.com/themesmith">Themesmith</a></p></footer>"#;
    let stage = surveyed(Site::at("example.com").page("/", home), NAME).await;

    let offer = stage.document(OFFER).await;
    let listed =
        ["**Heat loss survey**: We measure every room.[^", r"**Pump & tank \*fitting**: Done in three days.[^"];
    assert_says(&section(&offer, "Products and services"), &listed, &["Tidy fitters"]);
    let prices = ["| Care Basic | £12/month[^", "| Care Plus | £24.50 per month[^", "| Call-out | from £85[^"];
    assert_says(&section(&offer, "Prices"), &prices, &["£30", "£400"]);
    assert_says(&offer, &["]: \"We measure every room.\" <https://example.com/> (fetched 2"], &[]);
    let absent = ["cookies", "Customer portal", "Book now", "intent", "themesmith"];
    assert_says(&stage.documents().await, &["Tidy fitters", "`linkedin.com/company/northwind-advisory`"], &absent);
}

#[tokio::test]
async fn structured_data_a_feed_a_pdf_and_a_sitemap_are_read() {
    let data = json!({ "@graph": [
        { "@type": "Organization", "name": "Northwind Advisory", "vatID": "GB980780684", "foundingDate": "2014-03-05" },
        { "@type": "Organization", "name": "Cardly Payments", "vatID": "GB111222333" },
        { "@type": "Product", "name": "Forecast Kit", "offers": { "price": 49, "priceCurrency": "GBP" } },
    ] });
    let home = format!(
        "<link type='application/rss+xml' href=/feed><script type='application/ld+json'>{data}</script><h1>Finance</h1>
         <div itemscope itemtype='https://schema.org/Service'><meta itemprop=name content='Board reporting'></div>"
    );
    let feed = "<rss version='2.0'><channel><item><title>We open in York</title>
                <pubDate>Mon, 05 Jan 2026 09:00:00 GMT</pubDate></item></channel></rss>";
    let site = Site::at("example.com")
        .page("/", home)
        .response("/feed", feed)
        .response("/sitemap.xml", "<urlset><url><loc>https://example.com/terms.pdf</loc></url></urlset>")
        .response("/terms.pdf", pdf("Northwind Advisory Ltd, company no. 01234567"));
    let documents = surveyed(site, NAME).await.documents().await;

    let present = [
        "\"vatID: GB980780684\"",
        "| Founded | 2014-03-05",
        "| Forecast Kit | 49 GBP",
        "**Board reporting**",
        "**2026-01-05**: “We open in York”",
        "\"company no. 01234567\" <https://example.com/terms.pdf>",
    ];
    assert_says(&documents, &present, &["GB111222333"]);
}

#[tokio::test]
async fn a_script_built_page_gives_what_its_source_holds_and_a_warning() {
    let shell = r#"<div id=root></div><script src=/app.js></script>
        <script type="application/json">{"cards":[{"title":"Payroll Plus","description":"Pays your staff on time."}]}</script>"#;
    let bundle = r#"var q=/"/;x=[{title:"Ledger Lite",description:"Books for sole traders."},{name:"MuiButton"}]"#;
    let site =
        Site::at("example.com").page("/", shell).response("/app.js", ([("content-type", "text/javascript")], bundle));
    let (stage, site) = tokio::join!(Stage::new(), site.start());
    let run = survey_as(&stage, &[&site], &[], json!({})).await;

    assert_says(&run["receipt"]["warnings"].to_string(), &["built by JavaScript"], &[]);
    assert_says(
        &stage.document(OFFER).await,
        &["\"title: Payroll Plus\"", "**Ledger Lite**: Books for"],
        &["MuiButton"],
    );
}

#[tokio::test]
async fn a_legal_page_that_robots_txt_closes_could_not_be_checked() {
    let site = northwind(&[]).response("/robots.txt", "User-agent: *\nDisallow: /legal");
    let document = surveyed(site, NAME).await.document(LEGAL).await;

    let unchecked =
        ["Company number could not be checked", "`https://example.com/legal` could not be checked: robots.txt"];
    assert_says(&section(&document, "Not found"), &unchecked, &["- Company number\n"]);
    assert_says(&document, &[], &["01234567"]);
}

#[tokio::test]
async fn an_unlinked_imprint_in_another_charset_is_found_behind_a_redirect_to_www() {
    let imprint =
        b"<h1>Impressum</h1><p>M\xfcller Bau GmbH<br>Gesch\xe4ftsf\xfchrer: J\xf6rg M\xfcller, Anna Wei\xdf</p>
                    <h2>Hosting</h2><p>Serverweg 1<br>10115 Berlin</p>";
    let www = Site::at("www.example.com")
        .page("/", "<html lang=de><h1>Wir bauen Ihr Haus</h1>")
        .response("/impressum.html", ([("content-type", "text/html; charset=iso-8859-1")], &imprint[..]));
    let bare = Site::at("example.com").redirect("/", "https://www.example.com/");
    let (stage, www, bare) = tokio::join!(Stage::new(), www.start(), bare.start());
    survey_as(&stage, &[&www, &bare], &[], json!({ "legalName": "Müller Bau GmbH" })).await;

    let officers = ["| Geschäftsführer | Jörg Müller", "| Geschäftsführer | Anna Weiß"];
    assert_says(&body(&stage.document(LEGAL).await), &officers, &["10115"]);
}

#[tokio::test]
async fn hidden_lines_denials_and_the_footer_are_not_taken_for_the_offer() {
    let home = r#"<main><h2>About us</h2><p>Northwind Advisory was founded in 2009 by Mara Oakes.</p>
        <p>We are not ISO 9001 certified. We are regulated by RICS.</p><h3>Mara Oakes</h3><p>Managing Director</p>
        <h2>Services</h2><p style="display: none">Secret plan costs £1 per month.</p>
        <h3>Level 3 survey</h3><p><del>£900</del> £750 + VAT</p></main>
        <footer>© 2026 Northwind Advisory Ltd, trading as Northwind Surveys. Established 2011.</footer>"#;
    let stage = surveyed(Site::at("example.com").page("/", home), NAME).await;

    assert_says(
        &stage.document(OFFER).await,
        &["| Level 3 survey | £750 + VAT"],
        &["Secret plan", "£900", "2026 North"],
    );
    let market = stage.document("market-position-and-competitors").await;
    assert_says(&section(&market, "Credentials that it claims"), &["regulated by RICS"], &["ISO 9001"]);
    assert_says(&market, &["Competitors could not be checked: no search provider is configured."], &["Web search"]);
    let legal = ["| Founder; Managing Director | Mara Oakes", "| Trading name | Northwind Surveys"];
    assert_says(&stage.document(LEGAL).await, &legal, &[]);
    assert_says(&stage.document("brain").await, &["| Founded | 2009 (disputed: see the synthesis)"], &[]);
}

/// A one-page PDF with one line of text.
fn pdf(line: &str) -> String {
    let stream = format!("BT /F 12 Tf 20 700 Td ({line}) Tj ET");
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".to_owned(),
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>".to_owned(),
        format!("<</Length {}>>\nstream\n{stream}\nendstream", stream.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".to_owned(),
    ];
    let (mut file, mut index) = ("%PDF-1.4\n".to_owned(), "xref\n0 6\n0000000000 65535 f \n".to_owned());
    for (number, object) in objects.iter().enumerate() {
        index += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{} 0 obj\n{object}\nendobj\n", number + 1);
    }
    format!("{file}{index}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{}\n%%EOF", file.len())
}
