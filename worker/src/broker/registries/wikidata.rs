//! Wikidata, through its Action API: a search, the items that it finds, and the labels of the items that they name.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Reading, Records};
use crate::broker::Broker;
use crate::broker::pace::Rate;
use crate::broker::provider::{Provider, Reply, endpoint, required};
use crate::channel::{Fact, Unchecked};

const MAX_ITEMS: &str = "5";
/// The most that `wbgetentities` takes at once.
const MAX_LABELS: usize = 50;
/// `mul` is the label for all languages, which many names of firms and people have in place of an English one.
const LANGUAGES: [&str; 2] = ["en", "mul"];

const PROPERTIES: [(Fact, &str, &str); 18] = [
    (Fact::Website, "P856", "official website"),
    (Fact::OtherName, "P1448", "official name"),
    (Fact::Lei, "P1278", "Legal Entity Identifier"),
    (Fact::Cik, "P5531", "Central Index Key"),
    (Fact::Number, "P2622", "Companies House company ID"),
    (Fact::Number, "P1616", "SIREN number"),
    (Fact::Number, "P3220", "KvK company ID"),
    (Fact::Number, "P3549", "Australian Company Number"),
    (Fact::TaxNumber, "P3608", "EU VAT number"),
    (Fact::Country, "P17", "country"),
    (Fact::LegalForm, "P1454", "legal form"),
    (Fact::Since, "P571", "inception"),
    (Fact::Until, "P576", "dissolved"),
    (Fact::Industry, "P452", "industry"),
    (Fact::Employees, "P1128", "employees"),
    (Fact::Founder, "P112", "founded by"),
    (Fact::ChiefExecutive, "P169", "chief executive officer"),
    (Fact::Parent, "P749", "parent organization"),
];

/// It comes with HTTP 200.
#[derive(Deserialize)]
struct Failure {
    error: Value,
}

#[derive(Deserialize)]
struct Matches {
    search: Vec<Match>,
}

#[derive(Deserialize)]
struct Match {
    id: String,
    label: Option<String>,
}

#[derive(Deserialize)]
struct Items {
    entities: HashMap<String, Item>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(default)]
    labels: Value,
    #[serde(default)]
    aliases: Value,
    #[serde(default)]
    descriptions: Value,
    /// An item can have thousands of statements. Only those of [`PROPERTIES`] are parsed.
    #[serde(default)]
    claims: HashMap<String, Box<RawValue>>,
}

impl Item {
    fn label(&self) -> Option<&str> {
        LANGUAGES.iter().find_map(|language| self.labels[language]["value"].as_str())
    }

    /// What holds now: the statements of the best rank that have no end time.
    fn values(&self, property: &str) -> Vec<Value> {
        let statements = self.claims.get(property).and_then(|raw| serde_json::from_str(raw.get()).ok());
        let mut statements: Vec<Value> = statements.unwrap_or_default();
        statements.retain(|statement| statement["qualifiers"]["P582"].is_null());
        let preferred = statements.iter().any(|statement| statement["rank"] == "preferred");
        statements.retain(|statement| statement["rank"] == if preferred { "preferred" } else { "normal" });
        statements.iter().map(|statement| statement["mainsnak"]["datavalue"]["value"].clone()).collect()
    }
}

