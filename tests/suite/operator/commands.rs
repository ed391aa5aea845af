use serde_json::json;

use crate::harness::Sasha;

#[tokio::test]
async fn a_bad_command_names_its_cause_and_changes_nothing() {
    let sasha = Sasha::with_defaults().await;
    let ann = sasha.member("ann").await;
    sasha.project("team", &[]).await;
    let state = async || {
        let lists =
            ["user", "token", "project", "settings", "folder"].map(async |noun| sasha.run(&[noun, "list"]).await);
        futures::future::join_all(lists).await
    };
    let before = state().await;
    let grant_home = format!("project grant {} ann@example.com read", ann.home);
    let cases = [
        ("user add ANN@Example.com --role staff", "has an account already"),
        ("user add ann --role member", "not an email address"),
        ("user add new@example.com --role owner", "one of: member, staff, admin"),
        ("user set nobody@example.com --active false", "nobody has the email"),
        ("user set ann@example.com --daily-runs=-1", "cannot be negative"),
        ("token create ann@example.com --scope skills:run-contained", "--research allow"),
        ("token create ann@example.com --scope everything", "one of: knowledge:read"),
        ("token revoke 999", "no token 999"),
        ("project add team", "exists already"),
        ("project add Board.Notes", "use `board-notes`"),
        ("project add member-77", "member home"),
        ("project grant nowhere ann@example.com read", "no shared project `nowhere`"),
        (&grant_home, "no shared project"),
        ("settings set writing.everything true", "no setting"),
        ("settings set writing.home maybe", "true or false"),
        ("settings set research.lease_seconds 1", "from 2 to"),
        ("settings set research.run_tokens -5", "from 0 to"),
        ("folder remove nothing", "no such folder"),
    ];
    for (command, cause) in cases {
        let error = sasha.fail(&command.split(' ').collect::<Vec<_>>()).await;
        assert!(error.contains(cause), "{command}: {error}");
    }
    assert_eq!(state().await, before);
}

#[tokio::test]
async fn defaults_are_the_safe_ones_and_secrets_are_not_stored() {
    let sasha = Sasha::with_defaults().await;
    let settings = sasha.run(&["settings", "list"]).await;
    assert_eq!(["writing.home", "writing.shared", "research.enabled"].map(|key| &settings[key]), [false; 3]);

    assert_eq!(sasha.run(&["user", "add", "Sam@example.com", "--role", "staff"]).await["home"], json!(null));
    let token = sasha.run(&["token", "create", "sam@EXAMPLE.com"]).await;
    assert_eq!(token["scopes"], json!(["knowledge:read", "knowledge:write", "apps:invoke"]));
    let hashed = sqlx::query_scalar("SELECT bool_and(hash = sha256(convert_to($1, 'UTF8'))) FROM token_secrets");
    let hashed: bool =
        hashed.bind(token["token"].as_str()).fetch_one(&mut sasha.database.connect().await).await.unwrap();
    assert!(hashed);
}

#[tokio::test]
async fn a_home_waits_while_its_owner_has_another_role() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    ann.write("a.md", "mine").await;
    sasha.run(&["user", "set", &ann.email, "--role", "staff"]).await;
    assert_eq!(ann.call("listProjects", json!({})).await["projects"], json!([]));
    sasha.run(&["user", "set", &ann.email, "--role", "member"]).await;
    assert_eq!(ann.read("a.md").await, "mine");
}
