//! Public registries. Each reply becomes a source, and its fields become records that point at it.

mod companies_house;
mod edgar;
mod gleif;
mod rdap;
mod wikidata;

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::provider::{Reply, unexpected_reply};
use super::sources::Source;
use super::{Broker, Outside};
use crate::channel::{Fact, Field, Lookup, Record, Registry, SourceId, Unchecked};

pub const MAX_LOOKUPS: u32 = 40;
/// How many matches of a name are looked at.
const MAX_MATCHES: usize = 10;
const MAX_NAME_CHARS: usize = 200;
const DIRECTORY_LIFE: Duration = Duration::from_secs(24 * 3600);

type Records = Result<Vec<Record>, Unchecked>;

impl Outside {
    pub fn registries(&self) -> Vec<Registry> {
        let offered = [
            (Registry::CompaniesHouse, self.config.companies_house_key.is_some()),
            (Registry::Gleif, true),
            // The SEC's terms ask every automated client for a contact.
            (Registry::Edgar, self.config.contact.is_some()),
            (Registry::Wikidata, true),
            (Registry::Rdap, true),
        ];
        offered.into_iter().filter_map(|(registry, offered)| offered.then_some(registry)).collect()
    }
}

impl Broker<'_> {
    pub async fn look_up(&self, lookup: Lookup) -> Records {
        let registry = lookup.registry();
        if !self.outside.registries().contains(&registry) {
            return Err(Unchecked("this worker is not set up for it".to_owned()));
        }
        let records = async {
            match &lookup {
                Lookup::CompaniesHouseByName(name) => self.companies_house_by_name(&short(name)).await,
                Lookup::CompaniesHouseProfile(number) => self.companies_house_profile(number).await,
                Lookup::CompaniesHouseOfficers(number) => self.companies_house_officers(number).await,
                Lookup::CompaniesHouseControl(number) => self.companies_house_control(number).await,
                Lookup::GleifByNumber(number) => self.gleif_filter("entity.registeredAs", &short(number)).await,
                Lookup::GleifByName(name) => self.gleif_filter("entity.legalName", &short(name)).await,
                Lookup::GleifParents(lei) => self.gleif_parents(lei).await,
                Lookup::EdgarByName(name) => self.edgar_by_name(name).await,
                Lookup::EdgarByCik(cik) => self.edgar_by_cik(cik).await,
                Lookup::WikidataByName(name) => self.wikidata_by_name(&short(name)).await,
                Lookup::Rdap(domain) => self.rdap(domain).await,
            }
        };
        let records = self.within_limits(&self.lookups, records).await;
        records.inspect_err(|reason| tracing::info!(registry = registry.name(), %reason, "a look-up failed"))
    }

    fn add_source(&self, reply: &Reply) -> SourceId {
        self.sources.add(Source::new(&reply.url, &reply.body))
    }
}

fn short(name: &str) -> String {
    name.trim().chars().take(MAX_NAME_CHARS).collect()
}

/// An identifier that can go into a URL's path as it is. No registry has one with other characters.
fn path_safe(identifier: &str) -> Option<String> {
    let identifier: String = identifier.split_whitespace().collect();
    let safe = (1..=20).contains(&identifier.len()) && identifier.bytes().all(|byte| byte.is_ascii_alphanumeric());
    safe.then(|| identifier.to_ascii_uppercase())
}

/// Lists that change slowly and that every run would otherwise download.
#[derive(Default)]
pub struct Directories {
    rdap_servers: Directory<rdap::Servers>,
    edgar_filers: Directory<edgar::Filers>,
}

struct Directory<T>(tokio::sync::Mutex<Option<(Instant, Arc<T>)>>);

impl<T> Default for Directory<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T> Directory<T> {
    async fn get(&self, download: impl Future<Output = Result<T, Unchecked>>) -> Result<Arc<T>, Unchecked> {
        let mut kept = self.0.lock().await;
        match &*kept {
            Some((since, list)) if since.elapsed() < DIRECTORY_LIFE => Ok(list.clone()),
            _ => Ok(kept.insert((Instant::now(), Arc::new(download.await?))).1.clone()),
        }
    }
}

/// Fills a record from one JSON object of a reply.
struct Reading<'a> {
    object: &'a Value,
    source: SourceId,
    record: Record,
}

impl<'a> Reading<'a> {
    fn of(object: &'a Value, source: SourceId) -> Self {
        Self { object, source, record: Record::default() }
    }

    /// A field for each value at each dotted path.
    fn fields(mut self, paths: &[(Fact, &str)]) -> Self {
        for &(fact, path) in paths {
            for value in texts(self.object, path) {
                self.add(fact, path, value);
            }
        }
        self
    }

    /// One field from the parts of the object at `path`.
    fn address(mut self, path: &str, parts: &[&str]) -> Self {
        let parts: Vec<String> = parts.iter().flat_map(|part| texts(self.object, &format!("{path}.{part}"))).collect();
        if !parts.is_empty() {
            self.add(Fact::Address, path, parts.join(", "));
        }
        self
    }

    fn add(&mut self, fact: Fact, name: &str, value: String) {
        self.record.fields.push(Field { fact, source: self.source, name: name.to_owned(), value });
    }

    /// Every record of every registry has a name, so one without is not what the registry documents.
    fn finish(self) -> Result<Record, Unchecked> {
        if self.record.get(Fact::Name).is_some() { Ok(self.record) } else { Err(unexpected_reply()) }
    }
}

/// The strings and numbers at a dotted path. A list on the way stands for each of its items.
fn texts(value: &Value, path: &str) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(|item| texts(item, path)).collect(),
        Value::Object(object) if !path.is_empty() => {
            let (key, rest) = path.split_once('.').unwrap_or((path, ""));
            object.get(key).map_or_default(|inner| texts(inner, rest))
        }
        Value::String(text) if path.is_empty() && !text.trim().is_empty() => vec![text.trim().to_owned()],
        Value::Number(number) if path.is_empty() => vec![number.to_string()],
        _ => Vec::new(),
    }
}
