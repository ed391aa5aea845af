//! A run's closed folder. Its owner holds a lock on it, which tells it from one that a killed worker left behind.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use nix::libc;
use tempfile::TempDir;

const PREFIX: &str = "sasha-run-";

/// It is removed when this is dropped.
pub struct Folder {
    directory: TempDir,
    _lock: File,
}

impl Folder {
    pub fn new() -> io::Result<Self> {
        loop {
            let directory =
                tempfile::Builder::new().prefix(PREFIX).permissions(Permissions::from_mode(0o700)).tempdir()?;
            // Until it is locked, another worker may take it for a leftover and remove it.
            match lock(directory.path()) {
                Ok(lock) if directory.path().exists() => return Ok(Self { directory, _lock: lock }),
                Err(error) if !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::WouldBlock) => {
                    return Err(error);
                }
                _ => {}
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Adds a read-only file directly in the folder.
    pub fn add(&self, name: &str, text: &str) -> io::Result<()> {
        if name.contains('/') {
            return Err(io::ErrorKind::InvalidFilename.into());
        }
        let mut file = OpenOptions::new().write(true).create_new(true).mode(0o400).open(self.path().join(name))?;
        file.write_all(text.as_bytes())
    }
}

/// Removes this user's run folders that no live worker holds.
pub fn remove_leftover_folders() {
    let entries = fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())) {
        let Ok(lock) = lock(&entry.path()) else { continue };
        if lock.metadata().is_ok_and(|folder| folder.uid() == nix::unistd::geteuid().as_raw()) {
            match fs::remove_dir_all(entry.path()) {
                Ok(()) => tracing::info!(folder = ?entry.path(), "removed a leftover folder"),
                Err(error) => tracing::warn!(folder = ?entry.path(), %error, "could not remove a leftover folder"),
            }
        }
    }
}

fn lock(path: &Path) -> io::Result<File> {
    let folder = OpenOptions::new().read(true).custom_flags(libc::O_DIRECTORY | libc::O_NOFOLLOW).open(path)?;
    folder.try_lock()?;
    Ok(folder)
}
