//! Splits rows into cells. A file has one separator.

use std::cmp::Reverse;

use itertools::Itertools;

use super::text::number;
use crate::support::random::spread;

/// A space stands for any run of spaces and tabs.
pub const SEPARATORS: [u8; 5] = *b";|,\t ";

/// The cells of each line, less the empty ones at its end. A line whose quote is never closed is the
/// last that is given.
pub fn split<'a>(lines: impl IntoIterator<Item = &'a str>, separator: u8) -> Vec<Vec<String>> {
    let spaced = |line: &str| match separator {
        b' ' => line.split_whitespace().join(" "),
        _ => line.into(),
    };
    let text = lines.into_iter().map(spaced).join("\n");
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let cells = |record: csv::StringRecord| {
        let mut cells: Vec<String> = record.iter().map_into().collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        cells
    };
    let rows = reader.from_reader(text.as_bytes()).into_records().flatten().map(cells);
    rows.take_while_inclusive(|cells| !cells.iter().any(|cell| cell.contains('\n'))).collect()
}

/// The separator that gives the most rows of the header's width, then the most numbers, then the
/// fewest cells. So the commas of `1,5;2,5` are decimal commas, and a date keeps its space.
pub fn separator_of(lines: &[&str], header_width: Option<usize>) -> u8 {
    let misfit = |separator: &u8| {
        let rows = split(spread(lines, 200).copied(), *separator);
        let whole = rows.iter().filter(|cells| Some(cells.len()) == header_width).count();
        let numbers = rows.iter().flatten().filter(|cell| number(cell).is_ok()).count();
        (Reverse(whole), Reverse(numbers), rows.iter().flatten().count())
    };
    SEPARATORS.into_iter().min_by_key(misfit).unwrap_or(b' ')
}

/// The numbers on a line that stands by itself, such as a calibration's.
pub fn numbers(line: &str) -> Result<Vec<f64>, String> {
    split([line], separator_of(&[line], None)).iter().flatten().map(|cell| number(cell)).collect()
}
