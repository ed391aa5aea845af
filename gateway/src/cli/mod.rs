//! The command line door.

mod app;
mod backup;
mod database;
mod docs;
mod doctor;
mod folder;
mod instance;
mod project;
mod quickstart;
mod records;
mod report;
mod runs;
mod serve;
mod settings;
mod signals;
mod survey;
mod token;
mod user;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::instance::Instance;
use self::report::{Format, Report};
use crate::error::Error;
use crate::knowledge;

/// Permissioned documents, small data apps and cited company research, over MCP.
///
/// Commands use the PostgreSQL database in SASHA_DATABASE_URL, or else a private one in SASHA_DATA_DIR.
#[derive(Parser)]
#[command(name = "sasha", version)]
struct Cli {
    /// Print one JSON value
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve MCP and the web interface
    Serve(serve::Serve),
    /// People and their roles
    #[command(subcommand)]
    User(user::Command),
    /// People's tokens for MCP clients
    #[command(subcommand)]
    Token(token::Command),
    /// Tokens for workers
    #[command(subcommand)]
    WorkerToken(token::WorkerCommand),
    /// Shared projects and the grants on them
    #[command(subcommand)]
    Project(project::Command),
    /// Import, export, list and delete documents
    #[command(subcommand)]
    Docs(docs::Command),
    /// Apps, the grants on them and their rows
    #[command(subcommand)]
    App(app::Command),
    /// Sidebar folders
    #[command(subcommand)]
    Folder(folder::Command),
    /// Switches, caps and budgets
    #[command(subcommand)]
    Settings(settings::Command),
    /// Research a business through a running gateway, with the token in SASHA_TOKEN
    Survey(Box<survey::Survey>),
    /// Research runs, and what they have spent
    #[command(subcommand)]
    Runs(runs::Command),
    /// The workers that do the runs
    #[command(subcommand)]
    Workers(runs::WorkersCommand),
    /// Show the newest changes to documents
    Audit(records::Audit),
    /// Show what clients have reported with suggestImprovement
    Improvements(records::Improvements),
    /// Check the database, the settings, the workers and this machine's sandbox
    Doctor,
    /// Save everything to one file, while gateways go on serving
    Backup {
        file: PathBuf,
        /// Replace an earlier backup of that name
        #[arg(long)]
        replace: bool,
    },
    /// Load a backup into an instance that has no data
    Restore { file: PathBuf },
    /// Print a script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Upgrade the database to this release
    Migrate,
    /// Run a program, such as psql, with the database's URL in SASHA_DATABASE_URL and PG* variables
    WithDatabase(database::WithDatabase),
}

impl Command {
    /// The instance is opened only by commands that ask for it.
    async fn run(self, instance: &Instance, format: Format) -> anyhow::Result<Report> {
        match self {
            Self::Serve(command) => command.run(instance, format).await,
            Self::User(command) => command.run(instance.db().await?).await,
            Self::Token(command) => command.run(instance.db().await?, format).await,
            Self::WorkerToken(command) => command.run(instance.db().await?, format).await,
            Self::Project(command) => command.run(instance.db().await?).await,
            Self::Docs(command) => command.run(instance.db().await?, format).await,
            Self::App(command) => command.run(instance, format).await,
            Self::Folder(command) => command.run(instance.db().await?).await,
            Self::Settings(command) => command.run(instance.db().await?).await,
            Self::Survey(command) => command.run(format).await,
            Self::Runs(command) => command.run(instance.db().await?).await,
            Self::Workers(command) => command.run(instance.db().await?).await,
            Self::Audit(command) => command.run(instance.db().await?).await,
            Self::Improvements(command) => command.run(instance.db().await?).await,
            Self::Doctor => doctor::run(instance, format).await,
            Self::Backup { file, replace } => backup::back_up(instance, &file, replace).await,
            Self::Restore { file } => backup::restore(instance, &file).await,
            Self::Completions { shell } => completions(shell),
            Self::Migrate => database::migrate(instance).await,
            Self::WithDatabase(command) => command.run(instance).await,
        }
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Report> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "sasha", &mut script);
    let script = String::from_utf8(script)?;
    Ok(Report::new(serde_json::json!({ "script": script }), script))
}

fn run(cli: Cli) -> anyhow::Result<()> {
    let format = if cli.json { Format::Json } else { Format::Text };
    // rmcp logs whole messages, and so people's text. sqlx passes on PostgreSQL's notices.
    sasha_shared::logs::start("rmcp=off,sqlx=error")?;
    sasha_shared::variables::warn_of_typos();
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(async {
        let instance = Instance::default();
        let result = cli.command.run(&instance, format).await.and_then(|report| report.print(format));
        result.and(instance.close().await)
    });
    // A command that was stopped may have left a thread reading a file.
    runtime.shutdown_background();
    result
}

pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            match error.downcast_ref() {
                Some(Error::<knowledge::Refusal>::Refused(refusal)) => eprintln!("sasha: {}", refusal.in_words()),
                _ => eprintln!("sasha: {error:#}"),
            }
            ExitCode::FAILURE
        }
    }
}
