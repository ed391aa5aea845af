//! Made-up prose with the word frequencies of real prose.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

const VOCABULARY: f64 = 50_000.0;
const SYLLABLES: [&str; 24] = [
    "ta", "ne", "ri", "so", "lu", "ma", "ke", "di", "po", "vu", "ban", "ter", "lin", "mor", "gus", "fa", "we", "zi",
    "cho", "pra", "den", "sol", "qui", "hat",
];

/// The word of that rank, where 1 is the commonest.
pub fn word(mut rank: usize) -> String {
    let mut word = String::new();
    while rank > 0 {
        word += SYLLABLES[rank % SYLLABLES.len()];
        rank /= SYLLABLES.len();
    }
    word
}

/// Markdown of exactly `bytes` bytes, the same for the same seed.
pub fn document(seed: u64, bytes: usize) -> String {
    let mut random = SmallRng::seed_from_u64(seed);
    let mut text = format!("# Note {seed}\n\n");
    while text.len() < bytes {
        // A rank that is uniform in its logarithm follows Zipf's law.
        text += &word(VOCABULARY.powf(random.random()) as usize);
        text += match random.random_range(0..60) {
            0 => ".\n\n",
            1..4 => ". ",
            4..7 => ", ",
            _ => " ",
        };
    }
    text.truncate(bytes);
    text
}
