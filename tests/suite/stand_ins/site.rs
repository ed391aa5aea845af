//! A company's site.

use std::collections::HashMap;

use axum::response::{Html, IntoResponse, Response};
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use super::{StandIn, status};

type Route = Box<dyn Fn() -> BoxFuture<'static, Response> + Send + Sync>;

/// Any path that it was not given is a 404.
pub struct Site {
    host: String,
    routes: HashMap<String, Route>,
}

impl Site {
    pub fn at(host: &str) -> Self {
        Self { host: host.to_owned(), routes: HashMap::new() }
    }

    pub fn page(self, path: &str, html: impl Into<String>) -> Self {
        self.response(path, Html(html.into()))
    }

    /// Any status, headers and body, as axum takes them.
    pub fn response(self, path: &str, response: impl IntoResponse + Clone + Send + Sync + 'static) -> Self {
        self.route(path, move || std::future::ready(response.clone()))
    }

    pub fn redirect(self, path: &str, location: &str) -> Self {
        self.response(path, (status(302), [("location", location.to_owned())]))
    }

    pub fn route<F>(mut self, path: &str, answer: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output: IntoResponse> + Send + 'static,
    {
        self.routes.insert(path.to_owned(), Box::new(move || answer().map(IntoResponse::into_response).boxed()));
        self
    }

    /// Holds back the answer for `path` until `release` is cancelled.
    pub fn holding(mut self, path: &str, release: &CancellationToken) -> Self {
        let (route, release) = (self.routes.remove(path).unwrap(), release.clone());
        self.route(path, move || {
            let answer = route();
            release.clone().cancelled_owned().then(|()| answer)
        })
    }

    pub async fn start(self) -> StandIn {
        let not_found = || async { status(404).into_response() }.boxed();
        StandIn::start(&[&self.host], move |request| {
            self.routes.get(request.path()).map_or_else(not_found, |route| route())
        })
        .await
    }
}

/// The small site of Northwind Advisory Ltd at example.com, whose menu also links to the `more` paths.
pub fn northwind(more: &[&str]) -> Site {
    let paths = ["/about", "/services", "/legal"].iter().chain(more);
    let menu: String = paths.map(|path| format!("<a href='{path}'>{}</a> ", path.replace(['/', '-'], " "))).collect();
    let page = |title: &str, main: &str| {
        format!(
            "<!doctype html><html lang=en><title>{title} | Northwind Advisory</title><nav>{menu}</nav>\
             <main><h1>{title}</h1>{main}</main><footer>© 2026 Northwind Advisory Ltd</footer></html>"
        )
    };
    let home = "<p>Northwind Advisory helps small manufacturers plan their cash flow and raise growth finance.</p>";
    let about = "<p>Northwind Advisory was founded in 2014 by Maren Holt. We are a team of twelve in Leeds.</p>\
                 <p>Write to <a href='mailto:hello@example.com'>hello@example.com</a>.</p>";
    let services = "<h2>Cash flow review</h2><p>We review your forecasts and tell you where cash is tied up. \
                    A review costs £950.</p><h2>Finance director service</h2>\
                    <p>We provide a part-time finance director from £1,800 per month.</p>";
    let legal = "<p>Northwind Advisory Ltd is registered in England and Wales, company no. 01234567. \
                 Registered office: 4 Wharf Street, Leeds LS2 7EQ.</p>";
    Site::at("example.com")
        .page("/", page("Finance for makers", home))
        .page("/about", page("About us", about))
        .page("/services", page("Services and prices", services))
        .page("/legal", page("Legal notice", legal))
}
