//! Each of the operator's commands, and the gateway's start, on an instance of the usual size and of ten times that.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use serde_json::Value;

use crate::Bench;
use crate::load::Measure;
use crate::search::write_files;
use crate::server::{Sasha, Server, scratch};
use crate::tables::{TIMESHEET, timesheet};

const TIMES: usize = 5;

/// Run in this order, each `TIMES` times. `#` counts those times, and `ID` is the id that the last `add` or `create`
/// printed at that count. `survey` is timed by `tests/eval/timing.py`, and `runs cancel` needs one.
const COMMANDS: &[&str] = &[
    "user add #@example.com --role member",
    "user invite #@example.com",
    "user set #@example.com --research allow",
    "user rename #@example.com new#@example.com",
    "user list",
    "token create new#@example.com",
    "token list",
    "token revoke ID",
    "worker-token create worker#",
    "worker-token list",
    "worker-token revoke ID",
    "folder add Folder#",
    "folder rename ID Renamed#",
    "folder list",
    "folder remove ID",
    "settings set research.member_daily_runs 1#",
    "settings list",
    "project add project#",
    "project grant project# new#@example.com write",
    "project grants",
    "docs import notes --project project#",
    "docs list --project project#",
    "docs export out# --project project#",
    "docs rename 0/1.md moved.md --project project#",
    "docs delete moved.md --project project#",
    "project list",
    "app check APP",
    "app install APP",
    "app grant timesheet new#@example.com use",
    "app import timesheet entries entries.csv --owner new#@example.com",
    "app export timesheet entries",
    "app list",
    "runs list",
    "runs usage",
    "workers list",
    "audit",
    "improvements",
    "doctor",
    "migrate",
    "completions bash",
    "backup backup#",
    "restore backup#",
    "project delete project# --yes",
    "user remove new#@example.com",
];

pub fn run(bench: &Bench) {
    if bench.wants(&["commands"]) {
        let [usual, large] = [1, 10].map(time_all);
        println!("\n| Command, median ms | 5,000 documents, 10,000 rows | 50,000 and 100,000 |\n|---|--:|--:|");
        for ((name, usual), (_, large)) in usual.iter().zip(&large) {
            println!("| {name} | {usual:.0} | {large:.0} |");
        }
    }
}

fn time_all(scale: u64) -> Vec<(String, f64)> {
    let (sasha, _) = timesheet(2000 * scale);
    let folder = sasha.folder.path();
    write_files(&folder.join("notes"), 0..1000 * scale);
    let (mut medians, mut ids) = (Vec::new(), vec![String::new(); TIMES]);
    for line in COMMANDS {
        let median = median_ms(|count| {
            let fill = |word: &str| match word {
                "ID" => ids[count].clone(),
                "APP" => TIMESHEET.to_owned(),
                word => word.replace('#', &count.to_string()),
            };
            let empty = scratch();
            let mut command = Sasha::command_in(if line.starts_with("restore") { empty.path() } else { folder });
            let output = command.arg("--json").args(line.split(' ').map(fill)).current_dir(folder).output().unwrap();
            assert!(output.status.success(), "{line}: {output:?}");
            if line.contains(" add ") || line.contains(" create ") {
                ids[count] =
                    serde_json::from_slice::<Value>(&output.stdout).unwrap()["id"].to_string().replace('"', "");
            }
        });
        let words = line.split(' ').take_while(|word| word.chars().all(|c| c.is_ascii_lowercase() || c == '-'));
        medians.push((format!("`{}`", words.take(2).collect::<Vec<_>>().join(" ")), median));
    }

    let replica = median_ms(|_| drop(ready(folder)));
    drop(sasha.server);
    let alone = median_ms(|_| {
        assert!(Sasha::command_in(folder).args(["user", "list"]).stdout(Stdio::null()).status().unwrap().success());
    });
    let starts = [
        ("`user list`, with the private cluster to start and stop", alone),
        ("`serve` until ready, and its stop", replica),
        ("The same with the private cluster", median_ms(|_| drop(ready(folder)))),
        ("The same with the private cluster to make", median_ms(|_| drop(ready(scratch().path())))),
    ];
    medians.extend(starts.map(|(name, median)| (name.to_owned(), median)));
    medians
}

fn median_ms(mut work: impl FnMut(usize)) -> f64 {
    let mut measure = Measure::default();
    for count in 0..TIMES {
        let started = Instant::now();
        work(count);
        measure.add(started.elapsed());
    }
    measure.percentile_ms(0.5)
}

fn ready(folder: &Path) -> Server {
    let server = Sasha::serve(folder);
    let (mut socket, mut reply) = (TcpStream::connect(&server.address).unwrap(), String::new());
    socket.write_all(b"GET /readyz HTTP/1.0\r\n\r\n").unwrap();
    socket.read_to_string(&mut reply).unwrap();
    assert!(reply.contains(" 200 "), "{reply}");
    server
}
