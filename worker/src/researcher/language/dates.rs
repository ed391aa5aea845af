//! Dates in figures and in English words, so that two spellings of one day can be compared.

use super::pattern::Pattern;
use super::text::{digits, key};

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

static DATE: Pattern = Pattern::new(
    r"\b\d{4}-\d\d?-\d\d?|\b\d\d?[./-]\d\d?[./-]\d{4}\b|
    (?:\b\d\d?(?:st|nd|rd|th)? (?:of )?)?\b(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|
    Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?(?: \d\d?(?:st|nd|rd|th)?\b)?(?:,? (?:of )?\d{4}\b)?",
);

/// The year, the month and the day, as far as they are given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Date([Option<u32>; 3]);

impl Date {
    /// Whether `other` has every part that this has. "March 2019" is within "2019-03-12".
    pub fn is_within(self, other: Self) -> bool {
        self.0.iter().zip(other.0).all(|(own, other)| own.is_none() || *own == other)
    }

    /// In figures, the month is the middle one.
    fn read(text: &str) -> Self {
        let words = key(text);
        let numbers: Vec<u32> = words.split(' ').filter_map(|word| digits(word).parse().ok()).collect();
        let named = (1..).zip(MONTHS).find(|(_, month)| words.contains(month)).map(|(number, _)| number);
        match (named, numbers.as_slice()) {
            (None, &[year @ 1000..=9999, month, day] | &[day, month, year]) => {
                Self([Some(year), Some(month), Some(day)])
            }
            _ => {
                Self([numbers.iter().copied().find(|n| *n >= 1000), named, numbers.iter().copied().find(|n| *n < 1000)])
            }
        }
    }
}

pub fn dates(text: &str) -> Vec<Date> {
    DATE.all(text).into_iter().map(|date| Date::read(&text[date.whole])).collect()
}
