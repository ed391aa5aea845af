//! `sasha app`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::signals::until_stopped;
use super::{Format, Instance, Report};
use crate::access::people;
use crate::apps::install::{self, Status};
use crate::apps::transfer::{self, DateOrder, DecimalMark, ImportOptions};
use crate::apps::{self, App, package};
use crate::db::Db;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check a package, and install nothing
    Check { dir: PathBuf },
    /// Install a package, or upgrade the app of the same id
    Install { dir: PathBuf },
    /// Set or withdraw a person's access to an app
    Grant {
        app: String,
        email: String,
        #[arg(value_parser = ["use", "manage", "none"])]
        access: String,
    },
    /// List the apps, and who may use each
    List,
    /// Remove an app and all of its rows for good
    #[command(alias = "delete")]
    Remove {
        app: String,
        /// Confirm that the rows are to go
        #[arg(long)]
        yes: bool,
    },
    /// Add the rows of a CSV or .xlsx file to a table, all or none
    Import(Import),
    /// Write a table, with everyone's rows, to standard output as CSV
    Export { app: String, table: String },
}

#[derive(clap::Args)]
pub struct Import {
    app: String,
    table: String,
    file: PathBuf,
    /// Give every row to this person, in an owner-scoped table
    #[arg(long, value_name = "EMAIL")]
    owner: Option<String>,
    /// How to read 01/02/2026, where the column does not settle it
    #[arg(long)]
    dates: Option<DateOrder>,
    /// What marks the decimals in 1,234 or 1.234, where the column does not settle it
    #[arg(long)]
    decimal: Option<DecimalMark>,
    /// The worksheet, where several fit
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Import rows that look like totals, too
    #[arg(long)]
    keep_totals: bool,
}

impl Command {
    pub async fn run(self, instance: &Instance, format: Format) -> anyhow::Result<Report> {
        match self {
            Self::Check { dir } => {
                let app = package::read(&dir)?;
                install::try_out(instance.db().await?, &app).await?;
                let tools = tool_names(&app);
                let text = format!("{} is a sound package. Its tools:\n  {}", app.id, tools.join("\n  "));
                Ok(Report::new(json!({ "id": app.id, "valid": true, "tools": tools }), text))
            }
            Self::Install { dir } => {
                let app = package::read(&dir)?;
                let status = install::install(instance.db().await?, &app).await?;
                let text = match status {
                    Status::Installed => {
                        format!("Installed {0}. Let someone in with `sasha app grant {0} EMAIL use`.", app.id)
                    }
                    Status::Upgraded => format!("Upgraded {}.", app.id),
                    Status::Unchanged => format!("{} is installed as it is in this package.", app.id),
                };
                Ok(Report::new(json!({ "id": app.id, "status": status, "tools": tool_names(&app) }), text))
            }
            Self::Grant { app, email, access } => {
                let db = instance.db().await?;
                let person = people::by_email(db, &email).await?;
                apps::grant(db, &app, person.id, access.parse().ok()).await?;
                let text = format!("The grant of {} on {app} is now: {access}.", person.email);
                Ok(Report::new(json!({ "app": app, "email": person.email, "access": access }), text))
            }
            Self::List => list(instance.db().await?).await,
            Self::Remove { app, yes } => {
                ensure!(yes, "this deletes every row of {app} for good; export what you need, then add --yes");
                install::remove(instance.db().await?, &app).await?;
                Ok(Report::new(json!({ "id": app, "removed": true }), format!("Removed {app} and its rows.")))
            }
            Self::Import(import) => import.run(instance.db().await?).await,
            Self::Export { app, table } if format == Format::Json => {
                let mut csv = Vec::new();
                let rows = transfer::export(instance.db().await?, &app, &table, &mut csv).await?;
                Ok(Report::new(json!({ "rows": rows, "csv": String::from_utf8(csv)? }), ""))
            }
            Self::Export { app, table } => {
                transfer::export(instance.db().await?, &app, &table, std::io::stdout()).await?;
                Ok(Report::nothing())
            }
        }
    }
}

fn tool_names(app: &App) -> Vec<String> {
    app.tools().map(|tool| app.tool_name(tool)).collect()
}

async fn list(db: &Db) -> anyhow::Result<Report> {
    let installed = apps::installed(db).await?;
    let rows = installed.iter().map(|app| {
        let grants: Vec<_> = app.grants.iter().map(|grant| format!("{} ({})", grant.email, grant.access)).collect();
        json!({ "id": app.id, "name": app.name, "updatedAt": app.updated_at, "grants": grants })
    });
    let rows: Vec<Value> = rows.collect();
    Ok(Report::table(rows, &["id", "name", "updatedAt", "grants"], "No apps.").with_json(installed))
}

impl Import {
    async fn run(self, db: &Db) -> anyhow::Result<Report> {
        let Self { app, table, file, owner, dates, decimal, sheet, keep_totals } = self;
        let owner = people::id_of(db, owner).await?;
        let progress = ProgressBar::no_length().with_style(ProgressStyle::with_template("{spinner} {human_pos} rows")?);
        let options = ImportOptions { file: file.clone(), owner, dates, decimal, sheet, keep_totals };
        let outcome = transfer::import(db, &app, &table, options, |rows| {
            // Without a terminal there is no bar, and a log gets a line now and then.
            if progress.is_hidden() && rows / 50_000 > progress.position() / 50_000 {
                eprintln!("{rows} rows so far");
            }
            progress.set_position(rows);
        });
        let outcome = async { outcome.await.with_context(|| format!("nothing was imported from {}", file.display())) };
        let outcome = until_stopped("an import keeps all of its rows or none", outcome).await;
        progress.finish_and_clear();
        let outcome = outcome?;
        let mut text = format!("Rows added to {table}: {}.", outcome.imported);
        if !outcome.ignored_columns.is_empty() {
            text += &format!(" These columns of the file were left out: {:?}.", outcome.ignored_columns);
        }
        Ok(Report::new(outcome, text))
    }
}
