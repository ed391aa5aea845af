//! An export writes only inside its folder, and never over other text unasked.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use super::{command, contents, folder, replacing, summary};
use crate::harness::Sasha;

/// Runs an export that must fail, and returns its summary.
async fn incomplete(sasha: &Sasha, command: &[&str]) -> Value {
    let output = sasha.command().arg("--json").args(command).output().await.unwrap();
    assert!(!output.status.success());
    assert!(output.stderr.starts_with(b"sasha: the export is incomplete"));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[tokio::test]
async fn other_text_is_overwritten_only_when_asked() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    for path in ["longer.md", "new.md", "same.md"] {
        ann.write(path, "hers").await;
    }
    let out = folder(&[("longer.md", b"hers and more"), ("same.md", b"hers"), ("unrelated.md", b"kept")]);
    let export = command("export", out.path(), &ann.home);

    let skipped = [("longer.md", "it exists with other text; --replace overwrites it")];
    assert_eq!(incomplete(&sasha, &export).await, summary(1, 0, 1, &skipped));
    assert_eq!(fs::read(out.path().join("longer.md")).unwrap(), b"hers and more");

    assert_eq!(sasha.run(&replacing(export)).await, summary(0, 1, 2, &[]));
    let expected = [("longer.md", &b"hers"[..]), ("new.md", b"hers"), ("same.md", b"hers"), ("unrelated.md", b"kept")];
    assert_eq!(contents(out.path()), contents(folder(&expected).path()));
}

#[tokio::test]
async fn nothing_outside_the_folder_is_written() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    for path in ["a-tampered.md", "dangling.md", "folder.md", "hard.md", "linked/inner.md", "soft.md"] {
        ann.write(path, "hers").await;
    }
    let (outside, out) = (folder(&[("target.md", b"untouched")]), folder(&[("folder.md/kept.md", b"kept")]));
    let (target, before) = (outside.path().join("target.md"), contents(outside.path()));
    symlink(outside.path().join("absent.md"), out.path().join("dangling.md")).unwrap();
    symlink(outside.path(), out.path().join("linked")).unwrap();
    symlink(&target, out.path().join("soft.md")).unwrap();
    fs::hard_link(&target, out.path().join("hard.md")).unwrap();
    let climbing = format!("../{}/climbed.md", outside.path().file_name().unwrap().display());
    sasha.database.execute(&format!("UPDATE documents SET path = '{climbing}' WHERE path = 'a-tampered.md'")).await;

    let skipped = [
        (climbing.as_str(), "a path has no part that is empty, . or .."),
        ("dangling.md", "a symbolic link is not followed"),
        ("folder.md", "it is not a regular file"),
        ("linked/inner.md", "a file or symbolic link stands where its folder should be"),
        ("soft.md", "a symbolic link is not followed"),
    ];
    assert_eq!(
        incomplete(&sasha, &replacing(command("export", out.path(), &ann.home))).await,
        summary(0, 1, 0, &skipped)
    );
    assert_eq!(contents(outside.path()), before);
}
