//! `sasha docs`.

mod export;
mod import;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::Sasha;
use crate::search::found;

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (path, content) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

/// Every regular file below `folder`.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (kind, name) = (entry.file_type().unwrap(), PathBuf::from(entry.file_name()));
        if kind.is_dir() {
            files.extend(contents(&entry.path()).into_iter().map(|(path, content)| (name.join(path), content)));
        } else if kind.is_file() {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

fn command<'a>(verb: &'a str, folder: &'a Path, project: &'a str) -> Vec<&'a str> {
    vec!["docs", verb, folder.to_str().unwrap(), "--project", project]
}

fn replacing(mut command: Vec<&str>) -> Vec<&str> {
    command.push("--replace");
    command
}

fn summary(created: u32, replaced: u32, unchanged: u32, skipped: &[(&str, &str)]) -> Value {
    let skipped: Vec<Value> = skipped.iter().map(|(path, reason)| json!({ "path": path, "reason": reason })).collect();
    json!({ "created": created, "replaced": replaced, "unchanged": unchanged, "skipped": skipped })
}

#[tokio::test]
async fn a_vault_from_windows_or_macos_is_searchable_and_goes_out_byte_for_byte() {
    let sasha = Sasha::with_defaults().await;
    let ann = sasha.member("ann").await;
    sasha.project("vault", &[(&ann, "read")]).await;
    let largest = vec![b' '; 1 << 20];
    let mut files: Vec<(&str, &[u8])> = vec![
        ("Windows/Q3 Plan.MD", b"\xef\xbb\xbf# Plan\r\n\r\nThe quokka budget.  \r\n"),
        ("mixed ends.txt", b"one\rtwo\r\nthree\n\x1a"),
        ("日記/100% [draft] #1.md", "cafe\u{301}".as_bytes()),
        ("data/rates.csv", b"a;b\n1,5;2"),
        ("empty.md", b""),
        ("largest.json", &largest),
        ("Re\u{301}sume\u{301}.md", b"From a Mac"),
    ];
    assert_eq!(sasha.run(&command("import", folder(&files).path(), "vault")).await, summary(7, 0, 0, &[]));
    assert_eq!(found(&ann, "quokka").await, ["Windows/Q3 Plan.MD"]);

    let out = TempDir::new().unwrap();
    let target = out.path().join("not/yet/there");
    assert_eq!(sasha.run(&command("export", &target, "vault")).await, summary(7, 0, 0, &[]));
    files[6].0 = "Résumé.md";
    assert!(contents(&target) == contents(folder(&files).path()));
}

#[tokio::test]
async fn documents_are_listed_and_deleted_with_an_audit_line() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let files = folder(&[("a/one.md", b"1"), ("two.md", b"22")]);
    sasha.run(&command("import", files.path(), &ann.home)).await;
    let listed = sasha.run(&["docs", "list", "t", "--project", &ann.home]).await;
    assert_eq!((&listed[0]["path"], &listed[0]["bytes"], &listed[1]), (&json!("two.md"), &json!(2), &Value::Null));

    let delete = ["docs", "delete", "two.md", "--project", &ann.home];
    assert_eq!(sasha.run(&delete).await["deleted"], true);
    assert_eq!(sasha.fail(&delete).await, "sasha: there is no document at that path\n");
    assert_eq!(ann.paths().await, ["a/one.md"]);
    let sql = "SELECT action FROM document_changes WHERE path = 'two.md' ORDER BY id";
    let actions: Vec<String> = sqlx::query_scalar(sql).fetch_all(&mut sasha.database.connect().await).await.unwrap();
    assert_eq!(actions, ["import", "delete"]);
}
