//! Signing in, accepting an invitation, and signing out.

use std::sync::Arc;

use axum::Form;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::{Html, html};
use serde::Deserialize;

use super::problem::{Page, Problem};
use super::visit::Visit;
use super::widgets::{Field, Tone, notice};
use super::{cookie, layout, urls};
use crate::access::SecretHash;
use crate::access::sign_in::{self, MIN_PASSWORD_CHARS, invitations};
use crate::server::Gateway;

/// Room for the longest `next`, which is an OAuth request.
pub const MAX_FORM_BYTES: usize = 32 * 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Credentials {
    email: String,
    password: String,
    next: String,
}

pub async fn form(Query(given): Query<Credentials>) -> Response {
    sign_in_card(&given, None)
}

pub async fn submit(State(gateway): State<Arc<Gateway>>, Form(given): Form<Credentials>) -> Response {
    match sign_in::with_password(&gateway.db, &given.email, &given.password).await {
        Ok(session) => cookie::set_and_go(&gateway, Some(&session), urls::local(&given.next)),
        Err(error) => sign_in_card(&given, Some(error.into())),
    }
}

pub fn too_many() -> Response {
    let cause = "There were too many attempts from your address. Try again in a minute.";
    sign_in_card(&Credentials::default(), Some(Problem::new(StatusCode::TOO_MANY_REQUESTS, cause)))
}

fn sign_in_card(given: &Credentials, problem: Option<Problem>) -> Response {
    let has_email = !given.email.is_empty();
    let content = html! {
        form.stack method="post" action="/sign-in" novalidate {
            input type="hidden" name="next" value=(urls::local(&given.next));
            (Field::new("email", "Email", &given.email).kind("email").autocomplete("username").autofocus(!has_email))
            (Field::password("password", "Password", "current-password").autofocus(has_email))
            button.primary type="submit" { "Sign in" }
        }
        small { "New here, or forgot your password? Ask whoever runs Sasha for a sign-in link." }
    };
    card("Sign in", problem, content)
}

pub async fn invitation(State(gateway): State<Arc<Gateway>>, Path(secret): Path<String>) -> Page {
    invitation_card(&gateway, &secret, None).await
}

pub async fn accept(
    State(gateway): State<Arc<Gateway>>,
    Path(secret): Path<String>,
    Form(given): Form<Credentials>,
) -> Page {
    match invitations::accept(&gateway.db, SecretHash::of(&secret), &given.password).await {
        Ok(session) => Ok(cookie::set_and_go(&gateway, Some(&session), "/")),
        Err(error) => invitation_card(&gateway, &secret, Some(error.into())).await,
    }
}

async fn invitation_card(gateway: &Gateway, secret: &str, problem: Option<Problem>) -> Page {
    let invitee = invitations::invitee(&gateway.db, SecretHash::of(secret)).await?;
    let content = html! {
        p.muted { "Choose a password for " strong { (invitee.email) } ". This link works once." }
        @if invitee.has_password {
            (notice(Tone::Warning, "This replaces your password, and ends all of your tokens and connected clients."))
        }
        form.stack method="post" action={ "/invite/" (secret) } {
            // For password managers, which save the two together.
            input hidden readonly name="username" autocomplete="username" value=(invitee.email);
            (new_password("Password").hint(&password_hint()).autofocus(true))
            button.primary type="submit" { "Set password and sign in" }
        }
    };
    Ok(card("Welcome to Sasha", problem, content))
}

pub fn new_password(label: &str) -> Field<'_> {
    Field::password("password", label, "new-password")
}

pub fn password_hint() -> String {
    format!("At least {MIN_PASSWORD_CHARS} characters. A few unrelated words work well.")
}

fn card(title: &str, problem: Option<Problem>, content: Html) -> Response {
    let content = html! { @if let Some(problem) = &problem { (notice(Tone::Bad, &problem.message)) } (content) };
    (problem.map_or(StatusCode::OK, |problem| problem.status), layout::card(title, content)).into_response()
}

pub async fn sign_out(visit: Visit) -> Page {
    sign_in::sign_out(&visit.db, visit.session).await?;
    Ok(cookie::set_and_go(&visit.gateway, None, "/sign-in"))
}
