//! A schema's constraints, which are asked before the person is.

use super::*;

#[tokio::test]
async fn checks_sizes_and_defaults_hold() {
    let package = Package::of_columns(
        "code varchar(3), price numeric(4, 2), low integer DEFAULT 1, high integer, done boolean DEFAULT 0 CHECK (done IN (0, 1)),
         share real CHECK (round(share, 1) = share),
         made timestamp NOT NULL DEFAULT now(), CHECK (low <= high), CHECK (100 / low > 0)",
    );
    let (_sasha, ann) = start(package.path()).await;
    let row = ann.create("t", json!({ "code": "été", "price": 99.99, "high": 5 })).await;
    assert_eq!((&row["id"], &row["low"], &row["done"]), (&json!(1), &json!(1), &json!(false)));
    assert!(row["made"].as_str().unwrap().ends_with('Z'));
    for (name, value) in [
        ("code", json!("four")),
        ("price", json!(100)),
        ("price", json!(1.005)),
        ("high", json!(0)),
        ("share", json!(0.25)),
    ] {
        let expected = format!("APP_INPUT_INVALID {name}");
        assert_eq!(ann.refusal("t__create", creating(json!({ name: value }))).await, expected);
        assert_eq!(ann.refusal("t__update", updating(&row, json!({ name: value }))).await, expected);
    }
    assert_eq!(ann.refusal("t__update", updating(&row, json!({ "low": 6 }))).await, "APP_INPUT_INVALID low");
    assert_eq!(ann.refusal("t__update", updating(&row, json!({ "low": 0 }))).await, "APP_INPUT_INVALID");
    assert_eq!(ann.rows("t").await, [row]);
    assert_eq!(ann.create("t", json!({ "code": null })).await["id"], 2, "refusals and questions use up no id");
}

fn related() -> Package {
    Package::new(
        "tables:
  teams: { scope: shared }
  lists: { scope: owner, ownerColumn: owner }
  tasks: { scope: owner, ownerColumn: owner }
  notices: { scope: shared }",
        "CREATE TABLE teams (id integer, name text UNIQUE);
         CREATE TABLE lists (id integer, owner integer, name text, team text REFERENCES teams (name));
         CREATE UNIQUE INDEX ON lists (lower(name));
         CREATE TABLE tasks (id integer, owner integer, list integer REFERENCES lists, parent integer REFERENCES tasks);
         CREATE TABLE notices (id integer, list integer, body text, FOREIGN KEY (list) REFERENCES lists (id));",
    )
}

#[tokio::test]
async fn unique_holds_per_owner() {
    let (sasha, ann) = start(related().path()).await;
    let bob = User::granted(&sasha, "demo", "bob").await;
    let (home, work) =
        (ann.create("lists", json!({ "name": "Home" })).await, ann.create("lists", json!({ "name": "Work" })).await);
    bob.create("lists", json!({ "name": "Home" })).await;
    assert_eq!(ann.refusal("lists__create", creating(json!({ "name": "HOME" }))).await, "APP_INPUT_INVALID name");
    assert_eq!(
        ann.refusal("lists__update", updating(&work, json!({ "name": "home" }))).await,
        "APP_INPUT_INVALID name"
    );
    ann.call("lists__update", updating(&home, json!({ "name": "HOME" }))).await;

    ann.create("teams", json!({ "name": "Red" })).await;
    let blue = creating(json!({ "name": "Blue" }));
    assert_eq!(bob.refusal("teams__create", creating(json!({ "name": "Red" }))).await, "APP_INPUT_INVALID name");
    let asked = bob.begin("teams__create", &blue).await;
    ann.create("teams", json!({ "name": "Blue" })).await;
    let too_late = unpack(bob.answer("teams__create", &blue, &asked, "accept").await).unwrap_err();
    assert_eq!((&too_late["code"], &too_late["details"]["field"]), (&json!("APP_INPUT_INVALID"), &json!("name")));
}

#[tokio::test]
async fn a_reference_reaches_only_rows_that_the_person_sees() {
    let (sasha, ann) = start(related().path()).await;
    let bob = User::granted(&sasha, "demo", "bob").await;
    let list = ann.create("lists", json!({ "name": "Home" })).await;
    for table in ["tasks", "notices"] {
        let tool = format!("{table}__create");
        let hers = bob.error(&tool, creating(json!({ "list": list["id"] }))).await;
        let nobodys = bob.error(&tool, creating(json!({ "list": 99 }))).await;
        assert_eq!((&hers["message"], &hers["details"]), (&nobodys["message"], &json!({ "field": "list" })));
        assert!(bob.rows(table).await.is_empty());
    }
    let notice = ann.create("notices", json!({ "list": list["id"] })).await;
    bob.call("notices__update", updating(&notice, json!({ "list": list["id"], "body": "Seen" }))).await;
}

#[tokio::test]
async fn a_row_that_is_referred_to_stays() {
    let (sasha, ann) = start(related().path()).await;
    let bob = User::granted(&sasha, "demo", "bob").await;
    let team = ann.create("teams", json!({ "name": "Red" })).await;
    let list = bob.create("lists", json!({ "team": "Red" })).await;
    let error = ann.error("teams__delete", deleting(&team)).await;
    assert_eq!(error["message"], "app_input_invalid: id is still referred to from lists, so it must stay.");
    assert_eq!(
        ann.refusal("teams__update", updating(&team, json!({ "name": "Blue" }))).await,
        "APP_INPUT_INVALID name"
    );

    let task = bob.create("tasks", json!({ "list": list["id"] })).await;
    assert_eq!(bob.refusal("lists__delete", deleting(&list)).await, "APP_INPUT_INVALID id");
    let own_parent = bob.call("tasks__update", updating(&task, json!({ "parent": task["id"] }))).await;
    bob.call("tasks__delete", deleting(&own_parent["row"])).await;
    bob.call("lists__delete", deleting(&list)).await;
    ann.call("teams__delete", deleting(&team)).await;
}
