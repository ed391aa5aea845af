//! The operator's commands, and the database behind them.

mod commands;
mod private_cluster;
mod schema;
