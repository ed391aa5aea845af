//! A browser without script: it keeps one cookie, and sends forms with their CSRF field.

use regex::Regex;
use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};

use crate::harness::{Client, Sasha, http};

pub const PASSWORD: &str = "four unrelated plain words";

#[derive(Clone)]
pub struct Browser {
    pub http: reqwest::Client,
    pub url: String,
    /// `name=value`, or empty.
    pub cookie: String,
    pub csrf: String,
}

#[derive(Debug)]
pub struct Page {
    pub status: u16,
    pub headers: HeaderMap,
    pub html: String,
}

impl Browser {
    pub fn stranger(url: &str) -> Self {
        Self { http: http(), url: url.to_owned(), cookie: String::new(), csrf: String::new() }
    }

    /// Signs the person in by a fresh link, with which they choose [`PASSWORD`].
    pub async fn sign_in(sasha: &Sasha, person: &Client) -> Self {
        let browser = Self::stranger(sasha.url());
        let accepted = browser.post(&invitation(sasha, &person.email).await, &[("password", PASSWORD)]).await;
        browser.keeping(&accepted).await
    }

    /// The browser with the session that `page` set.
    pub async fn keeping(&self, page: &Page) -> Self {
        let cookie = page.header("set-cookie").split(';').next().unwrap().to_owned();
        let browser = Self { cookie, ..self.clone() };
        Self { csrf: browser.open("/account").await.field("csrf"), ..browser }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).header("cookie", &self.cookie)
    }

    pub async fn get(&self, path: &str) -> Page {
        Page::of(self.request(Method::GET, path)).await
    }

    /// A page that must be there.
    pub async fn open(&self, path: &str) -> Page {
        let page = self.get(path).await;
        assert_eq!(page.status, 200, "{path}: {}", page.html);
        page
    }

    pub fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        self.request(Method::POST, path).form(&[fields, &[("csrf", &self.csrf)]].concat())
    }

    pub async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Page {
        Page::of(self.form(path, fields)).await
    }

    /// Sends a form that must be taken, and returns where it leads.
    pub async fn submit(&self, path: &str, fields: &[(&str, &str)]) -> String {
        let page = self.post(path, fields).await;
        assert_eq!(page.status, 303, "{path}: {}", page.html);
        page.header("location").to_owned()
    }
}

/// The path of a fresh sign-in link.
pub async fn invitation(sasha: &Sasha, email: &str) -> String {
    path_of(sasha.run(&["user", "invite", email]).await["inviteUrl"].as_str().unwrap())
}

pub fn path_of(url: &str) -> String {
    url::Url::parse(url).unwrap().path().to_owned()
}

impl Page {
    pub async fn of(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Self { status, headers, html: String::from_utf8(response.bytes().await.unwrap().into()).unwrap() }
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).unwrap_or_else(|| panic!("no {name}: {self:?}")).to_str().unwrap()
    }

    /// The first group of each match, as text.
    pub fn all(&self, pattern: &str) -> Vec<String> {
        let text =
            |html: &str| html.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&");
        Regex::new(pattern).unwrap().captures_iter(&self.html).map(|found| text(&found[1])).collect()
    }

    pub fn first(&self, pattern: &str) -> String {
        self.all(pattern).into_iter().next().unwrap_or_else(|| panic!("no {pattern} in {}", self.html))
    }

    pub fn field(&self, name: &str) -> String {
        self.first(&format!(r#"name="{name}"[^>]* value="([^"]*)""#))
    }

    /// The status, and what the page says is wrong.
    pub fn refusal(&self) -> (u16, String) {
        (self.status, self.first(r#"role="alert">([^<]*)"#))
    }

    pub fn shows(&self, text: &str) -> bool {
        self.html.contains(text)
    }
}
