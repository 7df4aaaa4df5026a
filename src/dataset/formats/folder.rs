//! Any log: a `scans` folder beside a pose file, or a folder of such folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{Contents, Loader, Request};
use crate::dataset::SCAN_EXTENSIONS;
use crate::dataset::lookup::stem;
use crate::dataset::pose::QuaternionOrder;
use crate::dataset::pose_file::{PoseRow, add_times, read_poses};
use crate::dataset::sequence::{Frame, Sequence, Skip};
use crate::support::error::{Error, InFile, Result};
use crate::support::files;
use crate::support::words::counted;

/// The name of a root that is itself the one sequence.
const ONLY_SEQUENCE: &str = "log";
const BY_NUMBER: &str =
    "name each scan by its frame number, or remove the first column to join them in order";

pub struct Folder;

impl Loader for Folder {
    fn layout(&self) -> &'static str {
        "scans/ beside poses.txt or poses.csv"
    }

    fn recognises(&self, root: &Path) -> bool {
        is_sequence(root) || !files::subfolders(root, is_sequence).is_empty()
    }

    fn keys(&self) -> &'static [&'static str] {
        &["columns", "dtype", "points_frame"]
    }

    fn contents(&self, request: &Request) -> Result<Contents> {
        let is_single = is_sequence(request.root);
        let names = if is_single {
            vec![ONLY_SEQUENCE.into()]
        } else {
            files::subfolders(request.root, is_sequence)
        };
        Contents::gather(request.chosen(names, String::as_str)?, |name| {
            let prefix = if is_single { String::new() } else { format!("{name}/") };
            Ok(Some(Sequence::new(name.into(), read_frames(&request.root.join(&prefix), &prefix)?)))
        })
    }

    fn quaternion_order(&self) -> QuaternionOrder {
        QuaternionOrder::Xyzw
    }
}

fn is_sequence(folder: &Path) -> bool {
    scans_folder(folder).is_some()
}

fn scans_folder(folder: &Path) -> Option<&'static str> {
    ["scans", "Scans", "SCANS"].into_iter().find(|name| folder.join(name).is_dir())
}

fn pose_file(folder: &Path) -> Result<PathBuf> {
    let mut names = files::names_in(&folder.join(".")).in_file(folder)?;
    names.retain(|name| matches!(name.to_lowercase().as_str(), "poses.txt" | "poses.csv"));
    match names.as_slice() {
        [only] => Ok(folder.join(only)),
        [] => Err(Error::in_file(
            folder,
            "no poses.txt or poses.csv beside scans/; add one with a pose for each scan",
        )),
        _ => Err(Error::in_file(
            folder,
            "it has both poses.txt and poses.csv; keep the one that is meant",
        )),
    }
}

fn read_frames(folder: &Path, prefix: &str) -> Result<Vec<Frame>> {
    let inner = scans_folder(folder).unwrap_or("scans");
    let (mut scans, others): (Vec<_>, Vec<_>) = (files::names_in(&folder.join(inner))
        .in_file(folder)?)
    .into_iter()
    .partition(|name| SCAN_EXTENSIONS.contains(&files::extension(name).as_str()));
    if let ([], [other, ..]) = (&scans[..], &others[..]) {
        let problem = format!(
            "`{other}` is of no type that is read; convert the scans to .pcd, .ply, .las, .laz, \
             .bin or .npy"
        );
        return Err(Error::in_file(&folder.join(inner), problem));
    }
    scans.sort_by(|a, b| in_name_order(a, b));
    let path = pose_file(folder)?;
    let mut rows = read_poses(&path)?;
    if rows.iter().all(|row| row.time_s.is_none()) && folder.join("times.txt").exists() {
        add_times(&folder.join("times.txt"), &mut rows)?;
    }
    let joined = if rows.iter().any(|row| row.scan.is_some()) {
        by_name(scans, &rows)
    } else if rows.iter().any(|row| row.frame.is_some()) {
        by_number(scans, &rows)
    } else {
        in_order(scans, &rows)
    };
    let frame = |(scan, row): (String, Option<&PoseRow>)| {
        Frame::new(
            format!("{prefix}{inner}/{scan}"),
            row.and_then(|row| row.time_s),
            row.map(|row| row.pose).ok_or(Skip::PoseMissing),
        )
    };
    Ok(joined
        .map_err(|(line, problem)| Error::at_line(&path, line, problem))?
        .into_iter()
        .map(frame)
        .collect())
}

