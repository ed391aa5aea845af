//! Reads what a person typed as phrases that must occur and phrases that improve the rank.
//!
//! A pair of double quotes is the only syntax, so no query is malformed.

use super::tokens::{Beginning, Kind, Term, Token, tokens};

/// Left out beside other words, so that a question finds its answer.
const FILLER: &str = "a about an and are as at be by can did do does for from has have how i in is it of on or our \
                      that the this to was we were what when where which who why with";

/// Each pair costs a pass over two lists, and the first few tell documents apart.
const RANKED_PAIRS: usize = 8;

/// Terms, as indexes into [`Query::terms`], each with its distance in words from the first.
pub type Phrase = Vec<(usize, u32)>;

#[derive(Default)]
pub struct Query {
    pub terms: Vec<Term>,
    beginnings: Vec<Beginning>,
    pub required: Vec<Phrase>,
    /// Each with the share of the required phrases' weight that it adds.
    pub preferred: Vec<(Phrase, f32)>,
    /// How many words were typed.
    pub words: usize,
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let mut query = Query::default();
        let (mut filler, mut marks) = (Vec::new(), Vec::new());
        for (piece, quoted) in pieces(text) {
            let typed: Vec<Token> = tokens(piece).collect();
            let words = without_marks(&typed);
            if typed.is_empty() {
                continue;
            }
            if words.is_empty() {
                marks.push(typed);
                continue;
            }
            if words.len() < typed.len() {
                query.prefer(&typed, 2.0);
            }
            if !quoted && FILLER.split(' ').any(|word| word.eq_ignore_ascii_case(piece)) && !is_acronym(piece) {
                filler.push(words);
            } else if quoted || words.iter().all(|word| word.kind == Kind::Word) {
                query.require(&words);
            } else {
                // Nothing shows where these words end, but each of them is made of neighbouring pairs.
                for run in typed.split(|token| token.kind == Kind::Mark).filter(|run| !run.is_empty()) {
                    run.windows(run.len().min(2)).for_each(|pair| query.require(pair));
                }
            }
        }
        if query.required.is_empty() {
            filler.iter().chain(&marks).for_each(|tokens| query.require(tokens));
        } else {
            marks.iter().for_each(|tokens| query.prefer(tokens, 0.5));
        }
        let words = without_marks(&tokens(text).collect::<Vec<_>>());
        query.words = words.len();
        query.prefer_the_order_of(&words);
        query
    }

    /// Which of the query's terms the token is, if any.
    #[inline]
    pub fn index_of(&self, token: &Token) -> Option<usize> {
        let term = self.beginnings.iter().any(|beginning| beginning.fits(token)).then(|| token.term())?;
        self.terms.iter().position(|&known| known == term)
    }

    fn prefer_the_order_of(&mut self, words: &[Token]) {
        if words.len() > 1 {
            // The more words stand in the order typed, the less likely it is to be chance.
            self.prefer(words, if words.len() == 2 { 1.5 } else { 4.0 });
        }
        if words.len() > 2 && self.required.len() > 1 {
            let pairs = RANKED_PAIRS.min(words.len() - 1);
            words.windows(2).take(pairs).for_each(|pair| self.prefer(pair, 0.5 / pairs as f32));
        }
    }

    fn require(&mut self, tokens: &[Token]) {
        let phrase = self.phrase(tokens);
        if !self.required.contains(&phrase) {
            self.required.push(phrase);
        }
    }

    fn prefer(&mut self, tokens: &[Token], share: f32) {
        let phrase = self.phrase(tokens);
        if !self.required.contains(&phrase) && self.preferred.iter().all(|(known, _)| *known != phrase) {
            self.preferred.push((phrase, share));
        }
    }

    fn phrase(&mut self, tokens: &[Token]) -> Phrase {
        let mut index_of = |token: &Token| {
            self.index_of(token).unwrap_or_else(|| {
                self.terms.push(token.term());
                self.beginnings.push(token.beginning());
                self.terms.len() - 1
            })
        };
        let mut phrase = Phrase::new();
        for part in tokens.iter().map(|token| (index_of(token), token.position - tokens[0].position)) {
            if !phrase.contains(&part) {
                phrase.push(part);
            }
        }
        phrase
    }
}

/// Each quoted passage, and each run between spaces outside them, with whether it was quoted.
fn pieces(text: &str) -> Vec<(&str, bool)> {
    let parts: Vec<&str> = text.split(['"', '“', '”', '„']).collect();
    let mut pieces = Vec::new();
    for (index, &part) in parts.iter().enumerate() {
        if index % 2 == 1 && index + 1 < parts.len() {
            pieces.push((part, true));
        } else {
            pieces.extend(part.split_whitespace().map(|piece| (without_grammar(piece), false)));
        }
    }
    if pieces.iter().all(|(piece, _)| piece.trim().is_empty()) { vec![(text, false)] } else { pieces }
}

/// Drops what the query's own sentence added to a word.
fn without_grammar(piece: &str) -> &str {
    let word = piece.trim_end_matches(['?', '.', ',', ';', ':']);
    let word = word.strip_suffix("'s").or(word.strip_suffix("’s")).unwrap_or(word);
    if word.contains(char::is_alphanumeric) { word } else { piece }
}

/// `IT` and `WHO` are not filler.
fn is_acronym(word: &str) -> bool {
    word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase()) && !matches!(word, "AND" | "OR")
}

fn without_marks<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    tokens.iter().filter(|token| token.kind != Kind::Mark).cloned().collect()
}
