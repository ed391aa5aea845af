//! `sasha survey`: a run from start to end, as an MCP client.

mod client;
mod display;

use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use sasha_shared::brain::{BrainDoc, RECEIPT_FILE, SUGGESTIONS_FILE};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use self::client::Client;
use self::display::Display;
use super::{Format, Report};
use crate::server::DEFAULT_ADDRESS;
use crate::surveys::{self, GivenIdentity, GivenLeader, Receipt};

#[derive(clap::Args)]
pub struct Survey {
    /// The business's legal name
    #[arg(long, alias = "legal-name")]
    name: String,
    /// Its website
    #[arg(long)]
    website: String,
    /// The name that customers know
    #[arg(long)]
    trading_name: Option<String>,
    /// Its number in the registry
    #[arg(long, alias = "number")]
    company_number: Option<String>,
    /// Where it is registered, such as "Companies House"
    #[arg(long)]
    registry: Option<String>,
    /// Its country
    #[arg(long)]
    country: Option<String>,
    /// Someone who leads it; repeat for more
    #[arg(long = "leader", value_name = "NAME[:ROLE]")]
    leaders: Vec<String>,
    /// Private context from the owner, which never goes to the web
    #[arg(long, alias = "owner-notes")]
    notes: Option<String>,
    /// Where the documents go [default: brains/business in your home or, if that is another site's, brains/HOST]
    #[arg(long, value_name = "PROJECT/FOLDER")]
    brain: Option<String>,
    /// An earlier run's id, to follow it or to start its next attempt
    #[arg(long)]
    run_id: Option<String>,
    /// Also save the brain's documents in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Overwrite files in that folder that differ
    #[arg(long, requires = "out")]
    replace: bool,
    /// The gateway
    #[arg(long, env = "SASHA_URL", default_value_t = format!("http://{DEFAULT_ADDRESS}"))]
    url: String,
}

impl Survey {
    pub async fn run(self, format: Format) -> anyhow::Result<Report> {
        // Not an option, because every user of a machine can read a command line.
        let token = std::env::var("SASHA_TOKEN").ok().filter(|token| !token.is_empty());
        let token = token.context("set SASHA_TOKEN to a member's token with the scope skills:run-contained")?;
        let mut client = Client::new(&self.url, &token)?;
        let website = surveys::website(&self.website).context("--website takes an address such as example.com")?;
        if let Some(out) = &self.out {
            std::fs::create_dir_all(out).with_context(|| format!("cannot make {}", out.display()))?;
        }
        let brain = match &self.brain {
            Some(brain) => brain.clone(),
            None => default_brain(&mut client, &website).await?,
        };
        let run_id = self.run_id.clone().unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
        let start = json!({ "brain": brain, "runId": run_id, "identity": self.identity() });
        let started = client.call("surveyPublicContext", start).await?;
        let brain = text(&started["target"]["brain"]);
        eprintln!("Surveying {website} into {brain} (run {run_id}, attempt {}).", started["attempt"]);
        if let Some(warning) = started["warning"].as_str() {
            eprintln!("Warning: {warning}");
        }

        let mut run = tokio::select! {
            run = follow(&mut client, &started) => run?,
            _ = tokio::signal::ctrl_c() => bail!("the run goes on; to follow it again, add --run-id {run_id}"),
        };
        let receipt = Receipt::deserialize(&run["receipt"])?;
        let mut lines = describe(&run, &receipt);
        if let Some(out) = &self.out {
            let (mut saved, mut kept) = (Vec::new(), Vec::new());
            for (name, content) in download(&mut client, brain, &receipt).await? {
                let path = out.join(name);
                let differs = path.exists() && !std::fs::read(&path).is_ok_and(|there| there == content.as_bytes());
                if differs && !self.replace {
                    lines.push(format!(
                        "Kept {}, which differs; to overwrite it, add --run-id {run_id} --replace.",
                        path.display()
                    ));
                    kept.push(path.display().to_string());
                } else {
                    std::fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
                    saved.push(path.display().to_string());
                }
            }
            lines.push(format!("Files saved in {}: {}.", out.display(), saved.len()));
            (run["files"], run["kept"]) = (json!(saved), json!(kept));
        } else if !receipt.created.is_empty() {
            lines.push(format!("They are in {brain}. To save copies here, add --run-id {run_id} --out DIR."));
        }
        Report::new(&run, lines.join("\n")).print(format)?;
        let ending = run["error"].as_str().unwrap_or(text(&run["status"]));
        ensure!(ending == "completed", "the run ended as {ending}; for another attempt, add --run-id {run_id}");
        Ok(Report::nothing())
    }

