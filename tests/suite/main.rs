//! Black-box tests of the two programs, with real PostgreSQL and the real sandbox. One binary, so one link.

mod harness;

mod apps;
mod documents;
mod oauth;
mod operator;
mod protocol;
mod search;
mod surveys;
mod transfer;
mod web;
