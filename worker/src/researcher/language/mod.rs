//! What the researcher knows about words: how to compare them, and what they mean in the languages that it reads.

pub mod country;
pub mod dates;
pub mod money;
pub mod names;
pub mod pattern;
pub mod text;
pub mod topic;
