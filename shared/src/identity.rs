//! Who a business is, as its owner confirmed it.

use serde::{Deserialize, Serialize};
use url::Url;

/// The part of an identity that a run may send to the web. The owner's notes are not in it: they travel in
/// [`crate::protocol::Private`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    pub legal_name: String,
    pub website: Url,
    pub trading_name: Option<String>,
    pub company_number: Option<String>,
    pub registry: Option<String>,
    pub country: Option<String>,
    #[serde(default)]
    pub leaders: Vec<Leader>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leader {
    pub name: String,
    pub role: Option<String>,
}
