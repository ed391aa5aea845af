//! An app's table tools, beside Google's MCP Toolbox on the same PostgreSQL.

use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use chrono::{Days, NaiveDate};
use hyper::header::HeaderValue;
use rand::RngExt;
use serde_json::{Value, json};

use crate::Bench;
use crate::connection::{Connection, field};
use crate::load::{Caller, Side};
use crate::server::{Sasha, Server};

pub const TIMESHEET: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/apps/timesheet");
pub const ROWS: u64 = 100_000;
pub const PROJECTS: u64 = 20;

/// An instance with the timesheet example, and a file of entries for it that spans a thousand days.
pub fn timesheet(rows: u64) -> (Sasha, PathBuf) {
    let sasha = Sasha::start();
    sasha.run(&["app", "install", TIMESHEET]);
    sasha.run(&["app", "grant", "timesheet", Sasha::MEMBER, "use"]);
    let file = entries(&sasha, rows);
    (sasha, file)
}

pub fn entries(sasha: &Sasha, rows: u64) -> PathBuf {
    let path = sasha.folder.path().join("entries.csv");
    let mut file = BufWriter::new(std::fs::File::create(&path).unwrap());
    writeln!(file, "date,project,hours,note").unwrap();
    for n in 0..rows {
        let date = NaiveDate::from_ymd_opt(2024, 1, 1).unwrap() + Days::new(n * 1000 / rows);
        writeln!(file, "{date},Project {},{},Worked on item {}.", n % PROJECTS, (n % 31 + 1) as f64 / 4.0, n + 1)
            .unwrap();
    }
    file.flush().unwrap();
    path
}

/// Imports the entries, and gives the most memory that the command held, in MB.
pub fn import(sasha: &Sasha, file: &Path, owner: &str) -> f64 {
    let mut command = sasha.command();
    command.args(["app", "import", "timesheet", "entries", "--owner", owner]).arg(file);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut peak_kb: f64 = 0.0;
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let peak = status.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
        peak_kb = peak.unwrap_or(peak_kb);
        std::thread::sleep(Duration::from_millis(20));
    }
    assert!(child.wait().unwrap().success());
    peak_kb * 1024.0 / 1e6
}

/// Gives Toolbox a plain table of its own with the same rows and declared indexes, and a tool for each job. The
/// child keeps the way to the private cluster open.
fn toolbox(sasha: &Sasha) -> (Server, Child) {
    let table = "CREATE TABLE entries (id bigserial PRIMARY KEY, date date NOT NULL, project text NOT NULL,
                     hours numeric NOT NULL CHECK (hours > 0 AND hours <= 24), note text);
                 INSERT INTO entries (date, project, hours, note)
                     SELECT date, project, hours, note FROM app_timesheet.entries ORDER BY id;
                 CREATE INDEX ON entries (date); CREATE INDEX ON entries (project, date DESC, id)";
    let script = r#"psql -qX -c "$0" -c "VACUUM ANALYZE entries" && echo "$PGHOST" && exec cat"#;
    let mut command = sasha.command();
    command.args(["with-database", "sh", "-c", script, table]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut holder = command.spawn().unwrap();
    let socket = BufReader::new(holder.stdout.take().unwrap()).lines().next().expect("psql works").unwrap();

    let tool = |statement: &str, parameters: &[(&str, &str)]| {
        let parameters =
            parameters.iter().map(|(name, kind)| json!({ "name": name, "type": kind, "description": name }));
        let parameters: Vec<_> = parameters.collect();
        json!({ "kind": "postgres-sql", "source": "db", "description": "Entries", "statement": statement, "parameters": parameters })
    };
    let config = json!({
        "sources": { "db": {
            "kind": "postgres", "host": "localhost", "port": "5432", "database": "postgres", "user": "sasha",
            "password": "unused", "queryParams": { "host": socket },
        } },
        "tools": {
            "get": tool("SELECT * FROM entries WHERE id = $1", &[("id", "integer")]),
            "list": tool("SELECT * FROM entries WHERE project = $1 ORDER BY date DESC, id LIMIT 50", &[("project", "string")]),
            "sum": tool("SELECT project, sum(hours) AS total FROM entries GROUP BY project ORDER BY project", &[]),
            "create": tool(
                "INSERT INTO entries (date, project, hours, note) VALUES ($1::text::date, $2, $3, $4) RETURNING *",
                &[("date", "string"), ("project", "string"), ("hours", "float"), ("note", "string")],
            ),
        },
    });
    let path = sasha.folder.path().join("toolbox.yaml");
    std::fs::write(&path, format!("{config:#}")).unwrap();
    let server = Server::start("Toolbox", |port| {
        let mut command = Command::new("toolbox");
        command.arg("--config").arg(&path).args([
            "-a",
            "127.0.0.1",
            "-p",
            port,
            "--disable-version-check",
            "--disable-reload",
        ]);
        command
    });
    (server, holder)
}

