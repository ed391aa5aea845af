//! Apps, through the command line and MCP.

mod access;
mod actions;
mod browser;
mod confirmation;
mod constraints;
mod model;
mod packages;
mod races;
mod tables;
mod transfer;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Client, LEGACY, MODERN, Sasha, new_id, with};

fn example(name: &str) -> String {
    format!("{}/examples/apps/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// An instance with the package in `folder`, and Ann, who may use it.
async fn start(folder: &str) -> (Sasha, User) {
    let sasha = Sasha::with_defaults().await;
    let app = sasha.run(&["app", "install", folder]).await["id"].as_str().unwrap().to_owned();
    let ann = User::granted(&sasha, &app, "ann").await;
    (sasha, ann)
}

/// A package for the app `demo`, with more `front` matter.
struct Package(TempDir);

impl Package {
    fn new(front: &str, schema: &str) -> Self {
        let manifest = format!("---\nid: demo\nname: Demo\ndata: read-write\n{front}\n---\n");
        Self(TempDir::new().unwrap()).with("APP.md", &manifest).with("schema.sql", schema)
    }

    /// With the one shared table `t`.
    fn of_columns(columns: &str) -> Self {
        Self::new("tables: { t: { scope: shared } }", &format!("CREATE TABLE t (id integer PRIMARY KEY, {columns});"))
    }

    fn with(self, path: &str, text: &str) -> Self {
        let path = self.0.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        self
    }

    fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }
}

/// Someone who uses one app from a client that can ask them, and who says yes. Tools go by their last parts.
#[derive(Clone)]
struct User {
    client: Client,
    app: String,
}

impl User {
    async fn granted(sasha: &Sasha, app: &str, name: &str) -> Self {
        let client = sasha.member(name).await.speaking(MODERN, true).await;
        sasha.run(&["app", "grant", app, &client.email, "use"]).await;
        Self { client, app: app.to_owned() }
    }

    /// The same person on a client that cannot ask.
    async fn without_forms(&self) -> Self {
        Self { client: self.client.speaking(LEGACY, false).await, ..self.clone() }
    }

    fn tool(&self, tool: &str) -> String {
        format!("app__{}__{tool}", self.app)
    }

    /// The tool's first result, which may be a question.
    async fn begin(&self, tool: &str, arguments: &Value) -> Value {
        self.client.result(&self.tool(tool), arguments.clone()).await
    }

    async fn answer(&self, tool: &str, arguments: &Value, asked: &Value, action: &str) -> Value {
        let params = json!({
            "name": self.tool(tool),
            "arguments": arguments,
            "inputResponses": { "confirm": { "action": action } },
            "requestState": asked["requestState"].as_str().unwrap_or_else(|| panic!("not a question: {asked}")),
        });
        self.client.rpc("tools/call", params).await["result"].take()
    }

    async fn attempt(&self, tool: &str, arguments: Value) -> Result<Value, Value> {
        let first = self.begin(tool, &arguments).await;
        unpack(if is_question(&first) { self.answer(tool, &arguments, &first, "accept").await } else { first })
    }

    async fn call(&self, tool: &str, arguments: Value) -> Value {
        self.attempt(tool, arguments).await.unwrap()
    }

    /// The error of a call that is refused before anyone is asked.
    async fn error(&self, tool: &str, arguments: Value) -> Value {
        unpack(self.begin(tool, &arguments).await).expect_err("a refusal")
    }

    /// The same, as its code and then its field, if it has one.
    async fn refusal(&self, tool: &str, arguments: Value) -> String {
        let error = self.error(tool, arguments).await;
        let field = error["details"]["field"].as_str().map_or_default(|field| format!(" {field}"));
        format!("{}{field}", error["code"].as_str().unwrap())
    }

    async fn create(&self, table: &str, values: Value) -> Value {
        self.call(&format!("{table}__create"), creating(values)).await["row"].take()
    }

    /// Every row that the query finds, page after page.
    async fn query(&self, table: &str, mut query: Value) -> Vec<Value> {
        let mut rows = Vec::new();
        loop {
            let page = self.call(&format!("{table}__list"), json!({ "query": query })).await;
            rows.extend_from_slice(page["rows"].as_array().unwrap());
            let Some(cursor) = page.get("nextCursor") else { return rows };
            query["cursor"] = cursor.clone();
        }
    }

    async fn rows(&self, table: &str) -> Vec<Value> {
        self.query(table, json!({ "limit": 200 })).await
    }
}

fn is_question(result: &Value) -> bool {
    result["resultType"] == "input_required"
}

/// A result's content or its error, once it is seen to have the shape that every app tool promises.
fn unpack(mut result: Value) -> Result<Value, Value> {
    let text = result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{result}")).to_owned();
    let mut content = result["structuredContent"].take();
    if result["isError"] != true {
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), content);
        return Ok(content);
    }
    let error = content["error"].take();
    assert_eq!(error["message"], text);
    assert!(text.starts_with(&error["code"].as_str().unwrap().to_lowercase()), "{error}");
    assert!(error["retryable"].is_boolean() && error["diagnosticId"].is_string(), "{error}");
    Err(error)
}

fn keyed(arguments: Value) -> Value {
    with(arguments, json!({ "idempotencyKey": new_id() }))
}

fn creating(values: Value) -> Value {
    keyed(json!({ "values": values }))
}

fn deleting(row: &Value) -> Value {
    keyed(json!({ "id": row["id"], "expectedVersion": row["_sasha_version"] }))
}

fn updating(row: &Value, changes: Value) -> Value {
    with(deleting(row), json!({ "changes": changes }))
}

/// The values of a timesheet entry.
fn entry(hours: impl Into<Value>) -> Value {
    json!({ "date": "2026-10-01", "project": "Audit", "hours": hours.into() })
}

fn condition(field: &str, operator: &str, value: impl Into<Value>) -> Value {
    json!({ "field": field, "operator": operator, "value": value.into() })
}

fn column(rows: &[Value], name: &str) -> Value {
    rows.iter().map(|row| row[name].clone()).collect()
}

/// Runs `sasha app import` on a CSV file with this content. Gives its result, or its standard error.
async fn import(sasha: &Sasha, arguments: &[&str], content: impl AsRef<[u8]>) -> Result<Value, String> {
    let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    std::fs::write(file.path(), content).unwrap();
    let output =
        sasha.command().args(["--json", "app", "import"]).args(arguments).arg(file.path()).output().await.unwrap();
    match output.status.success() {
        true => Ok(serde_json::from_slice(&output.stdout).unwrap()),
        false => Err(String::from_utf8(output.stderr).unwrap()),
    }
}
