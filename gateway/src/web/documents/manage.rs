//! Renaming and deleting a document.

use axum::Form;
use maud::{Html, html};
use serde::Deserialize;

use super::Target;
use crate::knowledge::{self, DocPath, Expect, Version};
use crate::web::layout::Done;
use crate::web::problem::Page;
use crate::web::urls;
use crate::web::visit::Visit;
use crate::web::widgets::Field;

#[derive(Deserialize)]
pub struct Request {
    version: String,
    #[serde(default)]
    path: String,
}

pub async fn rename_form(visit: Visit, target: Target) -> Page {
    rename_page(&visit, &target, target.path.as_str()).await
}

pub async fn rename(visit: Visit, target: Target, Form(request): Form<Request>) -> Page {
    let permit = target.write_permit(&visit)?;
    let renamed = async {
        let (to, version) = (DocPath::parse(request.path.trim())?, Version::parse(&request.version).0);
        if to != target.path {
            knowledge::rename_document(&visit.db, &permit, &target.path, version, &to).await?;
        }
        knowledge::Result::Ok(to)
    };
    match renamed.await {
        Ok(to) => Ok(urls::go(&urls::document(permit.project(), to.as_str()))),
        Err(error) => rename_page(&visit.refused(error)?, &target, &request.path).await,
    }
}

async fn rename_page(visit: &Visit, target: &Target, path: &str) -> Page {
    let field = Field::new("path", "New path", path).required().autofocus(true);
    let field = field.hint("Change the folders to move it. Links to it in other documents are not updated.");
    let button = html! { button.primary type="submit" { "Rename" } };
    page(visit, target, "rename", "Rename document", html! { (field) }, button).await
}

pub async fn delete_form(visit: Visit, target: Target) -> Page {
    let warning =
        html! { p { "Delete " strong { (target.path) } "? Sasha keeps no old text, so this cannot be undone." } };
    page(&visit, &target, "delete", "Delete document", warning, html! { button.danger type="submit" { "Delete" } })
        .await
}

pub async fn delete(visit: Visit, target: Target, Form(request): Form<Request>) -> Page {
    let permit = target.write_permit(&visit)?;
    let expect = Expect::Version(Version::parse(&request.version).0);
    match knowledge::delete_document(&visit.db, &permit, &target.path, expect).await {
        Ok(()) => Ok(Done::Deleted.go(&urls::project(permit.project()))),
        Err(error) => delete_form(visit.refused(error)?, target).await,
    }
}

/// A form that holds the version that is there now, so that it acts on no text that came later.
async fn page(visit: &Visit, target: &Target, verb: &str, heading: &str, body: Html, button: Html) -> Page {
    target.write_permit(visit)?;
    let version = target.read(visit).await?.version;
    let form = html! {
        form.stack.panel method="post" action=(target.url(verb)) {
            (visit.csrf())
            input type="hidden" name="version" value=(version);
            (body)
            .actions { (button) a.button href=(target.url("docs")) { "Cancel" } }
        }
    };
    target.frame(visit, heading).show(visit, form).await
}
