//! How a process gives up everything but its socket and its folder, by the rules in `sandbox-profiles/`.

use anyhow::{Context, bail};
use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetStatus, Scope,
};
use nix::errno::Errno;
use nix::libc;
use nix::sys::prctl;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigHandler, Signal, signal};
use seccompiler::BpfProgram;
use serde::Deserialize;

use super::{Job, NEWEST_LANDLOCK_ABI};

const FILES: &str = include_str!("../../../sandbox-profiles/files.json");
const LIMITS: &str = include_str!("../../../sandbox-profiles/limits.json");
const SECCOMP_X86_64: &str = include_str!("../../../sandbox-profiles/seccomp-x86_64.json");
const SECCOMP_AARCH64: &str = include_str!("../../../sandbox-profiles/seccomp-aarch64.json");

#[derive(Deserialize)]
struct FileRule {
    path: String,
    access: FileAccess,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum FileAccess {
    ReadFile,
}

#[derive(Deserialize)]
struct Limit {
    resource: Limited,
    researcher: libc::rlim_t,
    parser: libc::rlim_t,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Limited {
    MemoryBytes,
    StackBytes,
    CpuSeconds,
    OpenFiles,
    CoreBytes,
}

/// Confines this process, which must have one thread. Returns the Landlock ABI that is enforced.
pub fn confine(job: Job) -> anyhow::Result<u32> {
    prctl::set_pdeathsig(Signal::SIGKILL).context("could not tie the process to its supervisor")?;
    prctl::set_name(c"sasha-sandbox")?;
    settle_signals().context("could not set how signals are handled")?;
    close_all_but_the_socket().context("could not close the inherited descriptors")?;
    set_limits(job).context("could not set the resource limits")?;
    let newest = if let Job::Probe { landlock_abi } = job { landlock_abi } else { NEWEST_LANDLOCK_ABI };
    let abi = restrict_files(newest.min(NEWEST_LANDLOCK_ABI)).context(
        "Landlock is not available. It needs Linux 5.13 or later with `landlock` in the `lsm=` boot parameter, and a \
         container runtime that passes its system calls on, which gVisor does not",
    )?;
    seccompiler::apply_filter(&seccomp_filter(std::env::consts::ARCH)?).context("could not install seccomp")?;
    Ok(abi)
}

fn settle_signals() -> nix::Result<()> {
    let handlers = [
        // Rust's handlers for a stack overflow make calls that seccomp refuses. Without them the kernel ends us.
        (Signal::SIGSEGV, SigHandler::SigDfl),
        (Signal::SIGBUS, SigHandler::SigDfl),
        // A service manager may send this to every process, while the supervisor is to finish its runs.
        (Signal::SIGTERM, SigHandler::SigIgn),
    ];
    // SAFETY: neither the default action nor ignoring runs any code of ours.
    handlers.into_iter().try_for_each(|(number, handler)| unsafe { signal(number, handler) }.map(drop))
}

/// Landlock does not govern a file that is open already, and the worker may itself have inherited some.
fn close_all_but_the_socket() -> nix::Result<()> {
    // SAFETY: nothing in this process owns a descriptor above 0 yet, and std lets standard output be closed.
    Errno::result(unsafe { libc::syscall(libc::SYS_close_range, 1, u32::MAX, 0) }).map(drop)
}

fn set_limits(job: Job) -> anyhow::Result<()> {
    for limit in serde_json::from_str::<Vec<Limit>>(LIMITS)? {
        let resource = match limit.resource {
            Limited::MemoryBytes => Resource::RLIMIT_DATA,
            Limited::StackBytes => Resource::RLIMIT_STACK,
            Limited::CpuSeconds => Resource::RLIMIT_CPU,
            Limited::OpenFiles => Resource::RLIMIT_NOFILE,
            Limited::CoreBytes => Resource::RLIMIT_CORE,
        };
        let (_, inherited) = getrlimit(resource)?;
        let value = inherited.min(if job == Job::Parse { limit.parser } else { limit.researcher });
        setrlimit(resource, value, value)?;
    }
    Ok(())
}

/// ABI 1 is a hard requirement. What later ABIs add, seccomp refuses too, so they are a second lock where present.
fn restrict_files(newest: u32) -> anyhow::Result<u32> {
    let newest = ABI::from(newest.cast_signed());
    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::V1))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_all(newest))?;
    if newest >= ABI::V4 {
        ruleset = ruleset.handle_access(AccessNet::from_all(newest))?;
    }
    if newest >= ABI::V6 {
        ruleset = ruleset.scope(Scope::from_all(newest))?;
    }
    let mut ruleset = ruleset.create()?.set_compatibility(CompatLevel::HardRequirement);
    for FileRule { path, access: FileAccess::ReadFile } in serde_json::from_str::<Vec<FileRule>>(FILES)? {
        ruleset = ruleset.add_rule(PathBeneath::new(PathFd::new(path)?, AccessFs::ReadFile))?;
    }
    let status = ruleset.restrict_self()?;
    if status.ruleset == RulesetStatus::NotEnforced || !status.no_new_privs {
        bail!("the kernel did not enforce the rules");
    }
    Ok(ABI::from(status.landlock).min(newest) as u32)
}

fn seccomp_filter(architecture: &str) -> anyhow::Result<BpfProgram> {
    let profile = match architecture {
        "x86_64" => SECCOMP_X86_64,
        "aarch64" => SECCOMP_AARCH64,
        _ => bail!("there is no seccomp profile for {architecture}, only for x86_64 and aarch64"),
    };
    let mut filters = seccompiler::compile_from_json(profile.as_bytes(), architecture.try_into()?)?;
    filters.remove("sandbox").context("the seccomp profile has no filter named sandbox")
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn rules(profile: &str, pointer: &str) -> Vec<Value> {
        serde_json::from_str::<Value>(profile).unwrap().pointer(pointer).unwrap().as_array().unwrap().clone()
    }

    #[test]
    fn both_architectures_allow_the_same_calls() {
        let calls = |profile| rules(profile, "/sandbox/filter").into_iter().map(|rule| rule["syscall"].clone());
        assert!(calls(SECCOMP_X86_64).filter(|call| call != "open").eq(calls(SECCOMP_AARCH64)));
        assert!(!seccomp_filter("x86_64").unwrap().is_empty());
        assert!(!seccomp_filter("aarch64").unwrap().is_empty());
        assert!(seccomp_filter("riscv64").is_err());
    }

    #[test]
    fn every_rule_gives_its_reason() {
        let seccomp = [SECCOMP_X86_64, SECCOMP_AARCH64].map(|profile| (rules(profile, "/sandbox/filter"), "comment"));
        let others = [FILES, LIMITS].map(|profile| (rules(profile, ""), "reason"));
        for (rules, key) in seccomp.into_iter().chain(others) {
            for rule in rules {
                assert!(rule[key].as_str().is_some_and(|reason| reason.ends_with('.')), "{rule}");
            }
        }
    }
}
