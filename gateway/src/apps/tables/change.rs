//! `create`, `update` and `delete`. Checking a change is one statement that writes nothing, and making it is one more.

use std::collections::HashMap;

use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};
use sqlx::postgres::PgRow;
use sqlx::{PgExecutor, Row};

use super::rows::{self, decode, select_list, whole_row};
use super::statement::{GUARD, PERSON, Statement, Target, visible};
use super::{limits, obstacles};
use crate::apps::arguments::{Object, Part, declared};
use crate::apps::effect::{Effect, ValueChange};
use crate::apps::idempotency::Key;
use crate::apps::model::{Column, Fallback, ID, Operation, Table, VERSION, quote};
use crate::apps::refusal::{Refusal, Result, explain};
use crate::apps::value::Cell;

/// A B-tree entry has 2,704 bytes, and needs some for the owner, the id and the amounts.
const MAX_INDEXED_BYTES: usize = 2500;
const DELETED: &str = r#"{"deleted":1}"#;

pub(in crate::apps) struct Change<'a> {
    pub(super) target: Target<'a>,
    pub(super) operation: Operation,
    pub(super) values: Vec<(&'a Column, Cell)>,
    /// The row to change. A new row has one only when an action's trial run has drawn it already.
    pub id: Option<i64>,
    expected_version: i64,
}

pub(in crate::apps) enum Checked {
    /// The key has made this change before. Holds what `Change::recall` turns into the first result.
    Made(String),
    Possible(Effect),
}

/// The id of the row that changed, and the result as JSON.
pub(in crate::apps) struct Made {
    pub id: i64,
    pub result: String,
}

impl<'a> Change<'a> {
    pub fn parse(target: Target<'a>, operation: Operation, arguments: Map<String, Value>) -> Result<Self> {
        let mut arguments = Object::root(arguments, operation.arguments())?;
        let mut change = Self { target, operation, values: Vec::new(), id: None, expected_version: 0 };
        if operation == Operation::Create {
            change.values = values(target.table, arguments.required("values")?)?;
            let needed = |column: &&Column| column.is_required() && target.table.is_settable(column);
            if let Some(column) = target.table.columns.iter().filter(needed).find(|it| change.value(&it.name).is_none())
            {
                return Err(Refusal::invalid(&column.name, "is required").into());
            }
            return Ok(change);
        }
        change.id = Some(arguments.required("id")?.integer(i64::MIN..=i64::MAX)?);
        change.expected_version = arguments.required("expectedVersion")?.integer(1..=i64::MAX)?;
        if operation == Operation::Update {
            change.values = values(target.table, arguments.required("changes")?)?;
        }
        Ok(change)
    }

    pub(super) fn value(&self, column: &str) -> Option<&Cell> {
        self.values.iter().find(|(it, _)| it.name == column).map(|(_, cell)| cell)
    }

    /// Finds out whether the change can be made, and what it would do. It takes no lock and draws no id.
    pub async fn check(&self, db: impl PgExecutor<'_>, key: Option<&Key>) -> Result<Checked> {
        let Target { app, table, .. } = self.target;
        let mut statement = self.target.statement();
        let obstacles = obstacles::of(self);
        let mut select = vec!["NULL::bytea, NULL::text".to_owned(), obstacles::first(self, &obstacles, &mut statement)];
        let mut from = "(SELECT) _once".to_owned();
        if let Some(key) = key {
            select[0] = "_made.digest, _made.result".to_owned();
            let (app, key) = (statement.bind(&app.id), statement.bind(&key.text));
            from += &format!(" LEFT JOIN app_changes _made ON (person_id, app_id, key) = ({PERSON}, {app}, {key})");
        }
        let existing = self.id.filter(|_| self.operation != Operation::Create);
        if let Some(id) = existing {
            select.push(select_list(&whole_row(&table.columns)));
            let (relation, id) = (self.target.relation(), statement.bind(id));
            from += &format!(" LEFT JOIN {relation} t ON t.id = {id} AND {}", visible(table, "t"));
        }
        let sql = format!("SELECT {} FROM {from} WHERE {GUARD}", select.join(", "));
        let row = statement.fetch(db, sql).await.map_err(explain)?.pop().ok_or(sqlx::Error::RowNotFound)?;

        if let (Some(key), Some(digest)) = (key, row.try_get(0)?) {
            key.expect(digest)?;
            return Ok(Checked::Made(row.try_get(1)?));
        }
        if let Some(id) = existing {
            let expected = self.expected_version;
            match row.try_get(row.len() - 1)? {
                None => return Err(Refusal::RecordNotFound { table: table.name.clone(), id }.into()),
                Some(current) if current != expected => return Err(Refusal::Conflict { id, expected, current }.into()),
                Some(_) => {}
            }
        }
        match row.try_get::<Option<i32>, _>(2)? {
            Some(at) => Err(obstacles[at as usize].refusal(self).into()),
            None => Ok(Checked::Possible(self.effect(existing, &row, 3)?)),
        }
    }

