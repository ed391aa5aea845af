//! Recognises a row of totals, which would double the sums of a table that took it as data.

use super::records::folded;
use super::sheet::{Entry, Row};
use super::spelling::readings;
use crate::apps::value::Type;

const TOTAL_LABELS: &str = "total totals subtotal grandtotal sum summe zwischensumme gesamt gesamtsumme somme soustotal \
                            totale totaal suma summa razem итого 合计 合計";

/// What the rows so far hold in one column.
#[derive(Clone, Default)]
struct Tally {
    sum: f64,
    numbers: usize,
    was_empty: bool,
}

pub(super) struct Totals(Vec<Tally>);

impl Totals {
    pub fn new(columns: usize) -> Self {
        Self(vec![Tally::default(); columns])
    }

    /// Takes each row's values in turn. A total with no label leaves out a column that all rows above it have, and
    /// holds nothing but their sums.
    pub fn are_in(&mut self, values: &[Option<String>]) -> bool {
        let (mut has_gap, mut sums, mut others) = (false, 0, 0);
        for (tally, value) in self.0.iter_mut().zip(values) {
            match value.as_deref().map(str::parse::<f64>) {
                None => has_gap |= !std::mem::replace(&mut tally.was_empty, true),
                Some(Err(_)) => others += 1,
                Some(Ok(number)) => {
                    // A sheet shows a sum of rounded numbers, which may be a little off.
                    let is_sum = tally.numbers > 1 && (number - tally.sum).abs() < tally.sum.abs() / 1000.0;
                    *(if is_sum { &mut sums } else { &mut others }) += 1;
                    (tally.sum, tally.numbers) = (tally.sum + number, tally.numbers + 1);
                }
            }
        }
        has_gap && sums > 0 && others == 0
    }
}

/// A formula that adds up its own column, or a word for a total with nothing but numbers beside it.
pub(super) fn is_marked(row: &Row) -> bool {
    let mut filled = row.entries.iter().filter(|entry| !entry.is_blank());
    let is_number = |entry: &Entry| readings(Type::Real, &entry.shown(), false) != [None, None];
    let label = filled.next().map_or_default(|first| folded(&first.shown()));
    let is_labelled = TOTAL_LABELS.split(' ').any(|word| word == label);
    row.sums_a_column || is_labelled && filled.map(is_number).reduce(|all, this| all && this) == Some(true)
}
