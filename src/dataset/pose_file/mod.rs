//! Pose files as people write them: TUM rows, KITTI rows, or columns under a header.

mod cells;
mod header;
mod text;

use std::path::Path;

use itertools::Itertools;

pub use self::cells::numbers;
use self::cells::{SEPARATORS, separator_of, split};
use self::header::{Header, TUM};
pub use self::text::{data_lines, number};
use self::text::{lines, seconds, without_comment};
use super::pose::StoredPose;
use crate::support::error::{Error, Result};
use crate::support::{files, limits, stats, words};

const EXPECTED: &str = "expected 8 numbers (TUM: time x y z qx qy qz qw), 12 (KITTI: a row-major 3x4 \
    matrix) or 16, 13 or 17 (a frame number, then the matrix), or a header that names x y z qx qy qz qw";

/// Quaternions are xyzw, wherever their columns stood.
#[derive(Debug, PartialEq)]
pub struct PoseRow {
    pub line: usize,
    pub time_s: Option<f64>,
    pub scan: Option<String>,
    /// The number before a matrix, as in KITTI-360. Every row has one or none has. They rise, and may skip.
    pub frame: Option<u64>,
    pub pose: StoredPose,
}

/// A line's number and what is wrong with it.
type Located<T> = Result<T, (usize, String)>;

pub fn read_poses(path: &Path) -> Result<Vec<PoseRow>> {
    let rows = parse_poses(&files::read_text(path, limits::TABLE_BYTES)?)
        .map_err(|(line, problem)| Error::at_line(path, line, problem))?;
    if rows.is_empty() {
        Err(Error::in_file(path, format!("it has no pose; {EXPECTED}")))
    } else {
        Ok(rows)
    }
}

/// Gives each of `rows` its time from a file that has one on each line.
pub fn add_times(path: &Path, rows: &mut [PoseRow]) -> Result<()> {
    let text = files::read_text(path, limits::TABLE_BYTES)?;
    let time = |(line, text): (usize, &str)| {
        Ok((line, seconds(text, None).map_err(|problem| (line, problem))?))
    };
    let times = data_lines(&text).map(time).collect::<Located<Vec<_>>>();
    let times = times.and_then(|times| check_rising("time", times.iter().copied()).map(|()| times));
    let times = times.map_err(|(line, problem)| Error::at_line(path, line, problem))?;
    if times.len() != rows.len() {
        let line = times.get(rows.len()).or(times.last()).map_or(1, |(line, _)| *line);
        return Err(Error::at_line(
            path,
            line,
            format!(
                "{} for {}; there must be one for each",
                words::counted(times.len(), "time"),
                words::counted(rows.len(), "pose")
            ),
        ));
    }
    rows.iter_mut().zip(times).for_each(|(row, (_, time_s))| row.time_s = Some(time_s));
    days_to_seconds(rows);
    Ok(())
}

pub fn parse_poses(text: &str) -> Located<Vec<PoseRow>> {
    let (header, first_row) = heading(text)?;
    let has_names = header.as_ref().is_some_and(|header| header.scan.is_some());
    let (line_numbers, texts): (Vec<_>, Vec<_>) = (lines(text).skip(first_row - 1))
        .map(|(line, text)| (line, without_comment(text, has_names)))
        .filter(|(_, text)| words_of(text).next().is_some())
        .unzip();
    let separator = separator_of(&texts, header.as_ref().map(|header| header.width));
    let (mut width, mut rows) = (None, Vec::new());
    for (line, cells) in line_numbers.into_iter().zip(split(texts, separator)) {
        let expected = *width.get_or_insert(cells.len());
        let row = if cells.iter().any(|cell| cell.contains('\n')) {
            Err("a quoted cell runs past the end of this line; close the quote, or remove the line break".into())
        } else if cells.len() == expected || header.is_some() {
            row(line, &cells, header.as_ref())
        } else {
            Err(format!(
                "{}, where the rows above have {expected}",
                words::counted(cells.len(), "value")
            ))
        };
        rows.push(row.map_err(|problem| (line, problem))?);
    }
    // What stands before a matrix is a frame number if it is whole in every row, and else a time.
    let are_numbered = rows.iter().all(|row| row.frame.is_some());
    let name = if are_numbered { "frame number" } else { "time" };
    check_rising(name, rows.iter().filter_map(|row| Some((row.line, row.time_s?))))?;
    for row in &mut rows {
        if are_numbered { row.time_s = None } else { row.frame = None }
    }
    days_to_seconds(&mut rows);
    Ok(rows)
}