    /// The row as it is now starts at column `offset` of `row`.
    fn effect(&self, id: Option<i64>, row: &PgRow, offset: usize) -> sqlx::Result<Effect> {
        let table = self.target.table;
        let mut values = Vec::new();
        for (at, column) in table.columns.iter().enumerate().filter(|(_, column)| table.is_settable(column)) {
            let after = match (self.operation, self.value(&column.name), &column.default) {
                (_, Some(cell), _) | (Operation::Create, None, Some(Fallback::Value(cell))) => json!(cell),
                (Operation::Delete, ..) => Value::Null,
                _ => continue,
            };
            let before = if id.is_some() { json!(decode(row, offset + at, column.kind)?) } else { Value::Null };
            values.push(ValueChange { column: column.name.clone(), before, after });
        }
        let (app, shared) = (self.target.app.id.clone(), table.owner.is_none());
        Ok(Effect { app, table: table.name.clone(), operation: self.operation, id, shared, values })
    }

    /// Makes the change and uses up its key, both or neither. `None` says that another call got in between since
    /// the check; a second check tells how.
    pub async fn make(&self, db: impl PgExecutor<'_>, key: Option<&Key>) -> Result<Option<Made>> {
        let Target { app, table, .. } = self.target;
        let mut statement = self.target.statement();
        let (mut gate, mut remember) = (GUARD.to_owned(), String::new());
        if let Some(key) = key {
            gate += &format!(" AND (SELECT pg_try_advisory_xact_lock({}))", statement.bind(key.lock));
            let entry = [statement.bind(&app.id), statement.bind(&key.text), statement.bind(key.digest)].join(", ");
            let result = if self.operation == Operation::Delete { "''" } else { "to_json(_row)::text" };
            remember = format!(
                ", _key AS (INSERT INTO app_changes (person_id, app_id, key, digest, result)
                            SELECT {PERSON}, {entry}, {result} FROM _row)"
            );
        }
        let fields = whole_row(&table.columns);
        let write = self.write(&gate, &mut statement);
        let sql =
            format!("WITH _row AS ({write} RETURNING *){remember} SELECT {}, t.id FROM _row t", select_list(&fields));
        match statement.fetch(db, sql).await.map(|mut rows| rows.pop()) {
            Ok(Some(row)) => {
                let result =
                    if self.operation == Operation::Delete { DELETED.to_owned() } else { rows::single(&row, &fields)? };
                Ok(Some(Made { id: row.try_get(fields.len())?, result }))
            }
            Ok(None) => Ok(None),
            Err(sqlx::Error::Database(error)) if error.code().is_some_and(|code| code.starts_with("23")) => Ok(None),
            Err(error) => Err(explain(error)),
        }
    }

    fn write(&self, gate: &str, statement: &mut Statement) -> String {
        let (relation, table) = (self.target.relation(), self.target.table);
        let set = self.values.iter().map(|(column, cell)| (quote(&column.name), statement.cell(column.kind, cell)));
        let mut set: Vec<_> = set.collect();
        let id = self.id.map(|id| statement.bind(id));
        let (Operation::Update | Operation::Delete, Some(id)) = (self.operation, &id) else {
            set.extend(table.owner.as_ref().map(|owner| (quote(owner), PERSON.to_owned())));
            set.extend(id.map(|id| (ID.to_owned(), id)));
            let (columns, values): (Vec<_>, Vec<_>) = set.into_iter().unzip();
            return format!(
                "INSERT INTO {relation} ({}) SELECT {} WHERE {gate}",
                columns.join(", "),
                values.join(", ")
            );
        };
        let version = statement.bind(self.expected_version);
        let row = format!("WHERE {gate} AND {} AND t.id = {id} AND t.{VERSION} = {version}", visible(table, "t"));
        if self.operation == Operation::Delete {
            return format!("DELETE FROM {relation} t {row}");
        }
        let set: String = set.iter().map(|(column, value)| format!("{column} = {value}, ")).collect();
        format!("UPDATE {relation} t SET {set}{VERSION} = t.{VERSION} + 1 {row}")
    }

    /// The first result, from the row as `make` remembered it.
    pub async fn recall(&self, db: impl PgExecutor<'_>, remembered: &str) -> Result<String> {
        if self.operation == Operation::Delete {
            return Ok(DELETED.to_owned());
        }
        // An upgrade may have added columns since.
        let had: HashMap<&str, IgnoredAny> =
            serde_json::from_str(remembered).map_err(|it| sqlx::Error::Decode(it.into()))?;
        let mut fields = whole_row(&self.target.table.columns);
        fields.retain(|field| had.contains_key(field.name));
        let mut statement = self.target.statement();
        let sql = format!(
            "SELECT {} FROM json_populate_record(NULL::{}, {}::json) t WHERE {GUARD}",
            select_list(&fields),
            self.target.relation(),
            statement.bind(remembered),
        );
        rows::single(&statement.fetch(db, sql).await.map_err(explain)?.pop().ok_or(sqlx::Error::RowNotFound)?, &fields)
    }
}

