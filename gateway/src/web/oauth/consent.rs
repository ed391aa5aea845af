//! The page on which a person lets a client act for them. Its form posts to its own URL, so that the answer is
//! checked against the same request as the question.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use maud::{Html, html};
use serde::Deserialize;

use super::parameters;
use crate::access::Scope;
use crate::access::oauth::{Authorization, Destination, Refusal, may_offer_research};
use crate::web::account::scope_meaning;
use crate::web::headers::Policy;
use crate::web::layout;
use crate::web::problem::{Page, Problem};
use crate::web::visit::Visit;
use crate::web::widgets::{Tone, checkbox, notice};

pub async fn ask(visit: Visit) -> Page {
    let authorization = identify(&visit).await?;
    let scopes = match authorization.scopes() {
        Ok(scopes) => scopes,
        Err(refusal) => return Ok(refuse(&authorization, &refusal)),
    };
    let content = html! {
        p { strong { bdi { (authorization.client.name) } } " asks to use Sasha as " strong { (visit.caller.email) } "." }
        form.stack method="post" action=(visit.uri) {
            (visit.csrf())
            // Disabled, because these come as a whole with the connection.
            @for scope in scopes {
                label.check {
                    input type="checkbox" checked disabled;
                    span { strong { (scope) } small { (scope_meaning(scope)) } }
                }
            }
            @if may_offer_research(&visit.caller) {
                (checkbox("research", "yes", false, Scope::RunContained.name(), scope_meaning(Scope::RunContained)))
            }
            (provenance(&authorization))
            .actions {
                button.primary type="submit" name="decision" value="allow" { "Allow" }
                button type="submit" name="decision" value="deny" { "Deny" }
            }
        }
        small { "You can disconnect it at any time on your " a href="/account" { "account page" } "." }
    };
    Ok((Extension(Policy::FormsMayRedirect), layout::card("Connect a client", content)).into_response())
}

#[derive(Deserialize)]
pub struct Answer {
    decision: Option<String>,
    research: Option<String>,
}

pub async fn answer(visit: Visit, Form(answer): Form<Answer>) -> Page {
    let authorization = identify(&visit).await?;
    let back = match answer.decision.as_deref() {
        Some("allow") => authorization.approve(&visit.db, &visit.caller, answer.research.is_some()).await?,
        _ => authorization.refuse(&Refusal::Denied),
    };
    Ok(Redirect::to(back.as_str()).into_response())
}

async fn identify(visit: &Visit) -> Result<Authorization, Problem> {
    let request = parameters(visit.uri.query().unwrap_or_default().as_bytes())?;
    let gateway = &visit.gateway;
    Ok(Authorization::identify(&visit.db, &gateway.client_documents, gateway.site.origin(), request).await?)
}

fn refuse(authorization: &Authorization, refusal: &Refusal) -> Response {
    let back = authorization.refuse(refusal);
    if authorization.may_redirect_unasked() {
        return Redirect::to(back.as_str()).into_response();
    }
    let content = html! {
        p.muted role="alert" { "The client's request is not valid: " (refusal) "." }
        p { a.button href=(back) { "Tell " (destination(&authorization.destination)) } }
    };
    (StatusCode::BAD_REQUEST, layout::card("That did not work", content)).into_response()
}

/// What is really known of the client. Its name is only its own word.
fn provenance(authorization: &Authorization) -> Html {
    let facts = html! {
        "Access goes to " strong { (destination(&authorization.destination)) } ". "
        @match authorization.client.publisher() {
            Some(host) => { "The client's description is published by " strong { (host) } ". " }
            None => "The client chose its name itself. ",
        }
    };
    let advice = match authorization.destination {
        Destination::Site(_) => "Allow it only if you have just asked that site to connect.",
        _ => "Any program on this computer can ask this way, so allow it only if you have just started connecting one.",
    };
    notice(Tone::Warning, html! { (facts) (advice) })
}

fn destination(destination: &Destination) -> String {
    match destination {
        Destination::Site(host) => host.clone(),
        Destination::Loopback(address) => format!("the program at {address}"),
        Destination::App(scheme) => format!("the app that opens {scheme}: links"),
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        Self::invalid(format!("This client cannot be connected: {refusal}"))
    }
}
