//! Company names: where one stands in a text, and when two are the same.

use std::ops::Range;

use super::pattern::Pattern;
use super::text::{key, squash};

/// Legal forms as keys without spaces, each with the spelling that stands for all of its variants.
const FORMS: &[(&str, &[&str])] = &[
    ("ltd", &["ltd", "limited", "ptyltd", "ptylimited", "pteltd", "pvtltd", "privatelimited", "coltd", "ltee"]),
    ("plc", &["plc", "publiclimitedcompany"]),
    ("llc", &["llc", "pllc", "limitedliabilitycompany"]),
    ("llp", &["llp", "limitedliabilitypartnership"]),
    ("inc", &["inc", "incorporated"]),
    ("corp", &["corp", "corporation"]),
    ("gmbh", &["gmbh", "mbh", "ggmbh", "gesmbh", "gesellschaftmitbeschrankterhaftung"]),
    ("kg", &["kg", "gmbhcokg"]),
    ("ug", &["ug", "ughaftungsbeschrankt"]),
    ("ag", &["ag", "aktiengesellschaft"]),
    ("sas", &["sas", "sasu"]),
    ("sarl", &["sarl", "eurl"]),
    ("srl", &["srl", "srls"]),
    ("sl", &["sl", "slu"]),
];
const OTHER_FORMS: &[&str] = &[
    "cic", "dac", "clg", "lp", "ohg", "gbr", "ek", "ev", "se", "sa", "selarl", "sagl", "bv", "nv", "vof", "bvba",
    "spa", "snc", "lda", "ltda", "ab", "as", "aps", "oy", "ou", "sro", "spzoo", "kft",
];

static FORM: Pattern = Pattern::new(
    r"\b(?:(?:(?i:pty|pte|pvt|private|co)\.?,? )?(?:Ltd|LTD|ltd|Limited|LIMITED|Ltee)|P?LLC|L\.L\.C|LLP|PLC|[Pp]lc|Inc|INC|inc\b\.|
    Corp|Corporation|CIC|DAC|CLG|g?(?:GmbH|GMBH)(?: (?:&|und) Co\.? ?KG)?|mbH|UG|AG|KG|OHG|GbR|e\. ?[KV]|SE|SASU?|SARL|Sarl|
    EURL|SELARL|S\.A\.S|S\.A\.R\.L|S\.A|SA|Sagl|B\.?V|N\.?V|V\.?O\.?F|BVBA|S\.?[rR]\.?[lL]\.?[sS]?|s\.r\.l|S\.p\.A|SpA|
    S\.L(?:\.U)?|Lda|Ltda|AB|ApS|A/S|Oy|OU|s\.r\.o|[Ss]p\. z o\. ?o|Kft)\b",
);
/// What follows a form that is only a word or a state: "Limited offer", "Adelaide SA 5000".
static NOT_A_FORM: Pattern =
    Pattern::new(r"^(?:Limited (?i:liability|company|by|time|offer|edition|warranty|to)\b|(?:SA|AB|NV|SE),? [A-Z]?\d)");
/// Capitalised words that stand before a name without being part of it.
static NOT_A_NAME: Pattern = Pattern::new(
    r"(?i)^(?:a|an|the|by|at|of|in|for|our|about|contact|copyright|welcome|to|public|die|der|bei|firma|rechtsform|la|le|une|
    societe|forme|statut|de|het|bij|delaware|wyoming|california|texas|florida|(?:19|20)\d\d\S*)$",
);
const JOINERS: &[&str] = &["&", "+", "and", "und", "et", "en"];

/// A name in the parts that decide whether two are the same. `Ltd` and `Limited` are one form.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Name {
    /// The keys of its words, without the form and without "and".
    pub words: Vec<String>,
    pub form: Option<&'static str>,
}

impl Name {
    pub fn new(text: &str) -> Self {
        let mut words = name_words(text);
        if words.len() > 1 && words[0] == "the" {
            words.remove(0);
        }
        if let Some((at, form)) = (1..words.len()).find_map(|at| Some((at, form_of(&words[at..].concat())?))) {
            words.truncate(at);
            return Self { words, form: Some(form) };
        }
        // French firms put the form first.
        let form = words.first().and_then(|first| form_of(first)).filter(|form| ["sas", "sarl"].contains(form));
        let skip = usize::from(form.is_some() && words.len() > 1);
        Self { words: words.split_off(skip), form }
    }

    pub fn core(&self) -> String {
        self.words.concat()
    }

