//! Streams the rows of a CSV file or a worksheet.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use calamine::{DataRef, Dimensions, Reader, Xlsx};
use regex::Regex;

/// Follows a CSV file as a last row. Where it is not read as one, a quoted cell was never closed.
const END_MARK: &str = "\u{1}end";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Entry {
    Text(String),
    Number(f64),
    /// What a worksheet's cell holds in place of a value, such as the error `#REF!`.
    Broken(String),
}

impl Entry {
    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Text(text) if text.trim().is_empty())
    }

    pub fn shown(&self) -> String {
        match self {
            Self::Text(text) | Self::Broken(text) => format!("{:.320}", text.trim()),
            Self::Number(number) => number.to_string(),
        }
    }
}

#[derive(Default)]
pub(super) struct Row {
    /// As a spreadsheet shows it.
    pub number: u64,
    pub entries: Vec<Entry>,
    pub sums_a_column: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Layout {
    Delimited(u8),
    Worksheet(String),
}

pub(super) struct Sheet {
    path: PathBuf,
    pub layout: Layout,
}

type Visit<'a> = &'a mut dyn FnMut(Row) -> Result<ControlFlow<()>>;

impl Sheet {
    /// The ways in which the file may hold a table: one for each usual delimiter, or for each worksheet.
    pub fn candidates(path: &Path) -> Result<Vec<Self>> {
        if !std::fs::metadata(path)?.is_file() {
            bail!("this is not a regular file, and an import reads it more than once");
        }
        let layouts: Vec<_> = match path.extension().map(|it| it.to_string_lossy().to_lowercase()).as_deref() {
            Some("xlsx" | "xlsm") => workbook(path)?.sheet_names().into_iter().map(Layout::Worksheet).collect(),
            Some(other @ ("xls" | "ods" | "numbers")) => bail!("save this .{other} file as .xlsx or CSV first"),
            _ => b",;\t|".iter().copied().map(Layout::Delimited).collect(),
        };
        Ok(layouts.into_iter().map(|layout| Self { path: path.to_owned(), layout }).collect())
    }

    pub fn merged_cells(&self) -> Result<Vec<Dimensions>> {
        match &self.layout {
            Layout::Delimited(_) => Ok(Vec::new()),
            Layout::Worksheet(name) => Ok(workbook(&self.path)?.merge_cells_by_sheet_name(name)?),
        }
    }