/// A spreadsheet may save a date as days since 1900. As seconds, most scans would be under 1 ms apart.
fn days_to_seconds(rows: &mut [PoseRow]) {
    const DAYS_TO_1970: f64 = 25_569.0;
    let times = || rows.iter().filter_map(|row| row.time_s);
    let steps = times().tuple_windows().map(|(before, after)| after - before);
    let are_dense = stats::quantiles(steps, [0.5]).is_some_and(|[median]| median < 1e-3);
    if are_dense && times().all(|time| (DAYS_TO_1970..100_000.0).contains(&time)) {
        for time in rows.iter_mut().filter_map(|row| row.time_s.as_mut()) {
            *time = (*time - DAYS_TO_1970) * 86_400.0;
        }
    }
}

/// The header, if there is one, and the line where the rows begin, past any titles and comments.
fn heading(text: &str) -> Located<(Option<Header>, usize)> {
    let mut header = None;
    for (line, text) in lines(text) {
        // A header may stand in a comment, as in TUM's own files.
        let found = Header::of(text.trim_start_matches(['#', '%', '/']).trim_start());
        if let Some(found) = found.map_err(|problem| (line, problem))? {
            header = Some(found);
            continue;
        }
        let words: Vec<_> = words_of(without_comment(text, false)).collect();
        let numbers = words.iter().filter(|word| number(word).is_ok()).count();
        let is_title = header.is_none() && numbers < if numbers == words.len() { 4 } else { 6 };
        if !words.is_empty() && !is_title {
            return Ok((header, line));
        }
    }
    Ok((header, usize::MAX))
}

/// What stands between separators of any kind, and quotes.
fn words_of(line: &str) -> impl Iterator<Item = &str> {
    let is_gap = |one: char| one == '"' || SEPARATORS.map(char::from).contains(&one);
    line.split(is_gap).filter(|word| !word.trim().is_empty())
}

fn check_rising(name: &str, times: impl Iterator<Item = (usize, f64)>) -> Located<()> {
    let mut before = (0, f64::NEG_INFINITY);
    for (line, time) in times {
        if time <= before.1 {
            return Err((
                line,
                format!(
                    "the {name} {time} is not after {} on line {}; put the rows in time order, each once",
                    before.1, before.0
                ),
            ));
        }
        before = (line, time);
    }
    Ok(())
}

fn row(line: usize, cells: &[String], header: Option<&Header>) -> Result<PoseRow, String> {
    let header = match (header, cells.len()) {
        (Some(header), width) if width == header.width || header.ends_before(width) => header,
        (Some(header), width) => {
            return Err(format!(
                "{} under a header of {} names",
                words::counted(width, "value"),
                header.width
            ));
        }
        (None, 8) => &TUM,
        (None, _) => return matrix_row(line, cells),
    };
    let [qx, qy, qz, qw, x, y, z] = header.pose.map(|column| number(&cells[column]));
    Ok(PoseRow {
        line,
        time_s: header.time.map(|(column, unit)| seconds(&cells[column], unit)).transpose()?,
        scan: header.scan.map(|column| cells[column].clone()),
        frame: None,
        pose: StoredPose::from_quaternion([qx?, qy?, qz?, qw?], [x?, y?, z?])?,
    })
}

