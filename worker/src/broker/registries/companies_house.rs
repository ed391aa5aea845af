//! The UK's Companies House: profiles, officers and people with significant control.

use std::time::Duration;

use chrono::Utc;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde::Deserialize;
use serde_json::Value;

use super::{MAX_MATCHES, Reading, Records, path_safe};
use crate::broker::Broker;
use crate::broker::pace::Rate;
use crate::broker::provider::{Provider, Reply, endpoint, header, required};
use crate::channel::{Fact, Unchecked};

const API: &str = "https://api.company-information.service.gov.uk";
const PROVIDER: Provider = Provider {
    meanings: &[(401, "it refused the key")],
    pause: until_window_resets,
    ..Provider::new("Companies House", Rate::new(600, 300))
};
const PAGE_SIZE: &str = "100";
const MAX_PAGES: usize = 30;

const ADDRESS: [&str; 9] = [
    "care_of",
    "po_box",
    "premises",
    "address_line_1",
    "address_line_2",
    "locality",
    "region",
    "postal_code",
    "country",
];
const MATCH: [(Fact, &str); 7] = [
    (Fact::Name, "title"),
    (Fact::Number, "company_number"),
    (Fact::Status, "company_status"),
    (Fact::LegalForm, "company_type"),
    (Fact::Since, "date_of_creation"),
    (Fact::Until, "date_of_cessation"),
    (Fact::Address, "address_snippet"),
];
const PROFILE: [(Fact, &str); 10] = [
    (Fact::Name, "company_name"),
    (Fact::Number, "company_number"),
    (Fact::Status, "company_status"),
    (Fact::LegalForm, "type"),
    (Fact::Jurisdiction, "jurisdiction"),
    (Fact::Since, "date_of_creation"),
    (Fact::Until, "date_of_cessation"),
    (Fact::Industry, "sic_codes"),
    (Fact::FormerName, "previous_company_names.name"),
    (Fact::LastAccounts, "accounts.last_accounts.made_up_to"),
];
// A person's address, nationality and month of birth are public too, but a brief has no use for them.
const OFFICER: [(Fact, &str); 3] = [(Fact::Name, "name"), (Fact::Role, "officer_role"), (Fact::Since, "appointed_on")];
const CONTROLLER: [(Fact, &str); 4] = [
    (Fact::Name, "name"),
    (Fact::Role, "natures_of_control"),
    (Fact::Since, "notified_on"),
    (Fact::Number, "identification.registration_number"),
];

#[derive(Deserialize)]
struct Page {
    #[serde(default)]
    items: Vec<Value>,
    total_results: usize,
}

impl Broker<'_> {
    pub(super) async fn companies_house_by_name(&self, name: &str) -> Records {
        let query = [("q", name), ("items_per_page", &MAX_MATCHES.to_string())];
        let reply = required(self.companies_house("/search/companies", &query).await?)?;
        let (page, source) = (reply.json::<Page>()?, self.add_source(&reply));
        page.items.iter().map(|item| Reading::of(item, source).fields(&MATCH).finish()).collect()
    }

    pub(super) async fn companies_house_profile(&self, number: &str) -> Records {
        let Some(number) = padded(number) else { return Ok(Vec::new()) };
        let Some(reply) = self.companies_house(&format!("/company/{number}"), &[]).await? else {
            return Ok(Vec::new());
        };
        let profile = reply.json()?;
        let reading = Reading::of(&profile, self.add_source(&reply)).fields(&PROFILE);
        Ok(vec![reading.address("registered_office_address", &ADDRESS).finish()?])
    }

    pub(super) async fn companies_house_officers(&self, number: &str) -> Records {
        self.companies_house_people(number, "officers", &OFFICER).await
    }

    pub(super) async fn companies_house_control(&self, number: &str) -> Records {
        self.companies_house_people(number, "persons-with-significant-control", &CONTROLLER).await
    }

    /// Reads every page, because past and present people are listed together and a page may be shorter than asked.
    async fn companies_house_people(&self, number: &str, list: &str, fields: &[(Fact, &str)]) -> Records {
        let Some(number) = padded(number) else { return Ok(Vec::new()) };
        let (path, mut records, mut seen) = (format!("/company/{number}/{list}"), Vec::new(), 0);
        for _ in 0..MAX_PAGES {
            let query = [("items_per_page", PAGE_SIZE), ("start_index", &seen.to_string())];
            let reply = match self.companies_house(&path, &query).await? {
                None if seen == 0 => return Ok(records),
                reply => required(reply)?,
            };
            let (page, source) = (reply.json::<Page>()?, self.add_source(&reply));
            // Someone whose details are protected by law is listed without a name.
            let current = page.items.iter().filter(|person| is_current(person));
            records.extend(current.filter_map(|person| Reading::of(person, source).fields(fields).finish().ok()));
            seen += page.items.len();
            if page.items.is_empty() || seen >= page.total_results {
                return Ok(records);
            }
        }
        Err(Unchecked(format!("its list has more than {seen} entries")))
    }

    async fn companies_house(&self, path: &str, query: &[(&str, &str)]) -> Result<Option<Reply>, Unchecked> {
        let key = self.outside.config.companies_house_key.as_deref().unwrap_or_default();
        let url = endpoint(&format!("{API}{path}"), query);
        self.request_json(&PROVIDER, url, |client, url| client.get(url).basic_auth(key, Some(""))).await
    }
}

fn is_current(person: &Value) -> bool {
    person["resigned_on"].is_null() && person["ceased_on"].is_null() && person["ceased"] != true
}

/// `1234567` is `01234567`, and `SC1234` is `SC001234`.
fn padded(number: &str) -> Option<String> {
    let number = path_safe(number)?;
    let (prefix, digits) = number.split_at(number.find(|c: char| c.is_ascii_digit())?);
    Some(format!("{prefix}{digits:0>width$}", width = 8_usize.saturating_sub(prefix.len())))
}

/// Its 429 names the end of the five-minute window, in seconds since 1970.
fn until_window_resets(status: StatusCode, headers: &HeaderMap) -> Option<Duration> {
    let reset: u64 = header(headers, "x-ratelimit-reset")?.parse().ok()?;
    let seconds = reset.checked_sub(Utc::now().timestamp().cast_unsigned())?;
    (status == StatusCode::TOO_MANY_REQUESTS).then_some(Duration::from_secs(seconds.saturating_add(1)))
}
