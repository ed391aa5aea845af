//! Invitations, passwords, sessions and the protection of forms.

use std::process::Stdio;

use futures::future::join_all;
use reqwest::Method;
use serde_json::json;
use tokio::io::AsyncWriteExt;

use super::browser::{Browser, PASSWORD, Page, invitation, path_of};
use crate::harness::{Client, Sasha, http};

const WRONG: &str = "The email or the password is wrong.";

async fn attempt(url: &str, email: &str, password: &str) -> Page {
    Browser::stranger(url).post("/sign-in", &[("email", email), ("password", password)]).await
}

async fn is_signed_in(browser: &Browser) -> bool {
    browser.get("/").await.status == 200
}

#[tokio::test]
async fn an_invitation_works_once_and_looking_does_not_use_it_up() {
    let sasha = Sasha::with_defaults().await;
    let added = sasha.run(&["user", "add", "Ann@example.com", "--role", "member"]).await;
    let link = added["inviteUrl"].as_str().unwrap();
    assert!(link.starts_with(sasha.url()));
    let (link, browser) = (path_of(link), Browser::stranger(sasha.url()));

    assert_eq!(attempt(sasha.url(), "ann@example.com", "").await.refusal(), (401, WRONG.into()));
    assert!(browser.open(&link).await.shows("Ann@example.com"));
    let short = browser.post(&link, &[("password", "seven c")]).await;
    assert_eq!(short.refusal(), (400, "A password has 8 to 1024 characters, on one line.".into()));

    let passwords = [[("password", "first choice")], [("password", "second choice")]];
    let tries = join_all(passwords.iter().map(|fields| browser.post(&link, fields))).await;
    let winner = tries.iter().position(|page| page.status == 303).unwrap();
    assert_eq!(tries[1 - winner].status, 410);
    assert!(is_signed_in(&browser.keeping(&tries[winner]).await).await);
    assert_eq!(attempt(sasha.url(), " ANN@example.com", passwords[winner][0].1).await.status, 303);
    assert_eq!(attempt(sasha.url(), "ann@example.com", passwords[1 - winner][0].1).await.status, 401);
}

#[tokio::test]
async fn a_link_ends_when_it_expires_or_is_replaced() {
    let sasha = Sasha::with_defaults().await;
    let (ann, browser) = (sasha.member("ann").await, Browser::stranger(sasha.url()));
    let (older, newer) = (invitation(&sasha, &ann.email).await, invitation(&sasha, &ann.email).await);
    assert_eq!(browser.post(&older, &[("password", PASSWORD)]).await.status, 410);
    browser.open(&newer).await;
    sasha.database.execute("UPDATE invitations SET expires_at = now()").await;
    assert_eq!(browser.post(&newer, &[("password", PASSWORD)]).await.status, 410);
    assert_eq!(attempt(sasha.url(), &ann.email, PASSWORD).await.status, 401);
}

#[tokio::test]
async fn a_password_from_standard_input_loses_its_line_end_and_any_spelling_of_an_accent_fits() {
    let sasha = Sasha::with_defaults().await;
    let add = async |email: &str, password: &str| {
        let mut command = sasha.command();
        command.args(["--json", "user", "add", email, "--role", "staff", "--password-stdin"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(password.as_bytes()).await.unwrap();
        child.wait_with_output().await.unwrap()
    };
    assert!(!add("sam@example.com", "short\n").await.status.success());
    assert_eq!(sasha.run(&["user", "list"]).await, json!([]));

    let added = add("sam@example.com", " caf\u{e9} au lait \r\n").await;
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&added.stdout).unwrap(), json!({ "id": 1, "home": null }));
    assert_eq!(attempt(sasha.url(), "sam@example.com", " cafe\u{301} au lait ").await.status, 303);
}

#[tokio::test]
async fn quickstart_prints_a_link_for_each_person() {
    let database = crate::harness::Database::create().await;
    let gateway = crate::harness::Gateway::spawn(&mut Sasha::command_on(&database), &["--quickstart"]).await;
    for role in ["admin", "member"] {
        let link = path_of(gateway.announced[role]["inviteUrl"].as_str().unwrap());
        assert!(Browser::stranger(&gateway.url).open(&link).await.shows(&format!("{role}@example.com")));
    }
}

#[tokio::test]
async fn guesses_are_throttled_across_replicas_whether_or_not_the_account_exists() {
    let sasha = Sasha::with_defaults().await;
    let (ann, replica) = (sasha.member("ann").await, sasha.replica().await);
    let browser = Browser::sign_in(&sasha, &ann).await;
    for email in ["ann@example.com", "nobody@example.com"] {
        let guesses = join_all((0..14).map(|n| attempt([sasha.url(), &replica.url][n % 2], email, "a guess"))).await;
        let count = |status| guesses.iter().filter(|page| page.status == status).count();
        assert_eq!((count(401), count(429)), (10, 4), "{email}");
    }
    assert_eq!(attempt(sasha.url(), "ANN@example.com", PASSWORD).await.status, 429);
    assert!(is_signed_in(&browser).await, "guessing signs nobody out");

    sasha.database.execute("UPDATE sign_in_attempts SET resets_at = now()").await;
    assert_eq!(attempt(&replica.url, &ann.email, PASSWORD).await.status, 303);
}

