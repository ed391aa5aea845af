//! The check on each statement that a model writes: what it names must stand in the passages that it cites.
//!
//! It cannot prove that a statement means what its passages mean. It proves that no number, date, name or address
//! came from anywhere else.

use crate::researcher::business::Business;
use crate::researcher::extract::identifiers::has_long_number;
use crate::researcher::language::dates::dates;
use crate::researcher::language::money::{Amount, amounts};
use crate::researcher::language::pattern::Pattern;
use crate::researcher::language::text::{digits, has_phrase, key, sentences, word_count};

const MAX_WORDS: usize = 60;
/// Words that may open a sentence without standing in a passage. Any other capitalised word may be a name.
const OPENERS: &str = "a according across additionally after all alongside also although among an as at based because beyond both \
    by clients competitors customers despite each for founded from given however in it its many most no none on other \
    overall prices pricing products reviewers reviews services several since so some taken testimonials that the their there these \
    they this those through to together unlike what when where which while with within without";

static NUMBER: Pattern = Pattern::new(r"\d+(?:[.,]\d+)*");
/// Numbers and dates in words.
static SPELLED: Pattern = Pattern::new(
    r"(?i)\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|
    half|twice|doubl\w+|tripl\w+|first|second|third|fourth|fifth|trillions?|
    dozens?|hundreds?|thousands?|[mb]illions?|decades?|january|february|march|april|june|july|august|september|october|november|
    december)\b|%",
);
static ADDRESS: Pattern = Pattern::new(r"[\w.-]+[.@][a-z]{2,}\b[\w/.-]*\w|[\w-]+\.[a-z]{2,}\b");
/// Links, markup, legal identifiers, and the voice of the site in place of the brief's.
static FORBIDDEN: Pattern = Pattern::new(
    r"(?i)://|www\.|\b(?:we|our|your)\b|\]\(|\[\^|<\w|\b(?:vat|tax|company|registration|kvk|siret|siren|abn|lei)(?: \w+)? (?:number|no\b|id\b)[^.]*\d",
);

/// Whether every number, date, proper name and address in `statement` occurs in `cited`. The business's own name is
/// known without a passage. A URL or a legal identifier never passes: those come from code alone.
pub fn is_grounded(statement: &str, cited: &str, business: &Business) -> bool {
    let statement = without_own_name(statement, business);
    if !(3..=MAX_WORDS).contains(&word_count(&statement)) || FORBIDDEN.is_in(&statement) || has_long_number(&statement)
    {
        return false;
    }
    let cited_key = key(cited);
    let parts = |pattern: &Pattern, text: &str| -> Vec<String> {
        pattern.all(text).into_iter().map(|found| text[found.whole].to_lowercase()).collect()
    };
    let figure = |number: &String| {
        (digits(number), number.rsplit_once(['.', ',']).map(|(_, last)| last.len()).filter(|length| *length != 3))
    };
    let figures: Vec<_> = parts(&NUMBER, cited).iter().map(figure).collect();
    let sums = |text: &str| amounts(text).into_iter().map(|sum| Amount::read(&text[sum])).collect::<Vec<_>>();
    let (spelled, cited_lower) = (parts(&SPELLED, cited), cited.to_lowercase());
    parts(&NUMBER, &statement).iter().all(|number| figures.contains(&figure(number)))
        && dates(&statement).iter().all(|date| dates(cited).iter().any(|known| date.is_within(*known)))
        && sums(&statement).iter().all(|sum| sums(cited).contains(sum))
        && parts(&SPELLED, &statement).iter().all(|word| spelled.contains(word))
        && parts(&ADDRESS, &statement).iter().all(|address| cited_lower.contains(address))
        && quotations(&statement).all(|words| key(words).is_empty() || has_phrase(&cited_key, &key(words)))
        && proper_names(&statement).iter().all(|name| has_phrase(&cited_key, name))
}

/// Whether enough of its longer words come from passages in the same language: two fifths for a report of them, and
/// half of that for a conclusion from them.
pub fn is_close_to(statement: &str, cited: &str, business: &Business, is_inference: bool) -> bool {
    let (statement, cited) = (key(&without_own_name(statement, business)), key(cited));
    let stems: Vec<_> = statement.split(' ').filter_map(|word| word.get(..5)).collect();
    stems.iter().filter(|stem| cited.contains(**stem)).count() * 5 >= stems.len() * if is_inference { 1 } else { 2 }
}

fn without_own_name(statement: &str, business: &Business) -> String {
    let mut rest = statement.replace(&business.identity.legal_name, "it");
    for name in business.names() {
        for found in name.find_in(&rest).into_iter().rev() {
            // A capital after it makes it another name: "Northwind Capital".
            if !rest.get(found.end..).is_none_or(|after| after.trim_start_matches(' ').starts_with(char::is_uppercase))
            {
                rest.replace_range(found, "it");
            }
        }
    }
    rest
}

fn quotations(statement: &str) -> impl Iterator<Item = &str> {
    statement.split(['"', '“', '”']).skip(1).step_by(2)
}

/// The keys of the runs of capitalised words, and of words in scripts that have no capitals.
fn proper_names(statement: &str) -> Vec<String> {
    let mut names = Vec::new();
    for sentence in sentences(statement) {
        let mut run = Vec::new();
        for (place, word) in statement[sentence].split(' ').enumerate() {
            let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
            let bare = bare.strip_suffix("'s").or_else(|| bare.strip_suffix("’s")).unwrap_or(bare);
            // Of "UK-based" only the capitalised part is a name.
            let named: Vec<_> =
                bare.split('-').filter(|part| part.chars().any(|c| c.is_alphabetic() && !c.is_lowercase())).collect();
            let is_opener = place == 0 && has_phrase(OPENERS, &key(bare));
            let is_name = !(named.is_empty() || is_opener);
            run.extend(named.into_iter().filter(|_| is_name));
            if !is_name || !word.ends_with(bare) || bare.contains('-') {
                names.push(key(&std::mem::take(&mut run).join(" ")));
            }
        }
        names.push(key(&run.join(" ")));
    }
    names.retain(|name| !name.is_empty());
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_passages_name_may_be_named() {
        let identity = serde_json::json!({ "legalName": "Northwind Advisory Ltd", "website": "https://example.com" });
        let business = Business::new(serde_json::from_value(identity).unwrap());
        let cited = "Payroll Plus costs £1,200 a year. Harbour Bank and Acme Foods have used it since 2019, at 4.5 stars. \
                     It moved on 3 June 2020 with 12 staff, and again on 2021-12-03.";
        for (statement, grounded) in [
            ("Northwind Advisory Ltd sells Payroll Plus for £1200 a year.", true),
            ("It has served Harbour Bank since 2019.", true),
            ("It has served Harbour Bank since 2018.", false),
            ("It sells Payroll Plus for $1,200 a year.", false),
            ("It has 45 customers in all.", false),
            ("It has served Acme Bank for a long time.", false),
            ("Globex is its main rival.", false),
            ("Northwind Advisory Capital owns it.", false),
            ("It has forty staff.", false),
            ("Its staff has doubled since then.", false),
            ("It moved in June 2020.", true),
            ("It moved on 12 June 2020.", false),
            ("It moved again on 2021-03-12.", false),
            ("It was set up in March 2019.", false),
            ("Its prices are at example.org/prices today.", false),
            ("Its VAT number is 2019.", false),
            ("It calls itself \"the best there is\".", false),
        ] {
            assert_eq!(is_grounded(statement, cited, &business), grounded, "{statement}");
        }
    }
}
