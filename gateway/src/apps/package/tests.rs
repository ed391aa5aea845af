//! The package parser, on what authors write and on what they get wrong.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::*;
use crate::apps::ddl;

const FRONT: &str = "---\nid: demo\nname: Demo\ndata: read-write\ntables:\n  t: { scope: shared }\n---\nNotes\n";

fn parsed(manifest: &str, schema: &str) -> Result<App, Flaw> {
    parse(Files::from([(MANIFEST.to_owned(), manifest.to_owned()), (SCHEMA.to_owned(), schema.to_owned())]), 0)
}

fn ddl_of(app: &App) -> Vec<String> {
    ddl::plan(app, None, &[]).unwrap().into_iter().map(|step| step.sql).collect()
}

#[track_caller]
fn check_flaw(manifest: &str, schema: &str, place: &str, problem: &str) {
    let flaw = parsed(manifest, schema).err().unwrap_or_else(|| panic!("accepted: {manifest}{schema}")).to_string();
    assert!(flaw.starts_with(&format!("{place}: ")) && flaw.contains(problem), "{flaw}");
}

#[test]
fn both_spellings_of_a_schema_give_the_same_tables() {
    let postgres = "CREATE TABLE t (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, done boolean NOT NULL DEFAULT false,
        at timestamp with time zone DEFAULT now(), size double precision DEFAULT -1.5, tags jsonb DEFAULT '[]'::jsonb);
        CREATE INDEX ON t USING btree (at);";
    let sqlite = "CREATE TABLE IF NOT EXISTS [t] (
        `id` INTEGER PRIMARY KEY AUTOINCREMENT, done BOOLEAN NOT NULL DEFAULT 0,
        at DATETIME DEFAULT (datetime('now')), size REAL DEFAULT -1.5, tags JSON DEFAULT '[]') STRICT;
        CREATE INDEX IF NOT EXISTS by_time ON t (at)";
    let windows = FRONT.replace('\n', "\r\n");
    assert_eq!(ddl_of(&parsed(FRONT, postgres).unwrap()), ddl_of(&parsed(&windows, sqlite).unwrap()));
}

#[test]
fn a_flaw_in_the_schema_is_named_with_its_line() {
    let cases = [
        ("a blob)", "not a column type"),
        ("a text[])", "not a column type"),
        ("a text,, b text)", "Expected"),
        ("a text, A text)", "declared twice"),
        ("_sasha_version integer)", "cannot be a column's name"),
        ("a text PRIMARY KEY)", "the primary key is id"),
        ("a date DEFAULT 'soon')", "must be a date"),
        ("a text DEFAULT current_user)", "DEFAULT of a"),
        ("a text CHECK (b > 0))", "no column b"),
        ("a text CHECK (a = version()))", "not allowed"),
        ("a text CHECK (a IN (SELECT email FROM people)))", "not allowed"),
        ("a integer REFERENCES people)", "a table of this app"),
        ("a integer REFERENCES t ON DELETE CASCADE)", "nobody approved"),
        ("a text REFERENCES t)", "the same type"),
        ("a text); PRAGMA foreign_keys=ON;", "not CREATE TABLE or CREATE INDEX"),
        ("a text); DROP TABLE t", "not CREATE TABLE or CREATE INDEX"),
        ("a text); CREATE TABLE u (id integer)", "who sees the rows of u"),
        ("a text); CREATE INDEX i ON u (a)", "no table u"),
    ];
    for (rest, problem) in cases {
        check_flaw(FRONT, &format!("-- A comment\nCREATE TABLE t (id integer,\n{rest}"), "schema.sql:3", problem);
    }
    check_flaw(FRONT, "CREATE TABLE t (a text)", "schema.sql:1", "no column id");
    check_flaw(FRONT, "CREATE TABLE public.t (id integer)", "schema.sql:1", "names a schema");
    let endless = format!("CREATE TABLE t (id integer, a real CHECK (a{} > 0))", "+a".repeat(300));
    check_flaw(FRONT, &endless, "schema.sql:1", "levels");
}

#[test]
fn a_flaw_in_the_front_matter_is_named_with_its_line() {
    let cases = [
        ("---\nid", "id", "APP.md:1", "no front matter"),
        ("id: demo", "id: My App", "APP.md:2", "cannot be an app's id"),
        ("read-write", "write", "APP.md:4", "read-write"),
        ("tables", "tabels", "APP.md:5", "tabels"),
        ("shared", "owner", "APP.md:6", "no ownerColumn"),
        ("shared", "shared, ownerColumn: a", "APP.md:6", "has an ownerColumn"),
        ("shared }", "shared }\n  u: { scope: shared }", "APP.md:7", "does not create the table u"),
        ("shared }", "shared }\nactions:\n  go: { description: Go }", "APP.md:8", "actions/go.js"),
        (
            "shared }",
            "shared }\nactions:\n  go: { description: Go, input: { type: object, $ref: x } }",
            "APP.md:8",
            "$ref",
        ),
    ];
    for (right, wrong, place, problem) in cases {
        check_flaw(&FRONT.replacen(right, wrong, 1), "CREATE TABLE t (id integer)", place, problem);
    }
}

