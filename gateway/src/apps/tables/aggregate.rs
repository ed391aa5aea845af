//! `aggregate`: counts, sums, averages and extremes, in all or by group.

use serde::Serialize;
use sqlx::PgExecutor;

use super::filter::Filter;
use super::limits;
use super::rows::{self, Field, Record, output};
use super::statement::{GUARD, Target};
use crate::apps::arguments::Part;
use crate::apps::model::{Table, quote};
use crate::apps::refusal::{Refusal, Result, explain};
use crate::apps::value::Type;

const FUNCTIONS: [&str; 6] = ["count", "countDistinct", "sum", "avg", "min", "max"];
const MAX_NAME_CHARS: usize = 64;

#[derive(Serialize)]
struct Groups<'a> {
    groups: Vec<Record<'a>>,
    #[serde(flatten)]
    overall: Option<Record<'a>>,
}

pub(super) async fn run(db: impl PgExecutor<'_>, target: Target<'_>, aggregation: Part) -> Result<String> {
    let table = target.table;
    let mut aggregation = aggregation.object(&["where", "groupBy", "metrics"])?;
    let filter = Filter::parse(table, &mut aggregation)?;
    let mut fields: Vec<Field> = Vec::new();
    for name in aggregation.items("groupBy", limits::GROUP_BY)? {
        let column = name.ordered_column(table)?;
        if fields.iter().all(|field| field.name != column.name) {
            fields.push(column.into());
        }
    }
    let keys: Vec<_> = fields.iter().map(|field| format!("t.{}", quote(field.name))).collect();
    let mut select: Vec<_> = keys.iter().zip(&fields).map(|(key, field)| key.clone() + output(field.kind)).collect();

    let mut given = aggregation.required("metrics")?;
    let metrics = given.members(limits::METRICS)?;
    for (name, definition) in &metrics {
        let part = given.child(name, definition.clone());
        let is_taken = name == "groups" || fields.iter().any(|field| field.name == name);
        if is_taken || !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
            let problem = format!("needs a name of 1 to {MAX_NAME_CHARS} characters, not groups or a groupBy column");
            return Err(part.refuse(problem).into());
        }
        let (sql, kind) = metric(table, part)?;
        select.push(sql + output(kind));
        fields.push(Field { name, kind });
    }

    let mut statement = target.statement();
    let rows = filter.sql(table, &mut statement);
    let mut sql = format!("SELECT {} FROM {} t WHERE {GUARD} AND {rows}", select.join(", "), target.relation());
    if !keys.is_empty() {
        sql += &format!(" GROUP BY {0} ORDER BY {0} LIMIT {1}", keys.join(", "), limits::GROUPS + 1);
    }
    let found = statement.fetch(db, sql).await.map_err(explain)?;
    if found.len() > limits::GROUPS {
        let problem = format!("makes more than {} groups. Add a condition, or group by less", limits::GROUPS);
        return Err(Refusal::invalid("aggregation.groupBy", problem).into());
    }
    let groups: Vec<_> = found.iter().map(|row| Record(row, &fields)).collect();
    rows::to_json(&Groups { overall: groups.first().filter(|_| keys.is_empty()).copied(), groups })
}

/// A metric's SQL, and the type of its value.
fn metric(table: &Table, part: Part) -> std::result::Result<(String, Type), Refusal> {
    let needs_one = part.refuse(format!("must have exactly one of {}", FUNCTIONS.join(", ")));
    let mut definition = part.object(&FUNCTIONS)?;
    let given: Vec<_> = FUNCTIONS.into_iter().filter_map(|name| Some((name, definition.optional(name)?))).collect();
    let [(function, argument)] = &given[..] else { return Err(needs_one) };
    if *function == "count" {
        let count = ("count(*)".to_owned(), Type::Integer);
        return if argument.value == true { Ok(count) } else { Err(argument.refuse("must be true")) };
    }
    let column = argument.column(table)?;
    let name = format!("t.{}", quote(&column.name));
    Ok(match (*function, column.kind) {
        ("countDistinct", _) => (format!("count(DISTINCT {name})"), Type::Integer),
        ("sum", Type::Real) => (format!("sum({name})"), Type::Real),
        ("sum", Type::Integer | Type::Numeric) => (format!("sum({name})"), Type::Numeric),
        ("avg", kind) if kind.is_number() => (format!("avg({name})::float8"), Type::Real),
        ("min", Type::Boolean) => (format!("bool_and({name})"), Type::Boolean),
        ("max", Type::Boolean) => (format!("bool_or({name})"), Type::Boolean),
        ("min" | "max", kind) if kind != Type::Json => (format!("{function}({name})"), kind),
        (_, kind) => {
            return Err(argument.refuse(format!("does not apply to the {} column {}", kind.name(), column.name)));
        }
    })
}
