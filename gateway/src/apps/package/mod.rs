//! Reads a package's folder and checks it. Nothing here touches the database.

mod column;
mod expression;
mod manifest;
mod schema;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fmt;
use std::io::{ErrorKind, Read};
use std::path::Path;

use super::action::engine;
use super::model::{App, AppTool, Files};
use manifest::Manifest;

pub const MANIFEST: &str = "APP.md";
pub const SCHEMA: &str = "schema.sql";
pub const VIEW: &str = "view.html";

const MAX_TOOL_NAME: usize = 64;

/// Something wrong in a package: where, what, and what to do about it.
#[derive(Debug, thiserror::Error)]
pub struct Flaw {
    pub file: String,
    pub line: Option<u64>,
    pub problem: String,
    pub remedy: String,
}

impl Flaw {
    pub(super) fn new(file: &str, line: u64, problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { file: file.to_owned(), line: (line > 0).then_some(line), problem: problem.into(), remedy: remedy.into() }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map_or_default(|line| format!(":{line}"));
        write!(f, "{}{line}: {}. {}.", self.file, self.problem, self.remedy)
    }
}

pub(super) fn action_path(name: &str) -> String {
    format!("actions/{name}.js")
}

/// Reads and checks the package in `folder`. Files that the package does not use are left behind.
pub fn read(folder: &Path) -> Result<App, Flaw> {
    let mut files = Files::new();
    let mut take = |path: String, kib| -> Result<(), Flaw> {
        files.extend(read_file(folder, &path, kib)?.map(|text| (path, text)));
        Ok(())
    };
    let Some(manifest) = read_file(folder, MANIFEST, 100)? else {
        return Err(Flaw::new(MANIFEST, 0, format!("not found in {}", folder.display()), "Name the package's folder"));
    };
    take(SCHEMA.to_owned(), 100)?;
    take(VIEW.to_owned(), 4096)?;
    for action in Manifest::parse(&manifest)?.actions {
        take(action_path(&action.value.name), 1024)?;
    }
    files.insert(MANIFEST.to_owned(), manifest);
    let app = parse(files, 0)?;
    for action in &app.actions {
        let path = action_path(&action.name);
        engine::check(&path, &app.files[&path]).map_err(|failure| {
            let remedy = "An action is a module with `export default function (input, { tables, person }) { … }`";
            Flaw::new(&path, failure.line.unwrap_or(0), failure.message, remedy)
        })?;
    }
    Ok(app)
}

fn read_file(folder: &Path, path: &str, max_kib: u64) -> Result<Option<String>, Flaw> {
    let mut bytes = Vec::new();
    match std::fs::File::open(folder.join(path)).and_then(|file| file.take(max_kib * 1024 + 1).read_to_end(&mut bytes))
    {
        Ok(size) if size as u64 > max_kib * 1024 => {
            return Err(Flaw::new(path, 0, format!("it is larger than {max_kib} KiB"), "Make it smaller"));
        }
        Ok(_) => {}
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(Flaw::new(path, 0, error.to_string(), "Make it a readable file")),
    }
    match String::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => Ok(Some(text.trim_start_matches('\u{feff}').to_owned())),
        _ => Err(Flaw::new(path, 0, "it is not UTF-8 text", "Save it as UTF-8")),
    }
}

pub(super) fn parse(files: Files, version: i64) -> Result<App, Flaw> {
    let manifest = Manifest::parse(files.get(MANIFEST).map_or("", String::as_str))?;
    let tables = match (files.get(SCHEMA), manifest.stores_data) {
        (Some(sql), true) => schema::parse(sql, &manifest.tables)?,
        (None, false) => Vec::new(),
        (None, true) => {
            let problem = "the app stores data, and there is no schema.sql";
            return Err(Flaw::new(MANIFEST, manifest.data_line, problem, "Add that file, or set `data: none`"));
        }
        (Some(_), false) => {
            let problem = "there is a schema.sql, and the app stores no data";
            return Err(Flaw::new(MANIFEST, manifest.data_line, problem, "Set `data: read` or `data: read-write`"));
        }
    };
    let (action_lines, actions): (Vec<_>, Vec<_>) = manifest.actions.into_iter().map(|it| (it.line, it.value)).unzip();
    for (action, line) in actions.iter().zip(&action_lines) {
        let path = action_path(&action.name);
        if !files.contains_key(&path) {
            let problem = format!("the action {} has no code", action.name);
            return Err(Flaw::new(MANIFEST, *line, problem, format!("Add {path}")));
        }
    }
    let Manifest { id, name, description, notes, writable, .. } = manifest;
    let mut app =
        App { id, name, description, notes, writable, tables, actions, files, version, tools: HashMap::new() };
    app.tools = name_tools(&app, &action_lines)?;
    Ok(app)
}

fn name_tools(app: &App, action_lines: &[u64]) -> Result<HashMap<String, AppTool>, Flaw> {
    let mut tools = HashMap::new();
    for tool in app.tools() {
        let name = app.tool_name(tool);
        let (file, line) = match tool {
            AppTool::Open => (MANIFEST, 0),
            AppTool::Table(at, _) => (SCHEMA, app.tables[at].line),
            AppTool::Action(at) => (MANIFEST, action_lines[at]),
        };
        if name.len() > MAX_TOOL_NAME {
            let problem = format!("the tool name {name} has {} characters; clients take {MAX_TOOL_NAME}", name.len());
            return Err(Flaw::new(file, line, problem, "Shorten this name or the app's id"));
        }
        if tools.insert(name.clone(), tool).is_some() {
            return Err(Flaw::new(file, line, format!("two tools would be named {name}"), "Rename this one"));
        }
    }
    Ok(tools)
}

/// Whether `name` can be a part of a tool name, in which a double underscore separates the parts.
fn is_tool_part(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
    name.starts_with(|first: char| first.is_ascii_alphabetic()) && name.split(['-', '_']).all(is_word)
}

const TOOL_PART_REMEDY: &str = "Use ASCII letters and digits with single - or _ between them, and start with a letter";
