//! The fixed tools, a file for each family.

pub mod manual;
pub mod projects;
pub mod reading;
pub mod search;
pub mod surveys;
pub mod writing;

use crate::access::{Need, Scope};

const READING: &[Need] = &[Need::Scope(Scope::KnowledgeRead)];

/// The form of an id that a client makes up for a change or a run.
const OWN_ID: &str = "^[A-Za-z0-9._-]{8,64}$";
