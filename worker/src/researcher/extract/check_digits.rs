//! The check digits of company and tax numbers. Each function takes capitals and digits with nothing between them.

fn digits(number: &str) -> Vec<u32> {
    number.chars().filter_map(|c| c.to_digit(10)).collect()
}

fn weighted(digits: &[u32], weights: &[u32]) -> u32 {
    digits.iter().zip(weights).map(|(digit, weight)| digit * weight).sum()
}

/// The remainder by 97, with A as 10 and Z as 35 (ISO 7064).
fn mod_97(number: &str) -> u32 {
    let values = number.chars().filter_map(|c| c.to_digit(36));
    values.fold(0, |rest, value| (rest * if value < 10 { 10 } else { 100 } + value) % 97)
}

pub fn none(_: &str) -> bool {
    true
}

pub fn luhn(number: &str) -> bool {
    let doubled = |(place, digit): (usize, u32)| if place % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit };
    digits(number).into_iter().rev().enumerate().map(doubled).sum::<u32>().is_multiple_of(10)
}

/// A SIREN, a SIRET and a Canadian business number all open with nine digits under Luhn's rule.
pub fn luhn_of_nine(number: &str) -> bool {
    number.get(..9).is_some_and(luhn)
}

pub fn lei(number: &str) -> bool {
    mod_97(number) == 1
}

pub fn abn(number: &str) -> bool {
    (weighted(&digits(number), &[10, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19]) + 89 - 10).is_multiple_of(89)
}

pub fn acn(number: &str) -> bool {
    weighted(&digits(number), &[8, 7, 6, 5, 4, 3, 2, 1, 1]).is_multiple_of(10)
}

pub fn nzbn(number: &str) -> bool {
    weighted(&digits(number), &[1, 3, 1, 3, 1, 3, 1, 3, 1, 3, 1, 3, 1]).is_multiple_of(10)
}

/// New Zealand's tax and GST number. A second set of weights applies when the first gives 10.
pub fn ird(number: &str) -> bool {
    let digits = digits(&format!("{number:0>9}"));
    let check = |weights: &[u32]| (11 - weighted(&digits, weights) % 11) % 11;
    let first = check(&[3, 2, 7, 6, 5, 4, 3, 2]);
    digits.last() == Some(&if first == 10 { check(&[7, 4, 3, 2, 5, 2, 7, 6]) } else { first })
}

pub fn swiss_uid(number: &str) -> bool {
    weighted(&digits(number), &[5, 4, 3, 2, 7, 6, 5, 4, 1]).is_multiple_of(11)
}

pub fn belgian(number: &str) -> bool {
    let number = number.trim_start_matches("BE");
    number.split_at_checked(8).is_some_and(|(base, check)| check.parse() == Ok(97 - mod_97(base)))
}

/// By the country in its prefix. A country with no rule here passes.
pub fn vat(number: &str) -> bool {
    let (country, rest) = number.split_at_checked(2).unwrap_or_default();
    let digits = digits(rest);
    match country {
        "GB" | "XI" => [0, 42].contains(&(weighted(&digits, &[8, 7, 6, 5, 4, 3, 2, 10, 1]) % 97)),
        "DE" => {
            let step = |product: u32, digit: &u32| ((product + digit + 9) % 10 + 1) * 2 % 11;
            digits.len() == 9 && (digits[..8].iter().fold(10, step) + digits[8]) % 10 == 1
        }
        "FR" => rest.split_at_checked(2).is_some_and(|(key, siren)| {
            key.parse().map_or_else(|_| luhn(siren), |key: u32| key == (12 + 3 * mod_97(siren)) % 97)
        }),
        // Sole traders' numbers follow ISO 7064, companies' the older rule.
        "NL" => mod_97(number) == 1 || weighted(&digits, &[9, 8, 7, 6, 5, 4, 3, 2, 10]).is_multiple_of(11),
        "IE" if digits.len() == 7 => {
            let second =
                rest.as_bytes().get(8).filter(|letter| **letter != b'W').map_or(0, |letter| u32::from(letter & 31));
            let sum = weighted(&digits, &[8, 7, 6, 5, 4, 3, 2]) + 9 * second;
            rest.as_bytes().get(7) == b"WABCDEFGHIJKLMNOPQRSTUV".get(sum as usize % 23)
        }
        "CH" => swiss_uid(rest),
        "BE" => belgian(rest),
        "IT" => luhn(rest),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_valid_number_passes_and_a_mistyped_one_fails() {
        type Check = fn(&str) -> bool;
        let cases: [(Check, &str); 14] = [
            (vat, "GB980780684"),
            (vat, "DE136695976"),
            (vat, "FR40303265045"),
            (vat, "NL004495445B01"),
            (vat, "IE6433435F"),
            (vat, "BE0403019261"),
            (vat, "IT00743110157"),
            (swiss_uid, "CHE100155212"),
            (luhn_of_nine, "73282932000074"),
            (abn, "51824753556"),
            (acn, "004085616"),
            (nzbn, "9429000000000"),
            (ird, "49091850"),
            (lei, "213800KUD8LAJWSQ9D15"),
        ];
        for (check, number) in cases {
            assert!(check(number), "{number}");
            let mut mistyped = number.as_bytes().to_vec();
            mistyped[5] ^= 1;
            assert!(!check(str::from_utf8(&mistyped).unwrap()), "{number} mistyped");
        }
    }
}
