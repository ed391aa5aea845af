//! Keeping a server busy for a round, and what that measures.

use std::rc::Rc;
use std::time::{Duration, Instant};

use futures::future::{LocalBoxFuture, join_all};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::connection::Connection;
use crate::server::Server;

pub const CONNECTIONS: usize = 16;

/// One connection's view of the work. It lasts across rounds.
pub struct Caller {
    /// From 0 to the number of connections, for work that each must do on its own data.
    pub number: usize,
    pub random: SmallRng,
}

type Step<'a> = Rc<dyn for<'c> Fn(&'c mut Connection, &'c mut Caller, &'c &'a ()) -> LocalBoxFuture<'c, ()> + 'a>;

/// A server, and what each connection does to it over and over.
pub struct Side<'a> {
    pub server: &'a Server,
    step: Step<'a>,
    callers: Vec<Caller>,
    /// A search, to finish the indexing that a round has left.
    searches_after: bool,
}

impl<'a> Side<'a> {
    /// `step` makes one call, or the calls of one job, and checks the reply.
    pub fn new(server: &'a Server, step: &'a impl AsyncFn(&mut Connection, &mut Caller)) -> Self {
        let callers = (0..CONNECTIONS).map(|number| Caller { number, random: SmallRng::seed_from_u64(number as u64) });
        // The third argument only tells the compiler that the step outlives each call of it.
        Self {
            server,
            step: Rc::new(|connection, caller, _| Box::pin(step(connection, caller))),
            callers: callers.collect(),
            searches_after: false,
        }
    }

    /// Uses only so many connections. With one, the latency is that of the call alone.
    pub fn connections(mut self, count: usize) -> Self {
        self.callers.truncate(count);
        self
    }

    /// For writes to Sasha. Their indexing then counts as its CPU, and does not slow the next side's round.
    pub fn indexed(self) -> Self {
        Self { searches_after: true, ..self }
    }

    pub async fn run(&mut self, length: Duration, measure: &mut Measure) {
        // Or this side's commits would flush what the last side left unsynced.
        nix::unistd::sync();
        let connections = join_all(self.callers.iter().map(|_| Connection::open(self.server))).await;
        let (step, started, cpu_before) = (&self.step, Instant::now(), others_cpu());
        let loops = connections.into_iter().zip(&mut self.callers).map(async |(mut connection, caller)| {
            let mut latencies = Vec::new();
            let mut now = Instant::now();
            while now - started < length {
                step(&mut connection, caller, &&()).await;
                let before = std::mem::replace(&mut now, Instant::now());
                latencies.push(now - before);
            }
            latencies
        });
        let latencies: Vec<Duration> =
            futures::StreamExt::concat(futures::stream::FuturesUnordered::from_iter(loops)).await;
        measure.elapsed += started.elapsed();
        if self.searches_after {
            Connection::open(self.server).await.call("searchDocs", r#"{"query":"nothing"}"#).await;
        }
        measure.cpu_seconds += others_cpu() - cpu_before;
        measure.memory_mb = measure.memory_mb.max(self.server.memory_mb());
        measure.latencies.extend(latencies);
    }
}

#[derive(Default)]
pub struct Measure {
    pub latencies: Vec<Duration>,
    elapsed: Duration,
    cpu_seconds: f64,
    pub memory_mb: f64,
}

impl Measure {
    /// Adds one call that is made on its own.
    pub fn add(&mut self, took: Duration) {
        self.elapsed += took;
        self.latencies.push(took);
    }

    pub fn rate(&self) -> f64 {
        self.latencies.len() as f64 / self.elapsed.as_secs_f64()
    }

    pub fn percentile_ms(&mut self, share: f64) -> f64 {
        let rank = ((self.latencies.len() - 1) as f64 * share).round() as usize;
        self.latencies.select_nth_unstable(rank).1.as_secs_f64() * 1e3
    }

    pub fn cpu_us_per_call(&self) -> f64 {
        self.cpu_seconds * 1e6 / self.latencies.len() as f64
    }
}

/// CPU seconds of everything on the machine but this program, so a server's database counts too.
fn others_cpu() -> f64 {
    let ticks = |path: &str, fields: &[usize]| -> f64 {
        let text = std::fs::read_to_string(path).unwrap();
        let words: Vec<&str> = text.split_whitespace().collect();
        fields.iter().map(|&field| words[field].parse::<f64>().unwrap()).sum()
    };
    (ticks("/proc/stat", &[1, 2, 3, 6, 7]) - ticks("/proc/self/stat", &[13, 14])) / 100.0
}
