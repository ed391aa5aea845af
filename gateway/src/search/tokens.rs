//! Splits text into tokens, and gives every spelling and form of a word the same term.
//!
//! Stored segments hold these terms and positions: a change here needs a migration that queues every document again.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A hash of a folded, stemmed token. A word of any length costs the same, and the index holds no readable text.
pub type Term = u64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A run of letters and digits.
    Word,
    /// One character of a script that puts no spaces between words. Such words are found as phrases of these.
    Glyph,
    /// One punctuation mark or symbol.
    Mark,
}

#[derive(Debug, Clone)]
pub struct Token<'a> {
    pub spelling: &'a str,
    pub kind: Kind,
    /// The number of words and glyphs before it. Marks do not count, so they never break a phrase.
    pub position: u32,
    /// Its bytes in the text.
    pub span: Range<usize>,
}

impl Token<'_> {
    /// Remembered, because stemming costs many times what the rest of indexing does.
    #[inline]
    pub fn term(&self) -> Term {
        /// A slot is a term, and that term XOR the spelling's hash: halves from two threads' writes fit no spelling.
        static RECENT: [[AtomicU64; 2]; 1 << 16] = [const { [const { AtomicU64::new(0) }; 2] }; _];
        let key = hash(self.spelling);
        let [kept, check] = &RECENT[key as usize % RECENT.len()];
        let mut term = kept.load(Relaxed);
        if term ^ check.load(Relaxed) != key {
            term = hash(&stem(fold(self.spelling)));
            kept.store(term, Relaxed);
            check.store(term ^ key, Relaxed);
        }
        term
    }

    pub fn beginning(&self) -> Beginning {
        // The stemmer changes no more than the last two letters that it keeps, as in "dying" and "die".
        let mut stem = stem(fold(self.spelling)).into_bytes();
        stem.truncate(stem.len().saturating_sub(2).max(1));
        Beginning(stem)
    }
}

/// How every ASCII spelling of a term starts, which rules most tokens out for far less than their term costs.
pub struct Beginning(Vec<u8>);

impl Beginning {
    #[inline]
    pub fn fits(&self, token: &Token) -> bool {
        let spelling = token.spelling.as_bytes();
        spelling.get(..self.0.len()).is_some_and(|start| start.eq_ignore_ascii_case(&self.0)) || !spelling.is_ascii()
    }
}

pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut at, mut words) = (0, 0);
    std::iter::from_fn(move || {
        let (start, kind) = loop {
            let (class, width) = class_at(text, at)?;
            at += width;
            if let Class::Starts(kind) = class {
                break (at - width, kind);
            }
        };
        let continues = |class| class == Class::Joins || (kind == Kind::Word && class == Class::Starts(Kind::Word));
        while let Some((_, width)) = class_at(text, at).filter(|&(class, _)| continues(class)) {
            at += width;
        }
        let position = words;
        words += u32::from(kind != Kind::Mark);
        Some(Token { spelling: &text[start..at], kind, position, span: start..at })
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Starts(Kind),
    /// Belongs to the character before it.
    Joins,
    Space,
}

/// The class and the width in bytes of the character at `at`.
#[inline(always)]
fn class_at(text: &str, at: usize) -> Option<(Class, usize)> {
    static ASCII: [Class; 128] = {
        let (mut classes, mut byte) = ([Class::Space; 128], b'!');
        while byte <= b'~' {
            classes[byte as usize] = Class::Starts(if byte.is_ascii_alphanumeric() { Kind::Word } else { Kind::Mark });
            byte += 1;
        }
        classes
    };
    match ASCII.get(usize::from(*text.as_bytes().get(at)?)) {
        Some(&class) => Some((class, 1)),
        None => text[at..].chars().next().map(|character| (class_beyond_ascii(character), character.len_utf8())),
    }
}

fn class_beyond_ascii(character: char) -> Class {
    match character {
        ..='\u{a0}' | '\u{200b}' => Class::Space,
        // The vowels and finals of decomposed Hangul, and half-width kana's voicing marks.
        '\u{1160}'..='\u{11ff}' | '\u{ff9e}' | '\u{ff9f}' => Class::Joins,
        _ if is_combining_mark(character) || is_invisible(character) => Class::Joins,
        _ if character.is_whitespace() => Class::Space,
        _ if !character.is_alphanumeric() => Class::Starts(Kind::Mark),
        _ if is_unspaced(character) => Class::Starts(Kind::Glyph),
        // Footnote signs and fractions are not part of the word that they follow.
        '¹' | '²' | '³' | '¼'..='¾' | '⁰' | '⁴'..='⁹' => Class::Starts(Kind::Mark),
        _ => Class::Starts(Kind::Word),
    }
}

fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{e00}'..='\u{eff}'       // Thai, Lao
        | '\u{1000}'..='\u{109f}'   // Myanmar
        | '\u{1780}'..='\u{17ff}'   // Khmer
        | '\u{1100}'..='\u{115f}' | '\u{ac00}'..='\u{d7a3}' // Hangul, which joins particles to words
        | '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' // kana, Han
        | '\u{ff66}'..='\u{ff9d}'   // half-width kana
    )
}