/// The values in the table's order of columns, so that their order in the call does not make a new statement.
fn values(table: &Table, mut part: Part) -> std::result::Result<Vec<(&Column, Cell)>, Refusal> {
    let given = part.members(limits::VALUES)?;
    for name in given.keys() {
        if name == VERSION || !table.is_settable(declared(table, name)?) {
            let problem = "is set by Sasha. Leave it out".to_owned();
            return Err(Refusal::FieldUndeclared { field: name.clone(), problem });
        }
    }
    let cells = table.columns.iter().filter_map(|column| Some((column, given.get(&column.name)?)));
    let cells = cells
        .map(|(column, value)| match Cell::from_json(column.kind, value) {
            Ok(Cell::Null) if !column.nullable => Err(Refusal::invalid(&column.name, "cannot be null")),
            Ok(cell) => Ok((column, cell)),
            Err(misfit) => Err(Refusal::invalid(&column.name, misfit)),
        })
        .collect::<std::result::Result<Vec<_>, _>>()?;
    check_index_sizes(table, &cells).map(|()| cells)
}

/// PostgreSQL would refuse these only when the row is written, which is after the person was asked.
fn check_index_sizes(table: &Table, cells: &[(&Column, Cell)]) -> std::result::Result<(), Refusal> {
    let size = |cell: &Cell| match cell {
        Cell::Text(text) => text.len(),
        Cell::Json(value) => value.to_string().len(),
        _ => 0,
    };
    if cells.iter().map(|(_, cell)| size(cell)).sum::<usize>() <= MAX_INDEXED_BYTES {
        return Ok(());
    }
    for keys in table.indexed_keys() {
        let mut bytes = 0;
        for (column, cell) in
            cells.iter().filter(|(column, _)| keys.iter().any(|key| key.contains(&quote(&column.name))))
        {
            bytes += size(cell);
            if bytes > MAX_INDEXED_BYTES {
                let problem = format!("is too long for its index, which takes {MAX_INDEXED_BYTES} bytes of a row");
                return Err(Refusal::invalid(&column.name, problem));
            }
        }
    }
    Ok(())
}
