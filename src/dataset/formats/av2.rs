//! Argoverse 2: Feather tables, with points in the ego's frame and poses found by timestamp.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::{Contents, Loader, Request, named};
use crate::dataset::feather::Feather;
use crate::dataset::pose::StoredPose;
use crate::dataset::scan_file::{Returns, ScanFile};
use crate::dataset::sequence::{Frame, Sequence, Skip, folder_and_name};
use crate::geometry::Vector;
use crate::support::error::{Error, InFile, Result};
use crate::support::files;

const POSES: &str = "city_SE3_egovehicle.feather";
const CALIBRATION: &str = "calibration/egovehicle_SE3_sensor.feather";
const SCANS: &str = "sensors/lidar";
/// Lasers 0 to 31 are the upper lidar's, and 32 to 63 the lower one's.
const LASERS_IN_A_LIDAR: i64 = 32;

pub struct Av2;

impl Loader for Av2 {
    fn layout(&self) -> &'static str {
        "<split>/<log>/sensors/lidar/"
    }

    fn recognises(&self, root: &Path) -> bool {
        !splits(root).is_empty() || has_logs(root)
    }

    fn keys(&self) -> &'static [&'static str] {
        &["split"]
    }

    fn contents(&self, request: &Request) -> Result<Contents> {
        let (root, on_disk) = (request.root, splits(request.root));
        let prefixes = match &request.options.split {
            Some(split) => vec![format!("{}/", named("dataset.split", split, &on_disk)?)],
            // The root may also be one split's own folder.
            None => {
                on_disk.iter().map(|split| format!("{split}/")).chain([String::new()]).collect()
            }
        };
        let logs_under = |prefix: &String| {
            Vec::from_iter(
                files::subfolders(&root.join(prefix), is_log)
                    .iter()
                    .map(|log| format!("{prefix}{log}")),
            )
        };
        let logs = request
            .chosen(prefixes.iter().flat_map(logs_under).collect(), |log| folder_and_name(log).1)?;
        Contents::gather(logs, |log| read_log(root, log))
    }

    fn read_returns(&self, file: &ScanFile) -> Result<Returns, String> {
        let table = Feather::read(file.bytes)?;
        let [x, y, z] = ["x", "y", "z"].map(|name| table.numbers(name));
        let points = itertools::izip!(x?, y?, z?).map(|(x, y, z)| [x as f32, y as f32, z as f32]);
        let lasers = table.integers("laser_number").unwrap_or_default();
        let lidars = lasers.iter().map(|&laser| u8::from(laser >= LASERS_IN_A_LIDAR));
        Ok(Returns { points: points.collect(), lidars: lidars.collect() })
    }
}

fn is_log(folder: &Path) -> bool {
    folder.join(SCANS).is_dir()
}

fn has_logs(folder: &Path) -> bool {
    std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .take(100)
        .any(|entry| is_log(&entry.path()))
}

fn splits(root: &Path) -> Vec<String> {
    files::subfolders(root, has_logs)
}

fn read_log(root: &Path, log: &str) -> Result<Option<Sequence>> {
    let folder = root.join(log);
    if !folder.join(POSES).exists() {
        return Ok(None);
    }
    let poses = poses_by_time(&folder)?;
    let frame = |name: &String| {
        let scan = format!("{log}/{SCANS}/{name}");
        let (_, time_ns) = log_and_time(&scan)?;
        let pose = poses.get(&time_ns).copied().unwrap_or(Err(Skip::PoseMissing));
        Some(Frame::new(scan, Some(time_ns as f64 / 1e9), pose))
    };
    let frames =
        files::names_in(&folder.join(SCANS)).in_file(&folder)?.iter().filter_map(frame).collect();
    let mut sequence = Sequence::new(folder_and_name(log).1.into(), frames);
    let calibration = folder.join(CALIBRATION);
    if !calibration.exists() {
        let mend = "the calibration is missing; restore it from the log's download";
        return Err(Error::in_file(&calibration, mend));
    }
    sequence.set_lidars(&read_lidars(&calibration).in_file(&calibration)?);
    Ok(Some(sequence))
}

/// The folder of a scan's log, and the time in nanoseconds that names the scan.
pub fn log_and_time(scan: &str) -> Option<(&str, i64)> {
    let (folder, name) = folder_and_name(scan);
    Some((folder.strip_suffix(SCANS)?, name.strip_suffix(".feather")?.parse().ok()?))
}

/// The poses of the log in `folder`, by their times in nanoseconds.
pub fn poses_by_time(folder: &Path) -> Result<FxHashMap<i64, Result<StoredPose, Skip>>> {
    let path = folder.join(POSES);
    let table = Feather::open(&path).in_file(&path)?;
    let poses = table.poses().in_file(&path)?.into_iter();
    let times = table.integers("timestamp_ns").in_file(&path)?;
    Ok(times.into_iter().zip(poses.map(|pose| pose.map_err(|_| Skip::PoseUnusable))).collect())
}

/// The upper lidar, and the lower one if it is listed.
fn read_lidars(path: &Path) -> Result<Vec<Vector>, String> {
    let table = Feather::open(path)?;
    let (names, poses) = (table.texts("sensor_name")?, table.poses()?);
    let row = |lidar: &str| names.iter().position(|name| name == lidar);
    let rows = [Some(row("up_lidar").ok_or("no row is for `up_lidar`")?), row("down_lidar")];
    let position = |row: usize| Ok(poses[row].clone()?.read(Av2.quaternion_order()).translation);
    rows.into_iter().flatten().map(position).collect()
}
