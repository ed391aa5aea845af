//! Column types, and the values that columns hold.

use std::fmt;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, SubsecRound, Utc};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::arguments::read_json;
use super::decimal::{Decimal, survives_double};

const MAX_VALUE_BYTES: usize = 1 << 20;
/// Results and effects wrap a value in a few more levels, and many JSON readers stop at 128.
const MAX_DEPTH: usize = 64;
const MAX_DIGITS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Integer,
    Real,
    Numeric,
    Text,
    Boolean,
    Date,
    Timestamp,
    Json,
}

impl Type {
    pub fn name(self) -> &'static str {
        match self {
            Self::Integer => "integer",
            Self::Real => "real",
            Self::Numeric => "numeric",
            Self::Text => "text",
            Self::Boolean => "boolean",
            Self::Date => "date",
            Self::Timestamp => "timestamp",
            Self::Json => "json",
        }
    }

    pub(super) fn sql(self) -> &'static str {
        match self {
            Self::Integer => "int8",
            Self::Real => "float8",
            Self::Timestamp => "timestamptz",
            Self::Json => "jsonb",
            Self::Numeric | Self::Text | Self::Boolean | Self::Date => self.name(),
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Real | Self::Numeric)
    }

    /// Completes "must be …".
    pub(super) fn expectation(self) -> &'static str {
        match self {
            Self::Integer => "a whole number that fits in 64 bits",
            Self::Real | Self::Numeric => "a number",
            Self::Text => "a string",
            Self::Boolean => "true or false",
            Self::Date => "a date such as 2026-10-01",
            Self::Timestamp => "a time such as 2026-10-01T09:30:00Z",
            Self::Json => "valid JSON",
        }
    }
}

/// One value of one column.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Cell {
    Null,
    Integer(i64),
    Real(f64),
    Numeric(Decimal),
    Text(String),
    Boolean(bool),
    Date(NaiveDate),
    Timestamp(DateTime<Utc>),
    Json(Value),
}

/// Why a value does not fit its column. It reads on from the column's name.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum Misfit {
    #[error("must be {}", .0.expectation())]
    Type(Type),
    #[error("cannot hold a NUL character")]
    Nul,
    #[error("cannot hold more than 1 MiB")]
    Size,
    #[error("cannot nest more than {MAX_DEPTH} levels deep")]
    Depth,
}

impl Cell {
    pub fn from_json(kind: Type, value: &Value) -> Result<Self, Misfit> {
        match (kind, value) {
            (_, Value::Null) => Ok(Self::Null),
            (Type::Json, _) if value.to_string().len() > MAX_VALUE_BYTES => Err(Misfit::Size),
            (Type::Json, _) => check_json(value, 0).map(|()| Self::Json(value.clone())),
            (Type::Boolean, Value::Bool(flag)) => Ok(Self::Boolean(*flag)),
            (Type::Boolean, _) => Err(Misfit::Type(kind)),
            // Past 2^53 a number with a point or an exponent has lost its last digits on the way here.
            (Type::Integer, Value::Number(n)) if n.is_f64() && n.as_f64().is_some_and(|n| n.abs() >= 2f64.powi(53)) => {
                Err(Misfit::Type(kind))
            }
            (_, Value::Number(number)) if kind.is_number() => Self::from_text(kind, &number.to_string()),
            (_, Value::String(text)) => Self::from_text(kind, text),
            _ => Err(Misfit::Type(kind)),
        }
    }

    /// Reads the spelling that `Display` writes.
    pub fn from_text(kind: Type, text: &str) -> Result<Self, Misfit> {
        if text.len() > MAX_VALUE_BYTES {
            return Err(Misfit::Size);
        }
        let cell = match kind {
            Type::Integer => {
                text.parse().ok().or_else(|| Decimal::parse(text)?.as_str().parse().ok()).map(Self::Integer)
            }
            Type::Real => text.parse().ok().filter(|real: &f64| real.is_finite()).map(|real| Self::Real(real + 0.0)),
            Type::Numeric => Decimal::parse(text).filter(|it| it.as_str().len() <= MAX_DIGITS).map(Self::Numeric),
            Type::Text if text.contains('\0') => return Err(Misfit::Nul),
            Type::Text => Some(Self::Text(text.to_owned())),
            Type::Boolean => text.parse().ok().map(Self::Boolean),
            Type::Date => date(text).map(Self::Date),
            Type::Timestamp => timestamp(text).map(Self::Timestamp),
            Type::Json => return Self::from_json(kind, &read_json(text).map_err(|_| Misfit::Type(kind))?),
        };
        cell.ok_or(Misfit::Type(kind))
    }

