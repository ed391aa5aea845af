//! Sums of money, as each country writes them.

use std::ops::Range;

use super::pattern::Pattern;

static AMOUNT: Pattern = Pattern::new(
    r"(?:(?:\b(?:US|AU?|NZ|CA?|R|S|HK))?\$|€|£|¥|₹|\b(?:CHF|EUR|USD|GBP|AUD|NZD|CAD|Fr\.|Rs\.?|kr\.?)) ?
    \d+(?:[,.']\d{3}| \d{3}\b)*(?:[.,]\d\d?|[.,]-)?|
    \b\d+(?:[,.']\d{3}| \d{3}\b)*(?:[.,]\d\d?|[.,]-)? ?(?:€|\$|円|(?:CHF|EUR|USD|GBP|[Ee]uros?|kr|zl|Kc|PLN|SEK|NOK|DKK)\b)",
);
/// Turnover, fines and funding, not prices.
pub static MAGNITUDE: Pattern =
    Pattern::new(r"(?i)^ ?(?:k|m|mm|b|bn|t|mio|mrd|mln|mil[lj]i?\w+|billion|trillion|crore|lakh)\b");

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Amount {
    pub cents: u64,
    /// `$` stands for every dollar, and `?` for a currency that has no sign here.
    pub currency: char,
}

impl Amount {
    /// A last separator with one or two digits after it is the decimal mark, in any country.
    pub fn read(text: &str) -> Self {
        let number = text.trim_matches(|c: char| !c.is_ascii_digit());
        let (whole, part) = number.rsplit_once(['.', ',']).filter(|(_, part)| part.len() <= 2).unwrap_or((number, ""));
        let digits: String = whole.chars().chain(format!("{part:0<2}").chars()).filter(char::is_ascii_digit).collect();
        let text = text.to_uppercase();
        let signs = [('€', "EUR"), ('£', "GBP"), ('$', "USD"), ('$', "AUD"), ('$', "CAD"), ('$', "NZD")];
        let currency = signs.iter().find(|(sign, code)| text.contains(*sign) || text.contains(code));
        Self { cents: digits.parse().unwrap_or(u64::MAX), currency: currency.map_or('?', |(sign, _)| *sign) }
    }
}

/// Where the sums of money stand in a line.
pub fn amounts(text: &str) -> Vec<Range<usize>> {
    AMOUNT
        .all(text)
        .into_iter()
        .map(|amount| amount.whole)
        .filter(|amount| !MAGNITUDE.is_in(&text[amount.end..]))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_write_a_sum_gives_the_same_amount() {
        for text in ["€1,200.50", "1.200,50 €", "1 200,5 EUR", "EUR 1'200.50", "€1.200,50incl. btw"] {
            let found: Vec<_> = amounts(text).into_iter().map(|sum| Amount::read(&text[sum])).collect();
            assert_eq!(found, [Amount { cents: 120_050, currency: '€' }], "{text}");
        }
        assert!(amounts("It raised $5 million and £2m.").is_empty());
    }
}
