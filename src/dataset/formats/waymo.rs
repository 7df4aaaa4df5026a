//! Waymo as OpenPCDet and mmdetection3d convert it. The points of five lidars are in the vehicle's
//! frame, and each pose is a world-from-vehicle matrix in an info file.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{Contents, Loader, Request, named, read_split, version};
use crate::dataset::infos::{self, Value};
use crate::dataset::sequence::{Frame, Sequence, folder_and_name};
use crate::geometry::Vector;
use crate::geometry::volume::Volume;
use crate::support::error::{Error, Result};
use crate::support::files;

/// Top, front, left, right and rear, which is the order of their points. From the laser
/// calibrations in Waymo's own records, which differ by millimetres between segments.
const LIDARS: [[f64; 3]; 5] = [
    [1.43, 0.0, 2.184],
    [4.07, 0.0, 0.691],
    [3.245, 1.025, 0.981],
    [3.245, -1.025, 0.981],
    [-1.154, 0.0, 0.466],
];
const PUBLISHED_MOUNTING: &str = "Converted Waymo files store no lidar mounting, so the published \
    one is used: the top lidar at (1.43, 0, 2.184) m in the vehicle's frame, and four around it.";

pub struct Waymo;

impl Loader for Waymo {
    fn layout(&self) -> &'static str {
        "waymo_processed_data*/<segment>/<segment>.pkl or kitti_format/waymo_infos_*.pkl"
    }

    fn recognises(&self, root: &Path) -> bool {
        is_conversion(root) || !files::subfolders(root, is_conversion).is_empty()
    }

    fn keys(&self) -> &'static [&'static str] {
        &["split", "version", "infos", "columns", "dtype"]
    }

    fn contents(&self, request: &Request) -> Result<Contents> {
        let version = conversion(request, is_conversion)?;
        let folder = request.root.join(version.as_deref().unwrap_or_default());
        let contents = if has_segments(&folder) {
            read_segments(request, &folder)?
        } else {
            request.read_infos(&kitti_format_infos(request, &folder)?)?
        };
        self.place(Contents { version, ..contents }, request)
    }

    fn place(&self, mut contents: Contents, request: &Request) -> Result<Contents> {
        let mut frames = contents.sequences.iter().flat_map(|sequence| &sequence.frames);
        if frames.next().is_some_and(|frame| frame.scan.ends_with(".npy")) {
            contents.version = conversion(request, has_segments)?;
            let prefix =
                contents.version.as_ref().map_or_else(String::new, |tag| format!("{tag}/"));
            let frames = contents.sequences.iter_mut().flat_map(|sequence| &mut sequence.frames);
            frames.for_each(|frame| frame.scan.insert_str(0, &prefix));
        } else {
            let version = contents.version.as_ref().or(request.options.version.as_ref());
            let root = request.root.join(version.map_or("", String::as_str));
            infos::relocate(&mut contents.sequences, &root, kitti_format_folders);
            for frame in contents.sequences.iter_mut().flat_map(|sequence| &mut sequence.frames) {
                version.into_iter().for_each(|name| frame.scan = format!("{name}/{}", frame.scan));
            }
        }
        contents.sequences.iter_mut().for_each(|each| each.set_lidars(&LIDARS.map(Vector::from)));
        Ok(Contents { published_mounting: Some(PUBLISHED_MOUNTING), ..contents })
    }

    fn usual_columns(&self) -> usize {
        6
    }

    fn usual_volume(&self) -> Volume {
        Volume([-75.2, -75.2, -2.0, 75.2, 75.2, 4.0])
    }
}

fn is_conversion(folder: &Path) -> bool {
    has_segments(folder)
        || folder.join("training/velodyne").is_dir() && !infos_in(folder).is_empty()
}

/// The folder of the root that holds converted scans, unless the root itself does.
fn conversion(request: &Request, is_wanted: fn(&Path) -> bool) -> Result<Option<String>> {
    let on_disk = files::subfolders(request.root, is_wanted);
    if request.options.version.is_none() && (on_disk.is_empty() || is_wanted(request.root)) {
        return Ok(None);
    }
    version(request, &on_disk).map(Some)
}

/// OpenPCDet's info file of one segment.
pub fn segment_file(folder: &Path) -> PathBuf {
    folder.join(format!("{}.pkl", folder.file_name().unwrap_or_default().display()))
}

/// Only a few entries are tried, since the folders of pasted objects beside it have millions.
fn has_segments(folder: &Path) -> bool {
    let mut entries = std::fs::read_dir(folder).into_iter().flatten().flatten().take(100);
    entries.any(|entry| segment_file(&entry.path()).is_file())
}

