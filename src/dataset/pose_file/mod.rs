//! Pose files as people write them: TUM rows, KITTI rows, or columns under a header.

mod header;
mod text;

use std::path::Path;

use self::header::{Header, TUM};
pub use self::text::{cells, data_lines, number};
use self::text::{lines, seconds, without_comment};
use super::pose::StoredPose;
use crate::support::error::{Error, Result};
use crate::support::{files, limits, words};

const EXPECTED: &str = "expected 8 numbers (TUM: time x y z qx qy qz qw), 12 (KITTI: a row-major 3x4 \
    matrix), or a header that names x y z qx qy qz qw";

/// Quaternions are xyzw, wherever their columns stood.
#[derive(Debug, PartialEq)]
pub struct PoseRow {
    pub line: usize,
    pub time_s: Option<f64>,
    pub scan: Option<String>,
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
    let times = times.and_then(|times| check_rising(times.iter().copied()).map(|()| times));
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
    Ok(())
}

pub fn parse_poses(text: &str) -> Located<Vec<PoseRow>> {
    let (mut header, mut width, mut rows) = (None::<Header>, None, Vec::new());
    for (line, text) in lines(text) {
        if rows.is_empty() {
            // A header may stand in a comment, as in TUM's own files.
            if let Some(found) = Header::of(text.trim_start_matches(['#', '%', '/']))
                .map_err(|problem| (line, problem))?
            {
                header = Some(found);
                continue;
            }
        }
        let has_names = header.as_ref().is_some_and(|header| header.scan.is_some());
        let cells = cells(without_comment(text, has_names), has_names);
        let is_title = || {
            let numbers = cells.iter().filter(|cell| number(cell).is_ok()).count();
            numbers < if numbers == cells.len() { 4 } else { 6 }
        };
        if cells.is_empty() || (rows.is_empty() && header.is_none() && is_title()) {
            continue;
        }
        let expected = *width.get_or_insert(cells.len());
        let row = if cells.len() == expected || header.is_some() {
            row(line, &cells, header.as_ref())
        } else {
            Err(format!("{} values, where the rows above have {expected}", cells.len()))
        };
        rows.push(row.map_err(|problem| (line, problem))?);
    }
    check_rising(rows.iter().filter_map(|row| Some((row.line, row.time_s?))))?;
    Ok(rows)
}

fn check_rising(times: impl Iterator<Item = (usize, f64)>) -> Located<()> {
    let mut before = (0, f64::NEG_INFINITY);
    for (line, time) in times {
        if time <= before.1 {
            return Err((
                line,
                format!(
                    "the time {time} is not after {} on line {}; put the rows in time order, each once",
                    before.1, before.0
                ),
            ));
        }
        before = (line, time);
    }
    Ok(())
}

fn row(line: usize, cells: &[String], header: Option<&Header>) -> Result<PoseRow, String> {
    let numbers = || cells.iter().map(|cell| number(cell)).collect::<Result<Vec<_>, _>>();
    let of_matrix = |pose| PoseRow { line, time_s: None, scan: None, pose };
    let header = match (header, cells.len()) {
        (Some(header), width) if width == header.width || header.ends_before(width) => header,
        (Some(header), width) => {
            return Err(format!("{width} values under a header of {} names", header.width));
        }
        (None, 8) => &TUM,
        (None, width) => {
            let numbers = numbers()?;
            return match (
                <&[f64; 12]>::try_from(&numbers[..]),
                <&[f64; 16]>::try_from(&numbers[..]),
            ) {
                (Ok(rows), _) => StoredPose::from_rows(rows).map(of_matrix),
                (_, Ok(matrix)) => StoredPose::from_matrix(matrix).map(of_matrix),
                _ => Err(format!("{width} values; {EXPECTED}")),
            };
        }
    };
    let [qx, qy, qz, qw, x, y, z] = header.pose.map(|column| number(&cells[column]));
    Ok(PoseRow {
        line,
        time_s: header.time.map(|(column, unit)| seconds(&cells[column], unit)).transpose()?,
        scan: header.scan.map(|column| cells[column].clone()),
        pose: StoredPose::from_quaternion([qx?, qy?, qz?, qw?], [x?, y?, z?])?,
    })
}
