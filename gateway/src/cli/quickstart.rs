//! `sasha serve --quickstart`: a new instance that is ready to try.

use serde_json::{Value, json};

use crate::access::people::{self, Changes};
use crate::access::sign_in::invitations::{self, Inviter};
use crate::access::{Role, Scope, tokens};
use crate::db::Db;
use crate::server::Site;
use crate::settings;

const ADMIN: &str = "admin@example.com";
const MEMBER: &str = "member@example.com";

/// Sets a new instance up, adds the facts to `json`, and returns what to tell the person.
pub async fn set_up(db: &Db, site: &Site, json: &mut Value) -> anyhow::Result<String> {
    let mut tx = db.begin_with("BEGIN; LOCK people IN SHARE ROW EXCLUSIVE MODE").await?;
    if !people::list(&mut *tx).await?.is_empty() {
        return Ok(format!(
            "\n\nThis instance has people already, so --quickstart changed nothing.\n\
             For a new token:         {0} token create EMAIL\n\
             For a new sign-in link:  {0} user invite EMAIL",
            program()
        ));
    }
    for switch in ["writing.home", "writing.shared", "research.enabled"] {
        settings::set(&mut *tx, switch, "true").await?;
    }
    let admin = people::add(&mut tx, ADMIN, Role::Admin).await?;
    let member = people::add(&mut tx, MEMBER, Role::Member).await?;
    let member = people::change(&mut tx, member.id, &Changes { research: Some(true), ..Changes::default() }).await?;
    let token = tokens::create(&mut *tx, &member, "quickstart", Scope::ALL).await?;
    let admin_link = invitations::invite(&mut tx, admin.id, Inviter::Operator, site.origin()).await?;
    let member_link = invitations::invite(&mut tx, member.id, Inviter::Operator, site.origin()).await?;
    tx.commit().await?;

    let (token, mcp, origin, sasha) = (token.secret.reveal(), site.url("/mcp"), site.origin(), program());
    json["token"] = token.into();
    json["admin"] = json!({ "id": admin.id, "email": ADMIN, "inviteUrl": admin_link });
    json["member"] = json!({ "id": member.id, "email": MEMBER, "home": member.home(), "inviteUrl": member_link });
    Ok(format!(
        r#"

Writing and research are on. This is shown once.

Sign in with a browser, and choose a password:
  {MEMBER}  {member_link}
  {ADMIN}   {admin_link}

The member's token, with every scope:
  {token}

Connect Claude Code:
  claude mcp add --transport http sasha {mcp} --header "Authorization: Bearer {token}"

Connect another client:
  {{"mcpServers": {{"sasha": {{"url": "{mcp}", "headers": {{"Authorization": "Bearer {token}"}}}}}}}}

Survey a business, from another terminal:
  export SASHA_URL={origin} SASHA_TOKEN={token}
  {sasha} survey --name "Your Company Ltd" --website yourcompany.com --out brain
"#
    ))
}

/// This program as the person can type it again.
fn program() -> String {
    let typed = std::env::args().next().unwrap_or_else(|| "sasha".to_owned());
    if typed.contains(' ') { format!("'{typed}'") } else { typed }
}
