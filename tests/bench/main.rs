//! Sasha beside its peers, on the same data, in one run. Start it with `tests/bench/run`.
//!
//! Sasha runs with its defaults: the private cluster, tokens, permission checks, audit, the search index and durable
//! commits. Rounds of the two sides take turns, so that both meet the same machine, and every reply is checked.

mod apps;
mod commands;
mod connection;
mod documents;
mod fleet;
mod load;
mod pages;
mod sandbox;
mod search;
mod server;
mod tables;
mod text;

use std::time::Duration;

use clap::Parser;

use self::load::{Measure, Side};

#[derive(Parser)]
pub struct Bench {
    /// Only the work whose name holds one of these
    only: Vec<String>,
    /// The length of a round
    #[arg(long, default_value_t = 3.0)]
    seconds: f64,
    /// Rounds for each side, after one to warm up
    #[arg(long, default_value_t = 3)]
    rounds: u32,
    /// Instead, keep 1,000 clients connected and calling for this many seconds
    #[arg(long, value_name = "SECONDS")]
    crowd: Option<u64>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

impl Bench {
    /// Whether any of this work was asked for, and so is worth setting up.
    pub fn wants(&self, names: &[&str]) -> bool {
        self.only.is_empty() || names.iter().any(|name| self.only.iter().any(|part| name.contains(part)))
    }

    /// Prints a row for each side. The first is Sasha's, and each ratio is its rate over that row's.
    pub async fn compare(&self, work: &str, mut sides: Vec<Side<'_>>) {
        if !self.wants(&[work]) {
            return;
        }
        let round = Duration::from_secs_f64(self.seconds);
        let mut measures: Vec<Measure> = sides.iter().map(|_| Measure::default()).collect();
        for side in &mut sides {
            side.run(round, &mut Measure::default()).await;
        }
        for _ in 0..self.rounds {
            for (side, measure) in sides.iter_mut().zip(&mut measures) {
                side.run(round, measure).await;
            }
        }
        Self::print(work, sides.iter().map(|side| side.server.name.as_str()).zip(&mut measures));
    }

    pub fn print<'a>(work: &str, sides: impl IntoIterator<Item = (&'a str, &'a mut Measure)>) {
        let mut ours = None;
        for (name, measure) in sides {
            let (rate, p50, p99) = (measure.rate(), measure.percentile_ms(0.5), measure.percentile_ms(0.99));
            let ratio = ours.map_or_default(|ours| format!("{:.1}×", ours / rate));
            ours.get_or_insert(rate);
            let if_measured = |value: f64| if value > 0.0 { format!("{value:.0}") } else { String::new() };
            let (cpu, memory) = (if_measured(measure.cpu_us_per_call()), if_measured(measure.memory_mb));
            println!("| {work} | {name} | {rate:.0} | {ratio} | {p50:.2} | {p99:.2} | {cpu} | {memory} |");
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let bench = Bench::parse();
    if let Some(seconds) = bench.crowd {
        return fleet::crowd(Duration::from_secs(seconds)).await;
    }
    println!("| Work | Server | Calls a second | Sasha's lead | p50 ms | p99 ms | CPU µs a call | Memory MB |");
    println!("|---|---|--:|--:|--:|--:|--:|--:|");
    documents::run(&bench).await;
    tables::run(&bench).await;
    apps::run(&bench).await;
    search::run(&bench).await;
    if bench.wants(&["pickup"]) {
        fleet::pickup().await;
    }
    pages::run(&bench).await;
    sandbox::run(&bench);
    commands::run(&bench);
}
