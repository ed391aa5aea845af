//! Reads a tool's arguments, so that each refusal names the part that is wrong.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::decimal::is_long_number;
use super::model::{Column, Table};
use super::refusal::Refusal;
use super::value::{Cell, Type};

/// Parses a call's JSON. A number that a double would change becomes the string of its digits, which is how such
/// numbers travel anyway.
pub fn read_json<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    static SUSPECT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[:,\[][ \t\r\n]*-?(?:[0-9.]{16}|[0-9.]+[eE])").expect("a pattern"));
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*"#).expect("a pattern"));
    if !SUSPECT.is_match(text) {
        return crate::json::parse(text);
    }
    let exact =
        |token: &Captures| if is_long_number(&token[0]) { format!("\"{}\"", &token[0]) } else { token[0].to_owned() };
    crate::json::parse(&TOKEN.replace_all(text, exact))
}

/// A part of the arguments and the way to it, such as `query.where[0].value`.
pub(super) struct Part {
    pub value: Value,
    path: Cow<'static, str>,
}

/// An object whose keys are all known.
pub(super) struct Object {
    members: Map<String, Value>,
    path: Cow<'static, str>,
}

impl Object {
    pub fn root(arguments: Map<String, Value>, keys: &[&str]) -> Result<Self, Refusal> {
        Part { value: arguments.into(), path: "".into() }.object(keys)
    }

    fn path_to(&self, key: &'static str) -> Cow<'static, str> {
        if self.path.is_empty() { key.into() } else { [&self.path, ".", key].concat().into() }
    }

    /// A member for which null is a value.
    pub fn nullable(&mut self, key: &'static str) -> Result<Part, Refusal> {
        let path = self.path_to(key);
        match self.members.get_mut(key) {
            Some(value) => Ok(Part { value: value.take(), path }),
            None => Err(Refusal::invalid(path, "is required")),
        }
    }

    pub fn optional(&mut self, key: &'static str) -> Option<Part> {
        let value = self.members.get_mut(key).filter(|value| !value.is_null())?.take();
        Some(Part { value, path: self.path_to(key) })
    }

    pub fn required(&mut self, key: &'static str) -> Result<Part, Refusal> {
        self.optional(key).ok_or_else(|| Refusal::invalid(self.path_to(key), "is required"))
    }

    /// The items of an optional array.
    pub fn items(&mut self, key: &'static str, max: usize) -> Result<Vec<Part>, Refusal> {
        self.optional(key).map_or(Ok(Vec::new()), |part| part.items(max))
    }
}

impl Part {
    pub fn refuse(&self, problem: impl Display) -> Refusal {
        Refusal::invalid(self.path.clone(), problem)
    }

    /// Some clients send an object or an array as a string of JSON.
    fn unwrapped(&mut self) -> Value {
        match self.value.take() {
            Value::String(text) => read_json(&text).unwrap_or_default(),
            value => value,
        }
    }

    pub fn map(&mut self) -> Result<Map<String, Value>, Refusal> {
        match self.unwrapped() {
            Value::Object(members) => Ok(members),
            _ => Err(self.refuse("must be an object")),
        }
    }

    pub fn object(mut self, keys: &[&str]) -> Result<Object, Refusal> {
        let members = self.map()?;
        if let Some(key) = members.keys().find(|key| !keys.contains(&key.as_str())) {
            let known = if keys.is_empty() { "nothing".to_owned() } else { keys.join(", ") };
            return Err(self.child(key, Value::Null).refuse(format!("is not known here. This takes {known}")));
        }
        Ok(Object { members, path: self.path })
    }

    pub fn child(&self, key: &str, value: Value) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self { value, path: format!("{}{dot}{key:.100}", self.path).into() }
    }

    /// The members of an object whose keys the caller chooses.
    pub fn members(&mut self, max: usize) -> Result<Map<String, Value>, Refusal> {
        let members = self.map()?;
        if (1..=max).contains(&members.len()) {
            Ok(members)
        } else {
            Err(self.refuse(format!("must have 1 to {max} entries")))
        }
    }

    pub fn items(mut self, max: usize) -> Result<Vec<Self>, Refusal> {
        match self.unwrapped() {
            Value::Array(items) if items.len() <= max => {
                let part = |(at, value)| Self { value, path: format!("{}[{at}]", self.path).into() };
                Ok(items.into_iter().enumerate().map(part).collect())
            }
            _ => Err(self.refuse(format!("must be an array of at most {max} items"))),
        }
    }

    pub fn text(&self) -> Result<&str, Refusal> {
        self.value.as_str().ok_or_else(|| self.refuse("must be a string"))
    }

    pub fn cell(&self, kind: Type) -> Result<Cell, Refusal> {
        Cell::from_json(kind, &self.value).map_err(|misfit| self.refuse(misfit))
    }

    pub fn integer(&self, range: RangeInclusive<i64>) -> Result<i64, Refusal> {
        match self.cell(Type::Integer)? {
            Cell::Integer(integer) if range.contains(&integer) => Ok(integer),
            _ if *range.end() == i64::MAX => Err(self.refuse(format!("must be {} or more", range.start()))),
            _ => Err(self.refuse(format!("must be from {} to {}", range.start(), range.end()))),
        }
    }

    pub fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, Refusal> {
        let chosen = choices.iter().find(|(name, _)| self.value == *name).map(|(_, choice)| *choice);
        chosen.ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
            self.refuse(format!("must be one of {}", names.join(", ")))
        })
    }

    pub fn column<'t>(&self, table: &'t Table) -> Result<&'t Column, Refusal> {
        declared(table, self.text()?)
    }

    /// A column whose values have an order, which JSON values lack.
    pub fn ordered_column<'t>(&self, table: &'t Table) -> Result<&'t Column, Refusal> {
        let column = self.column(table)?;
        if column.kind == Type::Json { Err(self.refuse("cannot name a json column")) } else { Ok(column) }
    }
}

pub(super) fn declared<'t>(table: &'t Table, name: &str) -> Result<&'t Column, Refusal> {
    table.column(name).ok_or_else(|| {
        let columns: Vec<_> = table.columns.iter().map(|column| column.name.as_str()).collect();
        let problem = format!("is not a declared column. {} has {}", table.name, columns.join(", "));
        Refusal::FieldUndeclared { field: format!("{name:.100}"), problem }
    })
}
