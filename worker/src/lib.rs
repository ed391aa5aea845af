//! Sasha's worker. It never links a database client: all that it knows comes through the gateway's API.
//!
//! The `supervisor` claims runs and starts a [`researcher`] for each in the `sandbox`. The researcher's only way out
//! is the [`channel`] to the `broker`, which holds the keys, meters the model and guards what is fetched.

pub mod channel;
pub mod researcher;

#[cfg(target_os = "linux")]
mod broker;
#[cfg(target_os = "linux")]
mod cli;
#[cfg(target_os = "linux")]
mod sandbox;
#[cfg(target_os = "linux")]
mod supervisor;

use std::process::ExitCode;

/// Runs the program.
#[cfg(target_os = "linux")]
pub fn main() -> ExitCode {
    // Decided before anything else, because Landlock and seccomp bind no thread that was started earlier.
    sandbox::inside::run_if_asked().unwrap_or_else(cli::main)
}

/// Says why the program cannot run here.
#[cfg(not(target_os = "linux"))]
pub fn main() -> ExitCode {
    eprintln!(
        "sasha-worker needs Linux, because its sandbox is made of Landlock and seccomp. Run it on a Linux machine \
         or in a container, with --gateway set to this instance."
    );
    ExitCode::FAILURE
}