fn read_segments(request: &Request, folder: &Path) -> Result<Contents> {
    let mut names = files::subfolders(folder, Path::is_dir);
    if let Some(split) = &request.options.split {
        // ImageSets/ is beside the converted folder, which may be the root.
        let top = if folder == request.root { &folder.join("..") } else { request.root };
        let on_disk: FxHashMap<_, _> = names.iter().map(|name| (context(name), name)).collect();
        let found =
            |listed: &String| on_disk.get(context(listed)).map_or(listed, |name| name).clone();
        names = read_split(top, split)?.iter().map(found).collect();
    }
    Contents::gather(request.chosen(names, String::as_str)?, |name| {
        let path = segment_file(&folder.join(name));
        if !path.is_file() {
            return Ok(None);
        }
        let (_, contents) = infos::read(&path, request)?;
        let mut frames: Vec<_> =
            contents.sequences.into_iter().flat_map(|one| one.frames).collect();
        // The folder may have been renamed since its info file was written.
        for frame in &mut frames {
            frame.scan = format!("{name}/{}", folder_and_name(&frame.scan).1);
        }
        Ok(Some(Sequence::new(name.into(), frames)))
    })
}

/// What the names of one segment share in all of Waymo's releases.
fn context(name: &str) -> &str {
    let name = name.split_once("segment-").map_or(name, |(_, rest)| rest);
    name.trim_end_matches(".tfrecord").trim_end_matches("_with_camera_labels")
}

/// The splits of the `waymo_infos_<split>.pkl` in a folder.
fn infos_in(folder: &Path) -> Vec<String> {
    let names = files::names_in(folder).unwrap_or_default();
    let split =
        |name: &String| Some(name.strip_prefix("waymo_infos_")?.strip_suffix(".pkl")?.into());
    names.iter().filter_map(split).collect()
}

fn kitti_format_infos(request: &Request, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut splits = infos_in(folder);
    match &request.options.split {
        Some(split) => splits = vec![named("dataset.split", split, &splits)?.clone()],
        // Other files repeat the frames of these, or have no scans.
        None if splits.len() > 1 => {
            splits.retain(|name| ["train", "val", "test"].contains(&&**name))
        }
        None => {}
    }
    if splits.is_empty() {
        return Err(Error::at_key(
            "dataset.split",
            "set it to one waymo_infos_<split>.pkl's split",
        ));
    }
    Ok(splits.iter().map(|split| folder.join(format!("waymo_infos_{split}.pkl"))).collect())
}

/// A scan's name starts with 2 in the test split.
fn kitti_format_folders(frame: &Frame) -> &'static [&'static str] {
    if folder_and_name(&frame.scan).1.starts_with('2') {
        &["testing/velodyne", "kitti_format/testing/velodyne", "velodyne"]
    } else {
        &["training/velodyne", "kitti_format/training/velodyne", "velodyne"]
    }
}

/// mmdetection3d names a scan by its split, its segment, and three digits for its frame.
pub fn segment(scan: &str) -> String {
    let name = folder_and_name(scan).1.trim_end_matches(".bin");
    name.get(..name.len().saturating_sub(3)).unwrap_or(name).into()
}

/// An entry or a sweep of mmdetection3d's, whose keys differ between its versions.
pub fn frame(entry: &Value, scan_key: &str, pose_key: &str) -> Result<Frame, String> {
    let time_s = entry.time_at("timestamp")? / 1e6;
    Ok(Frame::new(entry.text_at(scan_key)?, Some(time_s), entry.pose_at(pose_key)?))
}

pub fn pcdet_frame(entry: &Value) -> Result<Frame, String> {
    let segment = entry.text_at("point_cloud.lidar_sequence")?;
    let [number] = entry.numbers_at("point_cloud.sample_idx")?;
    // Older files have no times. Waymo records at 10 Hz.
    let time_s =
        entry.time_at("metadata.timestamp_micros").map_or(number / 10.0, |time| time / 1e6);
    let counts = entry.get("num_points_of_each_lidar").and_then(Value::numbers);
    Ok(Frame {
        tokens: Vec::from_iter(entry.text_at("frame_id").ok()),
        rows_of_each_lidar: counts.into_iter().flatten().map(|count| count as u32).collect(),
        ..Frame::new(format!("{segment}/{number:04}.npy"), Some(time_s), entry.pose_at("pose")?)
    })
}
