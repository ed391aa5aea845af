//! Countries, as owners, registries and domains write them.

use super::text::{has_phrase, key};

/// An ISO 3166-1 code.
pub type Country = &'static str;

const NAMES: &[(Country, &[&str])] = &[
    ("GB", &["uk", "u k", "united kingdom", "great britain", "england", "wales", "scotland", "northern ireland"]),
    ("US", &["usa", "u s", "united states"]),
    ("IE", &["ireland", "eire"]),
    ("DE", &["germany", "deutschland"]),
    ("AT", &["austria", "osterreich"]),
    ("CH", &["switzerland", "schweiz", "suisse", "svizzera"]),
    ("FR", &["france"]),
    ("NL", &["netherlands", "nederland", "holland"]),
    ("BE", &["belgium", "belgie", "belgique"]),
    ("LU", &["luxembourg"]),
    ("IT", &["italy", "italia"]),
    ("ES", &["spain", "espana"]),
    ("PT", &["portugal"]),
    ("PL", &["poland", "polska"]),
    ("CZ", &["czechia", "czech republic"]),
    ("SE", &["sweden", "sverige"]),
    ("NO", &["norway", "norge"]),
    ("DK", &["denmark", "danmark"]),
    ("FI", &["finland", "suomi"]),
    ("EE", &["estonia"]),
    ("CY", &["cyprus"]),
    ("CA", &["canada"]),
    ("AU", &["australia"]),
    ("NZ", &["new zealand", "aotearoa"]),
    ("IN", &["india"]),
    ("SG", &["singapore"]),
    ("JP", &["japan"]),
    ("ZA", &["south africa"]),
    ("BR", &["brazil", "brasil"]),
    ("MX", &["mexico"]),
];

/// The country that `text` is the code or the name of.
pub fn country(text: &str) -> Option<Country> {
    let text = key(text);
    let is_named = |(code, names): &&(Country, &[&str])| {
        code.eq_ignore_ascii_case(&text) || names.iter().any(|name| has_phrase(&text, name))
    };
    NAMES.iter().find(is_named).map(|(code, _)| *code)
}
