//! The web interface, over HTTP. What needs a real browser is in `tests/browser`.

pub mod browser;
mod documents;
mod sign_in;