    fn identity(&self) -> GivenIdentity {
        let leaders = self.leaders.iter().map(|leader| match leader.split_once(':') {
            Some((name, role)) => GivenLeader { name: name.to_owned(), role: Some(role.to_owned()) },
            None => GivenLeader { name: leader.clone(), role: None },
        });
        GivenIdentity {
            legal_name: self.name.clone(),
            website: self.website.clone(),
            trading_name: self.trading_name.clone(),
            company_number: self.company_number.clone(),
            registry: self.registry.clone(),
            country: self.country.clone(),
            leaders: Some(leaders.collect()),
            owner_notes: self.notes.clone(),
        }
    }
}

/// The member's business brain, unless it holds a survey of another site.
async fn default_brain(client: &mut Client, website: &Url) -> anyhow::Result<String> {
    let projects = client.call("listProjects", json!({})).await?;
    let home = items(&projects["projects"]).iter().find(|project| project["kind"] == "home");
    let home = text(&home.context("only a member can start a survey, and this token is not a member's")?["id"]);
    let business = format!("{home}/brains/business");
    let state = client.call("getBrain", json!({ "brain": business })).await?;
    let host = |url: &Url| url.host_str().unwrap_or_default().trim_start_matches("www.").to_owned();
    let surveyed = Url::parse(text(&state["identity"]["website"])).ok();
    let taken = surveyed.is_some_and(|other| host(&other) != host(website))
        && items(&state["documents"]).iter().any(|document| document["state"] != "missing");
    Ok(if taken { format!("{home}/brains/{}", host(website)) } else { business })
}

async fn follow(client: &mut Client, started: &Value) -> anyhow::Result<Value> {
    let display = Display::new(items(&started["willCreate"]).len() + items(&started["willSuggest"]).len());
    loop {
        let run = client.call("checkSurvey", json!({ "runId": started["runId"], "waitSeconds": 1 })).await?;
        if run["status"] != "running" {
            return Ok(run);
        }
        display.show(&Deserialize::deserialize(&run["progress"])?);
    }
}

fn describe(run: &Value, receipt: &Receipt) -> Vec<String> {
    let mut lines = vec![format!("{}: {}", text(&run["status"]), text(&run["summary"]))];
    lines.extend(receipt.created.iter().map(|doc| format!("  created    {}", doc.file_name())));
    lines.extend(
        receipt.suggested.iter().map(|doc| format!("  suggested  {} (in {SUGGESTIONS_FILE})", doc.file_name())),
    );
    lines.extend(receipt.refused.iter().map(|refused| format!("  refused    {} ({})", refused.path, refused.reason)));
    lines.extend(receipt.warnings.iter().map(|warning| format!("Warning: {warning}")));
    if receipt.usage.total() > 0 {
        lines.push(format!("Model tokens: {} in, {} out.", receipt.usage.input_tokens, receipt.usage.output_tokens));
    }
    lines
}

/// The brain's documents, its receipt and this run's suggestions, by file name.
async fn download(client: &mut Client, brain: &str, receipt: &Receipt) -> anyhow::Result<Vec<(String, String)>> {
    let (project, folder) = brain.split_once('/').unwrap_or_default();
    let suggestions = (!receipt.suggested.is_empty()).then_some(SUGGESTIONS_FILE);
    let records = [RECEIPT_FILE].into_iter().chain(suggestions).map(str::to_owned);
    let mut files = Vec::new();
    for name in BrainDoc::ALL.map(BrainDoc::file_name).into_iter().chain(records) {
        let document =
            match client.call("readDoc", json!({ "project": project, "path": format!("{folder}/{name}") })).await {
                Err(error) if error.to_string().ends_with("document_not_found") => continue,
                document => document?,
            };
        files.push((name, text(&document["content"]).to_owned()));
    }
    Ok(files)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
