//! Black-box tests of the two programs, with real PostgreSQL and the real sandbox. One binary, so one link.

mod harness;
mod stand_ins;

mod apps;
mod documents;
mod oauth;
mod operations;
mod operator;
mod protocol;
#[cfg(target_os = "linux")]
mod research;
mod search;
mod surveys;
mod transfer;
mod web;
#[cfg(target_os = "linux")]
mod worker;
