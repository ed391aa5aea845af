//! The sandbox from its start to its end, beside bubblewrap.

use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;

use crate::Bench;
use crate::load::Measure;
use crate::server::scratch;

const STARTS: usize = 200;

pub fn run(bench: &Bench) {
    let work = "sandbox start";
    if !bench.wants(&[work]) {
        return;
    }
    let folder = scratch();
    let ours = || {
        let (mut socket, theirs) = UnixStream::pair().unwrap();
        socket.shutdown(std::net::Shutdown::Write).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_sasha-worker"));
        // With no page to parse, it confines itself, says so and ends.
        command.args(["confined", "parse"]).env_clear().current_dir(folder.path()).stdin(OwnedFd::from(theirs));
        command.status().unwrap();
        drop(command);
        let mut said = Vec::new();
        socket.read_to_end(&mut said).unwrap();
        assert!(String::from_utf8_lossy(&said).contains(r#"{"Ok":"#), "{said:?}");
    };
    let theirs = || {
        let mut command = Command::new("bwrap");
        command.args(["--ro-bind", "/", "/", "--unshare-all", "--die-with-parent", "--clearenv", "/bin/true"]);
        assert!(command.status().expect("bubblewrap is installed").success());
    };
    let mut measures = [Measure::default(), Measure::default()];
    for _ in 0..STARTS {
        measures[0].time(ours);
        measures[1].time(theirs);
    }
    Bench::print(work, ["Sasha", "bubblewrap"].into_iter().zip(&mut measures));
}
