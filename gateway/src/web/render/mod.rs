//! Turns values into HTML. Nothing here reads the database or knows who is looking.

pub mod chart;
pub mod diff;
pub mod figures;
pub mod markdown;
