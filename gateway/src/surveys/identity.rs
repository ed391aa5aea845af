//! Who a business is: as a person typed it, and once it has been checked.

use sasha_shared::identity::{Identity, Leader};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

const MAX_LINE_CHARS: usize = 300;
const MAX_WEBSITE_CHARS: usize = 2000;
const MAX_NOTES_CHARS: usize = 1000;
const MAX_LEADERS: usize = 50;

/// Who the business is. Have the owner confirm it first: the run takes it on trust.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct GivenIdentity {
    /// The registered name.
    #[schemars(length(min = 1, max = MAX_LINE_CHARS))]
    pub legal_name: String,
    /// The business's own site. Without a scheme it is read as https.
    #[schemars(length(min = 1, max = MAX_WEBSITE_CHARS))]
    pub website: String,
    /// The name that customers know, if it differs.
    #[schemars(length(max = MAX_LINE_CHARS))]
    pub trading_name: Option<String>,
    /// Its number in the registry, with any leading zeros.
    #[schemars(length(max = MAX_LINE_CHARS))]
    pub company_number: Option<String>,
    /// Where it is registered, such as Companies House.
    #[schemars(length(max = MAX_LINE_CHARS))]
    pub registry: Option<String>,
    #[schemars(length(max = MAX_LINE_CHARS))]
    pub country: Option<String>,
    #[schemars(length(max = MAX_LEADERS))]
    pub leaders: Option<Vec<GivenLeader>>,
    /// Private context from the owner. It never goes to the web, but the operator's model sees it.
    #[schemars(length(max = MAX_NOTES_CHARS))]
    pub owner_notes: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GivenLeader {
    #[schemars(length(min = 1, max = MAX_LINE_CHARS))]
    pub name: String,
    #[schemars(length(max = MAX_LINE_CHARS))]
    pub role: Option<String>,
}

/// A checked identity, as a run keeps it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ConfirmedIdentity {
    pub public: Identity,
    pub owner_notes: Option<String>,
}

impl GivenIdentity {
    /// Trims each field and reads a blank one as absent. The error names the fields that are wrong.
    pub(super) fn check(&self) -> Result<ConfirmedIdentity, Vec<String>> {
        let mut fields = Fields::default();
        let legal_name = fields.required("legalName", &self.legal_name);
        let website = website(&self.website);
        fields.expect("website", website.is_some());
        let trading_name = fields.optional("tradingName", &self.trading_name);
        let company_number = fields.optional("companyNumber", &self.company_number);
        let registry = fields.optional("registry", &self.registry);
        let country = fields.optional("country", &self.country);

        let given_leaders = self.leaders.as_deref().unwrap_or_default();
        fields.expect("leaders", given_leaders.len() <= MAX_LEADERS);
        let leaders = (given_leaders.iter().take(MAX_LEADERS).enumerate())
            .map(|(index, leader)| Leader {
                name: fields.required(&format!("leaders.{index}.name"), &leader.name),
                role: fields.optional(&format!("leaders.{index}.role"), &leader.role),
            })
            .collect();

        let notes = self.owner_notes.as_deref().unwrap_or_default().trim();
        fields.expect("ownerNotes", notes.chars().count() <= MAX_NOTES_CHARS && !notes.contains('\0'));

        match website {
            Some(website) if fields.wrong.is_empty() => Ok(ConfirmedIdentity {
                public: Identity { legal_name, website, trading_name, company_number, registry, country, leaders },
                owner_notes: (!notes.is_empty()).then(|| notes.to_owned()),
            }),
            _ => Err(fields.wrong),
        }
    }
}

#[derive(Default)]
struct Fields {
    wrong: Vec<String>,
}

impl Fields {
    fn expect(&mut self, field: &str, right: bool) {
        if !right {
            self.wrong.push(format!("identity.{field}"));
        }
    }

    fn required(&mut self, field: &str, text: &str) -> String {
        let line = text.trim();
        self.expect(field, (1..=MAX_LINE_CHARS).contains(&line.chars().count()) && !line.contains(char::is_control));
        line.to_owned()
    }

    fn optional(&mut self, field: &str, text: &Option<String>) -> Option<String> {
        text.as_deref().filter(|text| !text.trim().is_empty()).map(|text| self.required(field, text))
    }
}

/// The site that a person means by `typed`, if it is a web address.
pub fn website(typed: &str) -> Option<Url> {
    let typed = typed.trim();
    let url = match Url::parse(typed) {
        Ok(url) if url.has_host() => url,
        // `example.com:8443` parses too, as a scheme and a path.
        _ if !typed.contains("://") => Url::parse(&format!("https://{typed}")).ok()?,
        _ => return None,
    };
    let on_the_web = matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none();
    (on_the_web && typed.chars().count() <= MAX_WEBSITE_CHARS).then_some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn websites_are_read_as_people_type_them() {
        for (typed, expected) in [
            ("example.com", Some("https://example.com/")),
            ("WWW.Example.com/About", Some("https://www.example.com/About")),
            ("example.com:443", Some("https://example.com/")),
            ("//example.com", Some("https://example.com/")),
            ("http://example.com", Some("http://example.com/")),
            ("bücher.example", Some("https://xn--bcher-kva.example/")),
            ("", None),
            ("Northwind Advisory", None),
            ("hello@example.com", None),
            ("ftp://example.com", None),
            ("file:///notes", None),
            ("javascript:alert(1)", None),
            ("https://me:secret@example.com", None),
        ] {
            assert_eq!(website(typed).as_ref().map(Url::as_str), expected, "{typed}");
        }
    }
}
