//! Asks a table's constraints about a change without making it, so that nobody approves what would fail. The real
//! constraints still decide any race. In this SQL `t` is the row as it is and `_new` the row as it would be.

use super::change::Change;
use super::statement::{PERSON, Statement, visible};
use crate::apps::model::{Column, ID, Operation, Rule, RuleKind, Table, quote};
use crate::apps::refusal::Refusal;
use crate::apps::value::Type;

pub(super) enum Obstacle<'a> {
    /// The new row would break a rule of its own table.
    Rule(&'a Rule),
    /// A row of `table` refers, by its column `from`, to the column `to` of the row that would change.
    Referrer { table: &'a Table, from: &'a str, to: &'a str },
}

/// Everything that could stand in this change's way.
pub(super) fn of<'a>(change: &Change<'a>) -> Vec<Obstacle<'a>> {
    let (app, own) = (change.target.app, change.target.table);
    let is_set = |column: &String| change.value(column).is_some();
    let rules =
        own.rules.iter().filter(|rule| change.operation == Operation::Create || rule.columns.iter().any(is_set));
    let mut obstacles: Vec<_> = rules.map(Obstacle::Rule).collect();
    for table in app.tables.iter().filter(|_| change.operation != Operation::Create) {
        for rule in &table.rules {
            if let RuleKind::Reference { table: name, column: to } = &rule.kind
                && *name == own.name
                && (change.operation == Operation::Delete || is_set(to))
            {
                obstacles.push(Obstacle::Referrer { table, from: &rule.columns[0], to });
            }
        }
    }
    obstacles
}

/// SQL for the position of the first obstacle that does stand in the way, or null.
pub(super) fn first(change: &Change, obstacles: &[Obstacle], statement: &mut Statement) -> String {
    if obstacles.is_empty() {
        return "NULL::int4".to_owned();
    }
    let cases: String =
        obstacles.iter().enumerate().map(|(at, it)| format!(" WHEN {} THEN {at}", it.sql(change))).collect();
    let new_row = change.target.table.columns.iter().map(|column| {
        let collation = if column.kind == Type::Text { r#" COLLATE "C""# } else { "" };
        format!("{}{collation} AS {}", new_value(change, column, statement), quote(&column.name))
    });
    format!("(SELECT CASE{cases} END FROM (SELECT {}) _new)", new_row.collect::<Vec<_>>().join(", "))
}

fn new_value(change: &Change, column: &Column, statement: &mut Statement) -> String {
    match change.value(&column.name) {
        Some(cell) => statement.cell(column.kind, cell),
        None if change.operation != Operation::Create => format!("t.{}", quote(&column.name)),
        None if change.target.table.owner.as_ref() == Some(&column.name) => PERSON.to_owned(),
        None => column.default_sql(),
    }
}

impl Obstacle<'_> {
    fn sql(&self, change: &Change) -> String {
        let (app, own) = (change.target.app, change.target.table);
        let if_changed = |column: &str| match change.operation {
            Operation::Update => format!("_new.{0} IS DISTINCT FROM t.{0} AND ", quote(column)),
            _ => String::new(),
        };
        match self {
            Self::Rule(Rule { kind: RuleKind::Check { condition, .. }, .. }) => format!("NOT ({condition})"),
            Self::Rule(Rule { kind: RuleKind::Unique { keys, predicate }, .. }) => {
                // A bare column name is the new row's in the inner SELECT, and the other row's outside it.
                let wanted: Vec<_> = keys.iter().enumerate().map(|(at, key)| format!("{key} AS _{at}")).collect();
                let same: String = keys.iter().enumerate().map(|(at, key)| format!(" AND {key} = _{at}")).collect();
                let applies = predicate.as_deref().unwrap_or("true");
                format!(
                    "EXISTS (SELECT FROM (SELECT {} WHERE {applies}) _wanted, {} _other
                             WHERE {applies}{same} AND _other.id IS DISTINCT FROM _new.id)",
                    wanted.join(", "),
                    change.target.relation(),
                )
            }
            Self::Rule(Rule { kind: RuleKind::Reference { table, column }, columns, .. }) => format!(
                "{}_new.{from} IS NOT NULL AND NOT EXISTS (SELECT FROM {} _other WHERE _other.{} = _new.{from} AND {})",
                if_changed(&columns[0]),
                app.relation(table),
                quote(column),
                visible(app.table(table).expect("the package parser resolves references"), "_other"),
                from = quote(&columns[0]),
            ),
            Self::Referrer { table, from, to } => format!(
                "{}EXISTS (SELECT FROM {} _other WHERE _other.{} = t.{} AND {}{})",
                if_changed(to),
                app.relation(&table.name),
                quote(from),
                quote(to),
                // Anyone's row can hold a shared row, but only its owner's rows can refer to an owned one.
                if own.owner.is_some() { visible(table, "_other") } else { "true".to_owned() },
                if table.name == own.name { " AND _other.id <> t.id" } else { "" },
            ),
        }
    }

    pub fn refusal(&self, change: &Change) -> Refusal {
        match self {
            Self::Rule(rule) => {
                let field = rule.columns.iter().find(|column| change.value(column).is_some()).or(rule.columns.first());
                Refusal::invalid(field.map_or("values", String::as_str), rule.demand(change.target.table))
            }
            Self::Referrer { table, to, .. } => {
                let field = if change.operation == Operation::Delete { ID } else { to };
                Refusal::invalid(field, format!("is still referred to from {}, so it must stay", table.name))
            }
        }
    }
}
