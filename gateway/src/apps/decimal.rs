//! Exact decimal numbers. Sasha only carries them: PostgreSQL does the arithmetic.

/// Spelling a number out takes a byte for each step of its exponent.
const MAX_EXPONENT: u16 = 1000;

/// A number in its one plain spelling: no exponent, no plus sign and no needless zero.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Decimal(String);

impl Decimal {
    pub fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => {
                (mantissa, exponent.parse::<i16>().ok().filter(|it| it.unsigned_abs() <= MAX_EXPONENT)?)
            }
            None => (text, 0),
        };
        let sign = if mantissa.starts_with('-') { "-" } else { "" };
        let unsigned = mantissa.trim_prefix(['-', '+']);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let all = [whole, fraction].concat();
        if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let digits = all.trim_matches('0');
        let leading_zeros = all.len() - all.trim_start_matches('0').len();
        let point = whole.len() as isize + isize::from(exponent) - leading_zeros as isize;
        let plain = match usize::try_from(point) {
            _ if digits.is_empty() => "0".to_owned(),
            Ok(0) | Err(_) => format!("{sign}0.{}{digits}", "0".repeat(point.unsigned_abs())),
            Ok(point) if point >= digits.len() => format!("{sign}{digits}{}", "0".repeat(point - digits.len())),
            Ok(point) => format!("{sign}{}.{}", &digits[..point], &digits[point..]),
        };
        Some(Self(plain))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Whether a client that reads this plain spelling into a double writes the same number back.
pub(super) fn survives_double(plain: &str) -> bool {
    plain.len() <= f64::DIGITS as usize || plain.parse::<f64>().is_ok_and(|double| double.to_string() == plain)
}

/// Whether this is a number, and one that a double would change.
pub(super) fn is_long_number(text: &str) -> bool {
    Decimal::parse(text).is_some_and(|number| !survives_double(number.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_number_has_one_spelling() {
        let cases = [("+007.50", "7.5"), ("-0.0", "0"), (".5", "0.5"), ("12e2", "1200"), ("-1.25E-3", "-0.00125")];
        for (text, plain) in cases {
            assert_eq!(Decimal::parse(text).unwrap().as_str(), plain);
        }
        for text in ["", "-", ".", "1e", "NaN", "1.2.3", "--1", "1e99999", "٣"] {
            assert_eq!(Decimal::parse(text), None, "{text}");
        }
    }

    #[test]
    fn only_numbers_that_a_double_keeps_survive() {
        assert!(["7.1", "9007199254740992", "0.30000000000000004"].into_iter().all(survives_double));
        assert!(!["9007199254740993", "0.12345678901234567891"].into_iter().any(survives_double));
    }
}
