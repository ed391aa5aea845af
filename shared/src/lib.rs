//! What the gateway and the worker must agree on.

pub mod address;
pub mod brain;
pub mod http;
pub mod identity;
pub mod mirrors;
pub mod protocol;
