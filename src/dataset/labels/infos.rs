//! The boxes in the info files of Waymo and OpenScene, in the frame of the scans' points.

use std::f64::consts::FRAC_PI_2;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::tracks::{Moment, TrackedBox};
use super::{Cuboid, Movement, Visit};
use crate::dataset::Dataset;
use crate::dataset::formats::waymo;
use crate::dataset::infos::{Value, Wanted, for_each_entry};
use crate::dataset::pose::{QuaternionOrder, StoredPose};
use crate::dataset::sequence::{FrameId, folder_and_name};
use crate::geometry::{Transform, Vector};
use crate::support::error::{InFile, Result};

const LABEL_KEYS: Wanted = Wanted {
    longest_bytes: 1 << 20,
    keys: &[
        "Tr_velo_to_cam",
        "annos",
        "anns",
        "bbox_3d",
        "bbox_label_3d",
        "calib",
        "dimensions",
        "gt_boxes",
        "gt_boxes_lidar",
        "gt_velocity_3d",
        "instances",
        "lidar_path",
        "lidar_points",
        "lidar_sequence",
        "location",
        "metadata",
        "name",
        "obj_ids",
        "point_cloud",
        "pose",
        "rotation_y",
        "sample_idx",
        "timestamp_micros",
        "velodyne_path",
    ],
};

type Boxes = Result<Vec<Cuboid>, String>;
type Reader = fn(&Value) -> Boxes;

/// OpenPCDet keeps a small file beside each Waymo segment's scans, which is quicker to read again.
pub fn file(dataset: &Dataset, id: FrameId) -> Option<PathBuf> {
    let beside =
        waymo::segment_file(&dataset.root.join(folder_and_name(&dataset.frame(id).scan).0));
    let listing = || dataset.sequences[id.sequence].info_file.clone();
    if is_pcdets(dataset, id) { Some(beside).filter(|path| path.exists()) } else { listing() }
}

fn is_pcdets(dataset: &Dataset, id: FrameId) -> bool {
    dataset.frame(id).scan.ends_with(".npy")
}

/// `frames` share their [`file`], in which no two scans have one file name.
pub fn read(dataset: &Dataset, frames: &[FrameId], visit: &mut Visit) -> Result<()> {
    let Some(path) = file(dataset, frames[0]) else { return Ok(()) };
    let named = |&id: &FrameId| (folder_and_name(&dataset.frame(id).scan).1, id);
    let wanted: FxHashMap<&str, FrameId> = frames.iter().map(named).collect();
    let wanted = |scan: &str| wanted.get(scan.rsplit(['/', '\\']).next()?).copied();
    if is_pcdets(dataset, frames[0]) {
        let mut entries = Vec::new();
        for_each_entry(&path, &LABEL_KEYS, |entry| {
            entries.push((wanted(&waymo::pcdet_frame(entry)?.scan), entry.clone()));
            Ok(())
        })?;
        for (place, (id, entry)) in entries.iter().enumerate() {
            let Some(id) = id.filter(|_| entry.get("annos").is_some()) else { continue };
            let neighbours = [place.checked_sub(1), Some(place + 1)];
            let neighbours = neighbours.map(|other| Some(&entries.get(other?)?.1));
            visit(id, of_pcdet(entry, neighbours).in_file(&path)?);
        }
        return Ok(());
    }
    for_each_entry(&path, &LABEL_KEYS, |entry| {
        let keys = ["lidar_path", "lidar_points.lidar_path", "point_cloud.velodyne_path"];
        let id = keys.iter().find_map(|key| wanted(&entry.get(key)?.text()?));
        let readers: [(_, Reader); 3] =
            [("anns", of_openscene), ("instances", of_mmdet3d), ("annos", of_old_mmdet3d)];
        let reader = readers.iter().find(|(key, _)| entry.get(key).is_some());
        id.zip(reader).map_or(Ok(()), |(id, (_, read))| read(entry).map(|boxes| visit(id, boxes)))
    })
}

/// The rows of an array, of which there must be `count` if that is known.
fn rows(entry: &Value, key: &str, count: Option<usize>) -> Result<Vec<Vec<f64>>, String> {
    let rows = entry.get(key).and_then(Value::rows);
    let rows = rows.filter(|rows| count.is_none_or(|count| count == rows.len()));
    rows.ok_or_else(|| format!("`{key}` is missing, or is not an array with a row for each box"))
}

fn moving_at(velocity: &[f64]) -> Movement {
    Movement::Tracked { speed_m_s: velocity.iter().take(2).fold(0.0, |speed, v| v.hypot(speed)) }
}

fn untracked(class: &str) -> Movement {
    Movement::Untracked { is_of_movable_class: !matches!(class, "Sign" | "DontCare" | "unknown") }
}

