//! Reading, writing and editing documents, beside the reference filesystem server.

use std::cell::RefCell;
use std::process::Command;

use rand::RngExt;
use serde_json::json;

use crate::connection::{Connection, field};
use crate::load::{CONNECTIONS, Caller, Side};
use crate::server::{Sasha, Server, scratch};
use crate::{Bench, text};

pub async fn run(bench: &Bench) {
    compare(bench, "4 KB", 4096, 3008).await;
    compare(bench, "1 MiB", 1024 * 1024, 32).await;
}

/// The documents of one side. Each ends in a stamp that every change moves on, so each change can be checked.
struct Shelf<'a> {
    /// As the inside of a JSON string.
    bodies: &'a [String],
    states: Vec<RefCell<State>>,
}

#[derive(Default)]
struct State {
    stamp: u64,
    version: String,
}

const STAMP_BYTES: usize = 16;

fn stamp(number: u64) -> String {
    format!(" [stamp{number:08}]")
}

impl Shelf<'_> {
    /// A document that no other connection touches, and its stamp before and after a change.
    fn pick(&self, caller: &mut Caller, change: bool) -> (usize, String, String) {
        let n = caller.random.random_range(0..self.states.len() / CONNECTIONS) * CONNECTIONS + caller.number;
        let mut state = self.states[n].borrow_mut();
        let before = stamp(state.stamp);
        state.stamp += u64::from(change);
        (n, before, stamp(state.stamp))
    }

    /// Another text each time, so that a write is not the old text again but for the stamp.
    fn body(&self, caller: &mut Caller) -> &str {
        &self.bodies[caller.random.random_range(0..self.bodies.len())]
    }
}

async fn compare(bench: &Bench, size: &str, bytes: usize, count: usize) {
    let names = ["readDoc", "writeDoc", "editDoc"].map(|tool| format!("{tool}, {size}"));
    if !bench.wants(&names.each_ref().map(String::as_str)) {
        return;
    }
    let (sasha, files) = (Sasha::start(), scratch());
    let (home, root) = (&sasha.home, files.path().to_str().unwrap());
    let peer = Server::start("filesystem", |port| {
        let mut command = Command::new("mcp-proxy");
        command.args(["--host", "127.0.0.1", "--port", port, "--server", "stream", "--no-eventStore"]);
        command.args(["--", "mcp-server-filesystem", root]);
        command
    });

    let texts: Vec<String> = (0..count).map(|n| text::document(n as u64, bytes - STAMP_BYTES)).collect();
    let bodies: Vec<String> = texts.iter().map(|text| json!(text).to_string().trim_matches('"').to_owned()).collect();
    let [ours, theirs] =
        [(); 2].map(|()| Shelf { bodies: &bodies, states: texts.iter().map(|_| RefCell::default()).collect() });
    let change = async |connection: &mut Connection, tool: &str, n: usize, own_arguments: String| {
        let version = match ours.states[n].borrow().version.as_str() {
            "" => "null".to_owned(),
            version => format!("\"{version}\""),
        };
        let id = uuid::Uuid::from_u128(rand::random());
        let arguments = format!(
            r#"{{"operationId":"{id}","project":"{home}","path":"notes/{n}.md","reason":"Benchmark","expectedVersion":{version},{own_arguments}}}"#
        );
        let reply = connection.call(tool, &arguments).await;
        assert!(reply.contains(&format!(r#"\"bytes\":{bytes},"#)), "{reply}");
        ours.states[n].borrow_mut().version = field(&reply, "version").to_owned();
    };
    let mut connection = Connection::open(&sasha.server).await;
    for (n, text) in texts.iter().enumerate() {
        std::fs::write(format!("{root}/{n}.md"), format!("{text}{}", stamp(0))).unwrap();
        change(&mut connection, "writeDoc", n, format!(r#""content":"{}{}""#, bodies[n], stamp(0))).await;
    }

    let check = |reply: &str, stamp: &str| assert!(reply.len() > bytes && reply.contains(stamp), "{reply:.200}");
    let read_ours = async |connection: &mut Connection, caller: &mut Caller| {
        let (n, stamp, _) = ours.pick(caller, false);
        check(&connection.call("readDoc", &format!(r#"{{"project":"{home}","path":"notes/{n}.md"}}"#)).await, &stamp);
    };
    let read_theirs = async |connection: &mut Connection, caller: &mut Caller| {
        let (n, stamp, _) = theirs.pick(caller, false);
        check(&connection.call("read_text_file", &format!(r#"{{"path":"{root}/{n}.md"}}"#)).await, &stamp);
    };
    bench.compare(&names[0], vec![Side::new(&sasha.server, &read_ours), Side::new(&peer, &read_theirs)]).await;

    let write_ours = async |connection: &mut Connection, caller: &mut Caller| {
        let (n, _, stamp) = ours.pick(caller, true);
        change(connection, "writeDoc", n, format!(r#""content":"{}{stamp}""#, ours.body(caller))).await;
    };
    let write_theirs = async |connection: &mut Connection, caller: &mut Caller| {
        let (n, _, stamp) = theirs.pick(caller, true);
        let arguments = format!(r#"{{"path":"{root}/{n}.md","content":"{}{stamp}"}}"#, theirs.body(caller));
        connection.call("write_file", &arguments).await;
    };
    bench
        .compare(&names[1], vec![Side::new(&sasha.server, &write_ours).indexed(), Side::new(&peer, &write_theirs)])
        .await;

    let alone = vec![Side::new(&sasha.server, &write_ours).indexed(), Side::new(&peer, &write_theirs)];
    bench
        .compare(&format!("{}, one connection", names[1]), alone.into_iter().map(|side| side.connections(1)).collect())
        .await;

    let edit_ours = async |connection: &mut Connection, caller: &mut Caller| {
        let (n, old, new) = ours.pick(caller, true);
        change(connection, "editDoc", n, format!(r#""oldString":"{old}","newString":"{new}""#)).await;
    };
    let edit_theirs = async |connection: &mut Connection, caller: &mut Caller| {
        let (n, old, new) = theirs.pick(caller, true);
        let arguments = format!(r#"{{"path":"{root}/{n}.md","edits":[{{"oldText":"{old}","newText":"{new}"}}]}}"#);
        assert!(connection.call("edit_file", &arguments).await.contains(&new));
    };
    bench
        .compare(&names[2], vec![Side::new(&sasha.server, &edit_ours).indexed(), Side::new(&peer, &edit_theirs)])
        .await;
}
