//! Adding people, and setting their role, research allowance and limits.

use axum::Form;
use axum::extract::Path;
use maud::{Html, html};
use serde::Deserialize;

use crate::access::people::{self, Changes, Person};
use crate::access::sign_in::invitations::{self, INVITATION_DAYS, Inviter};
use crate::access::{Role, tokens};
use crate::web::account::token_table;
use crate::web::layout::{Done, Frame};
use crate::web::problem::{Page, Problem};
use crate::web::render::figures::grouped;
use crate::web::urls;
use crate::web::visit::Visit;
use crate::web::widgets::{Field, Tone, badge, checkbox, copyable, notice, table};

fn url(id: i64) -> String {
    format!("/admin/people/{id}")
}

fn role_choice(role: Role) -> Html {
    Field::new("role", "Role", role.name()).select(Role::ALL.iter().map(|role| (role.name(), role.name())))
}

pub async fn list(visit: Visit) -> Page {
    list_page(&visit, &Newcomer { email: String::new(), role: Role::Member }, html! {}).await
}

#[derive(Deserialize)]
pub struct Newcomer {
    email: String,
    role: Role,
}

pub async fn add(visit: Visit, Form(newcomer): Form<Newcomer>) -> Page {
    let added = async {
        let mut tx = visit.db.begin().await?;
        let person = people::add(&mut tx, &newcomer.email, newcomer.role).await?;
        let link = invitations::invite(&mut tx, person.id, Inviter::Admin, visit.gateway.site.origin()).await?;
        visit.caller.confirm(&mut *tx).await?;
        tx.commit().await?;
        Ok::<_, Problem>(invitation(&person, &link))
    };
    match added.await {
        Ok(invitation) => list_page(&visit, &Newcomer { email: String::new(), ..newcomer }, invitation).await,
        Err(problem) => list_page(&visit.refused(problem)?, &newcomer, html! {}).await,
    }
}

fn invitation(person: &Person, link: &str) -> Html {
    let advice = format!(
        "Send this link to {}. It works once, within {INVITATION_DAYS} days, and is shown only now.",
        person.email
    );
    html! { section { (notice(Tone::Good, advice)) (copyable("Invitation link", link)) } }
}

async fn list_page(visit: &Visit, newcomer: &Newcomer, above: Html) -> Page {
    let rows = html! {
        @for person in people::list(&visit.db).await? {
            tr {
                th { a href=(url(person.id)) { (person.email) } }
                td { (person.role) }
                td data-label="Research" { @if person.research { (badge(Tone::Info, "allowed")) } @else { span.muted { "no" } } }
                td { @if person.active { (badge(Tone::Good, "active")) } @else { (badge(Tone::Plain, "inactive")) } }
            }
        }
    };
    let content = html! {
        (above)
        form.inline.panel method="post" action="/admin/people" novalidate {
            (visit.csrf())
            (Field::new("email", "Email", &newcomer.email).kind("email").placeholder("name@example.com"))
            (role_choice(newcomer.role))
            button.primary type="submit" { "Invite" }
        }
        (table(&["Email", "Role", "Research", "Account"], rows))
    };
    let about = "Members write and have a private home. Staff read every shared project. Admins also run these pages.";
    Frame::new("People").about(about).show(visit, content).await
}

async fn find(visit: &Visit, id: i64) -> Result<Person, Problem> {
    people::list(&visit.db).await?.into_iter().find(|person| person.id == id).ok_or_else(Problem::not_found)
}

pub async fn show(visit: Visit, Path(id): Path<i64>) -> Page {
    person_page(&visit, &find(&visit, id).await?, html! {}).await
}

async fn person_page(visit: &Visit, person: &Person, above: Html) -> Page {
    let settings = &visit.caller.settings;
    let limit = |name, label, own: Option<i64>, usual| {
        let (value, hint) =
            (own.map_or_default(|n| n.to_string()), format!("Empty means the usual {}.", grouped(usual)));
        html! { (Field::new(name, label, &value).kind("number").hint(&hint)) }
    };
    let tokens = tokens::list(&visit.db, Some(person.id)).await?;
    let content = html! {
        (above)
        form.stack.panel method="post" action=(url(person.id)) {
            (visit.csrf())
            .columns {
                (role_choice(person.role))
                (limit("dailyRuns", "Runs a day", person.daily_runs, settings.member_daily_runs))
                (limit("dailyTokens", "Model tokens a day", person.daily_tokens, settings.member_daily_tokens))
            }
            (checkbox("active", "true", person.active, "Active", "Turned off, they cannot sign in and none of their tokens works."))
            (checkbox("research", "true", person.research, "Allowed research", "As a member, they may start runs."))
            .actions { button.primary type="submit" { "Save" } }
        }
        @if !tokens.is_empty() {
            section { h2 { "Tokens and clients" } (token_table(visit, &tokens, &format!("{}/tokens", url(person.id)))) }
        }
        section {
            h2 { "Invitation" }
            p.muted {
                "You can make a new link until the account is first used. After that it would open their home to you, "
                "so a forgotten password is the operator's to reset, with " code { "sasha user invite" } "."
            }
            form method="post" action={ (url(person.id)) "/invite" } { (visit.csrf()) button type="submit" { "New link" } }
        }
    };
    Frame::new(&person.email).under("People", "/admin/people").show(visit, content).await
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Wanted {
    role: Role,
    #[serde(default)]
    active: bool,
    #[serde(default)]
    research: bool,
    #[serde(default)]
    daily_runs: String,
    #[serde(default)]
    daily_tokens: String,
}

pub async fn change(visit: Visit, Path(id): Path<i64>, Form(wanted): Form<Wanted>) -> Page {
    let limit = |text: &str| {
        let number = Some(text.trim()).filter(|text| !text.is_empty()).map(str::parse).transpose();
        number.map(Some).map_err(|_| Problem::invalid("A daily limit is a whole number, or empty."))
    };
    let changed = async {
        if id == visit.caller.person_id && !(wanted.active && wanted.role == Role::Admin) {
            return Err(Problem::invalid("That would lock you out of these pages. Ask another admin to do it."));
        }
        let changes = Changes {
            email: None,
            role: Some(wanted.role),
            active: Some(wanted.active),
            research: Some(wanted.research),
            daily_runs: limit(&wanted.daily_runs)?,
            daily_tokens: limit(&wanted.daily_tokens)?,
        };
        let mut tx = visit.db.begin().await?;
        visit.caller.confirm(&mut *tx).await?;
        people::change(&mut tx, id, &changes).await?;
        Ok(tx.commit().await?)
    };
    match changed.await {
        Ok(()) => Ok(Done::Saved.go(&url(id))),
        Err(problem) => show(visit.refused(problem)?, Path(id)).await,
    }
}

pub async fn invite(visit: Visit, Path(id): Path<i64>) -> Page {
    let person = find(&visit, id).await?;
    let mut tx = visit.db.begin().await?;
    let invited = invitations::invite(&mut tx, id, Inviter::Admin, visit.gateway.site.origin()).await;
    tx.commit().await?;
    match invited {
        Ok(link) => person_page(&visit, &person, invitation(&person, &link)).await,
        Err(error) => person_page(&visit.refused(error)?, &person, html! {}).await,
    }
}

pub async fn revoke_token(visit: Visit, Path((id, token)): Path<(i64, i64)>) -> Page {
    tokens::revoke(&visit.db, token, Some(id)).await?;
    Ok(urls::go(&url(id)))
}
