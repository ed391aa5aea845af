//! Short texts that people give things: a reason, a display name, a token's name.

use std::sync::LazyLock;

use regex::Regex;

/// The form of an id that a client makes up for a change or a run.
pub const OWN_ID: &str = "^[A-Za-z0-9._-]{8,64}$";

pub fn is_own_id(text: &str) -> bool {
    static FORM: LazyLock<Regex> = LazyLock::new(|| Regex::new(OWN_ID).expect("a valid pattern"));
    FORM.is_match(text)
}

/// `text` without the white space around it, if that is one line of 1 to 100 characters.
pub fn check(text: &str) -> Option<&str> {
    let text = text.trim();
    let one_line = !text.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'));
    (one_line && (1..=100).contains(&text.chars().take(101).count())).then_some(text)
}
