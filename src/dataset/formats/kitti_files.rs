//! The text files and numbered scans that KITTI's three layouts share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::NaiveDateTime;

use crate::dataset::pose::StoredPose;
use crate::dataset::pose_file::{data_lines, numbers};
use crate::dataset::sequence::{Frame, Skip};
use crate::support::error::{Error, Result};
use crate::support::{files, limits};

pub const SCANS: &str = "velodyne_points/data";

/// A file of `key: numbers` lines.
pub struct Calibration {
    path: PathBuf,
    text: String,
    /// What to do about a missing file or line.
    mend: String,
}

impl Calibration {
    /// `download` names the part of the dataset that has the file.
    pub fn read(path: PathBuf, download: &str) -> Result<Self> {
        let mend = format!("take it from {download}, or set `dataset.extrinsic`");
        if !path.exists() {
            return Err(Error::in_file(&path, format!("the calibration is missing; {mend}")));
        }
        Ok(Self { text: files::read_text(&path, limits::CONFIG_BYTES)?, path, mend })
    }

    /// The row-major 3x4 matrix after `key`, or alone in the file.
    pub fn matrix(&self, key: Option<&str>) -> Result<StoredPose> {
        let (line, rows) = self.numbers(key)?;
        StoredPose::from_rows(&rows).map_err(|problem| Error::at_line(&self.path, line, problem))
    }

    /// The transform of the lines `R:` and `T:`.
    pub fn rotation_and_translation(&self) -> Result<StoredPose> {
        let (line, [a, b, c, d, e, f, g, h, i]) = self.numbers(Some("R"))?;
        let (_, [x, y, z]) = self.numbers(Some("T"))?;
        StoredPose::from_rows(&[a, b, c, x, d, e, f, y, g, h, i, z])
            .map_err(|problem| Error::at_line(&self.path, line, problem))
    }

    fn numbers<const N: usize>(&self, key: Option<&str>) -> Result<(usize, [f64; N])> {
        let mut lines = data_lines(&self.text);
        let (line, values) = match key {
            None => (1, itertools::join(lines.map(|(_, text)| text), " ")),
            Some(key) => {
                let found = lines.find_map(|(line, text)| {
                    let (own, values) = text.split_once(':')?;
                    own.trim().eq_ignore_ascii_case(key).then(|| (line, values.trim().into()))
                });
                let missing = || format!("it has no line `{key}:`; {}", self.mend);
                found.ok_or_else(|| Error::in_file(&self.path, missing()))?
            }
        };
        let miscounted =
            |found: Vec<f64>| format!("expected {N} numbers, found {}; {}", found.len(), self.mend);
        let values = numbers(&values).and_then(|values| values.try_into().map_err(miscounted));
        Ok((line, values.map_err(|problem| Error::at_line(&self.path, line, problem))?))
    }
}

/// The numbers of the files such as `0000000012.bin` in a folder, in order.
pub fn numbered_files(folder: &Path, extension: &str) -> Vec<u64> {
    let names = files::names_in(folder).unwrap_or_default();
    let mut numbers: Vec<u64> =
        names.iter().filter_map(|name| name.strip_suffix(extension)?.parse().ok()).collect();
    numbers.sort_unstable();
    numbers
}

/// A frame for each number that has a scan or a pose. `drive` is the drive's folder under `root`,
/// ending in `/` unless it is the root.
pub fn drive_frames(
    root: &Path,
    drive: &str,
    mut poses: BTreeMap<u64, Result<StoredPose, Skip>>,
) -> Result<Vec<Frame>> {
    let scans = numbered_files(&root.join(drive).join(SCANS), ".bin");
    for &number in &scans {
        poses.entry(number).or_insert(Err(Skip::PoseMissing));
    }
    let path = root.join(drive).join("velodyne_points/timestamps.txt");
    let count = poses.keys().last().map_or(0, |last| last.saturating_add(1));
    let times = path.exists().then(|| read_times(&path, count)).transpose()?;
    if let Some((times, last)) = times.as_ref().zip(scans.last())
        && times.len() as u64 <= *last
    {
        let problem = format!(
            "it ends before the time of {last:010}.bin, so it is truncated; restore it from the \
             dataset"
        );
        return Err(Error::at_line(&path, times.len().max(1), problem));
    }
    let frame = |(number, pose): (u64, _)| {
        let time_s = times.as_ref().and_then(|times| *times.get(number as usize)?);
        Frame::new(format!("{drive}{SCANS}/{number:010}.bin"), time_s, pose)
    };
    Ok(poses.into_iter().map(frame).collect())
}

/// The time of each frame number. KITTI leaves a line blank where it lost a scan, so blank lines
/// count, unless the others alone give all `count` frames their times.
fn read_times(path: &Path, count: u64) -> Result<Vec<Option<f64>>> {
    let text = files::read_text(path, limits::TABLE_BYTES)?;
    let lines: Vec<_> = data_lines(&text).collect();
    let mut times = Vec::new();
    for &(line, text) in &lines {
        let time = NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f").map_err(|_| {
            let mend =
                "expected a time such as 2011-09-26 13:02:25.964; restore it from the dataset";
            Error::at_line(path, line, mend)
        })?;
        if lines.len() as u64 != count {
            times.resize(line - 1, None);
        }
        times.push(Some(time.and_utc().timestamp_micros() as f64 / 1e6));
    }
    Ok(times)
}
