//! Imports a folder. Each file is its own write, so an import that was cut off can simply be run again.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use futures::{StreamExt, stream};
use tokio::sync::Semaphore;
use walkdir::{DirEntry, WalkDir};

use super::{Cause, Outcome, Refusal, Summary};
use crate::db::Db;
use crate::error::{Error, Fault};
use crate::knowledge::{self, Batcher, Change, DocPath, Expect, MAX_DOCUMENT_BYTES, Reason, WritePermit};

/// Enough to fill batches.
const WRITES_AT_ONCE: usize = 64;
/// Large files wait here, and not for a connection, which they would give up on over a slow link.
const BYTES_AT_ONCE: usize = 4 * MAX_DOCUMENT_BYTES;

/// `progress` is told how many files are done, of how many.
pub async fn import(
    db: &Db,
    permit: &WritePermit,
    folder: &Path,
    replace: bool,
    progress: impl Fn(usize, usize),
) -> Result<Summary, Error<Refusal>> {
    std::fs::read_dir(folder).map_err(|cause| Refusal::Folder { folder: folder.to_owned(), cause })?;
    let mut summary = Summary::default();
    let files = find_files(folder, &mut summary);
    let (writes, bytes) = (Batcher::new(db.clone()), Semaphore::new(BYTES_AT_ONCE));
    let bring_in = async |file: &File| match read(&file.location) {
        Ok(text) => {
            let _turn = bytes.acquire_many(text.len().min(MAX_DOCUMENT_BYTES) as u32).await;
            write(&writes, permit, &file.path, &text, replace).await
        }
        Err(cause) => Ok(Err(cause)),
    };
    let mut outcomes = stream::iter(&files).map(&bring_in).buffered(WRITES_AT_ONCE).enumerate();
    while let Some((index, outcome)) = outcomes.next().await {
        summary.record(&files[index].name, outcome?);
        progress(index + 1, files.len());
    }
    summary.skipped.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(summary)
}

struct File {
    location: PathBuf,
    /// Its path below the folder, as the file system spells it.
    name: String,
    path: DocPath,
}

fn find_files(folder: &Path, summary: &mut Summary) -> Vec<File> {
    let below = |location: &Path| location.strip_prefix(folder).unwrap_or(location).to_owned();
    let mut files = Vec::new();
    let mut names = HashMap::new();
    let mut entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                let name = below(error.path().unwrap_or(folder));
                summary.record(&name.to_string_lossy(), Err(Cause::Io(error.into())));
                continue;
            }
        };
        let relative = below(entry.path());
        let name = relative.to_string_lossy().into_owned();
        match document_path(&entry, &relative) {
            Ok(None) => {}
            Ok(Some(path)) => match names.entry(path.folded()) {
                Entry::Occupied(first) => summary.record(&name, Err(Cause::SamePath(String::clone(first.get())))),
                Entry::Vacant(free) => {
                    free.insert(name.clone());
                    files.push(File { location: entry.into_path(), name, path });
                }
            },
            Err(cause) => {
                if entry.file_type().is_dir() {
                    entries.skip_current_dir();
                }
                summary.record(&name, Err(cause));
            }
        }
    }
    files
}

/// The path that a file gets in the project, or none for a folder to go into.
fn document_path(entry: &DirEntry, relative: &Path) -> Result<Option<DocPath>, Cause> {
    if entry.file_name().as_encoded_bytes().starts_with(b".") {
        Err(Cause::Hidden)
    } else if entry.path_is_symlink() {
        Err(Cause::Link)
    } else if entry.file_type().is_dir() {
        Ok(None)
    } else if entry.file_type().is_file() {
        Ok(Some(DocPath::parse(relative.to_str().ok_or(Cause::NameNotUtf8)?)?))
    } else {
        Err(Cause::NotAFile)
    }
}

fn read(location: &Path) -> Result<String, Cause> {
    if location.metadata()?.len() > MAX_DOCUMENT_BYTES as u64 {
        return Err(knowledge::Refusal::ContentTooLarge.into());
    }
    String::from_utf8(std::fs::read(location)?).map_err(|error| {
        let good = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        Cause::NotUtf8(good.split(|&byte| byte == b'\n').count())
    })
}

async fn write(
    writes: &Batcher,
    permit: &WritePermit,
    path: &DocPath,
    text: &str,
    replace: bool,
) -> Result<Result<Outcome, Cause>, Fault> {
    use knowledge::Refusal::{ContentInvalid, NoChange, TargetExists};
    let attempt = async {
        let expect = if replace { Expect::Anything } else { Expect::Absent };
        let reason = Reason::parse("Imported from a folder")?;
        let change = Change { action: "import", path, content: Some(text), expect, reason, operation: None };
        match writes.change(permit, change).await {
            Err(Error::Refused(TargetExists))
                if knowledge::read_document(writes.db(), permit, path).await?.content == text =>
            {
                Err(NoChange.into())
            }
            result => result,
        }
    };
    Ok(match attempt.await {
        Ok(written) if written.created => Ok(Outcome::Created),
        Ok(_) => Ok(Outcome::Replaced),
        Err(Error::Refused(NoChange)) => Ok(Outcome::Unchanged),
        Err(Error::Refused(TargetExists)) => Err(Cause::OtherText),
        Err(Error::Refused(ContentInvalid(_))) => Err(Cause::Nul),
        Err(Error::Refused(refusal)) => Err(refusal.into()),
        Err(Error::Fault(fault)) => return Err(fault),
    })
}
