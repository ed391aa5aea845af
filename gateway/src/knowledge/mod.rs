//! Projects, workspaces, documents and brains, and the one path by which a document changes.

pub mod audit;
mod batch;
pub mod brains;
pub mod browse;
mod change;
mod edit;
pub mod folders;
mod list;
mod path;
mod permit;
pub mod projects;
mod read;
mod recent;
mod refusal;
mod version;
pub mod workspaces;
mod write;

pub use self::batch::Batcher;
pub use self::change::{Change, Expect, MAX_DOCUMENT_BYTES, Operation, Reason, Written, change_document};
pub use self::edit::{Edit, edit_document};
pub use self::list::{Listed, Page, list_documents};
pub use self::path::DocPath;
pub use self::permit::{ReadPermit, WritePermit};
pub use self::read::{Document, Excerpt, read_document};
pub use self::recent::Recent;
pub use self::refusal::Refusal;
pub use self::version::Version;
pub use self::write::{delete_document, rename_document};

pub type Result<T> = std::result::Result<T, crate::error::Error<Refusal>>;
