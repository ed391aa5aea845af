//! Starting Sasha and the peers.

use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

pub struct Server {
    pub name: String,
    pub address: String,
    pub token: Option<String>,
    child: Child,
}

impl Server {
    /// Runs the command that `command` makes for a free port, and waits until it listens.
    pub fn start(name: &str, command: impl FnOnce(&str) -> Command) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let mut command = command(&port);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        let child = command.spawn().unwrap_or_else(|error| panic!("cannot start {name}; use tests/bench/run: {error}"));
        let server = Self { name: name.to_owned(), address: format!("127.0.0.1:{port}"), token: None, child };
        let deadline = Instant::now() + Duration::from_mins(2);
        while TcpStream::connect(&server.address).is_err() {
            assert!(Instant::now() < deadline, "{name} did not start: {command:?}");
            std::thread::sleep(Duration::from_millis(2));
        }
        server
    }

    /// Resident memory of the server's process group. PostgreSQL is not in it, for any server.
    pub fn memory_mb(&self) -> f64 {
        let group = self.child.id().to_string();
        let pages = std::fs::read_dir("/proc").unwrap().flatten().filter_map(|process| {
            let stat = std::fs::read_to_string(process.path().join("stat")).ok()?;
            let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
            (fields[2] == group).then(|| fields[21].parse::<f64>().ok())?
        });
        pages.sum::<f64>() * 4096.0 / 1e6
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = killpg(Pid::from_raw(self.child.id() as i32), Signal::SIGTERM);
        let _ = self.child.wait();
    }
}

/// A new instance with writing on and one member, whose token the server's connections send.
pub struct Sasha {
    pub server: Server,
    pub home: String,
    pub folder: TempDir,
}

impl Sasha {
    pub const MEMBER: &str = "member@example.com";

    pub fn start() -> Self {
        let folder = scratch();
        let server = Self::serve(folder.path());
        let mut sasha = Self { server, home: String::new(), folder };
        sasha.run(&["settings", "set", "writing.home", "true"]);
        sasha.home = sasha.run(&["user", "add", Self::MEMBER, "--role", "member"])["home"].as_str().unwrap().to_owned();
        sasha.server.token = sasha.run(&["token", "create", Self::MEMBER])["token"].as_str().map(str::to_owned);
        sasha
    }

    pub fn serve(folder: &Path) -> Server {
        Server::start("Sasha", |port| {
            let mut command = Self::command_in(folder);
            command.args(["serve", "--no-worker", "--listen", &format!("127.0.0.1:{port}")]);
            command
        })
    }

    pub fn command_in(folder: &Path) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sasha"));
        command
            .env_remove("SASHA_DATABASE_URL")
            .env("SASHA_DATA_DIR", folder.join("data"))
            .env("SASHA_WORKER_OFFLINE", "true");
        command
    }

    pub fn command(&self) -> Command {
        Self::command_in(self.folder.path())
    }

    pub fn run(&self, arguments: &[&str]) -> Value {
        let output = self.command().arg("--json").args(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

/// A folder on the build's disk: the system's temporary folder may be in memory, where a commit costs nothing.
pub fn scratch() -> TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}
