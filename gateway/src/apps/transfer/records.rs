//! Turns a file's rows into a table's rows: finds the header, and reads each cell as its column's type.

use std::collections::HashMap;
use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

use super::ImportOptions;
use super::sheet::{Entry, Layout, Row, Sheet};
use super::spelling::{self, readings};
use crate::apps::model::{Column, ID, Table};
use crate::apps::value::{Cell, Type};

/// How many rows of titles and notes may come before the header.
const MAX_PREAMBLE: usize = 30;

/// A row as PostgreSQL will read it, with one value for each of `Records::columns`.
pub(super) struct Record {
    pub number: u64,
    pub values: Vec<Option<String>>,
}

pub(super) struct Records<'a> {
    table: &'a Table,
    /// Each person's id, by that id and by their email in lower case.
    people: &'a HashMap<String, i64>,
    sheet: Sheet,
    header: Row,
    sources: Vec<Source<'a>>,
}

struct Source<'a> {
    column: &'a Column,
    at: usize,
    /// Which of the two conventions for dates or numbers the options ask for.
    told: Option<usize>,
}

/// Names match whatever their case, spaces and punctuation.
fn folded(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn column_for<'t>(table: &'t Table, heading: &Entry) -> Option<&'t Column> {
    let Entry::Text(heading) = heading else { return None };
    table.column(heading).or_else(|| table.columns.iter().find(|column| folded(&column.name) == folded(heading)))
}

/// The sheet and the row in it that name the most columns of the table.
fn find_header(path: &Path, table: &Table, worksheet: Option<&str>) -> Result<(Sheet, Row)> {
    let mut found: Vec<(usize, Sheet, Row)> = Vec::new();
    let mut unreadable = None;
    for sheet in Sheet::candidates(path)? {
        if worksheet.is_some_and(|name| sheet.layout != Layout::Worksheet(name.to_owned())) {
            continue;
        }
        let mut rows = Vec::new();
        let outcome = sheet.read(|row| {
            rows.push(row);
            Ok(if rows.len() > MAX_PREAMBLE { Break(()) } else { Continue(()) })
        });
        // A wrong delimiter can make a good file unreadable, and the real reading reports what is really wrong.
        unreadable = unreadable.or(outcome.err());
        let score = |row: Row| (row.entries.iter().filter_map(|it| column_for(table, it)).count(), row);
        if let Some((score @ 1.., row)) = rows.into_iter().rev().map(score).max_by_key(|(score, _)| *score) {
            found.push((score, sheet, row));
        }
    }
    found.sort_by_key(|(score, ..)| std::cmp::Reverse(*score));
    if let [
        (best, Sheet { layout: Layout::Worksheet(a), .. }, _),
        (next, Sheet { layout: Layout::Worksheet(b), .. }, _),
        ..,
    ] = &found[..]
        && best == next
    {
        bail!("the worksheets {a:?} and {b:?} both fit. Choose one with --sheet");
    }
    let names: Vec<_> = table.columns.iter().map(|column| column.name.as_str()).collect();
    let place = worksheet.map(|name| format!(" in a worksheet named {name:?}")).unwrap_or_default();
    let no_header = || anyhow!("there is no header row{place}. It should name columns among: {}", names.join(", "));
    found.into_iter().next().map(|(_, sheet, row)| (sheet, row)).ok_or_else(|| unreadable.unwrap_or_else(no_header))
}

impl<'a> Records<'a> {
    pub fn open(table: &'a Table, options: &ImportOptions, people: &'a HashMap<String, i64>) -> Result<Self> {
        let (sheet, header) = find_header(&options.file, table, options.sheet.as_deref())?;
        let is_given = |column: &Column| options.owner.is_some() && table.owner.as_ref() == Some(&column.name);
        let mut sources: Vec<Source> = Vec::new();
        for (at, heading) in header.entries.iter().enumerate() {
            let Some(column) = column_for(table, heading).filter(|column| !is_given(column)) else { continue };
            if sources.iter().any(|source| source.column.name == column.name) {
                bail!("row {} names the column {} twice", header.number, column.name);
            }
            let told = match column.kind {
                Type::Date | Type::Timestamp => options.dates.map(|order| order as usize),
                _ => options.decimal.map(|mark| mark as usize),
            };
            sources.push(Source { column, at, told });
        }
        for column in table.columns.iter().filter(|it| it.is_required() && it.name != ID && !is_given(it)) {
            if sources.iter().all(|source| source.column.name != column.name) {
                let remedy =
                    if table.is_settable(column) { "Add it" } else { "Add it, or name the owner with --owner" };
                bail!("the header in row {} lacks the required column {}. {remedy}", header.number, column.name);
            }
        }
        Ok(Self { table, people, sheet, header, sources })
    }

