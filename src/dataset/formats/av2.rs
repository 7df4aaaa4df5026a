//! Argoverse 2: Feather tables, with points in the ego's frame and poses found by timestamp.

use std::io::Cursor;
use std::path::Path;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float16Type, Float32Type, Float64Type, Int64Type, UInt64Type};
use arrow_array::{Array, RecordBatch};
use rustc_hash::FxHashMap;

use super::{Contents, Loader, Request, ScanFile, named};
use crate::dataset::pose::StoredPose;
use crate::dataset::scan::check_point_count;
use crate::dataset::sequence::{Frame, Sequence, Skip, folder_and_name};
use crate::geometry::{Point, Vector};
use crate::support::error::{InFile, Result};
use crate::support::{files, foreign, limits};

const POSES: &str = "city_SE3_egovehicle.feather";
const CALIBRATION: &str = "calibration/egovehicle_SE3_sensor.feather";
const SCANS: &str = "sensors/lidar";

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

    fn read_points(&self, file: &ScanFile) -> Result<Vec<Point>, String> {
        let table = Feather::read(file.bytes)?;
        let [x, y, z] = ["x", "y", "z"].map(|name| table.numbers(name));
        Ok(x?
            .into_iter()
            .zip(y?)
            .zip(z?)
            .map(|((x, y), z)| [x as f32, y as f32, z as f32])
            .collect())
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
    let poses = from_table(&folder.join(POSES), poses_by_time)?;
    let frame = |name: &String| {
        let time_ns: i64 = name.strip_suffix(".feather")?.parse().ok()?;
        let pose = poses.get(&time_ns).copied().unwrap_or(Err(Skip::PoseMissing));
        Some(Frame::new(format!("{log}/{SCANS}/{name}"), Some(time_ns as f64 / 1e9), pose))
    };
    let frames =
        files::names_in(&folder.join(SCANS)).in_file(&folder)?.iter().filter_map(frame).collect();
    let sensor = from_table(&folder.join(CALIBRATION), upper_lidar)?;
    Ok(Some(Sequence { sensor, ..Sequence::new(folder_and_name(log).1.into(), frames) }))
}

fn from_table<T>(path: &Path, read: fn(&Feather) -> Result<T, String>) -> Result<T> {
    let bytes = files::read_bytes(path, limits::SCAN_BYTES).in_file(path)?;
    Feather::read(&bytes).and_then(|table| read(&table)).in_file(path)
}

fn poses_by_time(table: &Feather) -> Result<FxHashMap<i64, Result<StoredPose, Skip>>, String> {
    let times = table.column("timestamp_ns", |array| {
        let unsigned = || {
            Some(
                array
                    .as_primitive_opt::<UInt64Type>()?
                    .values()
                    .iter()
                    .map(|&time| time as i64)
                    .collect(),
            )
        };
        array.as_primitive_opt::<Int64Type>().map(|times| times.values().to_vec()).or_else(unsigned)
    })?;
    Ok(times
        .into_iter()
        .zip(table.poses()?.into_iter().map(|pose| pose.map_err(|_| Skip::PoseUnusable)))
        .collect())
}

fn upper_lidar(table: &Feather) -> Result<Vector, String> {
    let is_upper = |name: Option<&str>| name == Some("up_lidar");
    let rows = table.column("sensor_name", |array| {
        let large = || Some(array.as_string_opt::<i64>()?.iter().map(is_upper).collect());
        array
            .as_string_opt::<i32>()
            .map(|names| names.iter().map(is_upper).collect())
            .or_else(large)
    })?;
    let (_, pose) = rows
        .into_iter()
        .zip(table.poses()?)
        .find(|(is_upper, _)| *is_upper)
        .ok_or("no row is for `up_lidar`")?;
    Ok(pose?.read(Av2.quaternion_order()).translation)
}

struct Feather(Vec<RecordBatch>);

impl Feather {
    fn read(bytes: &[u8]) -> Result<Self, String> {
        let unreadable = |error| format!("not a whole Feather table ({error})");
        // The reader allocates whatever size the footer claims.
        let footer = bytes.last_chunk().map(|end| arrow_ipc::reader::read_footer_length(*end));
        if footer.transpose().map_err(unreadable)?.is_none_or(|length| length > bytes.len()) {
            return Err("not a whole Feather table (it is shorter than its footer)".into());
        }
        foreign::decoded(|| {
            let (mut batches, mut rows) = (Vec::new(), 0);
            for batch in arrow_ipc::reader::FileReader::try_new(Cursor::new(bytes), None)
                .map_err(unreadable)?
            {
                let batch = batch.map_err(unreadable)?;
                rows += batch.num_rows();
                check_point_count(rows)?;
                batches.push(batch);
            }
            Ok(Self(batches))
        })
    }

    /// One column, over all record batches.
    fn column<T: Clone>(
        &self,
        name: &str,
        read: impl Fn(&dyn Array) -> Option<Vec<T>>,
    ) -> Result<Vec<T>, String> {
        let parts: Option<Vec<_>> =
            self.0.iter().map(|batch| read(batch.column_by_name(name)?)).collect();
        parts
            .map(|parts| parts.concat())
            .ok_or_else(|| format!("the column `{name}` is missing, or of another type"))
    }

    /// A null is NaN.
    fn numbers(&self, name: &str) -> Result<Vec<f64>, String> {
        fn widened<T: arrow_array::ArrowPrimitiveType<Native: Into<f64>>>(
            array: &dyn Array,
        ) -> Option<Vec<f64>> {
            Some(
                array
                    .as_primitive_opt::<T>()?
                    .iter()
                    .map(|value| value.map_or(f64::NAN, Into::into))
                    .collect(),
            )
        }
        self.column(name, |array| {
            widened::<Float16Type>(array)
                .or_else(|| widened::<Float32Type>(array))
                .or_else(|| widened::<Float64Type>(array))
        })
    }

    fn poses(&self) -> Result<Vec<Result<StoredPose, String>>, String> {
        let columns = ["qw", "qx", "qy", "qz", "tx_m", "ty_m", "tz_m"]
            .iter()
            .map(|name| self.numbers(name))
            .collect::<Result<Vec<_>, _>>()?;
        let pose = |row: usize| {
            StoredPose::from_quaternion(
                [0, 1, 2, 3].map(|at| columns[at][row]),
                [4, 5, 6].map(|at| columns[at][row]),
            )
        };
        Ok((0..columns[0].len()).map(pose).collect())
    }
}
