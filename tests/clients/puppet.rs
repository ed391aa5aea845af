//! An official client in a process of its own, told what to call.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::ChildStdout;

use crate::harness::{Client, LEGACY, MODERN, Process, Sasha};
use crate::here;

pub struct Puppet {
    process: Process,
    results: Lines<BufReader<ChildStdout>>,
}

impl Puppet {
    /// Python and TypeScript on each protocol generation, all connected as this person.
    pub async fn all(person: &Client) -> Vec<Self> {
        let clients = [
            ("python3", "python_client.py", "auto", MODERN),
            ("python3", "python_client.py", "legacy", LEGACY),
            ("node", "typescript_client.js", "auto", MODERN),
            ("node", "typescript_client.js", "legacy", LEGACY),
        ];
        let start = async |(program, script, mode, version): (&str, &str, &str, &str)| {
            let mut command = Sasha::isolated(program);
            command.args([&here(script), &format!("{}/mcp", person.url), &person.token, mode]).stdin(Stdio::piped());
            let mut process = Process::spawn(&mut command);
            let results = BufReader::new(process.child.stdout.take().unwrap()).lines();
            let mut puppet = Self { process, results };
            assert_eq!(puppet.next().await, json!({ "version": version, "tools": person.tool_names().await }));
            puppet
        };
        futures::future::join_all(clients.map(start)).await
    }

    /// The tool's result, with the `questions` that the person was asked and gave `answer` to.
    pub async fn answering(&mut self, tool: &str, arguments: Value, answer: &str) -> Value {
        let request = json!({ "name": tool, "arguments": arguments, "answer": answer });
        self.process.child.stdin.as_mut().unwrap().write_all(format!("{request}\n").as_bytes()).await.unwrap();
        self.next().await
    }

    /// The JSON text of a call that must succeed.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.answering(tool, arguments, "cancel").await;
        assert_eq!(result["isError"], false, "{result}");
        serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap()
    }

    async fn next(&mut self) -> Value {
        let line = self.results.next_line().await.unwrap().expect("the client answers; `tests/run` installs it");
        serde_json::from_str(&line).unwrap()
    }
}
