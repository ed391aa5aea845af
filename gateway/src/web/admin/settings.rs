//! The switches, caps and budgets.

use std::collections::HashMap;

use axum::Form;
use maud::html;

use crate::settings::{self, DEFINITIONS, Definition, Kind};
use crate::web::layout::{Done, Frame};
use crate::web::problem::{Page, Problem};
use crate::web::visit::Visit;
use crate::web::widgets::{Field, checkbox};

type Values = HashMap<String, String>;

/// The hidden field with the value that the form showed. Only what the admin changed is saved, so that a form
/// left open does not undo what another admin did meanwhile.
fn shown_as(definition: &Definition) -> String {
    format!("was.{}", definition.key)
}

pub async fn show(visit: Visit) -> Page {
    let mut values = Values::new();
    for (definition, value) in DEFINITIONS.iter().zip(visit.caller.settings.by_key().values()) {
        values.extend([definition.key.to_owned(), shown_as(definition)].map(|name| (name, value.to_string())));
    }
    page(&visit, &values).await
}

async fn page(visit: &Visit, values: &Values) -> Page {
    let value = |name: &str| values.get(name).map_or("", String::as_str);
    let groups = [(Kind::Switch, "Switches"), (Kind::Count, "Caps and budgets"), (Kind::Seconds, "Times, in seconds")];
    let form = html! {
        form.sections method="post" action="/admin/settings" {
            (visit.csrf())
            @for (kind, title) in groups {
                section {
                    h2 { (title) }
                    .panel.(if kind == Kind::Switch { "stack" } else { "columns pairs" }) {
                        @for definition @ Definition { key, about, .. } in DEFINITIONS.iter().filter(|d| d.kind == kind) {
                            input type="hidden" name=(shown_as(definition)) value=(value(&shown_as(definition)));
                            @if kind == Kind::Switch {
                                (checkbox(key, "true", value(key) == "true", about, key))
                            } @else {
                                (Field::new(key, about, value(key)).kind("number").hint(key).required())
                            }
                        }
                    }
                }
            }
            .actions { button.primary type="submit" { "Save settings" } }
        }
    };
    let about =
        html! { "A change holds from the next request. " a href="/admin/runs" { "See use against the budgets" } "." };
    Frame::new("Settings").about(about).show(visit, form).await
}

pub async fn save(visit: Visit, Form(values): Form<Values>) -> Page {
    let saved = async {
        let mut tx = visit.db.begin().await?;
        // First, because a setting raises everyone's authority.
        visit.caller.confirm(&mut *tx).await?;
        for definition in DEFINITIONS {
            let was = values.get(&shown_as(definition)).map(String::as_str);
            // A box that is not ticked sends nothing.
            let unticked = (definition.kind == Kind::Switch && was.is_some()).then_some("false");
            if let Some(wanted) =
                values.get(definition.key).map(String::as_str).or(unticked).filter(|v| Some(*v) != was)
            {
                settings::set(&mut *tx, definition.key, wanted).await?;
            }
        }
        Ok::<_, Problem>(tx.commit().await?)
    };
    match saved.await {
        Ok(()) => Ok(Done::Saved.go("/admin/settings")),
        Err(problem) => page(&visit.refused(problem)?, &values).await,
    }
}
