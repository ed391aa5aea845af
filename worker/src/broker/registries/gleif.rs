//! GLEIF, the register of legal entity identifiers and of who consolidates whom.

use serde::Deserialize;
use serde_json::Value;

use super::{MAX_MATCHES, Reading, Records, path_safe};
use crate::broker::Broker;
use crate::broker::pace::Rate;
use crate::broker::provider::{Provider, endpoint, required};
use crate::channel::{Fact, SourceId};

const API: &str = "https://api.gleif.org/api/v1/lei-records";
const PROVIDER: Provider = Provider::new("GLEIF", Rate::new(60, 60));

const ENTITY: [(Fact, &str); 8] = [
    (Fact::Name, "entity.legalName.name"),
    (Fact::Lei, "lei"),
    (Fact::Number, "entity.registeredAs"),
    (Fact::Country, "entity.legalAddress.country"),
    (Fact::Jurisdiction, "entity.jurisdiction"),
    (Fact::Status, "entity.status"),
    (Fact::Since, "entity.creationDate"),
    (Fact::Until, "entity.expiration.date"),
];

/// A JSON:API document.
#[derive(Deserialize)]
struct Document<T> {
    data: T,
}

#[derive(Deserialize)]
struct Resource {
    attributes: Value,
}

impl Broker<'_> {
    pub(super) async fn gleif_filter(&self, field: &str, value: &str) -> Records {
        // In a filter a comma means "or", which would match every firm that ends in ", Inc."
        let value = value.replace(',', "");
        let query = [(&*format!("filter[{field}]"), value.as_str()), ("page[size]", &MAX_MATCHES.to_string())];
        let reply = required(self.get_json(&PROVIDER, endpoint(API, &query)).await?)?;
        let (list, source) = (reply.json::<Document<Vec<Resource>>>()?, self.add_source(&reply));
        list.data.iter().map(|resource| entity(&resource.attributes, source).finish()).collect()
    }

    pub(super) async fn gleif_parents(&self, lei: &str) -> Records {
        let Some(lei) = path_safe(lei) else { return Ok(Vec::new()) };
        let mut parents = Vec::new();
        for relation in ["direct-parent", "ultimate-parent"] {
            let url = endpoint(&format!("{API}/{lei}/{relation}"), &[]);
            let Some(reply) = self.get_json(&PROVIDER, url).await? else { continue };
            let parent = reply.json::<Document<Resource>>()?.data;
            let mut reading = entity(&parent.attributes, self.add_source(&reply));
            reading.add(Fact::Role, "relationship", relation.to_owned());
            parents.push(reading.finish()?);
        }
        Ok(parents)
    }
}

fn entity(attributes: &Value, source: SourceId) -> Reading<'_> {
    let reading = Reading::of(attributes, source).fields(&ENTITY);
    let mut reading = reading.address("entity.legalAddress", &["addressLines", "city", "postalCode", "country"]);
    for other in attributes["entity"]["otherNames"].as_array().into_iter().flatten() {
        let fact = if other["type"] == "PREVIOUS_LEGAL_NAME" { Fact::FormerName } else { Fact::OtherName };
        if let Some(name) = other["name"].as_str() {
            reading.add(fact, "entity.otherNames.name", name.to_owned());
        }
    }
    reading
}
