//! The fixed tools, a file for each family.

pub mod manual;
pub mod projects;
pub mod reading;
pub mod search;
pub mod surveys;
pub mod writing;

use crate::access::{Need, Scope};
use crate::label::OWN_ID;

const READING: &[Need] = &[Need::Scope(Scope::KnowledgeRead)];
