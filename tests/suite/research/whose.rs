//! Numbers, addresses and pages count only when they are this business's.

use serde_json::json;

use super::{LEGAL, SYNTHESIS, assert_says, body, section, survey_as, surveyed};
use crate::stand_ins::{Site, search};
use crate::worker::Stage;

fn with_legal_page(html: &str) -> Site {
    Site::at("example.com").page("/", "<h1>Welcome</h1><a href=/legal>Legal notice</a>").page("/legal", html)
}

#[tokio::test]
async fn a_sister_firm_a_payment_provider_and_a_regulator_keep_their_numbers() {
    let legal = "<h1>Legal notice</h1>
        <p>Our sister company, Northwind Capital Ltd, is registered in England and Wales under number 08880001.</p>
        <p>Northwind Advisory Ltd, a subsidiary of Windrose Holdings Ltd (company no. 08880002), is registered in
           England and Wales, company no. 01234567. Our VAT number is GB 980 7806 84.</p>
        <p>Registered office: 4 Wharf Street, Leeds LS2 7EQ</p>
        <p>We are regulated by the Harbour Conduct Authority (company number 08880003), 12 Quay Road, London E14 9ZZ.</p>
        <p>In Germany we work through Northwind Advisory GmbH, HRB 88804.</p>
        <h2>Payments</h2><p>Company number: 08880005<br>9 Mint Lane, Bath BA1 1ZZ<br>help@cardly.example</p>";
    let stage = surveyed(with_legal_page(legal), "Northwind Advisory Ltd").await;

    assert_says(
        &body(&stage.document(LEGAL).await),
        &["01234567", "GB 980 7806 84", "4 Wharf Street, Leeds LS2 7EQ"],
        &["check digits"],
    );
    assert_says(&stage.documents().await, &[], &["0888000", "88804", "E14 9ZZ", "BA1 1ZZ", "cardly"]);
    assert_eq!(section(&stage.document(SYNTHESIS).await, "Inconsistencies"), "None found.");
}

#[tokio::test]
async fn each_countrys_numbers_and_addresses_are_read() {
    let lines = [
        (
            "Registered in Ireland, No. 654321. VAT: IE6433435F",
            "12 Dame Street, Dublin 2, D02 XY45",
            &["654321", "IE6433435F"][..],
        ),
        (
            "Amtsgericht Köln, HRB 90210<br>USt-IdNr. gemäß § 27a UStG:<br>DE136695976",
            "Große Mühlenstraße 7<br>50667 Köln",
            &["HRB 90210", "DE136695976"],
        ),
        (
            "SIRET : 732 829 320 00074 — TVA : FR40303265045",
            "8 rue des Écoles, 75005 Paris",
            &["732 829 320 00074", "FR40303265045"],
        ),
        (
            "KvK-nummer: 34567890 | Btw: NL004495445B01",
            "Keizersgracht 12, 1015 CN Amsterdam",
            &["34567890", "NL004495445B01"],
        ),
        ("UID: CHE-100.155.212", "Seestrasse 3, 8002 Zürich", &["CHE-100.155.212"]),
        ("EIN: 12-3456781", "500 Oak Ave, Austin, TX 78701", &["12-3456781"]),
        ("GST/HST number: 123456782 RT0001", "90 King Street, Toronto, ON M5H 1J9", &["123456782 RT0001"]),
        (
            "ABN 51 824 753 556, ACN 004 085 616",
            "Level 2, 10 Pitt Street, Sydney NSW 2000",
            &["51 824 753 556", "004 085 616"],
        ),
        (
            "NZBN: 9429000000000. GST number 49-091-850",
            "7 Queen Street, Auckland 1010",
            &["9429000000000", "49-091-850"],
        ),
        ("P.IVA 00743110157", "Via Roma 5, 20121 Milano", &["00743110157"]),
    ];
    // A document holds only so many addresses, so the countries take turns.
    for group in lines.chunks(5) {
        let html: String =
            group.iter().map(|(numbers, address, _)| format!("<p>{address}</p><p>{numbers}</p>")).collect();
        let stage = surveyed(with_legal_page(&html), "Northwind Advisory Ltd").await;
        let stated = section(&stage.document(LEGAL).await, "What the site states");
        for (_, address, numbers) in group {
            assert_says(&stated, numbers, &["check digits"]);
            assert_says(&stated, &[&format!("| {}[^", address.replace("<br>", ", "))], &[]);
        }
    }
}

#[tokio::test]
async fn a_number_without_its_label_is_not_guessed_and_a_mistyped_one_is_flagged() {
    let legal = "<p>Call 01134960 or quote order 07654321. Company number: to follow.</p><p>VAT no. GB980780685</p>";
    let document = surveyed(with_legal_page(legal), "Northwind Advisory Ltd").await.document(LEGAL).await;

    assert_says(&document, &["GB980780685 (as published; its check digits do not add up)"], &["01134960", "07654321"]);
    assert_says(&section(&document, "Not found"), &["- Company number\n"], &["VAT"]);
}

#[tokio::test]
async fn a_business_named_with_a_common_word_gets_only_the_pages_that_are_tied_to_it() {
    let article = |text: &str| format!("<title>News</title><p>{text}</p>");
    let press = Site::at("press.example")
        .page("/fruit", article("Apricot harvests doubled this year, and Apricot growers in Kent are delighted."))
        .page("/namesake", article("The bakery chain Golden Apricot Ltd has closed all of its shops in Devon."))
        .page("/by-name", article("The Leeds studio Apricot Limited has won a prize for its furniture."))
        .page(
            "/by-domain",
            article("Apricot, at <a href='https://example.com/'>its site</a>, competes with Quince Works and Medlar."),
        );
    let hits = ["fruit", "namesake", "by-name", "by-domain"].map(|path| format!("https://press.example/{path}"));
    let site = Site::at("example.com").page("/", "<h1>Furniture made to last</h1>");
    let hits = hits.each_ref().map(String::as_str);
    let (stage, site, press, searxng) = tokio::join!(Stage::new(), site.start(), press.start(), search::searxng(&hits));

    survey_as(
        &stage,
        &[&site, &press],
        &[("SASHA_SEARXNG_URL", &searxng.origin)],
        json!({ "legalName": "Apricot Ltd" }),
    )
    .await;

    assert_says(&stage.documents().await, &["has won a prize"], &["harvests", "bakery", "/fruit", "/namesake"]);
    assert_says(
        &section(&stage.document("market-position-and-competitors").await, "Competitors"),
        &["Quince Works"],
        &[],
    );
}
