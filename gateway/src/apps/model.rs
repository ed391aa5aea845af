//! What an app is, once its package has been parsed and checked.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::value::{Cell, Type};

pub const ID: &str = "id";
pub const VERSION: &str = "_sasha_version";
const MAX_AMOUNTS: usize = 4;

/// A package's text files, by their path inside it.
pub type Files = BTreeMap<String, String>;

pub struct App {
    pub id: String,
    pub name: String,
    pub description: String,
    /// The Markdown below the front matter of `APP.md`.
    pub notes: String,
    pub writable: bool,
    pub tables: Vec<Table>,
    pub actions: Vec<Action>,
    pub files: Files,
    /// Names this installation. It is 0 for a package that is not installed.
    pub version: i64,
    pub(super) tools: HashMap<String, AppTool>,
}

#[derive(Debug)]
pub struct Table {
    pub name: String,
    pub description: Option<String>,
    /// The owner column of an owner-scoped table.
    pub owner: Option<String>,
    pub columns: Vec<Column>,
    pub(super) rules: Vec<Rule>,
    pub(super) indexes: Vec<Index>,
    pub(super) line: u64,
}

#[derive(Debug)]
pub struct Column {
    pub name: String,
    pub kind: Type,
    pub nullable: bool,
    pub(super) default: Option<Fallback>,
    pub(super) line: u64,
}

/// A column's `DEFAULT`.
#[derive(Debug, PartialEq)]
pub(super) enum Fallback {
    Value(Cell),
    /// The SQL that reads the clock.
    Clock(&'static str),
}

/// A constraint. All SQL in it was written by Sasha from the parsed schema.
#[derive(Debug)]
pub(super) struct Rule {
    pub kind: RuleKind,
    /// The columns that it reads. A refusal names the first one that the caller sent.
    pub columns: Vec<String>,
    pub line: u64,
}

#[derive(Debug)]
pub(super) enum RuleKind {
    /// `meaning` completes "must …".
    Check {
        condition: String,
        meaning: String,
    },
    Unique {
        keys: Vec<String>,
        predicate: Option<String>,
    },
    Reference {
        table: String,
        column: String,
    },
}

#[derive(Debug)]
pub(super) struct Index {
    pub keys: Vec<IndexKey>,
    pub predicate: Option<String>,
    pub line: u64,
}

#[derive(Debug)]
pub(super) struct IndexKey {
    pub sql: String,
    pub descending: bool,
}

pub struct Action {
    pub name: String,
    pub description: String,
    pub changes_data: bool,
    pub input: Value,
    pub(super) validator: jsonschema::Validator,
}

/// One of an app's tools. The numbers are positions in `App::tables` and `App::actions`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AppTool {
    Open,
    Table(usize, Operation),
    Action(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    List,
    Get,
    Aggregate,
    Create,
    Update,
    Delete,
}

impl Operation {
    const ALL: [Self; 6] = [Self::List, Self::Get, Self::Aggregate, Self::Create, Self::Update, Self::Delete];

    pub fn name(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Get => "get",
            Self::Aggregate => "aggregate",
            Self::Create => "create",
            Self::Update => "update",
            Self::Delete => "delete",
        }
    }

    pub fn changes_data(self) -> bool {
        matches!(self, Self::Create | Self::Update | Self::Delete)
    }
}

impl App {
    /// Every tool of the app, in the order of the tool list.
    pub fn tools(&self) -> impl Iterator<Item = AppTool> {
        let operations = || Operation::ALL.into_iter().filter(|operation| self.writable || !operation.changes_data());
        let tables = (0..self.tables.len()).flat_map(move |at| operations().map(move |op| AppTool::Table(at, op)));
        [AppTool::Open].into_iter().chain((0..self.actions.len()).map(AppTool::Action)).chain(tables)
    }

    pub fn tool_name(&self, tool: AppTool) -> String {
        let last = match tool {
            AppTool::Open => "open".to_owned(),
            AppTool::Table(at, operation) => format!("{}__{}", self.tables[at].name, operation.name()),
            AppTool::Action(at) => self.actions[at].name.clone(),
        };
        format!("app__{}__{last}", self.id).replace('-', "_")
    }

    pub fn table(&self, name: &str) -> Option<&Table> {
        self.tables.iter().find(|table| table.name == name)
    }

    /// The PostgreSQL schema that holds the app's tables.
    pub(super) fn schema(&self) -> String {
        schema_of(&self.id)
    }