/// Natural order, in which 9 is before 10. Names that are times, such as 1.25 and 1.5, go by value.
fn in_name_order(a: &str, b: &str) -> std::cmp::Ordering {
    let value =
        |name: &str| name.rsplit_once('.')?.0.parse::<f64>().ok().filter(|value| value.is_finite());
    match (value(a), value(b)) {
        (Some(one), Some(other)) if one != other => one.total_cmp(&other),
        (one, other) => other.is_some().cmp(&one.is_some()).then_with(|| natord::compare(a, b)),
    }
}

type Joined<'a> = Result<Vec<(String, Option<&'a PoseRow>)>, (usize, String)>;

fn in_order(scans: Vec<String>, rows: &[PoseRow]) -> Joined<'_> {
    if scans.len() != rows.len() {
        let line = rows.get(scans.len()).or(rows.last()).map_or(1, |row| row.line);
        let (poses, scans) = (counted(rows.len(), "pose"), counted(scans.len(), "scan"));
        return Err((
            line,
            format!(
                "{poses} for {scans}; give one for each, or name each pose's scan in a \
                 `scan` column"
            ),
        ));
    }
    Ok(scans.into_iter().zip(rows.iter().map(Some)).collect())
}

/// A row whose scan is absent, and a scan that has no row, each keep a place among the frames.
fn by_name(scans: Vec<String>, rows: &[PoseRow]) -> Joined<'_> {
    let mut row_of = FxHashMap::default();
    for row in rows {
        let name = row.scan.as_deref().unwrap_or("");
        if let Some(earlier) = row_of.insert(stem(name), row) {
            return Err((
                row.line,
                format!("the scan `{name}` has a pose on line {} too; keep one", earlier.line),
            ));
        }
    }
    let mut joined: Vec<_> = scans
        .into_iter()
        .map(|scan| (row_of.remove(stem(&scan)), scan))
        .map(|(row, scan)| (scan, row))
        .collect();
    if let [first, ..] = rows
        && row_of.len() == rows.len()
    {
        return Err((
            first.line,
            format!(
                "no row names a file in scans/, such as `{}` here",
                first.scan.as_deref().unwrap_or("")
            ),
        ));
    }
    let absent = |row: &PoseRow| {
        row.scan
            .as_deref()
            .and_then(|name| name.rsplit(['/', '\\']).next())
            .unwrap_or("")
            .to_owned()
    };
    joined.extend(row_of.into_values().map(|row| (absent(row), Some(row))));
    joined.sort_by(|a, b| in_name_order(&a.0, &b.0));
    Ok(joined)
}

/// A scan's number is the last run of digits in its name, as in `000012.bin` or `cloud_12.pcd`.
fn by_number(scans: Vec<String>, rows: &[PoseRow]) -> Joined<'_> {
    let line = rows.first().map_or(1, |row| row.line);
    let mut joined = BTreeMap::new();
    for scan in scans {
        let name = scan.rsplit_once('.').map_or(&*scan, |(name, _)| name);
        let digits =
            name.rsplit(|letter: char| !letter.is_ascii_digit()).find(|run| !run.is_empty());
        let Some(number) = digits.and_then(|digits| digits.parse::<u64>().ok()) else {
            return Err((line, format!("the rows are numbered, and `{scan}` is not; {BY_NUMBER}")));
        };
        if let Some((other, _)) = joined.insert(number, (scan.clone(), None)) {
            return Err((line, format!("`{other}` and `{scan}` have one number; {BY_NUMBER}")));
        }
    }
    let numbered = || rows.iter().filter_map(|row| Some((row.frame?, row)));
    if !numbered().any(|(number, _)| joined.contains_key(&number)) {
        return Err((line, format!("no row has the number of a file in scans/; {BY_NUMBER}")));
    }
    for (number, row) in numbered() {
        joined.entry(number).or_insert_with(|| (number.to_string(), None)).1 = Some(row);
    }
    Ok(joined.into_values().collect())
}
