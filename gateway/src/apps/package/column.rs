//! A column's name, type and default, in PostgreSQL's or SQLite's spelling.

use sqlparser::ast::{ColumnDef, ColumnOption, DataType, Expr, UnaryOperator, Value};

use super::Flaw;
use super::expression::call;
use super::schema::flaw;
use crate::apps::model::{Column, Fallback, ID, Rule, RuleKind, quote};
use crate::apps::value::{Cell, Type};

const SYSTEM_COLUMNS: [&str; 6] = ["cmax", "cmin", "ctid", "tableoid", "xmax", "xmin"];

/// The column, and the rule that its declared size stands for, as in `varchar(80)`.
pub(super) fn parse(definition: &ColumnDef) -> Result<(Column, Option<Rule>), Flaw> {
    let line = definition.name.span.start.line;
    let name = if definition.name.value.eq_ignore_ascii_case(ID) { ID } else { &definition.name.value }.to_owned();
    let is_plain = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-');
    if !is_plain || name.len() > 63 || SYSTEM_COLUMNS.contains(&name.as_str()) {
        let remedy =
            "Start with a letter, use up to 63 ASCII letters, digits, _ and -, and avoid PostgreSQL's own names";
        return Err(flaw(line, format!("{name:?} cannot be a column's name"), remedy));
    }
    let (kind, size) = declared_type(&definition.data_type, line)?;
    let mut column = Column { name, kind, nullable: true, default: None, line };
    for option in &definition.options {
        match &option.option {
            ColumnOption::NotNull => column.nullable = false,
            ColumnOption::Default(_) if column.name == ID => {
                return Err(flaw(line, "id has a DEFAULT, but Sasha numbers the rows", "Remove the DEFAULT"));
            }
            ColumnOption::Default(expr) => column.default = default(&column, expr)?,
            _ => {}
        }
    }
    let rule = size_rule(&column, &size);
    Ok((column, rule))
}

/// The type, and the numbers in brackets after it.
pub(super) fn declared_type(declared: &DataType, line: u64) -> Result<(Type, Vec<u16>), Flaw> {
    let text = declared.to_string().to_ascii_lowercase();
    let (name, size) = text.split_once('(').unwrap_or((&text, ""));
    let kind = match name.trim() {
        _ if text.contains('[') => None,
        "integer" | "int" | "bigint" | "smallint" | "tinyint" | "int2" | "int4" | "int8" | "serial" | "bigserial" => {
            Some(Type::Integer)
        }
        "real" | "float" | "float4" | "float8" | "double" | "double precision" => Some(Type::Real),
        "numeric" | "decimal" => Some(Type::Numeric),
        "text" | "varchar" | "character varying" | "char" | "character" | "nvarchar" => Some(Type::Text),
        "boolean" | "bool" => Some(Type::Boolean),
        "date" => Some(Type::Date),
        "timestamp" | "timestamptz" | "datetime" | "timestamp with time zone" | "timestamp without time zone" => {
            Some(Type::Timestamp)
        }
        "json" | "jsonb" => Some(Type::Json),
        _ => None,
    };
    let remedy = "Use integer, real, numeric, text, boolean, date, timestamp or json";
    let problem =
        || if text.is_empty() { "a column has no type".into() } else { format!("{text} is not a column type") };
    let kind = kind.ok_or_else(|| flaw(line, problem(), remedy))?;
    Ok((kind, size.split([',', ')']).map_while(|number| number.trim().parse().ok()).collect()))
}

/// PostgreSQL would round a value to fit `numeric(p, s)`, and so store another one than the person approved.
fn size_rule(column: &Column, size: &[u16]) -> Option<Rule> {
    let name = quote(&column.name);
    let (condition, meaning) = match (column.kind, size) {
        (Type::Text, [length]) => {
            (format!("char_length({name}) <= {length}"), format!("have at most {length} characters"))
        }
        (Type::Numeric, [precision, scale @ ..]) => {
            let scale = scale.first().copied().unwrap_or(0);
            let whole = precision.saturating_sub(scale);
            (
                format!("{name} = round({name}, {scale}) AND abs({name}) < 1e{whole}"),
                format!("have at most {whole} digits before the point and {scale} after it"),
            )
        }
        _ => return None,
    };
    Some(Rule { kind: RuleKind::Check { condition, meaning }, columns: vec![column.name.clone()], line: column.line })
}

fn default(column: &Column, expr: &Expr) -> Result<Option<Fallback>, Flaw> {
    let refuse = |problem: String| {
        let remedy = "Use a constant of the column's type, CURRENT_DATE or CURRENT_TIMESTAMP";
        flaw(column.line, format!("the DEFAULT of {} {problem}", column.name), remedy)
    };
    let text = match expr {
        Expr::Nested(inner) | Expr::Cast { expr: inner, .. } => return default(column, inner),
        Expr::TypedString(typed) => return default(column, &Expr::Value(typed.value.clone())),
        Expr::Function(function) => {
            let clock = call(function).and_then(|(name, arguments)| clock(column.kind, &name, &arguments));
            return clock.map(|sql| Some(Fallback::Clock(sql))).ok_or_else(|| refuse(format!("cannot be {function}")));
        }
        Expr::UnaryOp { op: UnaryOperator::Minus, expr: inner } if matches!(**inner, Expr::Value(_)) => {
            expr.to_string()
        }
        Expr::Value(literal) => match (&literal.value, column.kind) {
            (Value::Null, _) => return Ok(None),
            (Value::Number(number, _), Type::Boolean) if number == "0" || number == "1" => (number == "1").to_string(),
            (Value::Boolean(flag), Type::Integer) => u8::from(*flag).to_string(),
            (value, _) => value.clone().into_string().unwrap_or_else(|| value.to_string()),
        },
        _ => return Err(refuse("is not a constant".to_owned())),
    };
    let cell = Cell::from_text(column.kind, &text).map_err(|misfit| refuse(misfit.to_string()))?;
    Ok((cell != Cell::Null).then_some(Fallback::Value(cell)))
}

fn clock(kind: Type, function: &str, arguments: &[&Expr]) -> Option<&'static str> {
    let is_now = matches!(arguments, [only] if only.to_string().eq_ignore_ascii_case("'now'"));
    let with_time = match function {
        "now" | "current_timestamp" if arguments.is_empty() => true,
        "current_date" => false,
        "datetime" if is_now => true,
        "date" if is_now => false,
        _ => return None,
    };
    match (kind, with_time) {
        (Type::Timestamp, true) => Some("now()"),
        (Type::Timestamp, false) => Some("date_trunc('day', now(), 'UTC')"),
        (Type::Date, _) => Some("(now() AT TIME ZONE 'UTC')::date"),
        (Type::Text, true) => Some("to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS')"),
        (Type::Text, false) => Some("to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM-DD')"),
        _ => None,
    }
}
