//! Sasha beside its peers, on the same data, in one run. Start it with `tests/bench/run`.
//!
//! Sasha runs with its defaults: the private cluster, tokens, permission checks, audit, the search index and durable
//! commits. Rounds of the two sides take turns, so that both meet the same machine, and every reply is checked.

mod connection;
mod documents;
mod fleet;
mod load;
mod pages;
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
            side.run(round / 3, &mut Measure::default()).await;
        }
        for _ in 0..self.rounds {
            for (side, measure) in sides.iter_mut().zip(&mut measures) {
                side.run(round, measure).await;
            }
        }
        let ours = measures[0].rate();
        for (n, (side, measure)) in sides.iter().zip(&mut measures).enumerate() {
            let (rate, p50, p99) = (measure.rate(), measure.percentile_ms(0.5), measure.percentile_ms(0.99));
            let ratio = if n == 0 { String::new() } else { format!("{:.1}×", ours / rate) };
            let (cpu, memory) = (measure.cpu_us_per_call(), measure.memory_mb);
            let name = &side.server.name;
            println!("| {work} | {name} | {rate:.0} | {ratio} | {p50:.2} | {p99:.2} | {cpu:.0} | {memory:.0} |");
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
    search::run(&bench).await;
    if bench.wants(&["pickup"]) {
        fleet::pickup().await;
    }
    pages::run(&bench).await;
}
