//! The SEC's EDGAR: companies that file in the United States.

use std::collections::HashMap;
use std::time::Duration;

use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Reading, Records};
use crate::broker::Broker;
use crate::broker::pace::Rate;
use crate::broker::provider::{Provider, endpoint, required};
use crate::channel::Fact;

const PROVIDER: Provider = Provider {
    meanings: &[(403, "it refused the worker's contact or its rate")],
    // The SEC lets a client back in ten minutes after it has slowed down.
    pause: |status, _| (status == StatusCode::TOO_MANY_REQUESTS).then_some(Duration::from_mins(10)),
    ..Provider::new("SEC EDGAR", Rate::new(10, 1))
};
const MAX_FILERS: usize = 3;
const LEGAL_FORMS: [&str; 12] =
    ["inc", "incorporated", "corp", "corporation", "co", "company", "ltd", "limited", "llc", "lp", "plc", "the"];

const FILER: [(Fact, &str); 11] = [
    (Fact::Name, "name"),
    (Fact::Cik, "cik"),
    (Fact::Lei, "lei"),
    (Fact::TaxNumber, "ein"),
    (Fact::Jurisdiction, "stateOfIncorporation"),
    (Fact::Industry, "sicDescription"),
    (Fact::Ticker, "tickers"),
    (Fact::Exchange, "exchanges"),
    (Fact::Website, "website"),
    (Fact::Phone, "phone"),
    (Fact::FormerName, "formerNames.name"),
];

/// Every company with a ticker, under its rank.
pub type Filers = HashMap<String, Filer>;

#[derive(Deserialize)]
pub struct Filer {
    cik_str: u64,
    title: String,
}

impl Broker<'_> {
    pub(super) async fn edgar_by_name(&self, name: &str) -> Records {
        let wanted = words(name);
        let filers = self.outside.directories.edgar_filers.get(async {
            required(self.get_json(&PROVIDER, endpoint("https://www.sec.gov/files/company_tickers.json", &[])).await?)?
                .json()
        });
        let filers = filers.await?;
        let matches = filers.values().map(|filer| (words(&filer.title), filer.cik_str));
        let matches = matches.filter(|(title, _)| !wanted.is_empty() && title.starts_with(&wanted));
        // The closest first. A company with several tickers is listed once for each.
        let mut matches: Vec<(usize, u64)> = matches.map(|(title, cik)| (title.len(), cik)).collect();
        matches.sort_unstable();
        matches.dedup();
        let mut records = Vec::new();
        for (_, cik) in matches.into_iter().take(MAX_FILERS) {
            records.extend(self.edgar_by_cik(&cik.to_string()).await?);
        }
        Ok(records)
    }

    pub(super) async fn edgar_by_cik(&self, cik: &str) -> Records {
        let Ok(cik) = cik.trim().parse::<u32>() else { return Ok(Vec::new()) };
        let url = endpoint(&format!("https://data.sec.gov/submissions/CIK{cik:010}.json"), &[]);
        let Some(reply) = self.get_json(&PROVIDER, url).await? else { return Ok(Vec::new()) };
        // The list of filings can be megabytes long, and is not read.
        let parts = reply.json::<HashMap<String, Box<RawValue>>>()?.into_iter().filter(|(key, _)| key != "filings");
        let filer: Value = parts.filter_map(|(key, raw)| Some((key, raw.get().parse::<Value>().ok()?))).collect();
        let reading = Reading::of(&filer, self.add_source(&reply)).fields(&FILER);
        let address = ["street1", "street2", "city", "stateOrCountryDescription", "zipCode"];
        let mut record = reading.address("addresses.business", &address).finish()?;
        // A filer without an employer number has nine zeros.
        record.fields.retain(|field| field.value != "000000000");
        Ok(vec![record])
    }
}

fn words(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
    words.filter(|word| !word.is_empty() && !LEGAL_FORMS.contains(&word.as_str())).collect()
}
