//! Starting the sandbox, beside bubblewrap: until the first word from inside, and until the process has ended.

use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::time::Instant;

use crate::Bench;
use crate::load::Measure;
use crate::server::scratch;

const STARTS: usize = 500;
const READY: &str = r#"{"Ok":"#;

pub fn run(bench: &Bench) {
    let works = ["sandbox start", "sandbox start and end"];
    if !bench.wants(&works) {
        return;
    }
    let folder = scratch();
    let [mut ours, mut theirs]: [[Measure; 2]; 2] = Default::default();
    for _ in 0..STARTS {
        time(&mut ours, |socket| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_sasha-worker"));
            // With no page to parse, it confines itself, says so and ends.
            command.args(["confined", "parse"]).env_clear().current_dir(folder.path()).stdin(socket);
            command
        });
        time(&mut theirs, |socket| {
            let mut command = Command::new("bwrap");
            command.args(["--ro-bind", "/", "/", "--unshare-all", "--die-with-parent", "--clearenv"]);
            command.args(["/bin/echo", READY]).stdout(socket);
            command
        });
    }
    for (work, (ours, theirs)) in works.into_iter().zip(ours.iter_mut().zip(&mut theirs)) {
        Bench::print(work, [("Sasha", ours), ("bubblewrap", theirs)]);
    }
}

fn time([ready, ended]: &mut [Measure; 2], command: impl FnOnce(OwnedFd) -> Command) {
    let (mut socket, inside) = UnixStream::pair().unwrap();
    socket.shutdown(std::net::Shutdown::Write).unwrap();
    let (mut command, mut said) = (command(inside.into()), vec![0]);
    let started = Instant::now();
    let mut child = command.spawn().unwrap();
    drop(command);
    socket.read_exact(&mut said).unwrap();
    ready.add(started.elapsed());
    child.wait().unwrap();
    ended.add(started.elapsed());
    socket.read_to_end(&mut said).unwrap();
    assert!(String::from_utf8_lossy(&said).contains(READY), "{said:?}");
}
