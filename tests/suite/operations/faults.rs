//! Members write documents, add rows and run surveys through two gateways and three workers behind a round-robin
//! proxy, while any of those and PostgreSQL are killed, frozen and restarted.
//!
//! `SASHA_FAULTS` is the number of faults (default: one of each kind) and `SASHA_FAULT_SEED` chooses them.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::join_all;
use nix::sys::signal::Signal;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use tempfile::TempDir;
use tokio::net::TcpStream;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::postgres::Postgres;
use super::relay::Relay;
use super::traffic::{Writer, insist, install_timesheet};
use super::{count, serve_at};
use crate::harness::{Client, Gateway, Process, Sasha, WORKER, eventually, with};
use crate::stand_ins::{self, StandIn, mirrors, northwind};
use crate::surveys::starting;

const CONCURRENT_RUNS: u32 = 3;

#[derive(Debug, Clone, Copy)]
enum Victim {
    Gateway,
    Worker,
    Postgres,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Harm {
    Kill,
    Freeze,
    Restart,
}

struct Fleet {
    sasha: Sasha,
    second: Gateway,
    workers: Vec<Process>,
    postgres: Postgres,
    /// Where the proxy finds the gateways now.
    addresses: Arc<Mutex<[String; 2]>>,
    url: String,
    worker_variables: Vec<(&'static str, String)>,
    _kept: (Relay, TempDir),
}

impl Fleet {
    async fn start(site: &StandIn, model: &StandIn) -> Self {
        let postgres = Postgres::create().await;
        let sasha = serve_at(&postgres.url).await;
        let second = sasha.replica().await;
        let addresses = Arc::new(Mutex::new([&sasha.gateway, &second].map(address)));
        let known = addresses.clone();
        let proxy = Relay::start(move |turn| TcpStream::connect(known.lock().unwrap()[turn % 2].clone())).await;
        let (token, folders) = (sasha.run(&["worker-token", "create", "fleet"]).await, TempDir::new().unwrap());
        let worker_variables = vec![
            ("SASHA_WORKER_TOKEN", token["token"].as_str().unwrap().to_owned()),
            ("SASHA_WORKER_MIRRORS", mirrors(&[site])),
            ("SASHA_MODEL", "stand-in".to_owned()),
            ("SASHA_MODEL_URL", format!("{}/v1", model.origin)),
            ("TMPDIR", folders.path().display().to_string()),
        ];
        let url = format!("http://127.0.0.1:{}", proxy.port);
        let mut fleet = Self {
            sasha,
            second,
            workers: vec![],
            postgres,
            addresses,
            url,
            worker_variables,
            _kept: (proxy, folders),
        };
        fleet.workers = (0..3).map(|_| fleet.new_worker()).collect();
        fleet
    }

    fn new_worker(&self) -> Process {
        let mut command = Sasha::isolated(WORKER);
        Process::spawn(command.args(["--gateway", &self.url, "--slots", "1"]).envs(self.worker_variables.clone()))
    }

    /// Does the harm to one of that kind, and undoes it after `length`.
    async fn suffer(&mut self, victim: Victim, harm: Harm, which: usize, length: Duration) {
        match victim {
            Victim::Gateway => {
                let mut command = self.sasha.command();
                let gateway = if which.is_multiple_of(2) { &mut self.sasha.gateway } else { &mut self.second };
                if strike(&mut gateway.process, harm, length).await {
                    *gateway = Gateway::spawn(&mut command, &[]).await;
                    self.addresses.lock().unwrap()[which % 2] = address(gateway);
                }
            }
            Victim::Worker => {
                if strike(&mut self.workers[which % 3], harm, length).await {
                    self.workers[which % 3] = self.new_worker();
                }
            }
            Victim::Postgres => {
                match harm {
                    Harm::Kill => self.postgres.signal(Signal::SIGKILL),
                    Harm::Freeze => self.postgres.signal(Signal::SIGSTOP),
                    Harm::Restart => self.postgres.stop().await,
                }
                sleep(length).await;
                self.postgres.signal(Signal::SIGCONT);
                self.postgres.start().await;
            }
        }
    }

