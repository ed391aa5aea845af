//! Finding PostgreSQL's programs, which most systems keep off the PATH.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;

const OLDEST: u32 = 15;

/// Folders that hold one installation each, named for its version, with a `bin` inside.
const VERSIONED: [(&str, &str); 4] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
];

/// One installation of PostgreSQL.
#[derive(Clone)]
pub struct Programs(PathBuf);

impl Programs {
    /// The installation of version `major`, or else the newest, that has `program`.
    pub fn find(program: &str, major: Option<u32>, data_dir: &Path) -> anyhow::Result<Self> {
        let found = candidates(data_dir).into_iter().filter_map(|bin| Some((version(&bin.join(program))?, bin)));
        let fitting = found.filter(|(version, _)| major.map_or(*version >= OLDEST, |major| major == *version));
        let (_, bin) = fitting.max_by_key(|(version, _)| *version).with_context(|| {
            let (wanted, package) = match major {
                Some(major) => (major.to_string(), format!("postgresql-{major}")),
                None => (format!("{OLDEST} or later"), "postgresql".to_owned()),
            };
            format!(
                "cannot find `{program}` of PostgreSQL {wanted}. Install it with `{}`, or name its folder in \
                 SASHA_POSTGRES_BIN",
                install_command(&package)
            )
        })?;
        Ok(Self(bin))
    }

    pub fn path(&self, program: &str) -> PathBuf {
        self.0.join(program)
    }
}

fn candidates(data_dir: &Path) -> Vec<PathBuf> {
    if let Some(chosen) = std::env::var_os("SASHA_POSTGRES_BIN") {
        return vec![chosen.into()];
    }
    let on_path: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let versioned = VERSIONED.into_iter().flat_map(|(parent, prefix)| {
        let entries = std::fs::read_dir(parent).into_iter().flatten().flatten();
        entries
            .filter(move |entry| entry.file_name().to_string_lossy().starts_with(prefix))
            .map(|entry| entry.path().join("bin"))
    });
    // Only whole installations: Debian puts slow wrappers of the client programs on the PATH.
    let whole = on_path.into_iter().filter(|bin| !bin.join("pg_lsclusters").exists());
    whole.chain([data_dir.join("programs/bin")]).chain(versioned).collect()
}

/// The major version in a line such as `initdb (PostgreSQL) 15.4 (Debian)`.
fn version(program: &Path) -> Option<u32> {
    let output = program.is_file().then(|| Command::new(program).arg("--version").output())?.ok()?;
    let line = String::from_utf8(output.stdout).ok()?;
    line.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

fn install_command(package: &str) -> String {
    if cfg!(target_os = "macos") {
        format!("brew install {}", package.replace('-', "@"))
    } else if Path::new("/usr/bin/dnf").exists() {
        format!("sudo dnf install {}-server", package.replace('-', ""))
    } else {
        format!("sudo apt-get install {package}")
    }
}
