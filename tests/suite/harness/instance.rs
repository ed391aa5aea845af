//! One instance, driven as its operator would.

use serde_json::Value;
use tokio::process::Command;

use super::{Client, Database, Gateway, Process, SASHA, WORKER};

pub struct Sasha {
    // Dropped in this order: the gateway before its database.
    pub gateway: Gateway,
    pub database: Database,
}

impl Sasha {
    /// With writing and research on, and no worker.
    pub async fn start() -> Self {
        Self::start_with(&[], &[]).await
    }

    /// The same, with more arguments and variables for `serve`.
    pub async fn start_with(arguments: &[&str], variables: &[(&str, &str)]) -> Self {
        let sasha = Self::launch(arguments, variables).await;
        for switch in ["writing.home", "writing.shared", "research.enabled"] {
            sasha.set(switch, "true").await;
        }
        sasha
    }

    /// With every setting at its default.
    pub async fn with_defaults() -> Self {
        Self::launch(&[], &[]).await
    }

    async fn launch(arguments: &[&str], variables: &[(&str, &str)]) -> Self {
        let database = Database::create().await;
        let gateway = Gateway::spawn(Self::command_on(&database).envs(variables.iter().copied()), arguments).await;
        Self { gateway, database }
    }

    pub fn url(&self) -> &str {
        &self.gateway.url
    }

    /// Another gateway on the same database.
    pub async fn replica(&self) -> Gateway {
        Gateway::spawn(&mut self.command(), &[]).await
    }

    /// Kills the gateway with `kill -9` and starts another at the same address.
    pub async fn crash_and_restart(&mut self) {
        self.gateway.process.kill().await;
        let address = self.url().trim_start_matches("http://").to_owned();
        self.gateway = Gateway::spawn(&mut self.command(), &["--listen", &address]).await;
    }

    /// An offline worker for this instance, with more variables.
    pub async fn worker(&self, variables: &[(&str, &str)]) -> Process {
        let token = self.run(&["worker-token", "create", "test"]).await;
        let mut command = Self::isolated(WORKER);
        command.args(["--gateway", self.url()]).env("SASHA_WORKER_TOKEN", token["token"].as_str().unwrap());
        Process::spawn(command.envs(variables.iter().copied()))
    }

    /// A program that sees none of the developer's own settings, and whose workers stay offline.
    pub fn isolated(program: &str) -> Command {
        let mut command = Command::new(program);
        let kept = ["PATH", "SASHA_POSTGRES_BIN"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.env_clear().envs(kept).env("SASHA_WORKER_OFFLINE", "true").stdin(std::process::Stdio::null());
        command
    }

    pub fn command_on(database: &Database) -> Command {
        let mut command = Self::isolated(SASHA);
        command.env("SASHA_DATABASE_URL", &database.url).env("SASHA_DATABASE_CONNECTIONS", "8");
        command
    }

    /// `sasha`, on this instance's database.
    pub fn command(&self) -> Command {
        Self::command_on(&self.database)
    }

    /// Runs a command that must succeed, and returns what it prints with `--json`.
    pub async fn run(&self, arguments: &[&str]) -> Value {
        let output = self.command().arg("--json").args(arguments).output().await.unwrap();
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Runs a command that must fail, and returns its standard error.
    pub async fn fail(&self, arguments: &[&str]) -> String {
        let output = self.command().args(arguments).output().await.unwrap();
        assert!(!output.status.success(), "{arguments:?} succeeded");
        String::from_utf8(output.stderr).unwrap()
    }

    pub async fn set(&self, key: &str, value: &str) {
        self.run(&["settings", "set", key, value]).await;
    }

    pub async fn member(&self, name: &str) -> Client {
        self.person(name, "member").await
    }

    /// A member who is allowed research, with every scope.
    pub async fn researcher(&self, name: &str) -> Client {
        let member = self.member(name).await;
        self.run(&["user", "set", &member.email, "--research", "allow"]).await;
        self.scoped(&member, &["knowledge:read", "knowledge:write", "apps:invoke", "skills:run-contained"]).await
    }

    /// Adds `<name>@example.com`, and returns their client with the default scopes.
    pub async fn person(&self, name: &str, role: &str) -> Client {
        let email = format!("{name}@example.com");
        let added = self.run(&["user", "add", &email, "--role", role]).await;
        let mut client = Client::new(self.url(), "");
        (client.id, client.email) = (added["id"].as_i64().unwrap(), email);
        client.home = added["home"].as_str().unwrap_or_default().to_owned();
        self.scoped(&client, &[]).await
    }

    /// The same person with a new token.
    pub async fn scoped(&self, person: &Client, scopes: &[&str]) -> Client {
        let mut arguments = vec!["token", "create", &person.email];
        arguments.extend(scopes.iter().flat_map(|scope| ["--scope", scope]));
        let token = self.run(&arguments).await;
        let mut client = person.clone();
        (client.token, client.token_id) = (token["token"].as_str().unwrap().to_owned(), token["id"].to_string());
        client
    }

    /// Makes a shared project with a grant for each of the given people.
    pub async fn project(&self, id: &str, grants: &[(&Client, &str)]) {
        self.run(&["project", "add", id]).await;
        for (person, access) in grants {
            self.run(&["project", "grant", id, &person.email, access]).await;
        }
    }
}
