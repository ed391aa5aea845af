//! Disagreements are reported with both sides, and other spellings of the same thing are not.

use serde_json::json;

use super::{SYNTHESIS, assert_says, section, survey_as};
use crate::stand_ins::{northwind, registries};
use crate::worker::Stage;

async fn items(stage: &Stage) -> Vec<String> {
    let listed = section(&stage.document(SYNTHESIS).await, "Inconsistencies");
    listed.lines().filter(|line| line.starts_with("- ")).map(str::to_owned).collect()
}

#[tokio::test]
async fn a_wrong_number_a_second_number_and_an_old_price_are_each_one_item() {
    let terms = "<h1>Terms</h1><p>Northwind Advisory Limited, company number 07654321, provides these services.</p>";
    let (stage, site) = tokio::join!(Stage::new(), northwind(&["/terms"]).page("/terms", terms).start());
    let own = "# Prices\n\n| Service | Price |\n|---|---|\n| Cash flow review | £800 |\n| Finance director service | £1800.00 a month |\n";
    stage.ann.write("brains/business/offer-surface.md", own).await;

    let run = survey_as(&stage, &[&site], &[], json!({ "companyNumber": "09999991" })).await;

    let items = items(&stage).await;
    assert_eq!(items.len(), 3, "{items:#?}");
    assert_says(&items[0], &["the owner gave 09999991", "01234567"], &[]);
    assert_says(&items[1], &["01234567", "07654321"], &[]);
    assert_says(&items[2], &["Cash flow review", "offer-surface.md", "£800", "£950"], &[]);
    assert_says(run["summary"].as_str().unwrap(), &["3 inconsistencies"], &[]);
}

#[tokio::test]
async fn a_dropped_zero_and_limited_for_ltd_are_no_inconsistency() {
    let (stage, site, registry) = tokio::join!(Stage::new(), northwind(&[]).start(), registries::companies_house());
    let own = "Northwind Advisory Limited (company no. 1234567) was founded in 2014. A cash flow review is £950.00.";
    stage.ann.write("brains/business/brain.md", own).await;
    let identity = json!({ "legalName": "NORTHWIND ADVISORY LIMITED", "companyNumber": "1234567", "country": "UK" });

    survey_as(&stage, &[&site, &registry], &[("SASHA_COMPANIES_HOUSE_KEY", registries::COMPANIES_HOUSE_KEY)], identity)
        .await;

    assert_eq!(section(&stage.document(SYNTHESIS).await, "Inconsistencies"), "None found.");
}

#[tokio::test]
async fn a_site_that_names_another_operator_is_believed_and_reported() {
    let legal = "<h1>Legal notice</h1><p>Northwind is a trading name of Holt Partners Ltd, company no. 07654321.</p>";
    let site = crate::stand_ins::Site::at("example.com").page("/", "<a href=/legal>Legal</a>").page("/legal", legal);
    let stage = super::surveyed(site, "Northwind Ltd").await;

    assert_says(&super::body(&stage.document(super::LEGAL).await), &["Holt Partners Ltd", "07654321"], &[]);
    let items = items(&stage).await;
    assert_eq!(items.len(), 1, "{items:#?}");
    assert_says(&items[0], &["Legal name", "Northwind Ltd", "Holt Partners Ltd"], &[]);
}

#[tokio::test]
async fn a_second_survey_agrees_with_the_first() {
    let (stage, site) = tokio::join!(Stage::new(), northwind(&[]).start());
    survey_as(&stage, &[&site], &[], json!({})).await;
    let run = survey_as(&stage, &[&site], &[], json!({})).await;

    assert_says(run["summary"].as_str().unwrap(), &["0 inconsistencies"], &[]);
    assert_says(&stage.ann.read("brains/business/_public-context-suggestions.md").await, &[], &["[^"]);
}
