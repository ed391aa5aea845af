//! Short texts that people give things: a reason, a display name, a token's name.

/// `text` without the white space around it, if that is one line of 1 to 100 characters.
pub fn check(text: &str) -> Option<&str> {
    let text = text.trim();
    let one_line = !text.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'));
    (one_line && (1..=100).contains(&text.chars().take(101).count())).then_some(text)
}
