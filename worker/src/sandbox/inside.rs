//! The `main` of a sandboxed process.

use std::fs::File;
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::process::ExitCode;

use url::Url;

use super::confine::confine;
use super::{CONFINED, Job, probes};
use crate::channel::{Asked, Broker, Request, frame};
use crate::researcher;

/// Does the job that the arguments name, if this process was started as a sandbox.
pub fn run_if_asked() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next()? != CONFINED {
        return None;
    }
    let job = Job::from_argument(arguments.next()?.to_str()?)?;
    Some(if run(job).is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn run(job: Job) -> io::Result<()> {
    let confined = confine(job).map_err(|error| format!("{error:#}"));
    // This also fails if the supervisor died too early for the kernel to kill us with it.
    frame::write_json(&mut *socket(), &confined)?;
    confined.map_err(io::Error::other)?;
    match job {
        Job::Research => research(),
        Job::Parse => {
            let (url, content_type): (Url, String) = frame::read_json(&mut *socket())?;
            let body = frame::read(&mut *socket())?;
            frame::write_json(&mut *socket(), &researcher::parse(&url, &content_type, &body))
        }
        Job::Probe { .. } => {
            let targets = frame::read_json(&mut *socket())?;
            frame::write_json(&mut *socket(), &probes::try_all(&targets))
        }
    }
}

fn research() -> io::Result<()> {
    std::panic::set_hook(Box::new(|panic| {
        let request = Request::Panic(panic.location().map_or_default(ToString::to_string));
        // If this fails the supervisor is gone, and there is nobody to tell.
        let _ = frame::write_json(&mut *socket(), &Asked { id: 0, request });
    }));
    let (broker, brief) = Broker::connect(ManuallyDrop::into_inner(socket()))?;
    let mut broker = ManuallyDrop::new(broker);
    let ending = researcher::run(&mut broker, brief)?;
    broker.end(ending)
}

/// The inherited socket, as a `File` so that it is used through `read` and `write` and no socket call is needed.
fn socket() -> ManuallyDrop<File> {
    // SAFETY: descriptor 0 is open for the life of the process, because no `File` made from it is ever dropped.
    ManuallyDrop::new(unsafe { File::from_raw_fd(0) })
}
