//! Look-ups in public registries, and the records that they give. Whether a record is about this business is for
//! the researcher to decide.

use serde::{Deserialize, Serialize};

use super::SourceId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Registry {
    CompaniesHouse,
    Gleif,
    Edgar,
    Wikidata,
    Rdap,
}

impl Registry {
    pub fn name(self) -> &'static str {
        match self {
            Self::CompaniesHouse => "Companies House",
            Self::Gleif => "GLEIF",
            Self::Edgar => "SEC EDGAR",
            Self::Wikidata => "Wikidata",
            Self::Rdap => "RDAP",
        }
    }
}

/// Each gives a list of records, which is empty when the registry answered and has none.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lookup {
    /// Companies with a name like this one, in brief.
    CompaniesHouseByName(String),
    /// The profile for a company number, which the broker pads to eight characters.
    CompaniesHouseProfile(String),
    /// A record for each officer of that company who has not resigned.
    CompaniesHouseOfficers(String),
    /// A record for each person or firm that has significant control of that company now.
    CompaniesHouseControl(String),
    /// By the number in a national register, as that register writes it. Numbers repeat between countries.
    GleifByNumber(String),
    GleifByName(String),
    /// The direct and the ultimate parent of an LEI, each with a `Role` that says which it is.
    GleifParents(String),
    /// Filers with a ticker whose name starts with the same words, legal form aside.
    EdgarByName(String),
    EdgarByCik(String),
    /// Items with this label or alias, of any kind. `Website`, `Number` or `Lei` can tie one to the business.
    WikidataByName(String),
    /// The registration of a registrable domain, such as `example.co.uk`.
    Rdap(String),
}

impl Lookup {
    pub fn registry(&self) -> Registry {
        match self {
            Self::CompaniesHouseByName(_)
            | Self::CompaniesHouseProfile(_)
            | Self::CompaniesHouseOfficers(_)
            | Self::CompaniesHouseControl(_) => Registry::CompaniesHouse,
            Self::GleifByNumber(_) | Self::GleifByName(_) | Self::GleifParents(_) => Registry::Gleif,
            Self::EdgarByName(_) | Self::EdgarByCik(_) => Registry::Edgar,
            Self::WikidataByName(_) => Registry::Wikidata,
            Self::Rdap(_) => Registry::Rdap,
        }
    }
}

/// A company, a person or a domain.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub fields: Vec<Field>,
}

impl Record {
    pub fn all(&self, fact: Fact) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(move |field| field.fact == fact)
    }

    pub fn get(&self, fact: Fact) -> Option<&Field> {
        self.all(fact).next()
    }
}

/// One value as the registry gave it. Its quotation is `name: value`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub fact: Fact,
    pub source: SourceId,
    /// The registry's own name for the field, such as `company_number`.
    pub name: String,
    pub value: String,
}

/// What a field means, whichever registry it is from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fact {
    /// Of the company, the person (Companies House writes `SURNAME, Given`) or the domain.
    Name,
    FormerName,
    /// A trading name or an alias.
    OtherName,
    /// In the national company register.
    Number,
    Lei,
    Cik,
    TaxNumber,
    /// GLEIF gives an ISO 3166-1 code, Wikidata an English name. Companies House and EDGAR give none.
    Country,
    /// Where it is incorporated: `england-wales`, `US-DE`, `DE` (EDGAR's Delaware).
    Jurisdiction,
    LegalForm,
    Status,
    /// Of a company its incorporation, of a domain its registration, of a person their appointment.
    Since,
    /// Of a company its dissolution, of a domain its expiry.
    Until,
    Address,
    Phone,
    Website,
    Description,
    /// A SIC code or a name.
    Industry,
    Employees,
    Ticker,
    Exchange,
    /// The date to which the last accounts were made up.
    LastAccounts,
    /// An officer's role, a nature of control, or `direct-parent` or `ultimate-parent`.
    Role,
    Founder,
    ChiefExecutive,
    Parent,
    Registrar,
    Registrant,
    NameServer,
}
