//! Lines, numbers and times, however they are spelt.

use chrono::{DateTime, Datelike, NaiveDateTime, Utc};
use ruff_source_file::UniversalNewlines;

pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.universal_newlines().map(|line| line.as_str().trim()))
}

/// The lines that are neither blank nor comments, with their numbers.
pub fn data_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    lines(text)
        .map(|(line, text)| (line, without_comment(text, false)))
        .filter(|(_, text)| !text.is_empty())
}

/// Where cells may be names, `scan #1.bin` has no comment.
pub fn without_comment(line: &str, has_names: bool) -> &str {
    // A spreadsheet writes these in place of a number, and a row that has one must not vanish.
    const ERROR_CELLS: [&str; 6] = ["#VALUE!", "#N/A", "#DIV/0!", "#REF!", "#NUM!", "#NAME?"];
    let starts_comment = |at: &usize| {
        let is_in_a_name = has_names && line[*at + 1..].starts_with(char::is_numeric);
        (*at == 0 || (line[..*at].ends_with([' ', '\t']) && !is_in_a_name))
            && !ERROR_CELLS.iter().any(|cell| line[*at..].starts_with(cell))
    };
    let comment = line.match_indices('#').map(|(at, _)| at).find(starts_comment);
    if line.starts_with('%') || line.starts_with("//") {
        ""
    } else {
        line[..comment.unwrap_or(line.len())].trim_end()
    }
}

pub fn number(cell: &str) -> Result<f64, String> {
    let number = cell.parse().or_else(|_| cell.replace(',', ".").replace('\u{2212}', "-").parse());
    number.ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| {
        let what =
            if cell.is_empty() { "an empty cell".into() } else { format!("`{}`", start_of(cell)) };
        format!("{what} is not a finite number; correct it, or remove its row")
    })
}

/// A time without a stated unit is in seconds, unless it can only be a finer count since 1970.
pub fn seconds(cell: &str, per_second: Option<f64>) -> Result<f64, String> {
    if cell.contains(':') {
        let iso = cell.replacen(' ', "T", 1).replace('/', "-");
        let date = iso.parse().or_else(|_| iso.parse().map(|local: NaiveDateTime| local.and_utc()));
        // With a year of two digits, the day could be first.
        let date = date.ok().filter(|date: &DateTime<Utc>| date.year() >= 1000);
        return date.map(|date| date.timestamp_micros() as f64 / 1e6).ok_or_else(|| {
            let shown = start_of(cell);
            format!(
                "`{shown}` is no time; give seconds, or the year first, as in 2021-03-18 20:40:00.5"
            )
        });
    }
    let time = number(cell)?;
    let by_size = || {
        [(1e17, 1e9), (1e14, 1e6), (1e11, 1e3)]
            .into_iter()
            .find(|(from, _)| time >= *from)
            .map_or(1.0, |(_, unit)| unit)
    };
    Ok(time / per_second.unwrap_or_else(by_size))
}

fn start_of(cell: &str) -> String {
    cell.chars().take(40).collect()
}
