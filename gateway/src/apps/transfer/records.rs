//! Turns a file's rows into a table's rows: finds the header, and reads each cell as its column's type.

use std::collections::HashMap;
use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use calamine::Dimensions;

use super::ImportOptions;
use super::cells::CellReader;
use super::sheet::{Entry, Layout, Row, Sheet};
use super::totals::{self, Totals};
use crate::apps::model::{Column, ID, Table};
use crate::apps::value::Cell;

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
    sources: Vec<CellReader<'a>>,
    keep_totals: bool,
}

/// Names match whatever their case, spaces and punctuation.
pub(super) fn folded(name: &str) -> String {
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
    let place = worksheet.map_or_default(|name| format!(" in a worksheet named {name:?}"));
    let no_header = || anyhow!("there is no header row{place}. It should name columns among: {}", names.join(", "));
    found.into_iter().next().map(|(_, sheet, row)| (sheet, row)).ok_or_else(|| unreadable.unwrap_or_else(no_header))
}

impl<'a> Records<'a> {
    pub fn open(table: &'a Table, options: &ImportOptions, people: &'a HashMap<String, i64>) -> Result<Self> {
        let (sheet, header) = find_header(&options.file, table, options.sheet.as_deref())?;
        let is_given = |column: &Column| options.owner.is_some() && table.owner.as_ref() == Some(&column.name);
        let mut sources: Vec<CellReader> = Vec::new();
        for (at, heading) in header.entries.iter().enumerate() {
            let Some(column) = column_for(table, heading).filter(|column| !is_given(column)) else { continue };
            if sources.iter().any(|source| source.column.name == column.name) {
                bail!("row {} names the column {} twice", header.number, column.name);
            }
            sources.push(CellReader::new(column, at, header.number, options));
        }
        for column in table.columns.iter().filter(|it| it.is_required() && it.name != ID && !is_given(it)) {
            if sources.iter().all(|source| source.column.name != column.name) {
                let remedy =
                    if table.is_settable(column) { "Add it" } else { "Add it, or name the owner with --owner" };
                bail!("the header in row {} lacks the required column {}. {remedy}", header.number, column.name);
            }
        }
        let reaches_data = |first: usize, last: usize| sources.iter().any(|source| (first..=last).contains(&source.at));
        for Dimensions { start, end } in sheet.merged_cells()? {
            if u64::from(start.0) >= header.number && end.0 > start.0 && reaches_data(start.1 as usize, end.1 as usize)
            {
                let (first, last) = (start.0 + 1, end.0 + 1);
                bail!("rows {first} to {last} share a merged cell. Unmerge it and give each row its value");
            }
        }
        Ok(Self { table, people, sheet, header, sources, keep_totals: options.keep_totals })
    }

    pub fn columns(&self) -> Vec<&'a Column> {
        self.sources.iter().map(|source| source.column).collect()
    }

    /// The headings whose cells are not imported.
    pub fn ignored(&self) -> Vec<String> {
        let unused = |(at, entry): &(usize, &Entry)| !entry.is_blank() && self.sources.iter().all(|it| it.at != *at);
        self.header.entries.iter().enumerate().filter(unused).map(|(_, entry)| entry.shown()).collect()
    }

    pub fn read(&self, mut take: impl FnMut(Record) -> Result<()>) -> Result<()> {
        let mut sources = self.sources.clone();
        let mut totals = Totals::new(sources.len());
        let id_at = sources.iter().position(|source| source.column.name == ID);
        self.sheet.read(|row| {
            let number = row.number;
            if number > self.header.number {
                let refuse_totals = |found: bool| {
                    let remedy = "Remove it or, if it is data, add --keep-totals";
                    ensure!(self.keep_totals || !found, "row {number} looks like a row of totals. {remedy}");
                    Ok(())
                };
                refuse_totals(totals::is_marked(&row))?;
                self.check_width(&row)?;
                let values = sources.iter_mut().map(|source| {
                    let value = self.value(source, &row);
                    value.map_err(|problem| anyhow!("row {number}, column {}: {problem:#}", source.column.name))
                });
                let values: Vec<_> = values.collect::<Result<_>>()?;
                // The id 3 is the sum of those before it, and no total has an id.
                let has_id = id_at.is_some_and(|at| values[at].is_some());
                refuse_totals(totals.are_in(&values) && !has_id)?;
                take(Record { number, values })?;
            }
            Ok(Continue(()))
        })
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

    fn value(&self, source: &mut CellReader, row: &Row) -> Result<Option<String>> {
        let column = source.column;
        let Some(entry) = row.entries.get(source.at).filter(|entry| !entry.is_blank()) else {
            ensure!(!column.is_required() || column.name == ID, "it cannot be empty");
            return Ok(None);
        };
        if self.table.owner.as_ref() == Some(&column.name) {
            let person = self.people.get(&entry.shown().to_lowercase()).map(|id| Some(id.to_string()));
            return person.with_context(|| format!("nobody has the id or email {:?}. See --owner", entry.shown()));
        }
        Ok(Some(source.read(entry, &self.sheet)?).filter(|cell| *cell != Cell::Null).map(|cell| cell.to_string()))
    }
}
