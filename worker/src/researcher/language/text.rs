//! Comparing, counting and cutting text. What is cut is always a slice, so it is still a true quotation.

use std::ops::Range;

use unicode_normalization::char::{decompose_canonical, is_combining_mark};

/// Words whose full stop does not end a sentence.
const ABBREVIATIONS: &[&str] = &[
    "no", "nr", "co", "st", "dr", "mr", "mrs", "ms", "mme", "prof", "reg", "pty", "str", "tel", "ing", "dipl", "vs",
    "inkl", "incl", "excl", "zzgl", "bzw", "ca", "ste", "ave", "av", "approx", "ust", "lic",
];

/// One space for each run of white space or control characters, and none at the ends.
pub fn fold_space(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// Soft hyphens, zero-width characters and direction marks.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// Appends `c` as it would be typed without accents and typographic marks. Other scripts stay as they are.
pub fn push_plain(out: &mut String, c: char) {
    match c {
        _ if c.is_ascii() => out.push(c),
        'ß' => out.push_str("ss"),
        'æ' => out.push_str("ae"),
        'œ' => out.push_str("oe"),
        'ø' => out.push('o'),
        'Ø' => out.push('O'),
        'ł' => out.push('l'),
        'Ł' => out.push('L'),
        'º' => out.push('°'),
        '’' | '‘' | '´' => out.push('\''),
        '\u{2010}'..='\u{2015}' | '−' => out.push('-'),
        '：' => out.push(':'),
        '\u{c0}'..='\u{24f}' | '\u{1e00}'..='\u{1eff}' => {
            decompose_canonical(c, |part| out.extend(Some(part).filter(char::is_ascii)));
        }
        _ if is_invisible(c) || is_combining_mark(c) => {}
        _ => out.push(c),
    }
}

/// Lower-case words without accents or punctuation: two texts that say the same have the same key.
pub fn key(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    text.chars().for_each(|c| push_plain(&mut plain, c));
    let plain = plain.to_lowercase();
    plain.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// A key without its spaces, for names and numbers that people space in several ways.
pub fn squash(text: &str) -> String {
    key(text).replace(' ', "")
}

/// Whether the key `phrase` stands in the key `text` as whole words.
pub fn has_phrase(text: &str, phrase: &str) -> bool {
    !phrase.is_empty() && format!(" {text} ").contains(&format!(" {phrase} "))
}

/// Scripts without spaces count a word for every two characters.
pub fn word_count(text: &str) -> usize {
    let unspaced =
        if text.is_ascii() { 0 } else { text.chars().filter(|c| ('\u{3040}'..='\u{9fff}').contains(c)).count() };
    text.split_whitespace().count() + unspaced / 2
}

pub fn digits(text: &str) -> String {
    text.chars().filter(char::is_ascii_digit).collect()
}

/// The sentences of a line.
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut start = 0;
    for (at, mark) in text.match_indices(['.', '!', '?', '。']) {
        let end = at + mark.len();
        let next = text[end..].trim_start();
        let word = text[..at].rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        let abbreviated = word.chars().count() == 1 || ABBREVIATIONS.contains(&word.to_lowercase().as_str());
        let opens = text[end..].starts_with(' ') && next.starts_with(|c: char| c.is_uppercase() || c == '©');
        if mark == "。" || (opens && !(mark == "." && abbreviated)) {
            found.push(start..end);
            start = text.len() - next.len();
        }
    }
    found.extend((start < text.len()).then_some(start..text.len()));
    found
}

/// The opening sentences that fit in `words`, or the opening words of a first sentence that is too long.
pub fn clip(text: &str, words: usize) -> &str {
    let ends = sentences(text).into_iter().map(|sentence| sentence.end);
    if let Some(end) = ends.take_while(|&end| word_count(&text[..end]) <= words).last() {
        return &text[..end];
    }
    let by_words = text.match_indices(' ').nth(words + words / 2).map(|(at, _)| at);
    let by_size = text.char_indices().nth(words * 12).map(|(at, _)| at);
    &text[..by_words.into_iter().chain(by_size).min().unwrap_or(text.len())]
}

/// Without the bullets, icons, arrows, quotation marks and list numbers around it.
pub fn trim_marks(text: &str) -> &str {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric() && !"$€£¥(¿¡#@".contains(c));
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let numbered = match text.len() - rest.len() {
        2 if text.starts_with('0') => rest.starts_with([' ', '.', '/']),
        1 | 2 => rest.starts_with(". ") || rest.starts_with(") "),
        _ => false,
    };
    let text = if numbered { rest.trim_start_matches(|c: char| !c.is_alphanumeric()) } else { text };
    text.trim_end_matches(|c: char| !c.is_alphanumeric() && !".!?)%+€$£®™。#".contains(c))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn abbreviations_do_not_end_a_sentence() {
        let text = "Company No. SC123456 is ours. Dr. Weiß runs it! 以上。次";
        let found: Vec<_> = sentences(text).into_iter().map(|range| &text[range]).collect();
        assert_eq!(found, ["Company No. SC123456 is ours.", "Dr. Weiß runs it! 以上。", "次"]);
    }

    #[test]
    fn keys_ignore_accents_case_and_soft_hyphens() {
        assert_eq!(key("Große  Cafe\u{301}-Aus\u{ad}wahl!"), key("grosse café auswahl"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn what_is_cut_is_part_of_the_text(text in "[a-cA-C0-2 .!)é。€✓]{0,60}", words in 1..8usize) {
            prop_assert!(text.starts_with(clip(&text, words)));
            prop_assert!(text.contains(trim_marks(&text)));
        }
    }
}
