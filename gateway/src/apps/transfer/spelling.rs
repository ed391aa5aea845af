//! How people and spreadsheets spell values. Dates and numbers each have two rival conventions, and a spelling is
//! read under both, so that the caller can tell when the choice matters.

use chrono::{Month, NaiveDate, NaiveTime};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::apps::decimal::Decimal;
use crate::apps::value::Type;

pub(super) const CURRENCIES: [char; 5] = ['$', '£', '€', '¥', '₹'];

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// What `text` means under each convention, in the order of the enums above, as `Cell::from_text` reads it.
/// A year of two digits could also be the first number, so it counts only where the order was `told`.
pub(super) fn readings(kind: Type, text: &str, told: bool) -> [Option<String>; 2] {
    let both = |reading: Option<String>| [reading.clone(), reading];
    match kind {
        Type::Text => both(Some(unguard(text))),
        Type::Json => both(Some(text.to_owned())),
        Type::Boolean => both(boolean(text.trim()).map(|flag| flag.to_string())),
        Type::Integer | Type::Real | Type::Numeric => [number(text.trim(), '.', ','), number(text.trim(), ',', '.')],
        Type::Date | Type::Timestamp => {
            let (day, time) = split_time(text.trim());
            dates(day, told).map(|date| match (kind, time) {
                (_, None) => Some(date?.to_string()),
                (Type::Timestamp, Some(time)) => Some(format!("{}T{}", date?, clock(time))),
                (_, Some(time)) => date.filter(|_| clock(time).parse() == Ok(NaiveTime::MIN)).map(|it| it.to_string()),
            })
        }
    }
}

fn boolean(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "1" => Some(true),
        "false" | "f" | "no" | "n" | "0" => Some(false),
        _ => None,
    }
}

fn number(text: &str, mark: char, grouping: char) -> Option<String> {
    let text = text.replace('−', "-");
    // Accountants put a negative amount in brackets, and a currency's sign stands on either side of the minus.
    let bracketed = text.strip_circumfix('(', ')');
    let (minus, amount) = bracketed.or(text.strip_prefix('-')).map_or(("", text.as_str()), |amount| ("-", amount));
    let text =
        [minus, amount.strip_prefix(CURRENCIES).or(amount.strip_suffix(CURRENCIES)).unwrap_or(amount).trim()].concat();
    let (whole, fraction) = text.split_once(mark).map_or((text.as_str(), None), |(whole, rest)| (whole, Some(rest)));
    let groups: Vec<_> = whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    if let [first, middle @ .., last] = &groups[..] {
        let first = first.trim_start_matches(['-', '+']);
        // India groups by two above the thousands.
        let is_even = [2, 3].into_iter().any(|size| first.len() <= size && middle.iter().all(|it| it.len() == size));
        if first.is_empty() || first.starts_with('0') || !is_even || last.len() != 3 || last.contains(['e', 'E']) {
            return None;
        }
    }
    let plain = groups.concat() + &fraction.map_or_default(|digits| format!(".{digits}"));
    Decimal::parse(&plain).map(|decimal| decimal.as_str().to_owned())
}

/// From twelve digits on a spreadsheet saves a number as it shows it, such as `1.23457E+15`.
pub(super) fn is_cut_short(number: &str) -> bool {
    let Some((mantissa, exponent)) = number.split_once("E+") else { return false };
    exponent
        .parse()
        .is_ok_and(|exponent: usize| exponent >= 11.max(mantissa.bytes().filter(u8::is_ascii_digit).count()))
}

fn split_time(text: &str) -> (&str, Option<&str>) {
    match text.find(':').and_then(|colon| text[..colon].rfind([' ', 'T'])) {
        Some(gap) => (&text[..gap], Some(&text[gap + 1..])),
        None => (text, None),
    }
}

fn clock(time: &str) -> String {
    let known = ["%H:%M", "%I:%M %p", "%I:%M:%S %p"].iter().find_map(|it| NaiveTime::parse_from_str(time, it).ok());
    known.map_or_else(|| time.to_owned(), |time| time.to_string())
}

fn dates(text: &str, told: bool) -> [Option<NaiveDate>; 2] {
    let parts: Vec<_> = text.split(['-', '/', '.', ',', ' ', '\u{a0}']).filter(|part| !part.is_empty()).collect();
    let [a, b, c] = parts[..] else { return [None, None] };
    let named = |month: &str| month.parse::<Month>().ok().map(|month| month.number_from_month());
    let date = |year: &str, month: &str, day: &str| {
        let year = match (year.len(), year.parse::<i32>().ok()?) {
            (4, year) => year,
            (2, year) if told => year + if year < 69 { 2000 } else { 1900 },
            _ => return None,
        };
        NaiveDate::from_ymd_opt(year, named(month).or_else(|| month.parse().ok())?, day.parse().ok()?)
    };
    match (named(a), named(b)) {
        (Some(_), _) => [date(c, a, b); 2],
        _ if a.len() == 4 => [date(a, b, c); 2],
        (_, Some(_)) => [date(c, b, a); 2],
        (None, None) => [date(c, b, a), date(c, a, b)],
    }
}

/// Whether a spreadsheet would run this text, or an import would tidy it. Leading apostrophes do not count, so that
/// `guard` and `unguard` undo each other.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.is_empty()
        || text.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || text.trim() != text
        || !is_nfc(text)
}

/// Text for an export. An apostrophe in front is how spreadsheets say "take this as it is".
pub(super) fn guard(text: String) -> String {
    if needs_guard(&text) { format!("'{text}") } else { text }
}

fn unguard(text: &str) -> String {
    match text.strip_prefix('\'') {
        Some(guarded) if needs_guard(guarded) => guarded.to_owned(),
        _ => text.trim().nfc().collect(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn spellings_are_read_under_both_conventions() {
        let cases = [
            (Type::Real, "7.5", "7.5", ""),
            (Type::Real, "7,5", "", "7.5"),
            (Type::Real, "1,234", "1234", "1.234"),
            (Type::Real, "0.125", "0.125", ""),
            (Type::Real, "−1\u{a0}234,50", "", "-1234.5"),
            (Type::Real, "12,34,567.8", "1234567.8", ""),
            (Type::Real, "1.5E3", "1500", ""),
            (Type::Real, "12 5", "", ""),
            (Type::Real, "(£1,200.50)", "-1200.5", ""),
            (Type::Real, "-7,50 €", "", "-7.5"),
            (Type::Real, "15%", "", ""),
            (Type::Date, "01/02/2026", "2026-02-01", "2026-01-02"),
            (Type::Date, "31.01.2026 00:00", "2026-01-31", ""),
            (Type::Date, "2026/1/31", "2026-01-31", "2026-01-31"),
            (Type::Date, "Jan 31, 2026", "2026-01-31", "2026-01-31"),
            (Type::Date, "31/01/26", "", ""),
            (Type::Date, "2026-01-31 09:30", "", ""),
            (Type::Timestamp, "1/31/2026 9:30 PM", "", "2026-01-31T21:30:00"),
        ];
        for (kind, text, first, second) in cases {
            assert_eq!(readings(kind, text, false).map(Option::unwrap_or_default), [first, second], "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

        #[test]
        fn guarded_text_is_no_formula_and_comes_back_whole(text in "['=+@ \t\r\nae\u{301}\"-]{0,6}") {
            let guarded = guard(text.clone());
            prop_assert!(!guarded.trim_start().starts_with(['=', '+', '-', '@']) && !guarded.trim().is_empty());
            prop_assert_eq!(unguard(&guarded), text);
        }
    }
}
