//! Moving a project's documents in from a folder and out to one, byte for byte.

mod export;
mod folder;
mod import;

use std::io;
use std::path::PathBuf;

use serde::{Serialize, Serializer};

pub use self::export::export;
pub use self::import::import;
use crate::knowledge;

/// Why a transfer cannot start.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{} cannot be used as a folder: {cause}", folder.display())]
    Folder { folder: PathBuf, cause: io::Error },
}

impl crate::error::Refusal for Refusal {}

/// Why one file or folder was left out.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("hidden files and folders are not imported")]
    Hidden,
    #[error("a symbolic link is not followed")]
    Link,
    #[error("it is not a regular file")]
    NotAFile,
    #[error("a file or symbolic link stands where its folder should be")]
    NotAFolder,
    #[error("its name is not UTF-8; rename it")]
    NameNotUtf8,
    #[error("line {0} is not UTF-8; save the file as UTF-8")]
    NotUtf8(usize),
    #[error("it holds a NUL character, as binary and UTF-16 files do; save it as UTF-8 text")]
    Nul,
    #[error("its path differs from {0} only in letter case or Unicode form; rename one of them")]
    SamePath(String),
    #[error("it exists with other text; --replace overwrites it")]
    OtherText,
    #[error("{}", .0.in_words())]
    Refused(#[from] knowledge::Refusal),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// What happened to a file that was not left out.
enum Outcome {
    Created,
    Replaced,
    Unchanged,
}

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub created: usize,
    pub replaced: usize,
    pub unchanged: usize,
    pub skipped: Vec<Skipped>,
}

#[derive(Debug, Serialize)]
pub struct Skipped {
    pub path: String,
    #[serde(serialize_with = "in_words")]
    pub reason: Cause,
}

fn in_words<S: Serializer>(cause: &Cause, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(cause)
}

impl Summary {
    fn record(&mut self, path: &str, outcome: Result<Outcome, Cause>) {
        match outcome {
            Ok(Outcome::Created) => self.created += 1,
            Ok(Outcome::Replaced) => self.replaced += 1,
            Ok(Outcome::Unchanged) => self.unchanged += 1,
            Err(reason) => self.skipped.push(Skipped { path: path.to_owned(), reason }),
        }
    }
}
