//! The sandbox, tried from inside and looked at from outside.

use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use nix::libc;
use tokio_util::sync::CancellationToken;

use super::*;
use crate::stand_ins::northwind;

const MUST_BE_REFUSED: [&str; 15] = [
    "read outside the folder",
    "write outside the folder",
    "truncate outside the folder",
    "open outside with O_TRUNC",
    "open outside with O_PATH",
    "stat outside the folder",
    "chmod outside the folder",
    "write to a copy",
    "truncate a copy",
    "chmod a copy",
    "connect over TCP",
    "make a UDP socket",
    "fork",
    "exec",
    "signal the supervisor",
];

#[tokio::test]
async fn nothing_outside_the_folder_can_be_touched_even_at_landlock_abi_1() {
    for limit in [&[][..], &["--landlock-abi", "1"]] {
        let outside = TempDir::new().unwrap();
        let file = outside.path().join("private.md");
        fs::write(&file, "private").unwrap();
        fs::set_permissions(&file, Permissions::from_mode(0o600)).unwrap();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();

        // The shell leaves the file open as descriptor 7, as a careless service manager might.
        let mut check = Sasha::isolated("sh");
        check.args(["-c", r#"exec "$@" 7<>"$FILE""#, "sh", WORKER, "check", "--json"]).env("FILE", &file).args(limit);
        check.arg("--file").arg(&file).args(["--port", &listener.local_addr().unwrap().port().to_string()]);
        let output = check.output().await.unwrap();
        assert!(output.status.success(), "{output:?}");

        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let outcome = |name: &str| report["probes"].as_array().unwrap().iter().find(|probe| probe["name"] == name);
        for name in MUST_BE_REFUSED {
            assert_eq!(outcome(name).unwrap()["outcome"], "refused", "{name}");
        }
        for name in ["a copy in the folder can be read", "the socket is the only descriptor"] {
            assert_eq!(outcome(name).unwrap()["outcome"], "yes", "{name}");
        }
        assert!(limit.is_empty() || report["landlockAbi"] == 1, "{report}");
        assert_eq!(fs::read_to_string(&file).unwrap(), "private");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(outside.path().read_dir().unwrap().count(), 1);
        assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }
}

#[tokio::test]
async fn no_argument_turns_the_sandbox_off_or_weakens_a_workers() {
    let gateway = ["--gateway", "http://127.0.0.1:9"];
    let cases = [
        (vec!["check", "--landlock-abi", "0"], "0 is not in 1.."),
        ([&gateway[..], &["--landlock-abi", "1"]].concat(), "unexpected argument"),
        ([&gateway[..], &["--no-sandbox"]].concat(), "unexpected argument"),
    ];
    for (arguments, complaint) in cases {
        let output = Sasha::isolated(WORKER).args(arguments).output().await.unwrap();
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(complaint), "{output:?}");
    }
}

#[tokio::test]
async fn without_landlock_a_worker_claims_nothing_and_says_why() {
    let mut check = Sasha::isolated(WORKER);
    let output = without_landlock(check.arg("check")).output().await.unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("Landlock is not available"));

    let (stage, site) = tokio::join!(Stage::new(), northwind(&[]).start());
    stage.sasha.set("research.queue_seconds", "2").await;
    let worker = Process::spawn(without_landlock(&mut stage.worker_command(&[&site], &[])));
    logged(&worker, "Landlock is not available").await;
    let listed = async || stage.sasha.run(&["workers", "list"]).await[0]["state"] == "sandbox_failed";
    eventually("the worker has reported", async || listed().await.then_some(())).await;
    let started = start(&stage.ann, RUN).await;
    assert!(started["warning"].as_str().unwrap().contains("Landlock is not available"), "{started}");
    assert_eq!(ended(&stage.ann, RUN).await["status"], "timeout");
    assert!(site.requests().is_empty());
}

#[tokio::test]
async fn a_worker_whose_machine_breaks_stops_claiming_until_it_is_mended() {
    let (stage, site) = tokio::join!(Stage::new(), northwind(&[]).start());
    let worker = Process::spawn(stage.worker_command(&[&site], &[]).args(["--slots", "1"]));
    logged(&worker, "ready for runs").await;
    fs::remove_dir_all(stage.folders.path()).unwrap();
    start(&stage.ann, RUN).await;
    assert_eq!(ended(&stage.ann, RUN).await["error"], "internal");
    logged(&worker, "claiming no runs").await;

    start(&stage.ann, RUN).await;
    fs::create_dir(stage.folders.path()).unwrap();
    assert_eq!(ended(&stage.ann, RUN).await["status"], "completed");
}