impl Broker<'_> {
    pub(super) async fn wikidata_by_name(&self, name: &str) -> Records {
        let query = [("action", "wbsearchentities"), ("search", name), ("language", "en"), ("limit", MAX_ITEMS)];
        let matches = self.wikidata(&query).await?.json::<Matches>()?.search;
        if matches.is_empty() {
            return Ok(Vec::new());
        }
        let ids: Vec<&str> = matches.iter().map(|found| found.id.as_str()).collect();
        let reply = self.wikidata_items(&ids, "labels|aliases|descriptions|claims").await?;
        let (items, source) = (reply.json::<Items>()?.entities, self.add_source(&reply));
        let items: Vec<_> = matches.iter().filter_map(|found| Some((found, items.get(&found.id)?))).collect();
        let labels = self.wikidata_labels(items.iter().map(|(_, item)| *item).collect()).await?;

        let record = |(found, item): &(&Match, &Item)| {
            let mut reading = Reading::of(&Value::Null, source);
            reading.add(Fact::Name, "label", item.label().or(found.label.as_deref())?.to_owned());
            for (fact, name, terms) in
                [(Fact::OtherName, "alias", &item.aliases), (Fact::Description, "description", &item.descriptions)]
            {
                let texts = LANGUAGES.iter().flat_map(|language| super::texts(&terms[language], "value"));
                texts.for_each(|text| reading.add(fact, name, text));
            }
            for (fact, property, name) in PROPERTIES {
                for text in item.values(property).iter().filter_map(|value| text(value, &labels)) {
                    reading.add(fact, &format!("{name} ({property})"), text);
                }
            }
            Some(reading.record)
        };
        Ok(items.iter().filter_map(record).collect())
    }

    async fn wikidata_labels(&self, items: Vec<&Item>) -> Result<HashMap<String, Item>, Unchecked> {
        let values: Vec<Value> = items
            .iter()
            .flat_map(|item| PROPERTIES.iter().flat_map(|(_, property, _)| item.values(property)))
            .collect();
        // In order, so that the best match keeps its labels if there are too many.
        let mut seen = BTreeSet::new();
        let ids = values.iter().filter_map(|value| value["id"].as_str()).filter(|id| seen.insert(*id));
        let ids: Vec<&str> = ids.take(MAX_LABELS).collect();
        if ids.is_empty() {
            return Ok(HashMap::new());
        }
        Ok(self.wikidata_items(&ids, "labels").await?.json::<Items>()?.entities)
    }

    async fn wikidata_items(&self, ids: &[&str], parts: &str) -> Result<Reply, Unchecked> {
        let (ids, languages) = (ids.join("|"), LANGUAGES.join("|"));
        self.wikidata(&[("action", "wbgetentities"), ("ids", &ids), ("props", parts), ("languages", &languages)]).await
    }

    async fn wikidata(&self, query: &[(&str, &str)]) -> Result<Reply, Unchecked> {
        let per_minute = if self.outside.config.contact.is_some() { 200 } else { 10 };
        let provider = Provider {
            // Wikimedia asks for at least five seconds where it names no time.
            pause: |status, _| (status == StatusCode::TOO_MANY_REQUESTS).then_some(Duration::from_secs(5)),
            ..Provider::new("Wikidata", Rate::new(per_minute, 60))
        };
        let url = endpoint("https://www.wikidata.org/w/api.php?format=json", query);
        let reply = required(self.get_json(&provider, url).await?)?;
        match reply.json() {
            Ok(Failure { error }) => {
                Err(Unchecked(format!("it answered with the error {:.60}", error["code"].to_string())))
            }
            Err(_) => Ok(reply),
        }
    }
}

/// A statement's value in words: a string, a name, an amount, another item's label, or a date.
fn text(value: &Value, labels: &HashMap<String, Item>) -> Option<String> {
    if let Some(time) = value["time"].as_str() {
        // `+2011-00-00T00:00:00Z` with a precision of 9 is the year 2011. Anything coarser is no date.
        let length = match value["precision"].as_u64()? {
            0..=8 => return None,
            9 => "2011".len(),
            10 => "2011-07".len(),
            _ => "2011-07-25".len(),
        };
        return time.strip_prefix('+')?.get(..length).map(str::to_owned);
    }
    let label = || labels.get(value["id"].as_str()?)?.label();
    let amount = || value["amount"].as_str()?.strip_prefix('+');
    value.as_str().or(value["text"].as_str()).or_else(amount).or_else(label).map(str::to_owned)
}
