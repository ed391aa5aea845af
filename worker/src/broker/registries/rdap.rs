//! Domain registrations over RDAP (RFC 9082 and 9083), at the server that IANA names for the ending (RFC 9224).

use serde::Deserialize;
use serde_json::Value;
use url::{Host, Url};

use super::{Reading, Records};
use crate::broker::Broker;
use crate::broker::egress::ChosenBy;
use crate::broker::pace::Rate;
use crate::broker::provider::{Provider, endpoint, required, unexpected_reply};
use crate::channel::{Fact, Unchecked};

const IANA: Provider = Provider::new("IANA", Rate::new(1, 1));
/// Its address comes from a download, so it is guarded like any page.
const SERVER: Provider = Provider { chosen_by: ChosenBy::Anyone, ..Provider::new("RDAP", Rate::new(2, 1)) };

const DOMAIN: [(Fact, &str); 3] =
    [(Fact::Name, "ldhName"), (Fact::Status, "status"), (Fact::NameServer, "nameservers.ldhName")];
/// What registrars write in place of a registrant.
const REDACTED: [&str; 6] = ["redacted", "privacy", "not disclosed", "withheld", "proxy", "protected"];

#[derive(Deserialize)]
pub struct Servers {
    /// Endings, and the base URLs that serve them.
    services: Vec<(Vec<String>, Vec<String>)>,
}

impl Servers {
    /// The longest ending wins, and https is preferred.
    fn base_url(&self, domain: &str) -> Option<&str> {
        let endings = self.services.iter().flat_map(|(endings, urls)| endings.iter().map(move |ending| (ending, urls)));
        let endings = endings.filter(|(ending, _)| domain.ends_with(&format!(".{ending}")));
        let (_, urls) = endings.max_by_key(|(ending, _)| ending.len())?;
        urls.iter().find(|url| url.starts_with("https:")).or(urls.first()).map(|url| url.trim_end_matches('/'))
    }
}

impl Broker<'_> {
    pub(super) async fn rdap(&self, domain: &str) -> Records {
        let Ok(Host::Domain(domain)) = Host::parse(domain) else { return Ok(Vec::new()) };
        let servers = self.outside.directories.rdap_servers.get(async {
            required(self.get_json(&IANA, endpoint("https://data.iana.org/rdap/dns.json", &[])).await?)?.json()
        });
        let servers = servers.await?;
        let no_server = || Unchecked("the registry of this domain's ending has no RDAP service".to_owned());
        let base = servers.base_url(&domain).ok_or_else(no_server)?;
        let url = Url::parse(&format!("{base}/domain/{domain}")).map_err(|_| unexpected_reply())?;
        let Some(reply) = self.get_json(&SERVER, url).await? else { return Ok(Vec::new()) };

        let registration: Value = reply.json()?;
        let mut reading = Reading::of(&registration, self.add_source(&reply)).fields(&DOMAIN);
        for (fact, action) in [(Fact::Since, "registration"), (Fact::Until, "expiration")] {
            let event = items(&registration["events"]).find(|event| event["eventAction"] == action);
            if let Some(date) = event.and_then(|event| event["eventDate"].as_str()) {
                reading.add(fact, action, date.to_owned());
            }
        }
        for (fact, role) in [(Fact::Registrar, "registrar"), (Fact::Registrant, "registrant")] {
            let entity = items(&registration["entities"]).find(|entity| items(&entity["roles"]).any(|own| own == role));
            if let Some(name) = entity.and_then(disclosed_name) {
                reading.add(fact, role, name.to_owned());
            }
        }
        Ok(vec![reading.finish()?])
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A jCard is `["vcard", [[property, parameters, type, value], …]]`.
fn disclosed_name(entity: &Value) -> Option<&str> {
    let property = |name: &str| items(&entity["vcardArray"][1]).find(|property| property[0] == name)?[3].as_str();
    let disclosed = |name: &&str| !name.is_empty() && !REDACTED.iter().any(|word| name.to_lowercase().contains(word));
    property("org").filter(disclosed).or_else(|| property("fn").filter(disclosed))
}
