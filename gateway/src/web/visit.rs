//! A request from a signed-in person. Every page but the sign-in pages is behind [`admit`], so none can forget the
//! session or the CSRF check.

use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use axum::middleware::Next;
use axum::response::Response;
use maud::{Html, html};
use sha2::{Digest, Sha256};

use super::layout::Frame;
use super::problem::{Page, Problem};
use super::{cookie, urls};
use crate::access::{Caller, SecretHash, TokenKind};
use crate::db::Db;
use crate::error::Fault;
use crate::knowledge::MAX_DOCUMENT_BYTES;
use crate::server::Gateway;

/// A form spends six bytes on a line end.
pub const MAX_FORM_BYTES: usize = 7 * MAX_DOCUMENT_BYTES;
const TRIES: usize = 3;

#[derive(Clone)]
pub struct Visit {
    pub gateway: Arc<Gateway>,
    pub db: Db,
    pub caller: Arc<Caller>,
    pub session: SecretHash,
    pub csrf_token: String,
    pub uri: Uri,
    /// Why the form that was just sent was refused. The page shows it, and takes its status.
    pub refusal: Option<Problem>,
}

impl Visit {
    async fn find(gateway: &Arc<Gateway>, request: &Parts) -> Result<Option<Self>, Fault> {
        let Some(secret) = cookie::session(gateway, &request.headers) else { return Ok(None) };
        let session = SecretHash::of(&secret);
        let caller = gateway.callers.current(session).await?.filter(|caller| caller.token_kind == TokenKind::Browser);
        Ok(caller.map(|caller| Self {
            gateway: gateway.clone(),
            db: gateway.db.clone(),
            caller,
            session,
            csrf_token: hex::encode(Sha256::digest(format!("csrf {secret}"))),
            uri: request.uri.clone(),
            refusal: None,
        }))
    }

    /// The visit with the person's rights as they are now.
    pub async fn renewed(&self) -> Result<Self, Problem> {
        let caller = self.gateway.callers.current(self.session).await?;
        Ok(Self { caller: caller.ok_or_else(|| Problem::forbidden("You are signed out."))?, ..self.clone() })
    }

    /// The hidden field that every form needs.
    pub fn csrf(&self) -> Html {
        html! { input type="hidden" name="csrf" value=(self.csrf_token); }
    }

    /// The visit with a refusal to show above the form. A fault, or a thing that is not there, stays an error.
    pub fn refused(self, problem: impl Into<Problem>) -> Result<Self, Problem> {
        match problem.into() {
            problem if problem.status.is_server_error() || problem.status == StatusCode::NOT_FOUND => Err(problem),
            problem => Ok(Self { refusal: Some(problem), ..self }),
        }
    }

    fn signed(&self, form: &[u8]) -> bool {
        // Compared as hashes, so that the time taken says nothing about the token.
        let token = url::form_urlencoded::parse(form).find(|(name, _)| name == "csrf");
        token.is_some_and(|(_, token)| SecretHash::of(&token) == SecretHash::of(&self.csrf_token))
    }
}

impl<S: Sync> FromRequestParts<S> for Visit {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Problem> {
        request.extensions.get().cloned().ok_or_else(Problem::not_found)
    }
}

pub async fn admit(State(gateway): State<Arc<Gateway>>, request: Request, next: Next) -> Page {
    let (request, body) = request.into_parts();
    let Some(visit) = Visit::find(&gateway, &request).await? else { return Ok(to_sign_in(&request)) };
    let place = gateway.lanes.enter(visit.caller.person_id);
    let mut place = place.map_err(|full| Problem::new(StatusCode::TOO_MANY_REQUESTS, full))?;
    let form = place
        .read(body, MAX_FORM_BYTES)
        .await
        .ok_or_else(|| Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "That is too much text: a document holds 1 MiB."))?;
    if !request.method.is_safe() && !visit.signed(&form) {
        return Err(Problem::forbidden("This form is from an earlier sign-in. Reload its page and send it again."));
    }
    refuse_nul(request.uri.to_string().as_bytes())?;
    refuse_nul(&form)?;
    place.answer(answer(gateway, visit, request, form, next)).await
}

/// Runs the page, again if the person's access changed under it.
async fn answer(gateway: Arc<Gateway>, mut visit: Visit, request: Parts, form: Bytes, next: Next) -> Page {
    let mut response = run(&request, &form, &visit, &next).await;
    for _ in 1..TRIES {
        if !response.extensions().get::<Problem>().is_some_and(|problem| problem.stale) {
            break;
        }
        let Some(current) = Visit::find(&gateway, &request).await? else { return Ok(to_sign_in(&request)) };
        visit = current;
        response = run(&request, &form, &visit, &next).await;
    }
    match response.extensions().get::<Problem>() {
        // With the sidebar, the person has somewhere to go.
        Some(problem) if problem.status.is_client_error() => {
            let mut page =
                Frame::new(problem.title()).show(&visit, html! { .stack { (problem.explanation()) } }).await?;
            *page.status_mut() = problem.status;
            Ok(page)
        }
        _ => Ok(response),
    }
}

async fn run(request: &Parts, form: &Bytes, visit: &Visit, next: &Next) -> Response {
    let mut request = Request::from_parts(request.clone(), Body::from(form.clone()));
    request.extensions_mut().insert(visit.clone());
    next.clone().run(request).await
}

fn to_sign_in(request: &Parts) -> Response {
    let back = request.uri.path_and_query().filter(|back| request.method.is_safe() && *back != "/");
    urls::go(&back.map_or_else(|| "/sign-in".to_owned(), |back| urls::with("/sign-in", "next", back.as_str())))
}

/// PostgreSQL's text cannot hold a NUL, so no field of any form can.
fn refuse_nul(encoded: &[u8]) -> Result<(), Problem> {
    match percent_encoding::percent_decode(encoded).any(|byte| byte == 0) {
        true => Err(Problem::invalid("The text holds a NUL character.")),
        false => Ok(()),
    }
}
