//! Making a workspace or a sidebar folder, for staff and admins.

use axum::Form;
use axum::extract::Query;
use maud::html;
use serde::Deserialize;

use super::layout::{Done, Frame};
use super::problem::Page;
use super::urls;
use super::visit::Visit;
use super::widgets::Field;
use crate::knowledge::{folders, workspaces};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Wanted {
    name: String,
    display_name: String,
    folder_id: String,
    folder_name: String,
}

pub async fn form(visit: Visit, Query(wanted): Query<Wanted>) -> Page {
    let folders = folders::list(&visit.db).await?;
    let choices = [("", "No folder")].into_iter().chain(folders.iter().map(|folder| (&*folder.id, &*folder.name)));
    let name = Field::new("name", "Name", &wanted.name).placeholder("Board Notes").required().autofocus(true);
    let content = html! {
        form.stack.panel method="post" action="/workspaces/new" {
            (visit.csrf())
            (name.hint("The project's id comes from it: Board Notes becomes board-notes. An existing project keeps its documents."))
            .columns {
                (Field::new("displayName", "Shown in the sidebar as", &wanted.display_name).placeholder("The name as typed"))
                (Field::new("folderId", "Folder", &wanted.folder_id).select(choices))
            }
            .actions { button.primary type="submit" { "Create workspace" } }
        }
        section {
            h2 { "New folder" }
            p.muted { "A folder groups workspaces in the sidebar." }
            form.inline.panel method="post" action="/workspaces/folders" {
                (visit.csrf())
                (Field::new("folderName", "Folder name", &wanted.folder_name).placeholder("Clients").required())
                button type="submit" { "Create folder" }
            }
        }
    };
    let about = "A workspace puts a project's documents in the sidebar of all staff and admins.";
    Frame::new("New workspace").about(about).show(&visit, content).await
}

pub async fn create(visit: Visit, Form(wanted): Form<Wanted>) -> Page {
    let [display_name, folder] =
        [&wanted.display_name, &wanted.folder_id].map(|text| Some(text.trim()).filter(|text| !text.is_empty()));
    match workspaces::create(&visit.db, &visit.caller, wanted.name.trim(), display_name, folder).await {
        Ok((_, workspace)) => Ok(urls::go(&urls::project(&workspace.project))),
        Err(error) => form(visit.refused(error)?, Query(wanted)).await,
    }
}

pub async fn create_folder(visit: Visit, Form(wanted): Form<Wanted>) -> Page {
    match folders::add(&visit.db, &wanted.folder_name).await {
        Ok(folder) => Ok(Done::Saved.go(&urls::with("/workspaces/new", "folderId", &folder.id))),
        Err(error) => form(visit.refused(error)?, Query(wanted)).await,
    }
}
