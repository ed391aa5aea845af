//! What the gateway and the worker must agree on.

pub mod address;
pub mod brain;
#[cfg(feature = "fuzz")]
pub mod fuzz;
pub mod http;
pub mod identity;
pub mod logs;
pub mod mirrors;
pub mod protocol;
pub mod variables;