    pub fn columns(&self) -> Vec<&'a Column> {
        self.sources.iter().map(|source| source.column).collect()
    }

    /// The headings whose cells are not imported.
    pub fn ignored(&self) -> Vec<String> {
        let unused = |(at, entry): &(usize, &Entry)| !entry.is_blank() && self.sources.iter().all(|it| it.at != *at);
        self.header.entries.iter().enumerate().filter(unused).map(|(_, entry)| shown(entry)).collect()
    }

    pub fn read(&self, mut take: impl FnMut(Record) -> Result<()>) -> Result<()> {
        let mut conventions: Vec<_> = self.sources.iter().map(|source| source.told).collect();
        let mut totals_row = None;
        let outcome = self.sheet.read(|row| {
            if row.number > self.header.number {
                totals_row = looks_like_totals(&row).then_some(row.number);
                self.check_width(&row)?;
                let values = self.sources.iter().zip(&mut conventions).map(|(source, convention)| {
                    let value = self.value(source, row.entries.get(source.at), convention);
                    value.map_err(|problem| anyhow!("row {}, column {}: {problem:#}", row.number, source.column.name))
                });
                take(Record { number: row.number, values: values.collect::<Result<_>>()? })?;
            }
            Ok(Continue(()))
        });
        match totals_row {
            Some(number) => bail!("row {number} looks like a row of totals. Remove it or, if it is data, move it up"),
            None => outcome,
        }
    }

    /// A cell too many or too few would put every later value under the wrong heading.
    fn check_width(&self, row: &Row) -> Result<()> {
        let filled = |row: &Row| row.entries.iter().rposition(|entry| !entry.is_blank()).map_or(0, |last| last + 1);
        let (headings, cells) = (filled(&self.header), row.entries.len());
        let is_csv = matches!(self.sheet.layout, Layout::Delimited(_));
        if filled(row) > headings || (is_csv && (cells < headings || cells > self.header.entries.len() + 1)) {
            bail!(
                "row {} has {cells} cells under a header of {headings}. Give each column a heading and each row all \
                 its cells, and put quotation marks around a value that holds the delimiter",
                row.number
            );
        }
        Ok(())
    }

    fn value(&self, source: &Source, entry: Option<&Entry>, convention: &mut Option<usize>) -> Result<Option<String>> {
        let column = source.column;
        let Some(entry) = entry.filter(|entry| !entry.is_blank()) else {
            return if column.is_required() && column.name != ID {
                Err(anyhow!("it cannot be empty"))
            } else {
                Ok(None)
            };
        };
        if self.table.owner.as_ref() == Some(&column.name) {
            let person = self.people.get(&shown(entry).to_lowercase()).map(|id| Some(id.to_string()));
            return person.with_context(|| format!("nobody has the id or email {:?}. See --owner", shown(entry)));
        }
        let text = match (entry, column.kind) {
            (Entry::Broken(error), _) => bail!("the cell holds the error {error}"),
            (Entry::Text(text), _) => self.respell(source, text, convention)?,
            (Entry::Number(number), Type::Real) => number.to_string(),
            (Entry::Number(number), _) if number.abs() >= 1e15 => {
                bail!("a worksheet keeps 15 digits of a number such as {number}. Enter it as text")
            }
            // Digits past the fifteenth are noise from the worksheet's own arithmetic, which it hides too.
            (Entry::Number(number), Type::Integer | Type::Numeric) => format!("{number:.14e}"),
            (Entry::Number(number), _) => self.respell(source, &number.to_string(), convention)?,
        };
        match Cell::from_text(column.kind, &text) {
            Ok(Cell::Null) => Ok(None),
            Ok(cell) => Ok(Some(cell.to_string())),
            Err(misfit) => bail!("it {misfit}, and this is {:?}", shown(entry)),
        }
    }

    /// Settles on a convention for the column at the first value that fits only one, and holds the rest to it.
    fn respell(&self, source: &Source, text: &str, convention: &mut Option<usize>) -> Result<String> {
        let kind = source.column.kind;
        let mut readings = readings(kind, text, source.told.is_some());
        let text = format!("{:.80}", text.trim());
        let (option, choices) = match kind.is_number() {
            true => ("--decimal", ["point", "comma"]),
            false => ("--dates", ["day-first", "month-first"]),
        };
        let chosen = match (&readings, *convention) {
            ([None, None], _) if source.told.is_none() && spelling::readings(kind, &text, true) != [None, None] => {
                bail!("{text:?} has a year of two digits. If the year comes last, say the order with --dates")
            }
            ([None, None], _) => bail!("it must be {}, and this is {text:?}", kind.expectation()),
            ([first, second], _) if first == second => 0,
            (_, Some(settled)) => settled,
            ([Some(first), Some(second)], None) => {
                let is_plain = kind.is_number() && !text.contains(',') && self.sheet.layout == Layout::Delimited(b',');
                *convention.insert(self.evidence(source)?.or(is_plain.then_some(0)).with_context(|| {
                    let [a, b] = choices;
                    format!("{text:?} is {first} with {option} {a} and {second} with {option} {b}. Say which")
                })?)
            }
            ([first, _], None) => *convention.insert(usize::from(first.is_none())),
        };
        readings[chosen].take().with_context(|| {
            format!("{text:?} does not fit the rest of the column, which is read as {option} {}", choices[chosen])
        })
    }

    /// Looks through the whole column for a value that fits only one convention.
    fn evidence(&self, source: &Source) -> Result<Option<usize>> {
        let mut found = None;
        self.sheet.read(|row| {
            if let Some(Entry::Text(text)) = row.entries.get(source.at).filter(|_| row.number > self.header.number) {
                let [first, second] = readings(source.column.kind, text, false);
                found = (first.is_some() != second.is_some()).then_some(usize::from(first.is_none()));
            }
            Ok(if found.is_some() { Break(()) } else { Continue(()) })
        })?;
        Ok(found)
    }
}

fn shown(entry: &Entry) -> String {
    match entry {
        Entry::Text(text) | Entry::Broken(text) => format!("{:.320}", text.trim()),
        Entry::Number(number) => number.to_string(),
    }
}

fn looks_like_totals(row: &Row) -> bool {
    let mut filled = row.entries.iter().filter(|entry| !entry.is_blank());
    let is_number = |entry: &Entry| readings(Type::Real, &shown(entry), false) != [None, None];
    filled
        .next()
        .is_some_and(|first| ["total", "totals", "grandtotal", "sum"].contains(&folded(&shown(first)).as_str()))
        && filled.map(is_number).reduce(|all, this| all && this) == Some(true)
}