/// Calls a tool as a 2026-07-28 client that can ask its person. `more` goes into the parameters.
async fn call(connection: &mut Connection, tool: &'static str, arguments: &str, more: &str) -> String {
    const META: &str = r#""_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{"form":{}}}}"#;
    for (name, value) in [("mcp-protocol-version", "2026-07-28"), ("mcp-method", "tools/call"), ("mcp-name", tool)] {
        connection.headers.insert(name, HeaderValue::from_static(value));
    }
    connection.request("tools/call", &format!(r#"{{"name":"{tool}","arguments":{arguments},{more}{META}}}"#)).await
}

/// Both requests of a change: the question, and the yes.
pub async fn approved(connection: &mut Connection, tool: &'static str, arguments: &str) -> String {
    let asked: Value = serde_json::from_str(&call(connection, tool, arguments, "").await).unwrap();
    let state = &asked["result"]["requestState"];
    let yes = format!(r#""inputResponses":{{"confirm":{{"action":"accept"}}}},"requestState":{state},"#);
    call(connection, tool, arguments, &yes).await
}

/// How often the text of a reply has this key.
pub fn count(reply: &str, key: &str) -> usize {
    reply.matches(&format!(r#"\"{key}\""#)).count()
}

pub async fn run(bench: &Bench) {
    let names = ["get a row", "list 50 rows", "sum 100,000 rows by project", "create a row, with approval in Sasha"];
    if !bench.wants(&names) {
        return;
    }
    let (sasha, file) = timesheet(ROWS);
    import(&sasha, &file, Sasha::MEMBER);
    let (peer, mut holder) = toolbox(&sasha);
    let project = |caller: &mut Caller| format!("Project {}", caller.random.random_range(0..PROJECTS));

    let [get_ours, get_theirs] = ["app__timesheet__entries__get", "get"].map(|tool| {
        async move |connection: &mut Connection, caller: &mut Caller| {
            let id = caller.random.random_range(1..=ROWS);
            assert!(connection.call(tool, &format!(r#"{{"id":{id}}}"#)).await.contains(&format!("item {id}.")));
        }
    });
    bench.compare(names[0], vec![Side::new(&sasha.server, &get_ours), Side::new(&peer, &get_theirs)]).await;

    let query = r#"{"query":{"where":[{"field":"project","operator":"eq","value":"?"}],"orderBy":[{"field":"date","direction":"desc"}]}}"#;
    let [list_ours, list_theirs] =
        [("app__timesheet__entries__list", query), ("list", r#"{"project":"?"}"#)].map(|(tool, arguments)| {
            async move |connection: &mut Connection, caller: &mut Caller| {
                let project = project(caller);
                let reply = connection.call(tool, &arguments.replace('?', &project)).await;
                assert_eq!((field(&reply, "project"), count(&reply, "hours")), (project.as_str(), 50));
            }
        });
    bench.compare(names[1], vec![Side::new(&sasha.server, &list_ours), Side::new(&peer, &list_theirs)]).await;

    let aggregation = r#"{"aggregation":{"groupBy":["project"],"metrics":{"total":{"sum":"hours"}}}}"#;
    let first_total = ((0..ROWS).step_by(PROJECTS as usize).map(|n| n % 31 + 1).sum::<u64>() as f64 / 4.0).to_string();
    let first_total = first_total.as_str();
    let [sum_ours, sum_theirs] =
        [("app__timesheet__entries__aggregate", aggregation), ("sum", "{}")].map(|(tool, arguments)| {
            async move |connection: &mut Connection, _: &mut Caller| {
                let reply = connection.call(tool, arguments).await;
                assert!(count(&reply, "total") == PROJECTS as usize && reply.contains(first_total), "{reply}");
            }
        });
    bench.compare(names[2], vec![Side::new(&sasha.server, &sum_ours), Side::new(&peer, &sum_theirs)]).await;

    let values = |caller: &mut Caller| {
        format!(r#"{{"date":"2026-10-01","project":"{}","hours":2.5,"note":"New"}}"#, project(caller))
    };
    let create_ours = async |connection: &mut Connection, caller: &mut Caller| {
        let tool = "app__timesheet__entries__create";
        let arguments = format!(r#"{{"values":{},"idempotencyKey":"{:x}"}}"#, values(caller), rand::random::<u128>());
        assert_eq!(field(&approved(connection, tool, &arguments).await, "note"), "New");
    };
    let create_theirs = async |connection: &mut Connection, caller: &mut Caller| {
        assert_eq!(field(&connection.call("create", &values(caller)).await, "note"), "New");
    };
    bench.compare(names[3], vec![Side::new(&sasha.server, &create_ours), Side::new(&peer, &create_theirs)]).await;
    drop(peer);
    holder.wait().unwrap();
}
