//! Searching, beside basic-memory; and what the index costs an import and a steady stream of writes.

use std::cell::Cell;
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::json;

use crate::connection::Connection;
use crate::load::{Caller, Measure, Side};
use crate::server::{Sasha, Server, scratch};
use crate::{Bench, text};

const BYTES: usize = 4096;

pub async fn run(bench: &Bench) {
    beside_basic_memory(bench).await;
    at_scale(bench).await;
    sustained_writes(bench).await;
}

pub fn write_files(folder: &Path, numbers: Range<u64>) {
    for n in numbers {
        let shelf = folder.join((n / 1000).to_string());
        std::fs::create_dir_all(&shelf).unwrap();
        std::fs::write(shelf.join(format!("{n}.md")), text::document(n, BYTES)).unwrap();
    }
}

/// Returns how long the command took, after which the documents are indexed.
fn import(sasha: &Sasha, numbers: Range<u64>) -> Duration {
    let files = scratch();
    write_files(files.path(), numbers.clone());
    let started = Instant::now();
    let summary = sasha.run(&["docs", "import", files.path().to_str().unwrap(), "--project", &sasha.home]);
    assert_eq!(summary["created"], numbers.count());
    started.elapsed()
}

/// Searches for `query`, and checks that there are results and that they show a word of it.
async fn search(connection: &mut Connection, query: &str) {
    let reply = connection.call("searchDocs", &json!({ "query": query }).to_string()).await;
    assert!(reply.contains(r#"\"results\":[{"#), "{query}: {reply:.500}");
    assert!(query.trim_matches('"').split(' ').any(|word| reply.contains(word)), "{query}: {reply:.500}");
}

/// A row for work that is done once, and so has a rate and no latencies.
fn print_rate(work: &str, count: u64, elapsed: Duration) {
    println!("| {work} | Sasha | {:.0} | | | | | |", count as f64 / elapsed.as_secs_f64());
}

async fn beside_basic_memory(bench: &Bench) {
    const DOCUMENTS: u64 = 1000;
    let names = ["searchDocs, 1,000 documents, one word", "searchDocs, 1,000 documents, two words"];
    if !bench.wants(&names) {
        return;
    }
    let (sasha, home) = (Sasha::start(), scratch());
    import(&sasha, 0..DOCUMENTS);
    write_files(&home.path().join("notes"), 0..DOCUMENTS);
    let basic_memory = |arguments: &[&str]| {
        let mut command = Command::new("basic-memory");
        command.args(arguments).env("HOME", home.path()).env("BASIC_MEMORY_HOME", home.path().join("notes"));
        command.env("BASIC_MEMORY_CONFIG_DIR", home.path().join("config")).env("BASIC_MEMORY_NO_PROMOS", "1");
        // Its text search is its fastest. Its default one would download an embedding model.
        command.env("BASIC_MEMORY_DEFAULT_SEARCH_TYPE", "text").env("HF_HUB_OFFLINE", "1");
        command.env("BASIC_MEMORY_AUTO_UPDATE", "false");
        command.env("BASIC_MEMORY_INDEX_CHANGES", "false").env("FASTMCP_CHECK_FOR_UPDATES", "off");
        command
    };
    eprintln!("basic-memory takes a few minutes to index its documents.");
    let indexed = basic_memory(&["reindex", "--search"]).output().expect("tests/bench/run installs basic-memory");
    assert!(indexed.status.success(), "{indexed:?}");
    let peer = Server::start("basic-memory", |port| {
        basic_memory(&["mcp", "--transport", "streamable-http", "--host", "127.0.0.1", "--port", port])
    });

    // Drawn from one document's words, so a query is as common as its words are, and always finds something.
    let texts: Vec<String> = (0..DOCUMENTS).map(|n| text::document(n, BYTES)).collect();
    let words: Vec<Vec<&str>> = texts.iter().map(|text| whole_words(text)).collect();
    for (name, count) in names.into_iter().zip([1, 2]) {
        let query = |caller: &mut Caller| {
            let document = words.choose(&mut caller.random).unwrap();
            document.sample(&mut caller.random, count).copied().collect::<Vec<_>>().join(" ")
        };
        let ours = async |connection: &mut Connection, caller: &mut Caller| search(connection, &query(caller)).await;
        let theirs = async |connection: &mut Connection, caller: &mut Caller| {
            let reply = connection.call("search_notes", &json!({ "query": query(caller) }).to_string()).await;
            assert!(reply.contains("permalink"), "{reply:.500}");
        };
        bench.compare(name, vec![Side::new(&sasha.server, &ours), Side::new(&peer, &theirs)]).await;
    }
}

fn whole_words(text: &str) -> Vec<&str> {
    let before_the_cut = text.rsplit_once(' ').unwrap().0;
    before_the_cut.split([' ', '\n', '.', ',']).filter(|word| word.starts_with(char::is_lowercase)).collect()
}

async fn at_scale(bench: &Bench) {
    let imports = "docs import, 10,000 documents, indexed";
    let names =
        ["rare word", "commonest word", "commonest phrase"].map(|it| format!("searchDocs, 100,000 documents, {it}"));
    let listings = ["listDocs, 100,000 documents", "listBrains, 100,000 documents"];
    let wants_searches = bench.wants(&names.each_ref().map(String::as_str)) || bench.wants(&listings);
    if !wants_searches && !bench.wants(&[imports]) {
        return;
    }
    let sasha = Sasha::start();
    print_rate(imports, 10_000, import(&sasha, 0..10_000));
    if !wants_searches {
        return;
    }
    import(&sasha, 10_000..100_000);
    let (commonest, phrase) = (text::word(1), format!("\"{} {}\"", text::word(1), text::word(2)));
    for (name, fixed) in names.iter().zip([None, Some(commonest), Some(phrase)]) {
        let step = async |connection: &mut Connection, caller: &mut Caller| {
            let rare = || text::word(caller.random.random_range(25_000..50_000));
            search(connection, &fixed.clone().unwrap_or_else(rare)).await;
        };
        bench.compare(name, vec![Side::new(&sasha.server, &step)]).await;
    }
    let list_docs = async |connection: &mut Connection, _: &mut Caller| {
        assert!(
            connection.call("listDocs", &json!({ "project": sasha.home }).to_string()).await.contains("nextCursor")
        );
    };
    bench.compare(listings[0], vec![Side::new(&sasha.server, &list_docs)]).await;
    let list_brains = async |connection: &mut Connection, _: &mut Caller| {
        assert!(connection.call("listBrains", "{}").await.contains("brains/business"));
    };
    bench.compare(listings[1], vec![Side::new(&sasha.server, &list_brains)]).await;
}

/// New documents only, so that the indexer can skip none. The clock runs until a search has found the last.
async fn sustained_writes(bench: &Bench) {
    let name = "writeDoc, 4 KB, new documents, until all are indexed";
    if !bench.wants(&[name]) {
        return;
    }
    let (sasha, written) = (Sasha::start(), Cell::new(0));
    let bodies: Vec<String> = (0..3000).map(|n| json!(text::document(n, BYTES)).to_string()).collect();
    let write = async |connection: &mut Connection, caller: &mut Caller| {
        let (n, home) = (written.replace(written.get() + 1), &sasha.home);
        let content = bodies.choose(&mut caller.random).unwrap();
        let arguments = format!(
            r#"{{"operationId":"write-{n:08}","project":"{home}","path":"n{n}.md","reason":"Benchmark","content":{content}}}"#
        );
        connection.call("writeDoc", &arguments).await;
    };
    let (started, length) = (Instant::now(), Duration::from_secs_f64(bench.seconds) * bench.rounds);
    Side::new(&sasha.server, &write).run(length, &mut Measure::default()).await;
    search(&mut Connection::open(&sasha.server).await, &format!("n{}", written.get() - 1)).await;
    print_rate(name, written.get(), started.elapsed());
}
