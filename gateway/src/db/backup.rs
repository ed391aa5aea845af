//! Backups, by `pg_dump` and `pg_restore`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, ensure};
use sqlx::{Executor, PgConnection};
use tokio::process::Command;

use super::{Db, Limits, Programs, libpq, schema};

/// How each archive in pg_dump's custom format starts.
const MAGIC: &[u8] = b"PGDMP";

/// A database, and the client programs that suit its server.
pub struct Archivist {
    url: String,
    connection: PgConnection,
    programs: Programs,
}

impl Archivist {
    pub async fn connect(url: &str, data_dir: &Path) -> anyhow::Result<Self> {
        let db = Db::new(url, Limits::FOR_COMMANDS)?;
        let mut connection = db.connect_first().await?;
        // Both programs change their session's settings, which such a pooler would then hand to a gateway.
        let remedy = "for backups and restores, point SASHA_DATABASE_URL at PostgreSQL itself";
        ensure!(!db.is_behind_transaction_pooler().await?, "this is a pooler in transaction mode; {remedy}");
        let sql = "SELECT current_setting('server_version_num')::int / 10000";
        let major: i32 = sqlx::query_scalar(sql).fetch_one(&mut connection).await?;
        // Older ones cannot read this server, and what newer ones write it may not read back.
        let programs = Programs::find("pg_dump", Some(major.unsigned_abs()), data_dir)?;
        Ok(Self { url: url.to_owned(), connection, programs })
    }

    /// Whether anyone has added anything. A command that only looked has set the database up, and left it empty.
    pub async fn has_data(&mut self) -> sqlx::Result<bool> {
        let sql = "SELECT EXISTS (SELECT FROM people UNION ALL SELECT FROM projects
                                  UNION ALL SELECT FROM folders UNION ALL SELECT FROM apps)";
        Ok(schema::version(&mut self.connection).await?.is_some()
            && sqlx::query_scalar(sql).fetch_one(&mut self.connection).await?)
    }

    /// Saves one snapshot of everything, and returns its size. `file` appears whole or not at all, and only its
    /// owner can read it.
    pub async fn back_up(&self, file: &Path, replace: bool) -> anyhow::Result<u64> {
        if file.exists() && !(file.is_file() && file.metadata()?.len() == 0) {
            let name = file.display();
            ensure!(file.is_file() && is_archive(file)?, "{name} exists and is not a backup; choose another name");
            ensure!(replace, "{name} is an earlier backup; choose another name, or pass --replace");
        }
        let folder = std::path::absolute(file)?.parent().map_or_default(PathBuf::from);
        let draft = tempfile::NamedTempFile::new_in(&folder)
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        // The default level takes several times as long, for a file that is little smaller.
        run(self.connected("pg_dump")?.args(["--format=custom", "--compress=1", "--file"]).arg(draft.path())).await?;
        let bytes = draft.persist(file)?.metadata()?.len();
        File::open(folder)?.sync_all()?;
        Ok(bytes)
    }

    /// Loads a backup in one transaction, and returns its schema version.
    pub async fn restore(&mut self, file: &Path) -> anyhow::Result<i64> {
        let theirs = self.schema_version_of(file).await?;
        let latest = schema::latest();
        ensure!(
            theirs <= latest,
            "the backup has schema version {theirs}, and this sasha knows only {latest}; install a newer sasha"
        );
        const REMEDY: &str = "restore into a new database (SASHA_DATABASE_URL) or a new folder (SASHA_DATA_DIR)";
        let mut command = self.connected("pg_restore")?;
        if let Some(ours) = schema::version(&mut self.connection).await? {
            ensure!(ours == theirs, "this database has schema version {ours} and the backup {theirs}; {REMEDY}");
            ensure!(!self.has_data().await?, "this instance has data, which a restore would destroy; {REMEDY}");
            // Some command has set it up, so its empty tables have to make way.
            command.args(["--clean", "--if-exists"]);
        }
        let options = ["--single-transaction", "--no-owner", "--no-privileges", "--no-comments"];
        run(command.args(options).stdin(File::open(file)?)).await.context("nothing was restored")?;
        // A dump holds no statistics, and the planner is slow without them.
        self.connection.execute("ANALYZE").await?;
        Ok(theirs)
    }

    async fn schema_version_of(&self, file: &Path) -> anyhow::Result<i64> {
        let not_ours = || format!("{} is not a file that `sasha backup` made", file.display());
        ensure!(is_archive(file)?, not_ours());
        let mut command = Command::new(self.programs.path("pg_restore"));
        let rows = run(command.args(["--data-only", "--table=_sqlx_migrations", "--file=-"]).stdin(File::open(file)?));
        let rows = rows.await.with_context(|| format!("cannot read {}", file.display()))?;
        rows.lines().filter_map(|row| row.split_once('\t')?.0.parse().ok()).max().with_context(not_ours)
    }

    /// The program, pointed at the database.
    fn connected(&self, program: &str) -> anyhow::Result<Command> {
        let mut command = Command::new(self.programs.path(program));
        libpq::point(&mut command, &self.url)?;
        // With no `--dbname`, pg_restore would print the backup. An empty one leaves the choice to the variables.
        command.args(["--no-password", "--dbname="]).stdin(Stdio::null());
        Ok(command)
    }
}

fn is_archive(file: &Path) -> anyhow::Result<bool> {
    let mut start = Vec::new();
    let read = File::open(file).and_then(|file| file.take(MAGIC.len() as u64).read_to_end(&mut start));
    read.with_context(|| format!("cannot read {}", file.display()))?;
    Ok(start == MAGIC)
}

/// What the program prints, or its complaint.
async fn run(command: &mut Command) -> anyhow::Result<String> {
    let output = command.kill_on_drop(true).output().await?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
