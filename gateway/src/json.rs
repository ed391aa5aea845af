//! A bound on the JSON that callers send. Parsed, a text of tiny values takes a hundred times its size.

use serde::de::{DeserializeOwned, Error};

pub const MAX_VALUES: usize = 50_000;

/// Whether the text has at most [`MAX_VALUES`] values. It need not be valid.
pub fn is_within_bounds(text: &[u8]) -> bool {
    // Each value but the first takes a separator and a byte.
    if text.len() < 2 * MAX_VALUES {
        return true;
    }
    let (mut bytes, mut values) = (text.iter(), 1);
    while let Some(byte) = bytes.next() {
        match byte {
            b',' | b'[' | b'{' => values += 1,
            b'"' => {
                while bytes.find(|byte| matches!(byte, b'"' | b'\\')) == Some(&b'\\') {
                    bytes.next();
                }
            }
            _ => {}
        }
    }
    values <= MAX_VALUES
}

/// Parses JSON that came inside a string, where the bound on the request could not see it.
pub fn parse<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    if !is_within_bounds(text.as_bytes()) {
        return Err(Error::custom(format!("it has more than {MAX_VALUES} values")));
    }
    serde_json::from_str(text)
}
