//! Writes files below one folder and nowhere else.
//!
//! Each name is opened relative to the folder before it and never through a link, so nothing that is put in the way,
//! even while the export runs, can lead out.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::path::Path;

use nix::errno::Errno;
use nix::fcntl::{OFlag, open, openat, renameat};
use nix::sys::stat::{Mode, mkdirat};
use nix::unistd::{UnlinkatFlags, unlinkat};
use uuid::Uuid;

use super::{Cause, Outcome};
use crate::knowledge::DocPath;

pub struct Folder(OwnedFd);

impl From<Errno> for Cause {
    fn from(errno: Errno) -> Self {
        Self::Io(errno.into())
    }
}

impl Folder {
    pub fn create(path: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(path)?;
        Ok(Self(open(path, OFlag::O_DIRECTORY, Mode::empty())?))
    }

    pub fn put(&self, path: &str, content: &[u8], replace: bool) -> Result<Outcome, Cause> {
        // Checked again, because a database can come from someone else's backup.
        DocPath::parse(path)?;
        let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
        let folder = folders.split_terminator('/').try_fold(Self(self.0.try_clone()?), Self::enter)?;
        match folder.holds(name, content)? {
            None => folder.write(name, content).map(|()| Outcome::Created),
            Some(true) => Ok(Outcome::Unchanged),
            Some(false) if replace => {
                // Beside it first: a full disk then costs no text, and a hard link to the old file is left alone.
                let draft = format!(".sasha-{}", Uuid::new_v4());
                folder.write(&draft, content)?;
                renameat(&folder.0, draft.as_str(), &folder.0, name)?;
                Ok(Outcome::Replaced)
            }
            Some(false) => Err(Cause::OtherText),
        }
    }

    fn enter(self, name: &str) -> Result<Self, Cause> {
        match mkdirat(&self.0, name, Mode::from_bits_truncate(0o777)) {
            Ok(()) | Err(Errno::EEXIST) => {}
            Err(errno) => return Err(errno.into()),
        }
        match openat(&self.0, name, OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW, Mode::empty()) {
            Err(Errno::ELOOP | Errno::ENOTDIR) => Err(Cause::NotAFolder),
            opened => Ok(Self(opened?)),
        }
    }

    /// Whether the file has exactly this content, or `None` if there is no such file.
    fn holds(&self, name: &str, content: &[u8]) -> Result<Option<bool>, Cause> {
        // Without O_NONBLOCK, opening a named pipe would wait for a writer.
        let file = match openat(&self.0, name, OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK, Mode::empty()) {
            Err(Errno::ENOENT) => return Ok(None),
            Err(Errno::ELOOP) => return Err(Cause::Link),
            opened => File::from(opened?),
        };
        if !file.metadata()?.is_file() {
            return Err(Cause::NotAFile);
        }
        let mut existing = Vec::new();
        file.take(content.len() as u64 + 1).read_to_end(&mut existing)?;
        Ok(Some(existing == content))
    }

    /// Makes a new file, and leaves none if it cannot be written whole.
    fn write(&self, name: &str, content: &[u8]) -> Result<(), Cause> {
        let flags = OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_EXCL;
        let written = File::from(openat(&self.0, name, flags, Mode::from_bits_truncate(0o666))?).write_all(content);
        if written.is_err() {
            unlinkat(&self.0, name, UnlinkatFlags::NoRemoveDir)?;
        }
        Ok(written?)
    }
}
