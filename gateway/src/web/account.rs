//! A person's own tokens, connected clients and password.

use axum::Form;
use axum::extract::Path;
use maud::{Html, html};
use serde::Deserialize;

use super::icons::Icon;
use super::layout::{Done, Frame};
use super::problem::{Page, Problem};
use super::render::figures::moment;
use super::sign_in::{new_password, password_hint};
use super::urls;
use super::visit::Visit;
use super::widgets::{Field, Tone, badge, checkbox, copyable, empty, notice, post_button, table};
use crate::access::tokens::{self, Issued, Token};
use crate::access::{Need, Scope, TokenKind, people, sign_in};

pub async fn show(visit: Visit) -> Page {
    page(&visit, None).await
}

async fn page(visit: &Visit, issued: Option<Issued>) -> Page {
    let caller = &*visit.caller;
    let (clients, personal): (Vec<Token>, Vec<Token>) = tokens::list(&visit.db, Some(caller.person_id))
        .await?
        .into_iter()
        .partition(|token| token.kind == TokenKind::Oauth);
    let offered =
        |scope: &&Scope| **scope != Scope::RunContained || caller.meets(&[Need::Member, Need::ResearchAllowed]);
    let revoke_url = "/account/tokens";
    let content = html! {
        @if let Some(issued) = issued {
            section {
                (notice(Tone::Good, "Copy your new token now. Sasha keeps only its hash and cannot show it again."))
                (copyable("New token", issued.secret.reveal()))
            }
        }
        section {
            h2 { "Connected clients" }
            @if clients.is_empty() {
                (empty(Icon::Key, "No client is connected", html! {
                    "Add " code { (visit.gateway.site.url("/mcp")) } " to your AI client as an MCP server, and approve it here."
                }))
            } @else {
                (token_table(visit, &clients, revoke_url))
            }
        }
        section {
            h2 { "Tokens" }
            p.muted { "For scripts, and for clients that cannot sign in. A token acts as you, within its scopes." }
            @if !personal.is_empty() { (token_table(visit, &personal, revoke_url)) }
            form.stack.panel method="post" action="/account/tokens" {
                (visit.csrf())
                (Field::new("name", "Token name", "").placeholder("Laptop").required())
                .columns.pairs role="group" aria-label="Scopes" {
                    @for scope in Scope::ALL.iter().filter(offered) {
                        (checkbox("scope", scope.name(), Scope::DEFAULT.contains(scope), scope.name(), scope_meaning(*scope)))
                    }
                }
                .actions { button type="submit" { "Create token" } }
            }
        }
        section {
            h2 { "Password" }
            form.stack.panel method="post" action="/account/password" {
                (visit.csrf())
                .columns {
                    (Field::password("current", "Current password", "current-password"))
                    (new_password("New password").hint(&password_hint()))
                }
                .actions { button type="submit" { "Change password" } }
            }
        }
    };
    Frame::new("Account").about(html! { (caller.email) " · " (caller.role) }).show(visit, content).await
}

pub fn scope_meaning(scope: Scope) -> &'static str {
    match scope {
        Scope::KnowledgeRead => "Read and search the documents that you can see",
        Scope::KnowledgeWrite => "Change documents or make workspaces, where you may",
        Scope::AppsInvoke => "Use your apps; each change needs your approval",
        Scope::RunContained => "Start research runs, which spend your daily budget",
    }
}

/// Each token with a button that posts to `{base}/{id}/revoke`.
pub fn token_table(visit: &Visit, tokens: &[Token], base: &str) -> Html {
    let rows = html! {
        @for token in tokens {
            tr {
                th.long { (token.name) }
                td.long { @for scope in &token.scopes { (badge(Tone::Plain, scope.name())) " " } }
                td.muted { (moment(token.created_at)) }
                td { (post_button(visit, &format!("{base}/{}/revoke", token.id), &[], "Revoke")) }
            }
        }
    };
    table(&["Name", "Scopes", "Made", ""], rows)
}

pub async fn create_token(visit: Visit, Form(fields): Form<Vec<(String, String)>>) -> Page {
    let values = |name| fields.iter().filter(move |field| field.0 == name).map(|field| field.1.as_str());
    let scopes: Vec<Scope> = values("scope").filter_map(|scope| scope.parse().ok()).collect();
    // No scopes would mean the default ones, which is the opposite of what the person ticked.
    if scopes.is_empty() {
        return show(visit.refused(Problem::invalid("Tick at least one scope."))?).await;
    }
    let person = people::by_email(&visit.db, &visit.caller.email).await?;
    match tokens::create(&visit.db, &person, values("name").next().unwrap_or_default(), &scopes).await {
        Ok(issued) => page(&visit, Some(issued)).await,
        Err(error) => show(visit.refused(error)?).await,
    }
}

pub async fn revoke_token(visit: Visit, Path(id): Path<i64>) -> Page {
    tokens::revoke(&visit.db, id, Some(visit.caller.person_id)).await?;
    Ok(urls::go("/account"))
}

#[derive(Deserialize)]
pub struct Passwords {
    current: String,
    password: String,
}

pub async fn change_password(visit: Visit, Form(given): Form<Passwords>) -> Page {
    match sign_in::change_password(&visit.db, &visit.caller, &given.current, &given.password).await {
        Ok(()) => Ok(Done::PasswordChanged.go("/account")),
        Err(error) => show(visit.refused(error)?).await,
    }
}
