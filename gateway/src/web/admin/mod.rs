//! The pages for admins. None shows what is inside a member's home.

mod access;
mod logs;
mod people;
mod runs;
mod settings;

use std::sync::Arc;

use axum::Router;
use axum::routing::{get, post};

use super::urls;
use crate::server::Gateway;

pub fn routes() -> Router<Arc<Gateway>> {
    Router::new()
        .route("/admin", get(async || urls::go("/admin/people")))
        .route("/admin/people", get(people::list).post(people::add))
        .route("/admin/people/{id}", get(people::show).post(people::change))
        .route("/admin/people/{id}/invite", post(people::invite))
        .route("/admin/people/{id}/tokens/{token}/revoke", post(people::revoke_token))
        .route("/admin/projects", get(access::projects).post(access::grant_project))
        .route("/admin/apps", get(access::apps).post(access::grant_app))
        .route("/admin/settings", get(settings::show).post(settings::save))
        .route("/admin/runs", get(runs::show))
        .route("/admin/runs/{id}/cancel", post(runs::cancel))
        .route("/admin/audit", get(logs::audit))
        .route("/admin/reports", get(logs::reports))
}
