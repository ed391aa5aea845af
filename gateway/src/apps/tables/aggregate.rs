//! `aggregate`: counts, sums, averages and extremes, in all or by group.

use serde::Serialize;
use sqlx::PgExecutor;

use super::filter::Filter;
use super::limits;
use super::rows::{self, Field, Record, output};
use super::statement::{GUARD, Statement, Target};
use crate::apps::arguments::Part;
use crate::apps::model::{Column, ID, Table, quote};
use crate::apps::refusal::{Refusal, Result, explain};
use crate::apps::value::Type;

const FUNCTIONS: [&str; 6] = ["count", "countDistinct", "sum", "avg", "min", "max"];
const MAX_NAME_CHARS: usize = 64;

struct Aggregation<'t> {
    filter: Filter<'t>,
    keys: Vec<&'t Column>,
    metrics: Vec<Metric<'t>>,
}

struct Metric<'t> {
    name: String,
    column: Option<&'t Column>,
    sql: String,
    kind: Type,
}

#[derive(Serialize)]
struct Groups<'a> {
    groups: Vec<Record<'a>>,
    #[serde(flatten)]
    overall: Option<Record<'a>>,
}

pub(super) async fn run(db: impl PgExecutor<'_>, target: Target<'_>, aggregation: Part) -> Result<String> {
    let aggregation = Aggregation::parse(target.table, aggregation)?;
    let metrics = aggregation.metrics.iter().map(|metric| Field { name: &metric.name, kind: metric.kind });
    let fields: Vec<_> = aggregation.keys.iter().copied().map(Field::from).chain(metrics).collect();
    let mut statement = target.statement();
    let sql = aggregation.sql(target, &fields, &mut statement);
    let found = statement.fetch(db, sql).await.map_err(explain)?;
    if found.len() > limits::GROUPS {
        let problem = format!("makes more than {} groups. Add a condition, or group by less", limits::GROUPS);
        return Err(Refusal::invalid("aggregation.groupBy", problem).into());
    }
    let groups: Vec<_> = found.iter().map(|row| Record(row, &fields)).collect();
    rows::to_json(&Groups { overall: groups.first().filter(|_| aggregation.keys.is_empty()).copied(), groups })
}

impl<'t> Aggregation<'t> {
    fn parse(table: &'t Table, part: Part) -> std::result::Result<Self, Refusal> {
        let mut aggregation = part.object(&["where", "groupBy", "metrics"])?;
        let filter = Filter::parse(table, &mut aggregation)?;
        let mut keys: Vec<&Column> = Vec::new();
        for name in aggregation.items("groupBy", limits::GROUP_BY)? {
            let column = name.ordered_column(table)?;
            if keys.iter().all(|key| key.name != column.name) {
                keys.push(column);
            }
        }
        let mut given = aggregation.required("metrics")?;
        let metrics = given.members(limits::METRICS)?.into_iter().map(|(name, definition)| {
            let part = given.child(&name, definition);
            let is_taken = name == "groups" || keys.iter().any(|key| key.name == name);
            if is_taken || !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
                let problem =
                    format!("needs a name of 1 to {MAX_NAME_CHARS} characters, not groups or a groupBy column");
                return Err(part.refuse(problem));
            }
            Metric::parse(table, name, part)
        });
        Ok(Self { metrics: metrics.collect::<std::result::Result<_, _>>()?, filter, keys })
    }

    fn sql(&self, target: Target, fields: &[Field], statement: &mut Statement) -> String {
        let keys: Vec<_> = self.keys.iter().map(|key| format!("t.{}", quote(&key.name))).collect();
        let computed: Vec<_> = keys.iter().chain(self.metrics.iter().map(|metric| &metric.sql)).cloned().collect();
        let names: Vec<_> = (0..fields.len()).map(|at| format!("c{at}")).collect();
        let shown: Vec<_> =
            names.iter().zip(fields).map(|(name, field)| format!("{name}{}", output(field.kind))).collect();
        let mut source = format!("{} t WHERE {}", target.relation(), self.filter.sql(target.table, statement));
        let mut order = String::new();
        if !keys.is_empty() {
            let list = keys.join(", ");
            // Asked for sorted rows, PostgreSQL reads the index alone. Left to itself it hashes the table, which is slower.
            if self.has_an_index(target.table) {
                source = format!("(SELECT * FROM {source} ORDER BY {list}) t");
            }
            source += &format!(" GROUP BY {list} ORDER BY {list} LIMIT {}", limits::GROUPS + 1);
            order = format!(" ORDER BY g.{}", names[..keys.len()].join(", g."));
        }
        // The guard stands outside, where the groups pass it and not every row.
        let [shown, computed, names] = [shown, computed, names].map(|list| list.join(", "));
        format!("SELECT {shown} FROM (SELECT {computed} FROM {source}) g ({names}) WHERE {GUARD}{order}")
    }

    /// Whether an index has the rows in the order of their groups, with every column that this reads.
    fn has_an_index(&self, table: &Table) -> bool {
        table.indexes.iter().filter(|index| index.predicate.is_none()).any(|index| {
            let indexed: Vec<_> = table.inner_keys(index).collect();
            let leads = self.keys.iter().enumerate().all(|(at, column)| {
                indexed
                    .get(at)
                    .is_some_and(|key| key.sql == quote(&column.name) && key.descending == indexed[0].descending)
            });
            let holds = |column: &Column| {
                column.name == ID
                    || indexed.iter().any(|key| key.sql == quote(&column.name))
                    || table.amounts().any(|amount| amount.name == column.name)
            };
            leads && self.filter.columns().chain(self.metrics.iter().filter_map(|metric| metric.column)).all(holds)
        })
    }
}

impl<'t> Metric<'t> {
    fn parse(table: &'t Table, name: String, part: Part) -> std::result::Result<Self, Refusal> {
        let needs_one = part.refuse(format!("must have exactly one of {}", FUNCTIONS.join(", ")));
        let mut definition = part.object(&FUNCTIONS)?;
        let given: Vec<_> = FUNCTIONS.into_iter().filter_map(|name| Some((name, definition.optional(name)?))).collect();
        let [(function, argument)] = &given[..] else { return Err(needs_one) };
        if *function == "count" {
            let count = Self { name, column: None, sql: "count(*)".to_owned(), kind: Type::Integer };
            return if argument.value == true { Ok(count) } else { Err(argument.refuse("must be true")) };
        }
        let column = argument.column(table)?;
        let values = format!("t.{}", quote(&column.name));
        let (sql, kind) = match (*function, column.kind) {
            ("countDistinct", _) => (format!("count(DISTINCT {values})"), Type::Integer),
            ("sum", Type::Real) => (format!("sum({values})"), Type::Real),
            ("sum", Type::Integer | Type::Numeric) => (format!("sum({values})"), Type::Numeric),
            ("avg", kind) if kind.is_number() => (format!("avg({values})::float8"), Type::Real),
            ("min", Type::Boolean) => (format!("bool_and({values})"), Type::Boolean),
            ("max", Type::Boolean) => (format!("bool_or({values})"), Type::Boolean),
            ("min" | "max", kind) if kind != Type::Json => (format!("{function}({values})"), kind),
            (_, kind) => {
                return Err(argument.refuse(format!("does not apply to the {} column {}", kind.name(), column.name)));
            }
        };
        Ok(Self { name, column: Some(column), sql, kind })
    }
}
