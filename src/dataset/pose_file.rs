//! Pose files as people write them: TUM rows, KITTI rows, or columns under a header.

use std::path::Path;

use chrono::{DateTime, Datelike, NaiveDateTime, Utc};

use super::pose::StoredPose;
use crate::support::error::{Error, Result};
use crate::support::{files, limits, words};

const POSE_COLUMNS: [&str; 7] = ["qx", "qy", "qz", "qw", "x", "y", "z"];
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

struct Header {
    width: usize,
    /// In the order of `POSE_COLUMNS`.
    pose: [usize; 7],
    /// The column, and its units in a second if its name says.
    time: Option<(usize, Option<f64>)>,
    scan: Option<usize>,
}

const TUM: Header =
    Header { width: 8, pose: [4, 5, 6, 7, 1, 2, 3], time: Some((0, None)), scan: None };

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

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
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
fn without_comment(line: &str, has_names: bool) -> &str {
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
        format!(
            "`{}` is not a finite number; correct it, or remove its row",
            String::from_iter(cell.chars().take(40))
        )
    })
}

/// A time without a stated unit is in seconds, unless it can only be a finer count since 1970.
fn seconds(cell: &str, per_second: Option<f64>) -> Result<f64, String> {
    if cell.contains(':') {
        let iso = cell.replacen(' ', "T", 1).replace('/', "-");
        let date = iso.parse().or_else(|_| iso.parse().map(|local: NaiveDateTime| local.and_utc()));
        // With a year of two digits, the day could be first.
        let date = date.ok().filter(|date: &DateTime<Utc>| date.year() >= 1000);
        return date.map(|date| date.timestamp_micros() as f64 / 1e6).ok_or_else(|| {
            let shown = String::from_iter(cell.chars().take(40));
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

impl Header {
    /// `None` for a line that is no header. One that names most columns, or names them in unknown
    /// words, is refused, since its rows would otherwise be taken for TUM's.
    fn of(line: &str) -> Result<Option<Self>, String> {
        let line = line.rsplit_once(": ").map_or(line, |(_, names)| names);
        let plain = |cell: &String| {
            cell.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "")
        };
        let names: Vec<String> = cells(line, true).iter().map(plain).collect();
        let find = |spellings: &[String]| names.iter().position(|name| spellings.contains(name));
        let pose = POSE_COLUMNS.map(|name| {
            let axis = &name[name.len() - 1..];
            // The last of each are EuRoC's: `q_RS_w` and `p_RS_R_x`.
            let prefixes: &[&str] = if name.len() == 2 {
                &["q", "quat", "quaternion", "orientation", "qrs"]
            } else {
                &["", "t", "p", "pos", "position", "prsr"]
            };
            find(&Vec::from_iter(
                prefixes
                    .iter()
                    .flat_map(|prefix| [format!("{prefix}{axis}"), format!("{prefix}{axis}m")]),
            ))
        });
        let missing: Vec<_> = POSE_COLUMNS
            .iter()
            .zip(pose)
            .filter(|(_, column)| column.is_none())
            .map(|(name, _)| name)
            .collect();
        let count =
            |axis| names.iter().filter(|name| name.trim_end_matches('m').ends_with(axis)).count();
        let names_a_pose =
            count('w') >= 1 && ['x', 'y', 'z'].into_iter().all(|axis| count(axis) >= 2);
        if missing.len() > 4 && !names_a_pose {
            return Ok(None);
        }
        if !missing.is_empty() {
            return Err(format!(
                "the header has no column {}; it needs x y z (in metres) and qx qy qz qw",
                words::joined(missing, ", ")
            ));
        }
        if let Some(twice) = pose
            .iter()
            .flatten()
            .map(|&column| &names[column])
            .find(|name| names.iter().filter(|other| other == name).count() > 1)
        {
            return Err(format!("the header names `{twice}` twice; keep one"));
        }
        let units = [
            ("", None),
            ("s", Some(1.0)),
            ("sec", Some(1.0)),
            ("ms", Some(1e3)),
            ("us", Some(1e6)),
            ("ns", Some(1e9)),
        ];
        let time = |(unit, per_second)| {
            Some((
                find(&["time", "timestamp", "stamp", "t"].map(|name| format!("{name}{unit}")))?,
                per_second,
            ))
        };
        Ok(Some(Self {
            width: names.len(),
            pose: pose.map(Option::unwrap_or_default),
            time: units.into_iter().find_map(time),
            scan: find(&["scan", "file", "filename"].map(String::from)),
        }))
    }

    /// Whether a row that lacks its last, empty cells still has all that are read.
    fn ends_before(&self, width: usize) -> bool {
        width < self.width
            && self
                .pose
                .into_iter()
                .chain(self.time.map(|(column, _)| column))
                .chain(self.scan)
                .all(|column| column < width)
    }
}