#[test]
fn tool_names_may_not_collide_or_pass_64_characters() {
    let manifest = FRONT.replace("  t: ", "  a-b: { scope: shared }\n  a_b: ");
    let schema = "CREATE TABLE \"a-b\" (id integer);\nCREATE TABLE a_b (id integer)";
    check_flaw(&manifest, schema, "schema.sql:2", "two tools would be named app__demo__a_b__list");
    let name = "t".repeat(43);
    let schema = format!("CREATE TABLE {name} (id integer)");
    check_flaw(&FRONT.replace(" t:", &format!(" {name}:")), &schema, "schema.sql:1", "65 characters");
}

/// Whatever the names and the texts hold, they stay inside their quotes.
fn check_statements(app: &App) {
    static QUOTED: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r#"(?s)"([^"]|"")*"|E'([^'\\]|''|\\.)*'|'[^'\\]*'"#).unwrap());
    for sql in ddl_of(app) {
        let bare = QUOTED.replace_all(&sql, " ");
        assert!(!["\"", "'", ";", "--", "/*", "$"].iter().any(|mark| bare.contains(mark)), "{sql}");
    }
}

/// Cuts a stretch out of `text` and puts `insert` there.
fn edited(text: &str, at: Index, length: usize, insert: &str) -> String {
    let start = at.index(text.len());
    [&text[..start], insert, &text[(start + length).min(text.len())..]].concat()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_edited_package_is_accepted_or_refused_at_one_of_its_lines(
        in_schema: bool,
        at: Index,
        length in 0..12_usize,
        insert in r#"[a-z0-9(),;:'"\[\]{}\n é-]{0,4}"#,
    ) {
        let mut files: Files = ["borrow", "give-back", "overdue"].map(|name| (action_path(name), String::new())).into();
        files.insert(MANIFEST.to_owned(), include_str!("../../../../examples/apps/equipment/APP.md").to_owned());
        files.insert(SCHEMA.to_owned(), include_str!("../../../../examples/apps/equipment/schema.sql").to_owned());
        let file = files.get_mut(if in_schema { SCHEMA } else { MANIFEST }).unwrap();
        *file = edited(file, at, length, &insert);
        match parse(files.clone(), 0) {
            Ok(app) => check_statements(&app),
            Err(flaw) => {
                let lines = files[&flaw.file].split('\n').count() as u64;
                prop_assert!(flaw.line.is_some_and(|line| line <= lines), "{flaw}");
            }
        }
    }
}

/// The input is the manifest and the schema, with a NUL between them.
#[cfg(feature = "fuzz")]
#[test]
fn fuzz_packages() {
    macro_rules! example {
        ($app:literal, $file:literal) => {
            include_str!(concat!("../../../../examples/apps/", $app, "/", $file))
        };
    }
    let schema =
        "CREATE TABLE t (id integer PRIMARY KEY, a numeric(5, 2) DEFAULT -1 CHECK (a BETWEEN 1 AND 2 OR a IN (3)),
        b text UNIQUE CHECK (length(trim(b)) > 0 AND b NOT LIKE 'x%'), c integer REFERENCES t ON DELETE CASCADE);
        CREATE UNIQUE INDEX i ON t (a DESC, b) WHERE c IS NOT NULL";
    let seeds = [
        [example!("equipment", "APP.md"), example!("equipment", "schema.sql")],
        [example!("timesheet", "APP.md"), example!("timesheet", "schema.sql")],
        [FRONT, schema],
    ];
    sasha_shared::fuzz::run(seeds.map(|files| files.join("\0")), |bytes| {
        let mut files: Files =
            ["borrow", "give-back", "overdue", "log-time"].map(|name| (action_path(name), String::new())).into();
        let text = String::from_utf8_lossy(bytes);
        files.extend([MANIFEST, SCHEMA].map(str::to_owned).into_iter().zip(text.split('\0').map(str::to_owned)));
        match parse(files.clone(), 0) {
            Ok(app) => check_statements(&app),
            Err(flaw) => {
                let lines = files[&flaw.file].split(['\n', '\r']).count() as u64;
                assert!(flaw.line.is_none_or(|line| line <= lines + 1), "{flaw}");
            }
        }
    });
}
