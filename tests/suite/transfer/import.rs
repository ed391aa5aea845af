//! What an import leaves out, and what it leaves alone.

use std::os::unix::fs::symlink;

use super::{command, folder, replacing, summary};
use crate::harness::Sasha;

#[tokio::test]
async fn each_file_that_cannot_come_in_is_named_with_its_cause() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let outside = folder(&[("private.md", b"secret")]);
    let vault = folder(&[
        (".obsidian/app.json", b"{}"),
        ("._good.md", b"\0\x05\x16\x07"),
        ("back\\slash.md", b"text"),
        ("good.md", b"text"),
        ("large.md", &vec![b'x'; (1 << 20) + 1]),
        ("latin.md", b"fine\ncaf\xe9"),
        ("photo.png", b"\x89PNG"),
        ("wide.txt", b"h\0i\0"),
    ]);
    symlink(outside.path(), vault.path().join("linked")).unwrap();
    symlink(outside.path().join("private.md"), vault.path().join("linked.md")).unwrap();
    nix::unistd::mkfifo(&vault.path().join("pipe.md"), nix::sys::stat::Mode::S_IRWXU).unwrap();

    let skipped = [
        ("._good.md", "hidden files and folders are not imported"),
        (".obsidian", "hidden files and folders are not imported"),
        ("back\\slash.md", "a path has / between folders, and no backslash"),
        ("large.md", "a document holds at most 1 MiB"),
        ("latin.md", "line 2 is not UTF-8; save the file as UTF-8"),
        ("linked", "a symbolic link is not followed"),
        ("linked.md", "a symbolic link is not followed"),
        ("photo.png", "a document's name ends in .md, .txt, .csv, .json, .xml, .yaml or .yml"),
        ("pipe.md", "it is not a regular file"),
        ("wide.txt", "it holds a NUL character, as binary and UTF-16 files do; save it as UTF-8 text"),
    ];
    assert_eq!(sasha.run(&command("import", vault.path(), &ann.home)).await, summary(1, 0, 0, &skipped));
    assert_eq!(ann.paths().await, ["good.md"]);

    let printed = sasha.command().args(command("import", vault.path(), &ann.home)).output().await.unwrap().stdout;
    let printed = String::from_utf8(printed).unwrap();
    assert!(skipped.iter().all(|(path, cause)| printed.contains(&format!("Skipped {path}: {cause}\n"))), "{printed}");
}

/// Other systems' file systems cannot hold these names.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn two_files_never_land_on_one_document() {
    use std::os::unix::ffi::OsStrExt;

    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let vault = folder(&[("cafe\u{301}.md", b"first"), ("café.md", b"second"), ("Plan.md", b"1"), ("plan.md", b"2")]);
    std::fs::write(vault.path().join(std::ffi::OsStr::from_bytes(b"z\xe9.md")), "text").unwrap();

    let skipped = [
        ("café.md", "its path differs from cafe\u{301}.md only in letter case or Unicode form; rename one of them"),
        ("plan.md", "its path differs from Plan.md only in letter case or Unicode form; rename one of them"),
        ("z\u{fffd}.md", "its name is not UTF-8; rename it"),
    ];
    assert_eq!(sasha.run(&replacing(command("import", vault.path(), &ann.home))).await, summary(2, 0, 0, &skipped));
    assert_eq!(ann.read("café.md").await, "first");
}

#[tokio::test]
async fn nothing_is_replaced_unless_asked() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    for path in ["edited.md", "same.md", "Case.md"] {
        ann.write(path, "hers").await;
    }
    let vault = folder(&[("edited.md", b"file"), ("same.md", b"hers"), ("case.md", b"file"), ("new.md", b"file")]);
    let import = command("import", vault.path(), &ann.home);
    let other_case = ("case.md", "Case.md exists, and differs only in letter case");

    let skipped = [other_case, ("edited.md", "it exists with other text; --replace overwrites it")];
    assert_eq!(sasha.run(&import).await, summary(1, 0, 1, &skipped));
    assert_eq!(ann.read("edited.md").await, "hers");

    assert_eq!(sasha.run(&replacing(import)).await, summary(0, 1, 2, &[other_case]));
    assert_eq!((ann.read("edited.md").await, ann.read("Case.md").await), ("file".into(), "hers".into()));
}

#[tokio::test]
async fn a_wrong_project_or_folder_is_named() {
    let sasha = Sasha::start().await;
    let ann = sasha.member("ann").await;
    let vault = folder(&[("one.md", b"1")]);
    let error = sasha.fail(&command("import", vault.path(), "nowhere")).await;
    assert!(error.starts_with("sasha: there is no project `nowhere`"), "{error}");
    for wrong in ["missing", "one.md"] {
        let error = sasha.fail(&command("import", &vault.path().join(wrong), &ann.home)).await;
        assert!(error.contains(&format!("{wrong} cannot be used as a folder")), "{error}");
    }
    assert!(ann.paths().await.is_empty());
}
