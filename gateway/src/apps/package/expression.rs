//! Rewrites the expressions of `CHECK`s and indexes. Only what is listed here reaches PostgreSQL, so an expression
//! can read the columns of its own row and nothing else.

use sqlparser::ast::{
    BinaryOperator as Op, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, Ident, InTarget,
    UnaryOperator, Value,
};

use super::Flaw;
use super::column::declared_type;
use super::schema::flaw;
use crate::apps::decimal::Decimal;
use crate::apps::model::{Column, quote};
use crate::apps::value::{Type, quote_text};

const MAX_DEPTH: usize = 100;
const FUNCTIONS: [&str; 12] = [
    "abs",
    "btrim",
    "char_length",
    "coalesce",
    "jsonb_typeof",
    "length",
    "lower",
    "nullif",
    "replace",
    "round",
    "substr",
    "upper",
];

pub(super) struct Rewriter<'a> {
    columns: &'a [Column],
    line: u64,
    depth: usize,
    /// The columns that the expressions so far have read, in order.
    pub read: Vec<String>,
}

impl<'a> Rewriter<'a> {
    pub fn new(columns: &'a [Column], line: u64) -> Self {
        Self { columns, line, depth: 0, read: Vec::new() }
    }

    pub fn column(&mut self, name: &Ident) -> Result<&'a Column, Flaw> {
        let column = self.find(name).ok_or_else(|| {
            let remedy = "Declare it, or put text in single quotes";
            flaw(name.span.start.line, format!("the table has no column {}", name.value), remedy)
        })?;
        if !self.read.contains(&column.name) {
            self.read.push(column.name.clone());
        }
        Ok(column)
    }

    fn find(&self, name: &Ident) -> Option<&'a Column> {
        self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(&name.value))
    }

    pub fn rewrite(&mut self, expr: &Expr) -> Result<String, Flaw> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(flaw(self.line, format!("an expression has over {MAX_DEPTH} levels"), "Split it into several"));
        }
        let sql = self.node(expr);
        self.depth -= 1;
        sql
    }

    fn node(&mut self, expr: &Expr) -> Result<String, Flaw> {
        let not = |negated: &bool| if *negated { "NOT " } else { "" };
        Ok(match expr {
            Expr::Identifier(name) => quote(&self.column(name)?.name),
            Expr::Nested(inner) => self.rewrite(inner)?,
            Expr::Value(literal) => match &literal.value {
                Value::Number(number, _) if Decimal::parse(number).is_some() => number.clone(),
                Value::SingleQuotedString(text) | Value::EscapedStringLiteral(text) => quote_text(text),
                Value::Boolean(_) | Value::Null => literal.to_string(),
                _ => return Err(self.unsupported(expr)),
            },
            Expr::TypedString(typed) => self.cast(&Expr::Value(typed.value.clone()), &typed.data_type)?,
            Expr::Cast { expr, data_type, .. } => self.cast(expr, data_type)?,
            Expr::UnaryOp { op: op @ (UnaryOperator::Not | UnaryOperator::Minus | UnaryOperator::Plus), expr } => {
                format!("({op} {})", self.rewrite(expr)?)
            }
            Expr::BinaryOp { left, op, right } if is_allowed(op) => {
                format!("({} {op} {})", self.rewrite(left)?, self.compared_with(left, right)?)
            }
            Expr::IsNull(inner) => format!("({} IS NULL)", self.rewrite(inner)?),
            Expr::IsNotNull(inner) => format!("({} IS NOT NULL)", self.rewrite(inner)?),
            Expr::IsTrue(inner) => format!("({} IS TRUE)", self.rewrite(inner)?),
            Expr::IsFalse(inner) => format!("({} IS FALSE)", self.rewrite(inner)?),
            Expr::IsDistinctFrom(a, b) => format!("({} IS DISTINCT FROM {})", self.rewrite(a)?, self.rewrite(b)?),
            Expr::In { expr, target: InTarget::List(items), negated, .. } => {
                let left = self.rewrite(expr)?;
                let items = items.iter().map(|item| self.compared_with(expr, item)).collect::<Result<Vec<_>, _>>()?;
                format!("({left} {}IN ({}))", not(negated), items.join(", "))
            }
            Expr::Between { expr, negated, low, high } => {
                let left = self.rewrite(expr)?;
                format!("({left} {}BETWEEN {} AND {})", not(negated), self.rewrite(low)?, self.rewrite(high)?)
            }
            Expr::Like { negated, any: false, expr, pattern, escape_char: None } => {
                format!("({} {}LIKE {})", self.rewrite(expr)?, not(negated), self.rewrite(pattern)?)
            }
            Expr::ILike { negated, any: false, expr, pattern, escape_char: None } => {
                format!("({} {}ILIKE {})", self.rewrite(expr)?, not(negated), self.rewrite(pattern)?)
            }
            Expr::Trim { trim_where: None, trim_what: None, expr, trim_characters: None } => {
                format!("btrim({})", self.rewrite(expr)?)
            }
            Expr::Case { operand: None, conditions, else_result, .. } => {
                let mut sql = "(CASE".to_owned();
                for arm in conditions {
                    sql += &format!(" WHEN {} THEN {}", self.rewrite(&arm.condition)?, self.rewrite(&arm.result)?);
                }
                let otherwise = else_result.as_ref().map(|result| self.rewrite(result)).transpose()?;
                format!("{sql} ELSE {} END)", otherwise.as_deref().unwrap_or("NULL"))
            }
            Expr::Function(function) => match call(function) {
                Some((name, arguments)) if FUNCTIONS.contains(&name.as_str()) => {
                    let arguments = arguments.into_iter().map(|it| self.rewrite(it)).collect::<Result<Vec<_>, _>>()?;
                    match (name.as_str(), &arguments[..]) {
                        // PostgreSQL rounds only a numeric to a number of places.
                        ("round", [number, places]) => format!("round({number}::numeric, {places})"),
                        _ => format!("{name}({})", arguments.join(", ")),
                    }
                }
                _ => return Err(self.unsupported(expr)),
            },
            _ => return Err(self.unsupported(expr)),
        })
    }

    /// SQLite writes a boolean as 0 or 1. PostgreSQL takes those too, once they are quoted.
    fn compared_with(&mut self, left: &Expr, right: &Expr) -> Result<String, Flaw> {
        let sql = self.rewrite(right)?;
        let is_boolean =
            matches!(left, Expr::Identifier(name) if self.find(name).is_some_and(|it| it.kind == Type::Boolean));
        Ok(if is_boolean && (sql == "0" || sql == "1") { quote_text(&sql) } else { sql })
    }

    fn cast(&mut self, expr: &Expr, to: &sqlparser::ast::DataType) -> Result<String, Flaw> {
        Ok(format!("({}::{})", self.rewrite(expr)?, declared_type(to, self.line)?.0.sql()))
    }

    fn unsupported(&self, expr: &Expr) -> Flaw {
        let remedy = format!("Use the row's columns, constants, comparisons, arithmetic and {}", FUNCTIONS.join(", "));
        flaw(self.line, format!("`{:.80}` is not allowed in a schema", expr.to_string()), remedy)
    }
}

fn is_allowed(op: &Op) -> bool {
    let compares = matches!(op, Op::Eq | Op::NotEq | Op::Lt | Op::LtEq | Op::Gt | Op::GtEq | Op::And | Op::Or);
    let computes = matches!(op, Op::Plus | Op::Minus | Op::Multiply | Op::Divide | Op::Modulo | Op::StringConcat);
    compares || computes || matches!(op, Op::PGRegexMatch | Op::PGRegexIMatch | Op::PGRegexNotMatch)
}

/// The lower-case name and the arguments of a plain function call.
pub(super) fn call(function: &Function) -> Option<(String, Vec<&Expr>)> {
    let arguments = match &function.args {
        _ if function.over.is_some() || function.filter.is_some() => return None,
        FunctionArguments::None => &[][..],
        FunctionArguments::List(list) => &list.args,
        FunctionArguments::Subquery(_) => return None,
    };
    let arguments = arguments.iter().map(|argument| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
        _ => None,
    });
    Some((function.name.to_string().to_ascii_lowercase(), arguments.collect::<Option<_>>()?))
}
