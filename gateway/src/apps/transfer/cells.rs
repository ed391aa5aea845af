//! Reads the cells of one column of a file as values of one column of a table.

use std::ops::ControlFlow::{Break, Continue};

use anyhow::{Context, Result, bail, ensure};

use super::ImportOptions;
use super::sheet::{Entry, Layout, Sheet};
use super::spelling::{self, CURRENCIES};
use crate::apps::model::Column;
use crate::apps::value::{Cell, Type};

#[derive(Clone)]
pub(super) struct CellReader<'a> {
    pub column: &'a Column,
    /// The column's place in the file.
    pub at: usize,
    header_row: u64,
    /// Which of the two conventions for dates or numbers the column follows, once that is known.
    convention: Option<usize>,
    was_told: bool,
    currency: Option<char>,
}

impl<'a> CellReader<'a> {
    pub fn new(column: &'a Column, at: usize, header_row: u64, options: &ImportOptions) -> Self {
        let convention = match column.kind {
            Type::Date | Type::Timestamp => options.dates.map(|order| order as usize),
            _ => options.decimal.map(|mark| mark as usize),
        };
        Self { column, at, header_row, convention, was_told: convention.is_some(), currency: None }
    }

    pub fn read(&mut self, entry: &Entry, sheet: &Sheet) -> Result<Cell> {
        let kind = self.column.kind;
        let text = match (entry, kind) {
            (Entry::Broken(problem), _) => bail!("the cell holds {problem}"),
            (Entry::Text(text), _) => self.respell(text, sheet)?,
            (Entry::Number(number), Type::Real) => number.to_string(),
            (Entry::Number(number), _) if number.abs() >= 1e15 => {
                bail!("a worksheet keeps 15 digits of a number such as {number}. Enter it as text")
            }
            // Digits past the fifteenth are noise from the worksheet's own arithmetic, which it hides too.
            (Entry::Number(number), Type::Integer | Type::Numeric) => format!("{number:.14e}"),
            (Entry::Number(number), _) => self.respell(&number.to_string(), sheet)?,
        };
        Cell::from_text(kind, &text).or_else(|misfit| bail!("it {misfit}, and this is {:?}", entry.shown()))
    }

    /// Settles on a convention for the column at the first value that fits only one, and holds the rest to it.
    fn respell(&mut self, text: &str, sheet: &Sheet) -> Result<String> {
        let kind = self.column.kind;
        let mut readings = spelling::readings(kind, text, self.was_told);
        let text = format!("{:.80}", text.trim());
        let (option, choices) = if kind.is_number() {
            self.check_number(&text)?;
            ("--decimal", ["point", "comma"])
        } else {
            ("--dates", ["day-first", "month-first"])
        };
        let chosen = match (&readings, self.convention) {
            ([None, None], _) if !self.was_told && spelling::readings(kind, &text, true) != [None, None] => {
                bail!("{text:?} has a year of two digits. If the year comes last, say the order with --dates")
            }
            ([None, None], _) => bail!("it must be {}, and this is {text:?}", kind.expectation()),
            ([first, second], _) if first == second => 0,
            (_, Some(settled)) => settled,
            ([Some(first), Some(second)], None) => {
                let is_plain = text.parse::<f64>().is_ok() && sheet.layout == Layout::Delimited(b',');
                let found = self.evidence(sheet)?.or(is_plain.then_some(0)).with_context(|| {
                    let [a, b] = choices;
                    format!("{text:?} is {first} with {option} {a} and {second} with {option} {b}. Say which")
                })?;
                *self.convention.insert(found)
            }
            ([first, _], None) => *self.convention.insert(usize::from(first.is_none())),
        };
        readings[chosen].take().with_context(|| {
            format!("{text:?} does not fit the rest of the column, which is read as {option} {}", choices[chosen])
        })
    }

    fn check_number(&mut self, text: &str) -> Result<()> {
        if let Some(sign) = text.chars().find(|sign| CURRENCIES.contains(sign)) {
            let first = *self.currency.get_or_insert(sign);
            ensure!(first == sign, "{text:?} is in another currency than the {first} above it");
        }
        ensure!(
            self.column.kind == Type::Real || !spelling::is_cut_short(text),
            "{text:?} is how a spreadsheet shortens a long number, and its last digits are lost. Save it as text"
        );
        Ok(())
    }

    /// Looks through the whole column for a value that fits only one convention.
    fn evidence(&self, sheet: &Sheet) -> Result<Option<usize>> {
        let mut found = None;
        sheet.read(|row| {
            if let Some(Entry::Text(text)) = row.entries.get(self.at).filter(|_| row.number > self.header_row) {
                let [first, second] = spelling::readings(self.column.kind, text, false);
                found = (first.is_some() != second.is_some()).then_some(usize::from(first.is_none()));
            }
            Ok(if found.is_some() { Break(()) } else { Continue(()) })
        })?;
        Ok(found)
    }
}
