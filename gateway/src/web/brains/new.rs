//! Choosing where another brain goes. Nothing is stored until a survey or a person writes in its folder.

use axum::extract::Query;
use maud::html;
use serde::Deserialize;

use crate::knowledge::brains::BrainId;
use crate::knowledge::{WritePermit, projects};
use crate::web::layout::Frame;
use crate::web::problem::{Page, Problem};
use crate::web::visit::Visit;
use crate::web::widgets::Field;
use crate::web::{documents, urls};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Place {
    project: String,
    name: String,
}

pub async fn choose(mut visit: Visit, Query(place): Query<Place>) -> Page {
    if !place.name.is_empty() {
        match BrainId::parse(&format!("{}/brains/{}", place.project, place.name.trim())) {
            Some(brain) => return Ok(urls::go(&urls::brain(&brain.to_string()))),
            None => {
                visit = visit.refused(Problem::invalid("That cannot be a folder's name. Try a short, plain one."))?
            }
        }
    }
    let caller = &*visit.caller;
    let mut writable = projects::visible(caller);
    writable.retain(|project| WritePermit::for_caller(caller, project.id).is_ok());
    if writable.is_empty() {
        return Err(Problem::forbidden("A brain needs a project in which you can write. Ask an admin."));
    }
    let choices = writable.iter().map(|project| (project.id, documents::title(caller, project.id)));
    let form = html! {
        form.inline.panel action="/brains" {
            (Field::new("name", "Short name", &place.name).placeholder("northwind").required().autofocus(true))
            (Field::new("project", "Project", &place.project).select(choices))
            button.primary type="submit" { "Continue" }
        }
    };
    let about = "One for each business. Whoever can see the project can read its documents.";
    Frame::new("New brain").about(about).show(&visit, form).await
}