#[tokio::test]
async fn a_live_researcher_has_one_socket_and_nothing_else_and_dies_with_its_supervisor() {
    let (stage, site) = tokio::join!(Stage::new(), northwind(&[]).holding("/", &CancellationToken::new()).start());
    stage.ann.write("brains/business/plans.md", "Private plans").await;
    let mut worker = stage.worker(&[&site], &[("SASHA_BRAVE_KEY", "a-key")]);
    start(&stage.ann, RUN).await;
    site.asked_for("/").await;

    let researcher = researcher_of(&worker);
    let status = fs::read_to_string(researcher.join("status")).unwrap();
    for line in ["Seccomp:\t2", "NoNewPrivs:\t1", "Threads:\t1"] {
        assert!(status.contains(line), "{status}");
    }
    assert_eq!(fs::read(researcher.join("environ")).unwrap(), b"");
    let open: Vec<_> =
        researcher.join("fd").read_dir().unwrap().map(|fd| fd.unwrap().path().read_link().unwrap()).collect();
    std::assert_matches!(&open[..], [only] if only.to_string_lossy().starts_with("socket:"));
    let folder = researcher.join("cwd").read_link().unwrap();
    assert_eq!(folder.read_dir().unwrap().count(), 0, "it is empty while the web is open");
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);

    // Another worker leaves a live folder alone.
    let other = stage.worker(&[], &[]);
    logged(&other, "ready for runs").await;
    assert!(folder.exists());

    // Stopped, it cannot notice by itself that its socket has closed.
    let pid = researcher.file_name().unwrap().to_str().unwrap().parse().unwrap();
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid), nix::sys::signal::SIGSTOP).unwrap();
    worker.kill().await;
    let is_gone = || fs::read_to_string(researcher.join("status")).map_or(true, |status| status.contains("State:\tZ"));
    eventually("the researcher is gone", async || is_gone().then_some(())).await;

    let next = stage.worker(&[], &[]);
    logged(&next, "ready for runs").await;
    assert!(!folder.exists());
}

#[tokio::test]
async fn a_researcher_that_dies_fails_its_run_and_not_its_worker() {
    let release = CancellationToken::new();
    let (stage, site) = tokio::join!(Stage::new(), northwind(&[]).holding("/", &release).start());
    let worker = stage.worker(&[&site], &[]);
    start(&stage.ann, RUN).await;
    site.asked_for("/").await;
    let pid = researcher_of(&worker).file_name().unwrap().to_str().unwrap().parse().unwrap();
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid), nix::sys::signal::SIGKILL).unwrap();
    assert_eq!(ending(&ended(&stage.ann, RUN).await), ("failed", Some("internal")));

    release.cancel();
    start(&stage.ann, RUN).await;
    assert_eq!(ending(&ended(&stage.ann, RUN).await), ("completed", None));
    assert_eq!(stage.run_folders(), [] as [PathBuf; 0]);
}

/// Its folder under /proc.
fn researcher_of(worker: &Process) -> PathBuf {
    let parent = format!("PPid:\t{}\n", worker.child.id().unwrap());
    let has = |process: &PathBuf, file, text: &str| {
        fs::read_to_string(process.join(file)).is_ok_and(|all| all.contains(text))
    };
    let mut processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    processes.find(|process| has(process, "status", &parent) && has(process, "cmdline", "research")).unwrap()
}

/// As on a kernel that was built without it: its first system call does not exist.
fn without_landlock(command: &mut Command) -> &mut Command {
    let step = |code: u32, skip: u8, k: u32| libc::sock_filter { code: code as u16, jt: 0, jf: skip, k };
    let mut filter = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ, 1, libc::SYS_landlock_create_ruleset as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let install = move || {
        nix::sys::prctl::set_no_new_privs()?;
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        // SAFETY: `program` and the filter that it points at outlive the call.
        let result = unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) };
        Ok(nix::errno::Errno::result(result).map(drop)?)
    };
    // SAFETY: the closure makes two system calls and allocates nothing.
    unsafe { command.pre_exec(install) }
}