    /// The value as SQL, for DDL, which takes no parameters.
    pub fn literal(&self) -> String {
        match self {
            Self::Null => "NULL".to_owned(),
            _ => quote_text(&self.to_string()),
        }
    }
}

/// A spelling that PostgreSQL reads back as the same value, whatever its time zone and date style.
impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Integer(integer) => integer.fmt(f),
            Self::Real(real) if *real == 0.0 || (1e-7..1e21).contains(&real.abs()) => real.fmt(f),
            Self::Real(real) => write!(f, "{real:e}"),
            Self::Numeric(decimal) => f.write_str(decimal.as_str()),
            Self::Text(text) => f.write_str(text),
            Self::Boolean(flag) => flag.fmt(f),
            Self::Date(date) => date.fmt(f),
            Self::Timestamp(time) => f.write_str(&time.to_rfc3339_opts(SecondsFormat::AutoSi, true)),
            Self::Json(value) => value.fmt(f),
        }
    }
}

/// The value as clients get it. A number that a double would change is a string.
impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        const EXACT: u64 = 1 << f64::MANTISSA_DIGITS;
        match self {
            Self::Null => out.serialize_none(),
            Self::Integer(n) if n.unsigned_abs() <= EXACT || survives_double(&n.to_string()) => out.serialize_i64(*n),
            Self::Real(real) if real.fract() == 0.0 && real.abs() < EXACT as f64 => out.serialize_i64(*real as i64),
            Self::Real(real) => out.serialize_f64(*real),
            Self::Numeric(decimal) => match (decimal.as_str().parse(), decimal.as_str().parse()) {
                (Ok(integer), _) => Self::Integer(integer).serialize(out),
                (_, Ok(real)) if survives_double(decimal.as_str()) => out.serialize_f64(real),
                _ => out.serialize_str(decimal.as_str()),
            },
            Self::Text(text) => out.serialize_str(text),
            Self::Boolean(flag) => out.serialize_bool(*flag),
            Self::Json(value) => value.serialize(out),
            Self::Integer(_) | Self::Date(_) | Self::Timestamp(_) => out.collect_str(self),
        }
    }
}

/// A string constant that means the same under either setting of `standard_conforming_strings`.
pub(super) fn quote_text(text: &str) -> String {
    format!("E'{}'", text.replace('\\', r"\\").replace('\'', "''"))
}

fn check_json(value: &Value, depth: usize) -> Result<(), Misfit> {
    match value {
        Value::String(text) if text.contains('\0') => Err(Misfit::Nul),
        Value::Object(members) if members.keys().any(|key| key.contains('\0')) => Err(Misfit::Nul),
        Value::Array(_) | Value::Object(_) if depth == MAX_DEPTH => Err(Misfit::Depth),
        Value::Array(items) => items.iter().try_for_each(|item| check_json(item, depth + 1)),
        Value::Object(members) => members.values().try_for_each(|member| check_json(member, depth + 1)),
        _ => Ok(()),
    }
}

fn date(text: &str) -> Option<NaiveDate> {
    // chrono would read 01-02-03 as the year 1.
    let has_full_year = text.len() == 10 && text.as_bytes()[..4].iter().all(u8::is_ascii_digit);
    text.parse().ok().filter(|date: &NaiveDate| has_full_year && (1..=9999).contains(&date.year()))
}

/// RFC 3339. A time without an offset is in UTC, and a date alone is its midnight.
fn timestamp(text: &str) -> Option<DateTime<Utc>> {
    let day = date(text.get(..10)?)?;
    let time = match &text[10..] {
        "" => day.and_time(NaiveTime::MIN).and_utc(),
        rest => text.parse().ok().or_else(|| {
            let clock = rest.strip_prefix(['T', ' '])?;
            Some(NaiveDateTime::new(day, clock.trim_suffix('Z').parse().ok()?).and_utc())
        })?,
    };
    (1..=9999).contains(&time.year()).then(|| time.trunc_subsecs(6))
}
