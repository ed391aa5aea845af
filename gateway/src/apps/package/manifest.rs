//! `APP.md`: YAML front matter that declares the app, then notes in Markdown.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};
use serde_saphyr::Spanned;

use super::{Flaw, MANIFEST, TOOL_PART_REMEDY, is_tool_part};
use crate::apps::model::Action;

const MAX_ID: usize = 40;

pub(super) struct Manifest {
    pub id: String,
    pub name: String,
    pub description: String,
    pub notes: String,
    pub stores_data: bool,
    pub writable: bool,
    pub data_line: u64,
    pub tables: Vec<Located<DeclaredTable>>,
    pub actions: Vec<Located<Action>>,
}

pub(super) struct Located<T> {
    pub value: T,
    pub line: u64,
}

pub(super) struct DeclaredTable {
    pub name: String,
    pub description: Option<String>,
    pub owner: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FrontMatter {
    id: Spanned<String>,
    name: String,
    #[serde(default)]
    description: String,
    data: Spanned<Data>,
    #[serde(default)]
    tables: IndexMap<String, Spanned<TableEntry>>,
    #[serde(default)]
    actions: IndexMap<String, Spanned<ActionEntry>>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Data {
    None,
    Read,
    ReadWrite,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct TableEntry {
    scope: Scope,
    owner_column: Option<String>,
    description: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Shared,
    Owner,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ActionEntry {
    description: String,
    #[serde(default)]
    changes_data: bool,
    input: Option<Value>,
}

fn flaw(line: u64, problem: impl Into<String>, remedy: impl Into<String>) -> Flaw {
    Flaw::new(MANIFEST, line, problem, remedy)
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self, Flaw> {
        let (yaml, notes) = split(text)
            .ok_or_else(|| flaw(1, "there is no front matter", "Start the file with YAML between two lines of ---"))?;
        let front: FrontMatter = serde_saphyr::from_str(yaml).map_err(|error| {
            let line = error.location().map_or(1, |location| location.line());
            flaw(line, error.without_snippet().to_string(), "Correct the front matter; docs/apps.md lists its keys")
        })?;
        let id = front.id.value;
        if !is_tool_part(&id) || id.len() > MAX_ID || id.contains(|letter: char| letter.is_ascii_uppercase()) {
            let remedy = format!("{TOOL_PART_REMEDY}, in lower case and at most {MAX_ID} characters");
            return Err(flaw(front.id.referenced.line(), format!("{id:?} cannot be an app's id"), remedy));
        }
        let data_line = front.data.referenced.line();
        let (stores_data, writable) = (front.data.value != Data::None, front.data.value == Data::ReadWrite);
        if !stores_data && !front.tables.is_empty() {
            return Err(flaw(data_line, "the app has tables and stores no data", "Set `data` to read or read-write"));
        }
        Ok(Self {
            id,
            name: front.name,
            description: front.description.trim().to_owned(),
            notes: notes.trim().to_owned(),
            stores_data,
            writable,
            data_line,
            tables: front.tables.into_iter().map(|(name, entry)| table(name, entry)).collect::<Result<_, _>>()?,
            actions: front
                .actions
                .into_iter()
                .map(|(name, it)| action(name, it, writable))
                .collect::<Result<_, _>>()?,
        })
    }
}

/// The front matter keeps its opening `---`, so that YAML's line numbers are the file's.
fn split(text: &str) -> Option<(&str, &str)> {
    let mut fences = 0;
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        match (line.trim_end(), fences) {
            ("---", 1) => return Some((&text[..offset], &text[offset + line.len()..])),
            ("---", _) => fences += 1,
            ("", _) | (_, 1) => {}
            _ => return None,
        }
        offset += line.len();
    }
    None
}

fn table(name: String, entry: Spanned<TableEntry>) -> Result<Located<DeclaredTable>, Flaw> {
    let line = entry.referenced.line();
    let TableEntry { scope, owner_column: owner, description } = entry.value;
    match (scope, &owner) {
        (Scope::Owner, None) => {
            Err(flaw(line, format!("the owner-scoped table {name} has no ownerColumn"), "Name its owner column"))
        }
        (Scope::Shared, Some(_)) => {
            let remedy = "Remove it, or set `scope: owner` to keep each person's rows apart";
            Err(flaw(line, format!("the shared table {name} has an ownerColumn"), remedy))
        }
        _ => Ok(Located { value: DeclaredTable { name, description, owner }, line }),
    }
}

fn action(name: String, entry: Spanned<ActionEntry>, writable: bool) -> Result<Located<Action>, Flaw> {
    let line = entry.referenced.line();
    let ActionEntry { description, changes_data, input } = entry.value;
    if !is_tool_part(&name) {
        return Err(flaw(line, format!("{name:?} cannot be an action's name"), TOOL_PART_REMEDY));
    }
    if changes_data && !writable {
        return Err(flaw(line, format!("{name} changes data, which this app may not"), "Set `data: read-write`"));
    }
    let input = input.unwrap_or_else(|| json!({ "type": "object", "properties": {}, "additionalProperties": false }));
    if input["type"] != "object" || !is_portable(&input) {
        let remedy = "Give it `type: object`, and write each part in place, with no $ref and no bare true";
        return Err(flaw(line, format!("the input of {name} is a schema that clients reject"), remedy));
    }
    let validator = jsonschema::options().should_validate_formats(true).build(&input).map_err(|error| {
        flaw(line, format!("the input of {name} is not a JSON Schema: {error}"), "Correct the schema")
    })?;
    let description = description.trim().to_owned();
    Ok(Located { value: Action { name, description, changes_data, input, validator }, line })
}

fn is_portable(schema: &Value) -> bool {
    let Value::Object(keywords) = schema else { return *schema == Value::Bool(false) };
    keywords.iter().all(|(keyword, value)| match (keyword.as_str(), value) {
        ("$ref" | "$dynamicRef", _) => false,
        ("properties" | "patternProperties", Value::Object(parts)) => parts.values().all(is_portable),
        ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(parts)) => parts.iter().all(is_portable),
        ("additionalProperties", Value::Bool(_)) => true,
        ("items" | "additionalProperties" | "contains" | "not" | "if" | "then" | "else", part) => is_portable(part),
        _ => true,
    })
}