fn of_openscene(entry: &Value) -> Boxes {
    let boxes = rows(entry, "anns.gt_boxes", None)?;
    let velocities = rows(entry, "anns.gt_velocity_3d", Some(boxes.len()))?;
    boxes.iter().zip(velocities).map(|(row, own)| Cuboid::upright(row, moving_at(&own))).collect()
}

/// Newer files end each box with its velocity. Older ones have only its track.
fn of_pcdet(entry: &Value, neighbours: [Option<&Value>; 2]) -> Boxes {
    let boxes = rows(entry, "annos.gt_boxes_lidar", None)?;
    if boxes.iter().all(|row| row.len() >= 9) {
        return boxes.iter().map(|row| Cuboid::upright(row, moving_at(&row[7..]))).collect();
    }
    let (now, world_from_scan) = pcdet_moment(entry)?;
    let [before, after] = neighbours.map(|other| Some(pcdet_moment(other?).ok()?.0));
    now.cuboids([before.as_ref(), after.as_ref()], &world_from_scan.inverse())
}

fn pcdet_moment(entry: &Value) -> Result<(Moment, Transform), String> {
    let frame = waymo::pcdet_frame(entry)?;
    let pose = frame.pose.map_err(|reason| reason.to_string())?.read(QuaternionOrder::Wxyz);
    let tracks = entry.get("annos.obj_ids").and_then(Value::texts);
    let tracks = tracks.ok_or("`annos.obj_ids` is missing, or is not a list of names")?;
    let tracked = |(row, track): (&Vec<f64>, &String)| {
        let own = Cuboid::upright(row, moving_at(&[]))?;
        Ok::<_, String>(TrackedBox::new(track, pose * own.scan_from_box, own.size_m))
    };
    let boxes = rows(entry, "annos.gt_boxes_lidar", Some(tracks.len()))?;
    let boxes = boxes.iter().zip(&tracks).map(tracked).collect::<Result<_, _>>()?;
    Ok((Moment::new(frame.time_s.unwrap_or(0.0), boxes), pose))
}

/// mmdetection3d keeps only vehicles, pedestrians and cyclists, and gives others the label -1. Its
/// boxes stand on their bottom face. Before 1.4 they were in the camera's frame.
fn of_mmdet3d(entry: &Value) -> Boxes {
    const CAMERA: &str = "lidar_points.Tr_velo_to_cam";
    let camera = entry.get(CAMERA).map(|_| scan_from_camera(entry, CAMERA)).transpose()?;
    let instances = entry.get("instances").and_then(Value::items);
    let cuboid = |instance: &Value| {
        let mut row = instance.numbers_at::<7>("bbox_3d")?;
        let is_of_movable_class = instance.numbers_at("bbox_label_3d") != Ok([-1.0]);
        camera.iter().for_each(|camera| row = out_of_camera(row, camera));
        standing(row, Movement::Untracked { is_of_movable_class })
    };
    instances.ok_or("`instances` is not a list")?.iter().map(cuboid).collect()
}

/// Version 0.x has KITTI's labels.
fn of_old_mmdet3d(entry: &Value) -> Boxes {
    let camera = scan_from_camera(entry, "calib.Tr_velo_to_cam")?;
    let names = entry.get("annos.name").and_then(Value::texts).ok_or("`annos.name` is missing")?;
    let [places, sizes, turns] = ["annos.location", "annos.dimensions", "annos.rotation_y"]
        .map(|key| rows(entry, key, Some(names.len())));
    let cuboid = |(name, place, size, turn): (&String, Vec<f64>, Vec<f64>, Vec<f64>)| {
        let row = [place, size, turn].concat().try_into().map_err(|_| "a box is not 7 numbers")?;
        standing(out_of_camera(row, &camera), untracked(name))
    };
    itertools::izip!(&names, places?, sizes?, turns?).map(cuboid).collect()
}

fn scan_from_camera(entry: &Value, key: &str) -> Result<Transform, String> {
    let camera_from_scan = StoredPose::from_matrix(&entry.numbers_at(key)?)?;
    Ok(camera_from_scan.read(QuaternionOrder::Wxyz).inverse())
}

fn out_of_camera(row: [f64; 7], scan_from_camera: &Transform) -> [f64; 7] {
    let [x, y, z, length, height, width, rotation_y] = row;
    let [x, y, z] = (*scan_from_camera * Vector::new(x, y, z)).into();
    [x, y, z, length, width, height, -rotation_y - FRAC_PI_2]
}

fn standing(mut row: [f64; 7], movement: Movement) -> Result<Cuboid, String> {
    row[2] += row[5] / 2.0;
    Cuboid::upright(&row, movement)
}
