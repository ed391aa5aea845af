//! From PostgreSQL's rows to the JSON that clients get, with no tree in between.

use serde::Serialize;
use serde::ser::{Error, SerializeMap, Serializer};
use sqlx::Row;
use sqlx::postgres::PgRow;

use crate::apps::decimal::Decimal;
use crate::apps::model::{Column, VERSION};
use crate::apps::refusal::Result;
use crate::apps::value::{Cell, Type};

/// A key of a JSON object, and where its value is in a row.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub name: &'a str,
    pub kind: Type,
}

pub(super) const VERSION_FIELD: Field = Field { name: VERSION, kind: Type::Integer };

impl<'a> From<&'a Column> for Field<'a> {
    fn from(column: &'a Column) -> Self {
        Self { name: &column.name, kind: column.kind }
    }
}

pub(super) fn whole_row(columns: &[Column]) -> Vec<Field<'_>> {
    columns.iter().map(Field::from).chain([VERSION_FIELD]).collect()
}

/// What follows a value of this type in a select list, for `decode` to read it.
pub(in crate::apps) fn output(kind: Type) -> &'static str {
    if kind == Type::Numeric { "::text" } else { "" }
}

/// The select list for columns of the table known as `t`.
pub(super) fn select_list(fields: &[Field]) -> String {
    let mut sql = String::with_capacity(fields.len() * 24);
    for field in fields {
        sql.extend([if sql.is_empty() { "" } else { ", " }, "t.\"", field.name, "\"", output(field.kind)]);
    }
    sql
}

pub(in crate::apps) fn decode(row: &PgRow, at: usize, kind: Type) -> sqlx::Result<Cell> {
    let cell = match kind {
        Type::Integer => row.try_get_unchecked::<Option<_>, _>(at)?.map(Cell::Integer),
        Type::Real => row.try_get_unchecked::<Option<_>, _>(at)?.map(Cell::Real),
        Type::Numeric => row.try_get_unchecked::<Option<_>, _>(at)?.and_then(Decimal::parse).map(Cell::Numeric),
        Type::Text => row.try_get_unchecked::<Option<_>, _>(at)?.map(Cell::Text),
        Type::Boolean => row.try_get_unchecked::<Option<_>, _>(at)?.map(Cell::Boolean),
        Type::Date => row.try_get_unchecked::<Option<_>, _>(at)?.map(Cell::Date),
        Type::Timestamp => row.try_get_unchecked::<Option<_>, _>(at)?.map(Cell::Timestamp),
        Type::Json => row.try_get::<Option<_>, _>(at)?.map(Cell::Json),
    };
    Ok(cell.unwrap_or(Cell::Null))
}

/// The first columns of a row, as a JSON object.
#[derive(Clone, Copy)]
pub(super) struct Record<'a>(pub &'a PgRow, pub &'a [Field<'a>]);

impl Serialize for Record<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> std::result::Result<S::Ok, S::Error> {
        let mut object = out.serialize_map(Some(self.1.len()))?;
        for (at, field) in self.1.iter().enumerate() {
            object.serialize_entry(field.name, &decode(self.0, at, field.kind).map_err(S::Error::custom)?)?;
        }
        object.end()
    }
}

pub(super) fn to_json(result: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(result).map_err(|error| sqlx::Error::Decode(error.into()))?)
}

/// The result of `get`, `create` and `update`.
pub(super) fn single(row: &PgRow, fields: &[Field]) -> Result<String> {
    #[derive(Serialize)]
    struct Single<'a> {
        row: Record<'a>,
    }
    to_json(&Single { row: Record(row, fields) })
}