    /// The same words, and no two different forms.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.core() == other.core() && (self.form.is_none() || other.form.is_none() || self.form == other.form)
    }

    /// Where its words stand in `text`, however they are spaced, but not inside an address such as `a@name.com`.
    pub fn find_in(&self, text: &str) -> Vec<Range<usize>> {
        let core = self.core();
        if core.is_empty() || !name_words(text).concat().contains(&core) {
            return Vec::new();
        }
        let words = word_ranges(text);
        let from = |first: usize| {
            let mut rest = core.as_str();
            for (index, word) in words[first..].iter().enumerate() {
                let part = name_words(&text[word.clone()]).concat();
                rest = rest.strip_prefix(&part).filter(|_| index > 0 || !part.is_empty())?;
                if rest.is_empty() {
                    return Some(words[first].start..word.end);
                }
            }
            None
        };
        let in_address = |range: &Range<usize>| {
            let after = text[range.end..].strip_prefix(['.', '@']);
            text[..range.start].ends_with('@') || after.is_some_and(|after| after.starts_with(char::is_lowercase))
        };
        (0..words.len()).filter_map(from).filter(|range| !in_address(range)).collect()
    }
}

/// A name with a legal form, in a text.
pub struct Firm {
    /// The capitalised words before the form, and the form.
    pub name: Range<usize>,
    pub form_start: usize,
    pub form: Option<&'static str>,
}

pub fn firms(text: &str) -> Vec<Firm> {
    forms(text).into_iter().filter(Firm::has_name).collect()
}

/// Every legal form, also one with no capitalised name before it: some firms write theirs in lower case.
pub fn forms(text: &str) -> Vec<Firm> {
    let mut found: Vec<Firm> = Vec::new();
    for form in FORM.all(text).into_iter().map(|form| form.whole).filter(|form| !NOT_A_FORM.is_in(&text[form.start..]))
    {
        let floor = found.last().map_or(0, |firm| firm.name.end);
        let start = name_before(&text[floor..form.start]).map_or(form.start, |start| floor + start);
        let dotted = text[form.clone()].contains('.') && text[form.end..].starts_with('.');
        let name = start..form.end + usize::from(dotted);
        found.push(Firm { name, form_start: form.start, form: form_of(&name_words(&text[form]).concat()) });
    }
    found
}

impl Firm {
    pub fn has_name(&self) -> bool {
        self.name.start < self.form_start
    }
}

/// Where the name starts that ends `text`.
fn name_before(text: &str) -> Option<usize> {
    let text = text.strip_suffix(' ')?.trim_end_matches(',');
    let (mut start, mut end) = (None, text.len());
    for word in text.rsplit(' ').take(7) {
        let at = end - word.len();
        let bare = word.trim_start_matches(['(', '"', '“', '„']);
        let named = bare.chars().any(char::is_uppercase) || bare.starts_with(|c: char| c.is_ascii_digit());
        let closes = word.ends_with([',', ':', ';']) || (word.ends_with('.') && word.len() > 4);
        if closes || NOT_A_NAME.is_in(bare) || !(named || (start.is_some() && JOINERS.contains(&word))) {
            break;
        }
        if named {
            start = Some(end - bare.len());
        }
        end = at.saturating_sub(1);
    }
    start
}

fn form_of(squashed: &str) -> Option<&'static str> {
    let variant = FORMS.iter().find(|(_, spellings)| spellings.contains(&squashed)).map(|(form, _)| *form);
    variant.or_else(|| OTHER_FORMS.iter().copied().find(|form| *form == squashed))
}

fn name_words(text: &str) -> Vec<String> {
    key(text).split(' ').filter(|word| !word.is_empty() && !JOINERS.contains(word)).map(str::to_owned).collect()
}

fn word_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (at, c) in text.char_indices().filter(|(_, c)| c.is_alphanumeric()) {
        match ranges.last_mut() {
            Some(last) if last.end == at => last.end += c.len_utf8(),
            _ => ranges.push(at..at + c.len_utf8()),
        }
    }
    ranges
}

/// Whether two spellings name one person: `DOE, Jane Mary` and `Dr Jane Doe`, or `Will Young` and `William Young`.
pub fn same_person(one: &str, other: &str) -> bool {
    let other = key(other);
    let is_shared =
        |word: &str| other.split(' ').any(|own| own.len() > 2 && (own.starts_with(word) || word.starts_with(own)));
    key(one).split(' ').filter(|word| word.len() > 2 && is_shared(word)).count() >= 2 || squash(one) == squash(&other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_agree() {
        for (one, other, same) in [
            ("Northwind Advisory Ltd", "NORTHWIND ADVISORY LIMITED", true),
            ("Smith & Sons, Inc.", "Smith and Sons Incorporated", true),
            ("Zon B.V.", "Zon BV", true),
            ("SARL Dupré", "Dupre S.A.R.L.", true),
            ("Northwind Advisory Ltd", "Northwind Capital Ltd", false),
            ("Northwind Ltd", "Northwind GmbH", false),
        ] {
            assert_eq!(Name::new(one).agrees_with(&Name::new(other)), same, "{one} and {other}");
        }
    }

    #[test]
    fn firms_are_found_by_their_form() {
        let text = "© 2026 Smith & Sons Ltd, a Private Limited Company in Adelaide SA 5000, uses Zon Pay B.V. today";
        let found: Vec<_> = firms(text).into_iter().map(|firm| &text[firm.name]).collect();
        assert_eq!(found, ["Smith & Sons Ltd", "Zon Pay B.V."]);
    }
}