    /// Visits each row that is not blank.
    pub fn read(&self, mut visit: impl FnMut(Row) -> Result<ControlFlow<()>>) -> Result<()> {
        let visit: Visit =
            &mut |row| if row.entries.iter().all(Entry::is_blank) { Ok(ControlFlow::Continue(())) } else { visit(row) };
        match &self.layout {
            Layout::Delimited(delimiter) => read_csv(&self.path, *delimiter, visit),
            Layout::Worksheet(name) => read_worksheet(&self.path, name, visit),
        }
    }
}

fn read_csv(path: &Path, delimiter: u8, visit: Visit) -> Result<()> {
    let mut file = BufReader::new(File::open(path)?);
    let is_crlf = file.fill_buf()?.split(|byte| *byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r"));
    let end = format!("{}\n{END_MARK}", if is_crlf { "\r" } else { "" });
    let mut builder = csv::ReaderBuilder::new();
    let mut reader =
        builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(file.chain(end.as_bytes()));
    let mut record = csv::ByteRecord::new();
    let (mut number, mut breaks_in_cells) = (0, 0);
    while reader.read_byte_record(&mut record)? && record.as_slice() != END_MARK.as_bytes() {
        // The reader skips empty lines, which a spreadsheet counts, and stops short of the LF in a CRLF.
        breaks_in_cells += record.as_slice().iter().filter(|byte| **byte == b'\n').count() as u64;
        number = (number + 1).max(reader.position().line() - breaks_in_cells - u64::from(!is_crlf));
        if record.as_slice().ends_with(END_MARK.as_bytes()) {
            bail!("row {number} opens a quotation mark that is never closed");
        }
        let cells = record.iter().map(str::from_utf8).collect::<Result<Vec<_>, _>>();
        let cells = cells.ok().with_context(|| format!("row {number} is not UTF-8. Save the file as \"CSV UTF-8\""))?;
        if visit(Row { number, entries: entries(&cells, delimiter), sums_a_column: false })?.is_break() {
            break;
        }
    }
    Ok(())
}

/// People type `a, "b, c"`. By the letter of CSV that space makes the quotation marks text and the comma a delimiter.
fn entries(mut cells: &[&str], delimiter: u8) -> Vec<Entry> {
    let mut entries = Vec::with_capacity(cells.len());
    while let Some(first) = cells.first() {
        let closes =
            |(at, cell): (usize, &&str)| cell[if at == 0 { 2 } else { 0 }..].replace("\"\"", "").ends_with('"');
        let last = first.starts_with(" \"").then(|| cells.iter().enumerate().position(closes)).flatten();
        entries.push(Entry::Text(match last {
            Some(last) => {
                let quoted = cells[..=last].join(char::from(delimiter).encode_utf8(&mut [0; 4]));
                quoted[2..quoted.len() - 1].replace("\"\"", "\"")
            }
            None => (*first).to_owned(),
        }));
        cells = &cells[last.unwrap_or(0) + 1..];
    }
    entries
}

fn workbook(path: &Path) -> Result<Xlsx<BufReader<File>>> {
    calamine::open_workbook(path).context("this is not a readable .xlsx workbook")
}

fn read_worksheet(path: &Path, name: &str, visit: Visit) -> Result<()> {
    let mut workbook = workbook(path)?;
    let mut cells = match workbook.worksheet_cells_reader(name) {
        Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(()),
        cells => cells?,
    };
    let mut row = Row::default();
    while let Some(cell) = cells.next_cell_with_formula()? {
        let (number, column) = (u64::from(cell.pos.0) + 1, cell.pos.1 as usize);
        if number != row.number && visit(std::mem::replace(&mut row, Row { number, ..Row::default() }))?.is_break() {
            return Ok(());
        }
        row.sums_a_column |= cell.formula.as_ref().is_some_and(|formula| sums_own_column(formula, column));
        let entry = match &cell.value {
            DataRef::Empty if cell.formula.is_some() => {
                Entry::Broken("a formula with no stored result. Open the file in a spreadsheet and save it".to_owned())
            }
            DataRef::Empty => continue,
            DataRef::Int(integer) => Entry::Text(integer.to_string()),
            DataRef::Float(number) => Entry::Number(*number),
            DataRef::Bool(flag) => Entry::Text(flag.to_string()),
            DataRef::SharedString(text) => Entry::Text((*text).to_owned()),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                Entry::Text(text.clone())
            }
            DataRef::DateTime(time) => Entry::Text(as_shown(time)),
            DataRef::Error(error) => Entry::Broken(format!("the error {error}")),
        };
        row.entries.resize(column, Entry::Text(String::new()));
        row.entries.push(entry);
    }
    visit(row).map(drop)
}

fn sums_own_column(formula: &str, column: usize) -> bool {
    static SUM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:SUM\(|SUBTOTAL\(\d+,)\$?([A-Z]{1,3})\$?\d+:\$?([A-Z]{1,3})\$?\d+\)$").expect("a pattern")
    });
    let is_own = |letters: &str| letters.bytes().fold(0, |n, letter| n * 26 + usize::from(letter - b'@')) == column + 1;
    SUM.captures(formula).is_some_and(|range| is_own(&range[1]) && is_own(&range[2]))
}

/// A cell formatted as a date, a time of day or a duration. The last two must not pass for a day in 1899.
fn as_shown(cell: &calamine::ExcelDateTime) -> String {
    match cell.as_datetime().filter(|_| cell.is_datetime() && cell.as_f64() >= 1.0) {
        Some(time) if time.time() == chrono::NaiveTime::MIN => time.date().to_string(),
        Some(time) => time.to_string(),
        None => {
            let seconds = (cell.as_f64() * 86_400.0).round() as i64;
            format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
    }
}
