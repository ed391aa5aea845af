//! Paths of documents.

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::Refusal;

const EXTENSIONS: [&str; 7] = ["md", "txt", "csv", "json", "xml", "yaml", "yml"];
const MAX_BYTES: usize = 1024;
/// What file systems allow, so that every document can be exported.
const MAX_NAME_BYTES: usize = 255;

/// A valid path of a document: relative, in NFC, with an allowed file type.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct DocPath(String);

impl DocPath {
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        // No character decomposes into more than three times its bytes.
        if text.len() > 3 * MAX_BYTES {
            return Err(Refusal::PathInvalid(TOO_LONG));
        }
        let path = normalise(text);
        if let Some(cause) = fault_in(&path) {
            return Err(Refusal::PathInvalid(cause));
        }
        if !has_allowed_extension(&path) {
            return Err(Refusal::FileTypeNotAllowed);
        }
        Ok(Self(path))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The path without letter case. No two documents of a project share it.
    pub fn folded(&self) -> String {
        fold(&self.0)
    }
}

impl TryFrom<String> for DocPath {
    type Error = Refusal;

    fn try_from(text: String) -> Result<Self, Refusal> {
        Self::parse(&text)
    }
}

impl std::fmt::Display for DocPath {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

const TOO_LONG: &str = "a path has at most 1,024 bytes, and each name in it at most 255";

fn fault_in(path: &str) -> Option<&'static str> {
    if path.len() > MAX_BYTES || path.split('/').any(|name| name.len() > MAX_NAME_BYTES) {
        Some(TOO_LONG)
    } else if path.contains(char::is_control) {
        Some("a path has no control character")
    } else if path.contains('\\') {
        Some("a path has / between folders, and no backslash")
    } else if path.starts_with('/') {
        Some("a path is relative to its project, with no / at the start")
    } else if path.split('/').any(|name| matches!(name, "" | "." | "..")) {
        Some("a path has no part that is empty, . or ..")
    } else {
        None
    }
}

fn has_allowed_extension(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.iter().any(|e| e.eq_ignore_ascii_case(extension)))
}

pub(super) fn normalise(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

/// Folds one character at a time, so that a prefix of a path folds to a prefix of its folded form.
pub(super) fn fold(path: &str) -> String {
    path.chars().flat_map(char::to_lowercase).map(|c| if c == 'ς' { 'σ' } else { c }).collect()
}

/// The folders above a path that a document could also be named like.
pub(super) fn file_like_folders(path: &str) -> Vec<&str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).filter(|folder| has_allowed_extension(folder)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn check(text: &str) {
        let decomposed: String = text.nfd().collect();
        assert_eq!(DocPath::parse(text), DocPath::parse(&decomposed));
        let Ok(path) = DocPath::parse(text) else { return };
        let mut parts = std::path::Path::new(path.as_str()).components();
        assert!(parts.all(|part| matches!(part, std::path::Component::Normal(_))));
        assert!(!path.as_str().contains(['\\', '\0', '\n']));
        let folded = path.folded();
        assert!(path.as_str().match_indices('/').all(|(end, _)| folded.starts_with(&fold(&path.as_str()[..=end]))));
        assert_eq!(folded, path.as_str().chars().map(|c| fold(&c.to_string())).collect::<String>());
        assert_eq!(DocPath::parse(path.as_str()), Ok(path));
    }

    #[cfg(feature = "fuzz")]
    #[test]
    fn fuzz_paths() {
        let seeds = ["notes/plan.md", "../Cafe\u{301}/ΟΔΟΣ.yml/İ.JSON", "한글/\u{1112}\u{1161}\u{11ab}.txt"];
        sasha_shared::fuzz::run(seeds, |bytes| check(&String::from_utf8_lossy(bytes)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn an_accepted_path_stays_inside_and_has_one_spelling(
            text in r"([aAéΣς. /\\\x00\n]|e\u{301}|\.\./|\PC){0,12}(\.md|\.YML|\.exe)?"
        ) {
            check(&text);
        }
    }
}
