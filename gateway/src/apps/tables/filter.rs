//! `where`: conditions on the table known as `t`.

use serde::Serialize;

use super::limits;
use super::statement::{Statement, visible};
use crate::apps::arguments::{Object, Part};
use crate::apps::model::{Column, Table, quote};
use crate::apps::refusal::Refusal;
use crate::apps::value::{Cell, Type};

#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Operator {
    Eq,
    Neq,
    Lt,
    Lte,
    Gt,
    Gte,
    In,
    Contains,
    StartsWith,
}

pub const OPERATORS: [(&str, Operator); 9] = [
    ("eq", Operator::Eq),
    ("neq", Operator::Neq),
    ("lt", Operator::Lt),
    ("lte", Operator::Lte),
    ("gt", Operator::Gt),
    ("gte", Operator::Gte),
    ("in", Operator::In),
    ("contains", Operator::Contains),
    ("starts-with", Operator::StartsWith),
];

pub(super) struct Filter<'t>(Vec<Condition<'t>>);

struct Condition<'t> {
    column: &'t Column,
    operator: Operator,
    /// Exactly one, unless the operator is `in`.
    values: Vec<Cell>,
}

impl<'t> Filter<'t> {
    pub fn parse(table: &'t Table, parent: &mut Object) -> Result<Self, Refusal> {
        let conditions = parent.items("where", limits::WHERE)?.into_iter().map(|part| Condition::parse(table, part));
        conditions.collect::<Result<_, _>>().map(Self)
    }

    /// The rows that the caller sees and that meet every condition.
    pub fn sql(&self, table: &Table, statement: &mut Statement) -> String {
        self.0.iter().fold(visible(table, "t"), |sql, condition| sql + " AND " + &condition.sql(statement))
    }

    pub fn columns(&self) -> impl Iterator<Item = &'t Column> {
        self.0.iter().map(|condition| condition.column)
    }

    /// Equal for filters that mean the same, however their values were spelled.
    pub fn identity(&self) -> impl Serialize {
        self.0.iter().map(|it| (&it.column.name, it.operator, &it.values)).collect::<Vec<_>>()
    }
}

impl<'t> Condition<'t> {
    fn parse(table: &'t Table, part: Part) -> Result<Self, Refusal> {
        let mut condition = part.object(&["field", "operator", "value"])?;
        let column = condition.required("field")?.column(table)?;
        let named = condition.required("operator")?;
        let operator = named.one_of(&OPERATORS)?;
        let value = condition.nullable("value")?;
        let applies = match operator {
            Operator::Eq | Operator::Neq | Operator::In => true,
            Operator::Contains | Operator::StartsWith => column.kind == Type::Text,
            _ => column.kind != Type::Json,
        };
        if !applies {
            return Err(named.refuse(format!("does not apply to the {} column {}", column.kind.name(), column.name)));
        }
        let values = match operator {
            Operator::In => value.items(limits::IN)?.iter().map(|it| it.cell(column.kind)).collect::<Result<_, _>>()?,
            Operator::Eq | Operator::Neq => vec![value.cell(column.kind)?],
            _ if value.value.is_null() => return Err(value.refuse("can be null only with eq, neq and in")),
            _ => vec![value.cell(column.kind)?],
        };
        Ok(Self { column, operator, values })
    }

    fn sql(&self, statement: &mut Statement) -> String {
        let (column, kind) = (format!("t.{}", quote(&self.column.name)), self.column.kind);
        let sign = match (self.operator, &self.values[..]) {
            (Operator::In, values) => {
                let listed: Vec<_> = values.iter().filter(|it| **it != Cell::Null).map(Cell::to_string).collect();
                let or_null = if listed.len() < values.len() { format!(" OR {column} IS NULL") } else { String::new() };
                return format!("({column} = ANY({}::{}[]){or_null})", statement.bind(listed), kind.sql());
            }
            (Operator::Contains | Operator::StartsWith, values) => {
                let text = values[0].to_string().replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_");
                let before = if self.operator == Operator::Contains { "%" } else { "" };
                let pattern = statement.bind(format!("{before}{text}%"));
                // The column's own collation is far quicker, but knows the cases of ASCII letters only.
                return if text.is_ascii() {
                    format!("{column} ILIKE {pattern}")
                } else {
                    format!(r#"normalize({column}) COLLATE "und-x-icu" ILIKE normalize({pattern})"#)
                };
            }
            (Operator::Eq, [Cell::Null]) => return column + " IS NULL",
            (Operator::Neq, [Cell::Null]) => return column + " IS NOT NULL",
            (Operator::Eq, _) => "=",
            (Operator::Neq, _) => "IS DISTINCT FROM",
            (Operator::Lt, _) => "<",
            (Operator::Lte, _) => "<=",
            (Operator::Gt, _) => ">",
            (Operator::Gte, _) => ">=",
        };
        format!("{column} {sign} {}", statement.cell(kind, &self.values[0]))
    }
}