    /// Chance may have frozen only idle workers, and then none would have been late with a run.
    async fn freeze_workers_past_a_lease(&self) {
        let (at_work, lost) = ("status = 'running' AND fence IS NOT NULL", "error = 'interrupted'");
        let runs = async |condition| count(&self.sasha, &format!("SELECT count(*) FROM runs WHERE {condition}")).await;
        let before = runs(lost).await;
        while runs(lost).await == before {
            eventually("a run is at work", async || (runs(at_work).await > 0).then_some(())).await;
            self.workers.iter().for_each(|worker| worker.signal(Signal::SIGSTOP));
            eventually("no lease is left", async || (runs(at_work).await == 0).then_some(())).await;
            self.workers.iter().for_each(|worker| worker.signal(Signal::SIGCONT));
        }
    }
}

fn address(gateway: &Gateway) -> String {
    gateway.announced["listen"].as_str().unwrap().to_owned()
}

/// Returns after `length`, and says whether the process has ended.
async fn strike(process: &mut Process, harm: Harm, length: Duration) -> bool {
    assert!(process.child.try_wait().unwrap().is_none(), "it ended by itself");
    match harm {
        Harm::Kill => process.kill().await,
        Harm::Freeze => process.signal(Signal::SIGSTOP),
        Harm::Restart => drop(process.stop().await),
    }
    sleep(length).await;
    if harm == Harm::Freeze {
        process.signal(Signal::SIGCONT);
    }
    harm != Harm::Freeze
}

/// Surveys each brain twice, so that documents are both created and suggested, with as many attempts as it takes.
async fn keep_surveying(member: &Client, done: &CancellationToken) {
    let mut number = 0;
    while !done.is_cancelled() {
        let run_id = format!("survey-{number:04}");
        let start = with(starting(member, &run_id), json!({ "brain": format!("{}/b{}", member.home, number / 2) }));
        match insist(member, "surveyPublicContext", start).await {
            Ok(started) if started["status"] == "completed" => number += 1,
            Ok(_) => drop(insist(member, "checkSurvey", json!({ "runId": run_id, "waitSeconds": 2 })).await.unwrap()),
            Err(refusal) => assert!(refusal.contains("rate_limited:") && !refusal.contains("in_progress"), "{refusal}"),
        }
        sleep(Duration::from_millis(300)).await;
    }
}

/// What must never be, each as a query for the rows that show it.
fn violations() -> [(&'static str, String); 7] {
    let changes = "(SELECT count(*) FROM document_changes WHERE via = 'run ' || execution_id AND path !~ '/_')";
    let records = "(SELECT count(*) FROM document_changes WHERE via = 'run ' || execution_id AND path ~ '/_')";
    let by_member = "FROM counted_runs JOIN people p ON p.id = person_id GROUP BY p.id, day HAVING";
    [
        (
            "a run is half delivered, or twice",
            format!(
                "FROM runs WHERE delivered AND ({changes} <> jsonb_array_length(receipt -> 'created')
                OR {records} <> 1 + (receipt -> 'suggested' <> '[]')::int)"
            ),
        ),
        ("a run wrote after it lost its lease", format!("FROM runs WHERE NOT delivered AND {changes} + {records} > 0")),
        ("a run failed for no fault that was made", "FROM runs WHERE error <> 'interrupted'".to_owned()),
        ("a member passed their cap", format!("{by_member} count(*) > p.daily_runs")),
        ("a member passed their budget", format!("{by_member} sum(tokens_spent) > p.daily_tokens")),
        ("a run passed its allowance", "FROM runs WHERE tokens_spent > allowance".to_owned()),
        (
            "too many runs worked at once",
            format!(
                "FROM runs a WHERE {CONCURRENT_RUNS} <
                (SELECT count(*) FROM runs b WHERE b.claimed_at <= a.claimed_at AND a.claimed_at < b.finished_at)"
            ),
        ),
    ]
}

fn number_in(variable: &str, default: usize) -> usize {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap())
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn nothing_acknowledged_is_lost_or_doubled_and_no_limit_is_passed() {
    let kinds = [Victim::Gateway, Victim::Worker, Victim::Postgres]
        .map(|victim| [Harm::Kill, Harm::Freeze, Harm::Restart].map(|harm| (victim, harm)))
        .concat();
    let (faults, seed) = (number_in("SASHA_FAULTS", kinds.len()), number_in("SASHA_FAULT_SEED", 1));

    let billed = Arc::new(AtomicU64::new(0));
    let bill = billed.clone();
    let model = stand_ins::model(move |call| {
        let said = call.say_nothing();
        bill.fetch_add(said.usage.map_or(0, |(read, written)| read + written), Ordering::Relaxed);
        // Slow enough for faults to meet runs at work.
        async { tokio::join!(sleep(Duration::from_millis(400)), async { said }).1 }
    })
    .await;
    let site = northwind(&[]).start().await;
    let mut fleet = Fleet::start(&site, &model).await;

    let sasha = &fleet.sasha;
    install_timesheet(sasha).await;
    let limits = [("lease_seconds", 2), ("member_daily_runs", 100_000), ("instance_daily_runs", 100_000)];
    for (key, value) in limits.into_iter().chain([("instance_concurrent_runs", CONCURRENT_RUNS)]) {
        sasha.set(&format!("research.{key}"), &value.to_string()).await;
    }
    // Ann soon meets her cap, and Bob his budget.
    let own_limits = [("ann", "--daily-runs", 2), ("bob", "--daily-tokens", 12_000)];
    let ample = ["cat", "dan", "eve", "fay"].map(|name| (name, "--daily-tokens", 100_000_000));
    let mut writers = Vec::new();
    for (name, option, value) in own_limits.into_iter().chain(ample) {
        let member = sasha.researcher(name).await;
        sasha.run(&["user", "set", &member.email, option, &value.to_string()]).await;
        writers.push(Writer::new(sasha, member.at(&fleet.url)).await);
    }

    let done = CancellationToken::new();
    let writing = join_all(writers.iter().map(async |writer| {
        while !done.is_cancelled() {
            writer.step().await;
            sleep(Duration::from_millis(100)).await;
        }
    }));
    let surveying = join_all(writers.iter().map(|writer| keep_surveying(&writer.client, &done)));
    let completed = "SELECT count(*) FROM runs WHERE status = 'completed'";
    let harming = async {
        let (mut random, mut deck) = (StdRng::seed_from_u64(seed as u64), Vec::new());
        for _ in 0..faults {
            if deck.is_empty() {
                deck.clone_from(&kinds);
                deck.shuffle(&mut random);
            }
            let (victim, harm) = deck.pop().unwrap();
            sleep(Duration::from_millis(random.random_range(200..2000))).await;
            // A freeze mostly outlasts the lease.
            let length =
                Duration::from_millis(random.random_range(if harm == Harm::Freeze { 1000..5000 } else { 0..1000 }));
            fleet.suffer(victim, harm, random.random_range(0..6), length).await;
        }
        fleet.freeze_workers_past_a_lease().await;
        fleet.sasha.set("research.lease_seconds", "60").await;
        let before = count(&fleet.sasha, completed).await;
        eventually("runs complete again", async || (count(&fleet.sasha, completed).await > before).then_some(())).await;
        let capped = "SELECT count(*) FROM counted_runs JOIN people p ON p.id = person_id WHERE daily_runs = 2";
        eventually("Ann is at her cap", async || (count(&fleet.sasha, capped).await >= 2).then_some(())).await;
        let short = "SELECT count(*) FROM runs JOIN people p ON p.id = person_id WHERE allowance < daily_tokens AND daily_tokens = 12000";
        eventually("Bob's budget binds", async || (count(&fleet.sasha, short).await > 0).then_some(())).await;
        done.cancel();
    };
    tokio::join!(writing, surveying, harming);

    let sasha = &fleet.sasha;
    let running = "SELECT count(*) FROM runs WHERE status = 'running'";
    eventually("no run is stuck", async || (count(sasha, running).await == 0).then_some(())).await;
    for writer in &writers {
        assert_eq!(writer.verify(&fleet.url).await, writer.steps());
    }
    for (what, rows) in violations() {
        assert_eq!(count(sasha, &format!("SELECT count(*) FROM (SELECT {rows}) AS found")).await, 0, "{what}");
    }
    let (billed, counted) =
        (billed.load(Ordering::Relaxed), count(sasha, "SELECT sum(tokens_spent)::bigint FROM runs").await);
    assert!(
        0 < billed && billed <= counted.unsigned_abs(),
        "the model billed {billed} tokens, and {counted} were counted"
    );
    println!(
        "{faults} faults (seed {seed}): {} acknowledged changes; {} runs completed, {} interrupted; {billed} tokens billed, {counted} counted",
        2 * writers.iter().map(Writer::steps).sum::<usize>(),
        count(sasha, completed).await,
        count(sasha, "SELECT count(*) FROM runs WHERE error = 'interrupted'").await,
    );
}