fn matrix_row(line: usize, cells: &[String]) -> Result<PoseRow, String> {
    let (first, matrix) = match cells {
        [first, matrix @ ..] if matches!(matrix.len(), 12 | 16) => (Some(first), matrix),
        matrix => (None, matrix),
    };
    let numbers: Vec<f64> = matrix.iter().map(|cell| number(cell)).collect::<Result<_, _>>()?;
    let pose = match (numbers[..].try_into(), numbers[..].try_into()) {
        (Ok(rows), _) => StoredPose::from_rows(rows)?,
        (_, Ok(matrix)) => StoredPose::from_matrix(matrix)?,
        _ => return Err(format!("{}; {EXPECTED}", words::counted(cells.len(), "value"))),
    };
    Ok(PoseRow {
        line,
        time_s: first.map(|cell| seconds(cell, None)).transpose()?,
        scan: None,
        frame: first.and_then(|cell| frame_number(cell)),
        pose,
    })
}

/// numpy's `savetxt` writes frame 3 as `3.000000000000000000e+00`.
fn frame_number(cell: &str) -> Option<u64> {
    let whole = || number(cell).ok().filter(|value| *value >= 0.0 && value.fract() == 0.0);
    cell.parse().ok().or_else(|| whole().map(|value| value as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn before_matrices(firsts: [&str; 2], last_row: &str) -> Located<Vec<PoseRow>> {
        parse_poses(
            &firsts.map(|first| format!("{first} 1 0 0 7 0 1 0 8 0 0 1 9{last_row}\n")).concat(),
        )
    }

    #[test]
    fn a_whole_number_before_a_matrix_is_a_frame_and_any_other_a_time() {
        let plain = parse_poses("1 0 0 7 0 1 0 8 0 0 1 9").unwrap()[0].pose;
        for (firsts, last_row, expected) in [
            (["1", "0000000009"], "", [(Some(1), None), (Some(9), None)]),
            (["0.0e+00", "1.2e+01"], " 0 0 0 1", [(Some(0), None), (Some(12), None)]),
            (["0", "0.5"], "", [(None, Some(0.0)), (None, Some(0.5))]),
        ] {
            let rows = before_matrices(firsts, last_row).unwrap();
            assert_eq!(Vec::from_iter(rows.iter().map(|row| (row.frame, row.time_s))), expected);
            assert_eq!(rows[1].pose, plain);
        }
    }

    #[test]
    fn a_spreadsheets_days_are_told_from_the_seconds_of_a_day() {
        let gap = |times| {
            let rows = before_matrices(times, "").unwrap();
            rows[1].time_s.unwrap() - rows[0].time_s.unwrap()
        };
        assert!((gap(["44273.8611111111", "44273.8611168981"]) - 0.5).abs() < 1e-4);
        assert!((gap(["44273.8", "44273.9"]) - 0.1).abs() < 1e-9);
    }

    #[test]
    fn every_separator_and_line_ending_gives_the_same_rows() {
        let text = "1.5 1 2 3 0 0 0 1\n2.5 4 5.25 6 0 0 0 1\n";
        let plain = parse_poses(text).unwrap();
        for (separator, ending) in [",", ", ", ",\t", ";", " | ", "\t", " \t "]
            .into_iter()
            .cartesian_product(["\r", "\r\n"])
        {
            let text = text.replace(' ', separator).replace('\n', ending);
            assert_eq!(parse_poses(&text).unwrap(), plain, "{text:?}");
            if !separator.contains(',') {
                assert_eq!(parse_poses(&text.replace('.', ",")).unwrap(), plain, "{text:?}");
            }
        }
        assert_eq!(
            parse_poses(&text.replacen(' ', "\t", 7).replacen('\n', "\r", 1)).unwrap(),
            plain
        );
    }

    #[test]
    fn an_open_quote_hides_no_row() {
        let text = "x,y,z,qx,qy,qz,qw,note\n0,0,0,0,0,0,1,\"left\n1,0,0,0,0,0,1,";
        assert!(
            parse_poses(text).is_err_and(|(line, problem)| line == 2 && problem.contains("quote"))
        );
    }

    #[test]
    fn a_frame_cannot_have_two_poses() {
        let (line, problem) = before_matrices(["4", "4"], "").unwrap_err();
        assert!(line == 2 && problem.starts_with("the frame number 4 is not after 4"), "{problem}");
    }
}
