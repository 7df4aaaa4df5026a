//! Lines, cells, numbers and times, however they are spelt.

use chrono::{DateTime, Datelike, NaiveDateTime, Utc};

pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    (1..).zip(text.split(ending).map(str::trim))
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

/// Splits at the line's separator, and at spaces too unless a cell may be a name or a date.
pub fn cells(line: &str, keep_spaces: bool) -> Vec<String> {
    // Commas beside another separator are decimal commas.
    let is_comma_separated = !line.contains('\t') || line.contains(",\t") || line.contains(", ");
    let separator = [b';', b'|'].into_iter().find(|byte| line.as_bytes().contains(byte));
    let separator = separator
        .or((is_comma_separated && line.contains(',')).then_some(b','))
        .or(line.contains('\t').then_some(b'\t'));
    let mut cells: Vec<String> = match separator {
        Some(separator) if line.contains('"') => {
            let mut reader = csv::ReaderBuilder::new()
                .has_headers(false)
                .delimiter(separator)
                .from_reader(line.as_bytes());
            reader
                .records()
                .flatten()
                .take(1)
                .flat_map(|record| Vec::from_iter(record.iter().map(|cell| cell.trim().to_owned())))
                .collect()
        }
        Some(separator) => {
            line.split(char::from(separator)).map(|cell| cell.trim().to_owned()).collect()
        }
        None => return line.split_whitespace().map(Into::into).collect(),
    };
    if separator == Some(b'\t') && !keep_spaces && !line.contains(':') {
        cells = cells.iter().flat_map(|cell| cell.split_whitespace()).map(Into::into).collect();
    }
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

pub fn number(cell: &str) -> Result<f64, String> {
    let number = cell.parse().or_else(|_| cell.replace(',', ".").replace('\u{2212}', "-").parse());
    number.ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| {
        format!("`{}` is not a finite number; correct it, or remove its row", start_of(cell))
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
