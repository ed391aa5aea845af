//! The command line of `sasha-worker`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::{Parser, Subcommand};
use url::Url;

use crate::broker::{self, Outside};
use crate::sandbox::{self, NEWEST_LANDLOCK_ABI};
use crate::supervisor::{Gateway, Supervisor};

const VARIABLES: &str = "\
Environment:
  SASHA_WORKER_TOKEN          From `sasha worker-token create NAME`. Required.
  SASHA_MODEL                 claude-…, gpt-…, gemini-…, or PROVIDER::NAME. Unset: no model.
  SASHA_MODEL_KEY             Its key.
  SASHA_MODEL_URL             Its server, ending in /v1. With a bare name, an OpenAI-compatible one.
  SASHA_SEARXNG_URL, SASHA_BRAVE_KEY, SASHA_TAVILY_KEY
                              Search providers, tried in this order.
  SASHA_COMPANIES_HOUSE_KEY   Turns Companies House on.
  SASHA_WORKER_CONTACT        Your email address, for the User-Agent. Turns SEC EDGAR on.
  SASHA_WORKER_MIRRORS        HOST=http://127.0.0.1:PORT,... fetches each host from that origin.
  SASHA_WORKER_PACE_MIRRORS   true paces mirrors like real hosts.
  SASHA_WORKER_OFFLINE        true refuses every host but the mirrors and the URLs above.
  SASHA_LOG                   What to log. Default: info.";

/// Claims research runs from a Sasha gateway, and does each in a sandbox.
#[derive(Parser)]
#[command(name = "sasha-worker", version, after_help = VARIABLES, subcommand_negates_reqs = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// The gateway's address, such as http://127.0.0.1:7272.
    #[arg(long, value_name = "URL", required = true)]
    gateway: Option<Url>,
    /// How many runs to do at once.
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..=256))]
    slots: u32,
    /// For a worker that a gateway starts: stop when standard input closes.
    #[arg(long, hide = true)]
    exit_with_stdin: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Start the sandbox, try from inside it what it must refuse, and say how that went.
    Check {
        /// Print one JSON value.
        #[arg(long)]
        json: bool,
        /// Use no more of Landlock than an older kernel has.
        #[arg(long, value_name = "N", default_value_t = NEWEST_LANDLOCK_ABI)]
        #[arg(value_parser = clap::value_parser!(u32).range(1..))]
        landlock_abi: u32,
        /// For tests: try this scratch file instead of one that the check makes.
        #[arg(long, hide = true)]
        file: Option<PathBuf>,
        /// For tests: try this loopback port instead of one that the check listens on.
        #[arg(long, hide = true)]
        port: Option<u16>,
    },
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    #[cfg(target_env = "gnu")]
    give_large_blocks_back();
    // The heavy work is done in other processes. The second thread keeps heartbeats going while one hashes a page.
    let outcome = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let outcome = outcome.context("could not start").and_then(|runtime| runtime.block_on(run(cli)));
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("sasha-worker: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Left to itself, glibc raises this threshold to the largest page that it has seen, and then keeps that memory.
#[cfg(target_env = "gnu")]
fn give_large_blocks_back() {
    // SAFETY: it only sets a parameter of the allocator, and no other thread runs yet.
    unsafe { nix::libc::mallopt(nix::libc::M_MMAP_THRESHOLD, 128 * 1024) };
}

async fn run(cli: Cli) -> anyhow::Result<()> {
    if let Some(Command::Check { json, landlock_abi, file, port }) = cli.command {
        let report = sandbox::self_check(landlock_abi, file, port).await.context("the sandbox did not start")?;
        println!("{}", if json { serde_json::to_string(&report)? } else { report.to_string() });
        return report.verdict().map(drop);
    }
    let token = broker::variable("SASHA_WORKER_TOKEN")
        .context("SASHA_WORKER_TOKEN is not set. `sasha worker-token create NAME` makes a token.")?;
    let gateway = Gateway::new(cli.gateway.context("--gateway is required")?, token)?;
    let outside = Outside::new(broker::Config::from_env()?).await?;
    // At its finest level the model client logs whole replies, which quote private documents.
    sasha_shared::logs::start("genai=off")?;
    sasha_shared::variables::warn_of_typos();
    Supervisor::new(gateway, outside, cli.slots).serve(cli.exit_with_stdin).await
}
