//! `sasha docs`.

use std::path::PathBuf;

use anyhow::{Context, anyhow, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;

use super::signals::until_stopped;
use super::{Format, Report};
use crate::db::Db;
use crate::error::Error;
use crate::knowledge::{self, DocPath, Expect, WritePermit};
use crate::search;
use crate::transfer::{self, Summary};

const RESUMABLE: &str = "the files so far are kept, and the same command does the rest";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Bring a folder's text files into a project, byte for byte
    Import(Transfer),
    /// Write a project's documents to a folder, byte for byte
    Export(Transfer),
    /// Delete one document for good
    #[command(alias = "remove")]
    Delete {
        path: String,
        #[command(flatten)]
        project: Project,
    },
    /// Give a document another path in its project
    Rename {
        from: String,
        to: String,
        #[command(flatten)]
        project: Project,
    },
    /// List a project's documents
    List {
        /// Only paths that start with this
        #[arg(default_value = "", hide_default_value = true)]
        prefix: String,
        #[command(flatten)]
        project: Project,
    },
}

#[derive(clap::Args)]
pub struct Project {
    /// A shared project, or a member's home such as member-14
    #[arg(long = "project", value_name = "ID")]
    id: String,
}

#[derive(clap::Args)]
pub struct Transfer {
    dir: PathBuf,
    #[command(flatten)]
    project: Project,
    /// Overwrite what exists with other text. There is no undo
    #[arg(long)]
    replace: bool,
}

impl Command {
    pub async fn run(self, db: &Db, format: Format) -> anyhow::Result<Report> {
        match self {
            Self::Import(Transfer { dir, project, replace }) => {
                let permit = project.permit(db).await?;
                let import = async {
                    let summary = transfer::import(db, &permit, &dir, replace, progress("Importing")).await?;
                    // The documents are saved, and a gateway indexes whatever this leaves.
                    if let Err(fault) = search::settle(db, permit.project()).await {
                        fault.report();
                    }
                    anyhow::Ok(summary)
                };
                let summary = until_stopped(RESUMABLE, import).await?;
                Ok(report(&format!("Imported into {}", project.id), &summary))
            }
            Self::Export(Transfer { dir, project, replace }) => {
                let permit = project.permit(db).await?;
                let export = transfer::export(db, &permit, &dir, replace, progress("Exporting"));
                let summary = until_stopped(RESUMABLE, export).await?;
                report(&format!("Exported to {}", dir.display()), &summary).print(format)?;
                let missing = summary.skipped.first().map(|first| format!("{} ({})", first.path, first.reason));
                ensure!(missing.is_none(), "the export is incomplete, starting with {}", missing.unwrap_or_default());
                Ok(Report::nothing())
            }
            Self::Delete { path, project } => {
                let (permit, path) = (project.permit(db).await?, parse(&path)?);
                knowledge::delete_document(db, &permit, &path, Expect::Anything).await?;
                let text = format!("Deleted {path} from {}.", project.id);
                Ok(Report::new(json!({ "project": project.id, "path": path, "deleted": true }), text))
            }
            Self::Rename { from, to, project } => {
                let (permit, from, to) = (project.permit(db).await?, parse(&from)?, parse(&to)?);
                let version = knowledge::read_document(db, &permit, &from).await?.version;
                knowledge::rename_document(db, &permit, &from, version, &to).await?;
                Ok(Report::new(json!({ "project": project.id, "path": to }), format!("Renamed {from} to {to}.")))
            }
            Self::List { prefix, project } => {
                let permit = project.permit(db).await?;
                let all = knowledge::list_documents(db, &permit, &prefix, None, u32::MAX).await?;
                Ok(Report::table(all.documents, &["path", "bytes", "updatedAt"], "No documents."))
            }
        }
    }
}

impl Project {
    async fn permit(&self, db: &Db) -> anyhow::Result<WritePermit> {
        match WritePermit::for_operator(db, &self.id).await {
            Err(Error::Refused(_)) => {
                Err(anyhow!("there is no project `{}`; see `sasha project list` or `sasha project add`", self.id))
            }
            permit => Ok(permit?),
        }
    }
}

fn parse(path: &str) -> anyhow::Result<DocPath> {
    DocPath::parse(path).map_err(|refusal| anyhow!(refusal.in_words())).context(format!("`{path}`"))
}

/// A bar on standard error, if that is a terminal.
fn progress(verb: &'static str) -> impl Fn(usize, usize) {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len}").expect("a valid template");
    let bar = ProgressBar::no_length().with_style(style).with_message(verb).with_finish(ProgressFinish::AndClear);
    move |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    }
}

fn report(what: &str, summary: &Summary) -> Report {
    let Summary { created, replaced, unchanged, skipped } = summary;
    // A file's name must not steer the terminal.
    let line = |skipped: &transfer::Skipped| {
        format!("Skipped {}: {}", skipped.path, skipped.reason).replace(char::is_control, "?")
    };
    let totals =
        format!("{what}: {created} new, {replaced} replaced, {unchanged} unchanged, {} skipped.", skipped.len());
    Report::new(summary, skipped.iter().map(line).chain([totals]).collect::<Vec<_>>().join("\n"))
}