/// Soft hyphens, joiners, direction marks, variation selectors and the byte order mark.
fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{ad}' | '\u{200c}'..='\u{200f}' | '\u{2060}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{e0100}'..='\u{e01ef}'
    )
}

/// Marks that people leave out when they type: Latin, Greek and Cyrillic accents, Hebrew and Arabic vowels.
fn is_accent(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}')
}

fn fold(spelling: &str) -> String {
    if spelling.is_ascii() {
        return spelling.to_ascii_lowercase();
    }
    let mut folded = String::new();
    for character in spelling.nfkd().flat_map(char::to_lowercase).filter(|&c| !is_accent(c) && !is_invisible(c)) {
        // Unicode does not take these apart.
        match character {
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'þ' => folded.push_str("th"),
            'ø' => folded.push('o'),
            'đ' | 'ð' => folded.push('d'),
            'ł' => folded.push('l'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            '‘' | '’' => folded.push('\''),
            _ => folded.push(character),
        }
    }
    folded
}

fn stem(folded: String) -> String {
    const LONGEST_ENGLISH_WORD: usize = 45;
    if folded.len() > LONGEST_ENGLISH_WORD || !folded.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return folded;
    }
    Stemmer::create(Algorithm::English).stem(&folded).into_owned()
}

/// FNV-1a, which no release can change, cut to the 56 bits that fit eight bytes of a varint.
fn hash(text: &str) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step) & (u64::MAX >> 8)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn terms(text: &str) -> Vec<Term> {
        tokens(text).map(|token| token.term()).collect()
    }

    #[test]
    fn spellings_of_one_word_share_a_term() {
        for (one, other) in [
            ("Café", "CAFE\u{301}"),
            ("résumés", "resume"),
            ("Straße", "STRASSE"),
            ("İstanbul", "istanbul"),
            ("ΟΔΌΣ", "οδος"),
            ("Łódź", "lodz"),
            ("ﬁnancing", "financed"),
            ("ＡＰＩ", "api"),
            ("ｶﾞｽ", "ガス"),
            ("\u{feff}hy\u{ad}phen", "hyphen"),
            ("don’t", "don't"),
        ] {
            assert_eq!(terms(one), terms(other), "{one}");
        }
        for (one, other) in [("か", "が"), ("가", "각"), ("v1", "v2"), ("+", "#")] {
            assert_ne!(terms(one), terms(other), "{one}");
        }
    }

    #[test]
    fn stored_terms_keep_their_meaning() {
        assert_eq!(terms("a"), [0x63_dc4c_8601_ec8c]);
        // A release of the stemmer that changed these would hide every document that was indexed before it.
        let words =
            "added evening universal organization biologist pasted emergency generously international skies hiring";
        assert_eq!(
            Vec::from_iter(words.split(' ').map(|word| stem(word.to_owned()))).join(" "),
            "ad even univers organ biologist past emerg generous intern sky hire"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_word_fits_the_beginning_of_its_stem(
            text in "([a-zY]{1,4}(bilit|ation|iz|ic|iv|enc|ous|ful|al|log|bl|y|e|ll){0,2}(y|i|ie|ing|ed|s|es|ly|al|er){0,2} ){50}\
                     dying lying skies skis idly gently ugly early only singly"
        ) {
            for token in tokens(&text) {
                prop_assert!(token.beginning().fits(&token), "{}", token.spelling);
            }
        }

        #[test]
        fn composed_and_decomposed_text_agree(text in "[ -~À-ɏΆ-ώА-яぁ-ヺ가-힣一-丟ḁ-ỹ]{0,40}") {
            prop_assert_eq!(terms(&text), terms(&text.nfd().collect::<String>()));
        }
    }
}
