//! The web interface. Pages parse a request, call the feature modules that MCP calls, and render HTML.

mod account;
mod admin;
mod apps;
mod assets;
mod brains;
mod changes;
mod cookie;
mod documents;
mod headers;
mod icons;
mod layout;
mod limit;
mod live;
mod oauth;
mod overview;
mod problem;
mod render;
mod search;
mod sidebar;
mod sign_in;
mod textarea;
mod urls;
mod visit;
mod widgets;
mod workspaces;

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::routing::{get, post};

use self::documents::{edit, folder, manage, read};
use self::limit::Limit;
use self::problem::{Page, Problem};
use self::visit::Visit;
use crate::access::Role;
use crate::server::Gateway;

pub fn router(gateway: Arc<Gateway>) -> Router {
    // Each email has a limit of its own. This one is for a guess at each of many.
    let guesses = from_fn_with_state(Limit::new(100, 30, sign_in::too_many), limit::enforce);
    let open = Router::new()
        .route("/sign-in", post(sign_in::submit).route_layer(guesses).get(sign_in::form))
        .route("/invite/{secret}", get(sign_in::invitation).post(sign_in::accept))
        .route("/assets/{revision}/{name}", get(assets::serve))
        .fallback(async || Problem::not_found())
        .layer(DefaultBodyLimit::max(sign_in::MAX_FORM_BYTES));

    let for_staff = Router::new()
        .route("/workspaces/new", get(workspaces::form).post(workspaces::create))
        .route("/workspaces/folders", post(workspaces::create_folder));

    let signed_in = Router::new()
        .route("/", get(overview::show))
        .route("/events", get(live::events))
        .route("/search", get(search::show))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/account", get(account::show))
        .route("/account/password", post(account::change_password))
        .route("/account/tokens", post(account::create_token))
        .route("/account/tokens/{id}/revoke", post(account::revoke_token))
        .route("/projects/{project}", get(folder::project))
        .route("/projects/{project}/docs/", get(folder::project))
        .route("/projects/{project}/docs/{*path}", get(read::show))
        .route("/projects/{project}/download/{*path}", get(read::download))
        .route("/projects/{project}/new", get(edit::new).post(edit::create))
        .route("/projects/{project}/edit/{*path}", get(edit::edit).post(edit::save))
        .route("/projects/{project}/rename/{*path}", get(manage::rename_form).post(manage::rename))
        .route("/projects/{project}/delete/{*path}", get(manage::delete_form).post(manage::delete))
        .route("/brains", get(brains::choose))
        .route("/brains/{*brain}", get(brains::show).post(brains::start))
        .route("/suggestions/{*brain}", get(brains::show).post(brains::decide))
        .route("/runs/{id}/cancel", post(brains::cancel))
        .route("/apps/{app}", get(apps::show))
        .route("/apps/{app}/view", get(apps::view))
        .route("/apps/{app}/call", post(apps::call))
        .route("/changes", get(changes::list).post(changes::decide_many))
        .route("/changes/{id}", get(changes::show).post(changes::decide))
        .merge(oauth::pages())
        .merge(for_staff.route_layer(from_fn_with_state(&[Role::Staff, Role::Admin][..], only_for)))
        .merge(admin::routes().route_layer(from_fn_with_state(&[Role::Admin][..], only_for)))
        .layer(DefaultBodyLimit::max(visit::MAX_FORM_BYTES))
        .route_layer(from_fn_with_state(gateway.clone(), visit::admit));

    let pages = signed_in.merge(open).layer(from_fn_with_state(gateway.clone(), headers::protect));
    pages.merge(oauth::endpoints()).with_state(gateway)
}

async fn only_for(State(roles): State<&'static [Role]>, visit: Visit, request: Request, next: Next) -> Page {
    if roles.contains(&visit.caller.role) { Ok(next.run(request).await) } else { Err(Problem::not_found()) }
}