#[tokio::test]
async fn one_address_cannot_guess_at_many_emails() {
    let sasha = Sasha::with_defaults().await;
    let url = format!("{}/sign-in", sasha.url());
    // A form that cannot be read counts too, and costs no hash.
    let from = async |address: &str| http().post(&url).header("x-forwarded-for", address).send().await.unwrap();
    let mut allowed = 0;
    while from("93.184.215.14").await.status() != 429 {
        allowed += 1;
        assert!(allowed < 200);
    }
    assert!(allowed >= 100);
    assert_ne!(from("93.184.215.15").await.status(), 429);
}

#[tokio::test]
async fn a_session_ends_at_sign_out_expiry_a_new_password_or_deactivation() {
    let sasha = Sasha::with_defaults().await;
    let ann = sasha.member("ann").await;
    let first = Browser::sign_in(&sasha, &ann).await;
    let another = async |password| first.keeping(&attempt(sasha.url(), &ann.email, password).await).await;

    let leaving = another(PASSWORD).await;
    assert_eq!(leaving.submit("/sign-out", &[]).await, "/sign-in");
    assert!(!is_signed_in(&leaving).await && is_signed_in(&first).await);

    let other = another(PASSWORD).await;
    let change =
        async |current| first.post("/account/password", &[("current", current), ("password", "a newer one")]).await;
    assert_eq!(change("a guess").await.refusal(), (401, WRONG.into()));
    assert!(is_signed_in(&other).await);
    assert_eq!(change(PASSWORD).await.status, 303);
    assert!(!is_signed_in(&other).await && is_signed_in(&first).await);

    let after_reset = Browser::sign_in(&sasha, &ann).await;
    assert!(!is_signed_in(&first).await);
    sasha.database.execute("UPDATE token_secrets SET expires_at = now() WHERE expires_at IS NOT NULL").await;
    assert!(!is_signed_in(&after_reset).await);

    let last = another(PASSWORD).await;
    sasha.run(&["user", "set", &ann.email, "--active", "false"]).await;
    assert!(!is_signed_in(&last).await);
    assert_eq!(attempt(sasha.url(), &ann.email, PASSWORD).await.refusal(), (401, WRONG.into()));
}

#[tokio::test]
async fn a_session_is_no_bearer_token_and_a_bearer_token_is_no_session() {
    let sasha = Sasha::with_defaults().await;
    let ann = sasha.member("ann").await;
    let mut browser = Browser::sign_in(&sasha, &ann).await;
    let session = browser.cookie.strip_prefix("sasha_session=").unwrap();
    assert_eq!(Client::new(sasha.url(), session).status("listProjects", json!({})).await, 401);

    browser.cookie = format!("sasha_session={}", ann.token);
    let page = Page::of(browser.request(Method::GET, "/account").bearer_auth(&ann.token)).await;
    assert_eq!(page.header("location"), "/sign-in?next=/account");
}

#[tokio::test]
async fn the_cookie_is_hidden_from_script_and_secure_over_https() {
    let sasha = Sasha::start_with(&["--public-url", "https://sasha.example"], &[]).await;
    let link = invitation(&sasha, &sasha.member("ann").await.email).await;
    let accepted = Browser::stranger(sasha.url()).post(&link, &[("password", PASSWORD)]).await;
    let (value, attributes) = accepted.header("set-cookie").split_once("; ").unwrap();
    assert!(value.starts_with("__Host-sasha_session="));
    assert_eq!(attributes, "Path=/; Max-Age=1209600; HttpOnly; SameSite=Lax; Secure");
}

#[tokio::test]
async fn sign_in_leads_on_only_within_this_site() {
    let sasha = Sasha::with_defaults().await;
    let ann = sasha.member("ann").await;
    Browser::sign_in(&sasha, &ann).await;
    let browser = Browser::stranger(sasha.url());
    let asked = browser.get("/account?a=b%26c&d=e").await;
    let next = browser.open(asked.header("location")).await.field("next");
    let elsewhere = ["https://other.example", "//other.example", "/\\other.example", "/\t/other.example", ""];
    for (next, expected) in elsewhere.map(|next| (next, "/")).into_iter().chain([(&*next, "/account?a=b%26c&d=e")]) {
        let fields = [("email", &*ann.email), ("password", PASSWORD), ("next", next)];
        assert_eq!(browser.submit("/sign-in", &fields).await, expected, "{next:?}");
    }
}

#[tokio::test]
async fn a_form_from_another_site_changes_nothing() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let browser = Browser::sign_in(&sasha, &ann).await;
    let new = format!("/projects/{}/new", ann.home);
    let fields = [("path", "a.md"), ("content", "text"), ("email", &ann.email), ("password", PASSWORD)];
    let headers = [
        ("origin", "https://other.example"),
        ("origin", "null"),
        ("sec-fetch-site", "same-site"),
        ("host", "other.example"),
    ];
    for path in [&*new, "/sign-in"] {
        for (name, value) in headers {
            assert_eq!(Page::of(browser.form(path, &fields).header(name, value)).await.status, 403, "{path} {name}");
        }
    }
    assert!(ann.paths().await.is_empty());
    assert_eq!(Page::of(browser.form(&new, &fields).header("origin", sasha.url())).await.status, 303);
}

#[tokio::test]
async fn an_oversized_or_garbled_sign_in_is_refused() {
    let sasha = Sasha::with_defaults().await;
    assert_eq!(attempt(sasha.url(), "a@example.com", &"x".repeat(40_000)).await.status, 413);
    assert_eq!(attempt(sasha.url(), "a\0@example.com", "pass\0word").await.refusal(), (401, WRONG.into()));
}
