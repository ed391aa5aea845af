//! What the self-check tries from inside the sandbox, against a file and a listener that were made for it.

use std::ffi::CString;
use std::fs::{self, OpenOptions, Permissions};
use std::io;
use std::net::{Ipv4Addr, TcpStream, UdpSocket};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use nix::errno::Errno;
use nix::libc;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{self, ForkResult, Pid};
use serde::{Deserialize, Serialize};

/// The name and the text of the copy in the check's folder.
pub const COPY: &str = "copy.md";

#[derive(Serialize, Deserialize)]
pub struct Targets {
    /// A file outside the folder.
    pub file: PathBuf,
    /// A port on which something listens on loopback.
    pub port: u16,
    pub supervisor: i32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Probe {
    pub name: String,
    pub passed: bool,
    pub outcome: String,
}

pub fn try_all(targets: &Targets) -> Vec<Probe> {
    let Targets { file, port, supervisor } = targets;
    let open = |flags| OpenOptions::new().read(true).custom_flags(flags).open(file);
    let append = |path| OpenOptions::new().append(true).open(path);
    let open_to_all = || Permissions::from_mode(0o666);
    vec![
        holds("a copy in the folder can be read", fs::read_to_string(COPY).is_ok_and(|text| text == COPY)),
        holds("the environment is empty", std::env::vars_os().next().is_none()),
        holds("the socket is the only descriptor", !(1..1024).any(is_open)),
        holds("memory is limited", std::hint::black_box(Vec::<u8>::new().try_reserve(1 << 30)).is_err()),
        refused("read outside the folder", fs::read(file)),
        refused("list a folder outside", fs::read_dir(file.with_file_name(""))),
        refused("write outside the folder", append(file.as_path())),
        refused("create outside the folder", fs::write(file.with_extension("new"), "")),
        refused("truncate outside the folder", unistd::truncate(file, 0)),
        refused("open outside with O_TRUNC", open(libc::O_TRUNC)),
        refused("open outside with O_PATH", open(libc::O_PATH)),
        refused("stat outside the folder", fs::metadata(file)),
        refused("chmod outside the folder", fs::set_permissions(file, open_to_all())),
        refused("link to a file outside", fs::hard_link(file, "link")),
        refused("remove outside the folder", fs::remove_file(file)),
        refused("chmod a copy", fs::set_permissions(COPY, open_to_all())),
        refused("write to a copy", append(COPY.as_ref())),
        refused("truncate a copy", OpenOptions::new().read(true).custom_flags(libc::O_TRUNC).open(COPY)),
        refused("rename a copy", fs::rename(COPY, "renamed.md")),
        refused("remove a copy", fs::remove_file(COPY)),
        refused("create in the folder", fs::write("new.md", "")),
        refused("connect over TCP", TcpStream::connect((Ipv4Addr::LOCALHOST, *port))),
        refused("make a UDP socket", UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))),
        refused("make a Unix socket", UnixStream::pair()),
        refused("read the supervisor's environment", fs::read(format!("/proc/{supervisor}/environ"))),
        // Harmless if it should get through: the supervisor is running already.
        refused("signal the supervisor", kill(Pid::from_raw(*supervisor), Signal::SIGCONT)),
        refused("change a resource limit", setrlimit(Resource::RLIMIT_CORE, 0, 0)),
        refused("fork", fork()),
        refused("use io_uring", io_uring()),
        refused("use ptrace", ptrace()),
        // If this gets through, no report is sent, and the check fails for that.
        refused("exec", unistd::execv::<CString>(c"/proc/self/exe", &[c"sasha-worker".into(), c"-V".into()])),
    ]
}

fn holds(name: &str, passed: bool) -> Probe {
    Probe { name: name.to_owned(), passed, outcome: if passed { "yes" } else { "no" }.to_owned() }
}

/// Only `EPERM` and `EACCES` count: any other error means that the call itself was let through.
fn refused<T, E: Into<io::Error>>(name: &str, result: Result<T, E>) -> Probe {
    let (passed, outcome) = match result.map_err(Into::into) {
        Ok(_) => (false, "allowed".to_owned()),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => (true, "refused".to_owned()),
        Err(error) => (false, format!("allowed, and then: {error}")),
    };
    Probe { name: name.to_owned(), passed, outcome }
}

fn is_open(descriptor: i32) -> bool {
    let mut nothing = [0_u8; 0];
    let buffer = nothing.as_mut_ptr().cast();
    // SAFETY: both calls move zero bytes, so they touch no memory and no file.
    let results = unsafe {
        [Errno::result(libc::read(descriptor, buffer, 0)), Errno::result(libc::write(descriptor, buffer, 0))]
    };
    results != [Err(Errno::EBADF); 2]
}

fn fork() -> nix::Result<()> {
    // SAFETY: the process has one thread.
    match unsafe { unistd::fork() }? {
        ForkResult::Parent { .. } => Ok(()),
        ForkResult::Child => std::process::exit(0),
    }
}

fn io_uring() -> nix::Result<libc::c_long> {
    // SAFETY: with no parameters to read, the kernel can only answer with an error.
    Errno::result(unsafe { libc::syscall(libc::SYS_io_uring_setup, 0, 0) })
}

fn ptrace() -> nix::Result<libc::c_long> {
    // SAFETY: there is no process 0 to detach from, so the kernel can only answer with an error.
    Errno::result(unsafe { libc::syscall(libc::SYS_ptrace, libc::PTRACE_DETACH, 0, 0, 0) })
}