    pub(super) fn relation(&self, table: &str) -> String {
        format!("{}.{}", self.schema(), quote(table))
    }
}

pub(super) fn schema_of(app_id: &str) -> String {
    format!("app_{}", app_id.replace('-', "_"))
}

impl Table {
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    /// Whether a caller may set this column.
    pub fn is_settable(&self, column: &Column) -> bool {
        column.name != ID && self.owner.as_ref() != Some(&column.name)
    }

    /// What a column's values must satisfy, in words, for a tool's description.
    pub fn demands(&self, column: &Column) -> impl Iterator<Item = String> {
        self.rules.iter().filter(|rule| rule.columns.first() == Some(&column.name)).map(|rule| rule.demand(self))
    }

    /// The keys of a declared index that lie between the owner and `id`, which Sasha puts at its ends.
    pub(super) fn inner_keys<'i>(&self, index: &'i Index) -> impl Iterator<Item = &'i IndexKey> {
        let owner = self.owner.as_deref().map(quote);
        index.keys.iter().take_while(|key| key.sql != quote(ID)).filter(move |key| Some(&key.sql) != owner.as_ref())
    }

    /// The keys of each index, as SQL.
    pub(super) fn indexed_keys(&self) -> impl Iterator<Item = Vec<&str>> {
        let of_rules = self.rules.iter().filter_map(|rule| match &rule.kind {
            RuleKind::Unique { keys, .. } => Some(keys.iter().map(String::as_str).collect()),
            _ => None,
        });
        self.indexes.iter().map(|index| index.keys.iter().map(|key| key.sql.as_str()).collect()).chain(of_rules)
    }

    /// The columns that people add up. Declared indexes carry them along, so that a total need not read the rows.
    pub(super) fn amounts(&self) -> impl Iterator<Item = &Column> {
        let refers = |column: &Column| {
            self.rules
                .iter()
                .any(|rule| matches!(rule.kind, RuleKind::Reference { .. }) && rule.columns[0] == column.name)
        };
        self.columns
            .iter()
            .filter(move |it| it.kind.is_number() && self.is_settable(it) && !refers(it))
            .take(MAX_AMOUNTS)
    }

    /// The name of a constraint or index. It changes with the definition, which is how an upgrade tells what is new.
    pub(super) fn object_name(&self, definition: &str) -> String {
        let digest = Sha256::digest(format!("{}\n{definition}", self.name));
        format!("_{:.40}_{}", self.name, hex::encode(&digest[..8]))
    }
}

impl Column {
    /// Whether a new row cannot do without it.
    pub fn is_required(&self) -> bool {
        !self.nullable && self.default.is_none()
    }

    pub fn default_in_words(&self) -> Option<String> {
        self.default.as_ref().map(|default| match default {
            Fallback::Value(Cell::Text(text)) => Value::from(text.as_str()).to_string(),
            Fallback::Value(cell) => cell.to_string(),
            Fallback::Clock(_) => "now".to_owned(),
        })
    }

    /// The SQL for its value in a new row that leaves it out.
    pub(super) fn default_sql(&self) -> String {
        match &self.default {
            Some(Fallback::Clock(sql)) => (*sql).to_owned(),
            Some(Fallback::Value(cell)) => format!("{}::{}", cell.literal(), self.kind.sql()),
            None => format!("NULL::{}", self.kind.sql()),
        }
    }
}

impl Rule {
    /// Reads on from the name of one of its columns.
    pub fn demand(&self, table: &Table) -> String {
        match &self.kind {
            RuleKind::Check { meaning, .. } => format!("must {meaning}"),
            RuleKind::Reference { table, column } => {
                format!("must be the {column} of a row of {table} that you can see")
            }
            RuleKind::Unique { .. } => {
                let mut demand = "must be unique".to_owned();
                if self.columns.len() > 1 {
                    let _ = write!(demand, " in the combination ({})", self.columns.join(", "));
                }
                demand + if table.owner.is_some() { " among your rows" } else { "" }
            }
        }
    }
}

/// An identifier as SQL. The package parser admits no name with a quotation mark in it.
pub(super) fn quote(name: &str) -> String {
    ["\"", name, "\""].concat()
}

/// A key of an index or an `ORDER BY`. Both must spell it alike for the index to serve the order.
pub(super) fn sort_key(sql: &str, descending: bool, nullable: bool) -> String {
    match (descending, nullable) {
        (false, _) => sql.to_owned(),
        (true, false) => format!("{sql} DESC"),
        (true, true) => format!("{sql} DESC NULLS LAST"),
    }
}
