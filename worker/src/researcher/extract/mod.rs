//! Finds facts in what was read, by rule and with no model. Each fact carries the words that state it.

mod accounts;
mod addresses;
mod check_digits;
mod contacts;
mod customers;
pub mod identifiers;
mod offerings;
mod people;
mod positioning;
pub mod prices;
mod reputation;
mod schemes;
pub mod standing;
pub mod subject;

use std::collections::HashSet;
use std::hash::Hash;

pub use self::addresses::Address;
pub use self::customers::Customers;
pub use self::identifiers::Identifier;
pub use self::offerings::Offering;
pub use self::positioning::Positioning;
pub use self::prices::Price;
pub use self::reputation::Reputation;
pub use self::schemes::Purpose;
use super::evidence::{Claim, Evidence};
use super::language::country::{Country, country};
use super::language::topic::Topic;

/// The pages on which a business says who it is, the most exact first.
const IDENTITY_PAGES: &[Topic] =
    &[Topic::Imprint, Topic::Contact, Topic::Home, Topic::About, Topic::Team, Topic::Terms];

/// What the business's own site says, and what other sites say about it.
pub struct Facts {
    pub name: Option<Claim>,
    pub identifiers: Vec<Identifier>,
    pub addresses: Vec<Address>,
    /// Founding, place of registration and capital.
    pub standing: Vec<Claim>,
    pub ownership: Vec<Claim>,
    /// Each has a role as its label and a name as its value.
    pub officers: Vec<Claim>,
    pub emails: Vec<Claim>,
    pub phones: Vec<Claim>,
    pub accounts: Vec<Claim>,
    /// The surest first.
    pub offerings: Vec<Offering>,
    pub prices: Vec<Price>,
    pub customers: Customers,
    pub positioning: Positioning,
    pub reputation: Reputation,
}

impl Facts {
    pub fn of(evidence: &Evidence) -> Self {
        Self {
            name: subject::stated_name(evidence),
            identifiers: identifiers::on_site(evidence),
            addresses: addresses::find(evidence),
            standing: standing::find(evidence),
            ownership: standing::ownership(evidence),
            officers: people::find(evidence),
            emails: contacts::emails(evidence),
            phones: contacts::phones(evidence),
            accounts: accounts::find(evidence),
            offerings: offerings::find(evidence),
            prices: prices::find(evidence),
            customers: Customers::of(evidence),
            positioning: Positioning::of(evidence),
            reputation: Reputation::of(evidence),
        }
    }

    pub fn numbers_for(&self, purposes: &[Purpose]) -> impl Iterator<Item = &Identifier> + Clone {
        self.identifiers.iter().filter(|identifier| purposes.contains(&identifier.purpose))
    }

    /// The first statement of when the business began.
    pub fn founded(&self) -> Option<&Claim> {
        self.standing.iter().find(|claim| standing::BEGINNINGS.contains(&claim.label.as_str()))
    }

    /// The owner's word, else what the numbers, the address or the domain show.
    pub fn country(&self, evidence: &Evidence) -> Option<Country> {
        let business = &evidence.business;
        let given = business.identity.country.as_deref().and_then(country);
        given
            .or_else(|| self.identifiers.iter().find_map(|identifier| identifier.country))
            .or_else(|| self.addresses.iter().find_map(|address| address.country))
            .or_else(|| country(business.host().rsplit('.').next()?))
    }
}

/// The first item for each key, in their order.
pub fn distinct<T, K: Eq + Hash>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(key(item))).collect()
}
