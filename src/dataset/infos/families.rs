//! The frames in the info files of each training framework.

use std::sync::Arc;

use super::node::Node;
use crate::dataset::formats::{Format, once};
use crate::dataset::pose::{QuaternionOrder, StoredPose};
use crate::dataset::sequence::{Frame, Skip};
use crate::geometry::Transform;

/// Pipelines merge ten sweeps or so.
const MOST_SWEEPS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    /// mmdetection3d 0.x, and the temporal files of BEVFormer and ViDAR.
    Mmdet3dOld,
    Mmdet3d,
    PcdetNuScenes,
    PcdetOnce,
}

type Read<T> = Result<T, String>;

impl Family {
    pub fn of(entry: Node) -> Option<Self> {
        let has = |keys: &[&str]| keys.iter().all(|key| entry.get(key).is_some());
        let families = [
            (Self::Mmdet3dOld, has(&["ego2global_rotation"])),
            (Self::Mmdet3d, has(&["ego2global", "lidar_points"])),
            (Self::PcdetNuScenes, has(&["car_from_global"])),
            (Self::PcdetOnce, has(&["sequence_id", "pose"])),
        ];
        families.into_iter().find_map(|(family, fits)| fits.then_some(family))
    }

    pub fn format(self) -> Format {
        if self == Self::PcdetOnce { Format::Once } else { Format::Nuscenes }
    }

    /// The entry's sequence, if it names one.
    pub fn sequence(self, entry: Node) -> Option<String> {
        entry.get(if self == Self::PcdetOnce { "sequence_id" } else { "scene_token" })?.text()
    }

    /// The frame's `scan` is the path as it is stored.
    pub fn keyframe(self, entry: Node) -> Read<Frame> {
        let frame = match self {
            Self::Mmdet3dOld => old_frame(entry, "lidar_path", "lidar2ego")?,
            Self::Mmdet3d => new_frame(entry)?,
            Self::PcdetNuScenes => {
                let inverse = |key| {
                    Ok::<_, String>(
                        matrix(entry, key)?
                            .map(|pose| StoredPose::Matrix(transform(&pose).inverse())),
                    )
                };
                frame(
                    text(entry, "lidar_path")?,
                    seconds(entry, "timestamp")?,
                    inverse("car_from_global")?,
                    inverse("ref_from_car")?,
                )
            }
            Self::PcdetOnce => {
                let pose = entry
                    .get("pose")
                    .map(|pose| pose.numbers().ok_or("`pose` is not 7 numbers"))
                    .transpose()?;
                once::frame(
                    &text(entry, "sequence_id")?,
                    &text(entry, "frame_id")?,
                    pose.as_deref(),
                )?
            }
        };
        Ok(Frame { tokens: Vec::from_iter(entry.get("token").and_then(Node::text)), ..frame })
    }

    pub fn sweeps(self, entry: Node, keyframe: &Frame) -> Read<Vec<Frame>> {
        let list = entry
            .get(if self == Self::Mmdet3d { "lidar_sweeps" } else { "sweeps" })
            .and_then(Node::items);
        let sweep = |sweep: Node| {
            let frame = match self {
                Self::Mmdet3dOld => old_frame(sweep, "data_path", "sensor2ego")?,
                // Its own poses are used, because `lidar2sensor` is wrong in older files.
                Self::Mmdet3d => new_frame(sweep)?,
                Self::PcdetNuScenes | Self::PcdetOnce => pcdet_sweep(sweep, keyframe)?,
            };
            Ok(Frame {
                tokens: Vec::from_iter(sweep.get("sample_data_token").and_then(Node::text)),
                ..frame
            })
        };
        list.into_iter().flatten().take(MOST_SWEEPS).map(sweep).collect()
    }
}

type Pose = Result<StoredPose, Skip>;

fn frame(scan: String, time_s: f64, ego: Pose, extrinsic: Pose) -> Frame {
    Frame {
        extrinsic: extrinsic.ok().map(Arc::new),
        ..Frame::new(scan, Some(time_s), extrinsic.and(ego))
    }
}

fn old_frame(entry: Node, path: &str, extrinsic: &str) -> Read<Frame> {
    let pose = |name: &str| {
        let (rotation, translation) = (
            numbers(entry, &format!("{name}_rotation"))?,
            numbers(entry, &format!("{name}_translation"))?,
        );
        Ok::<_, String>(
            StoredPose::from_quaternion(rotation, translation).map_err(|_| Skip::PoseUnusable),
        )
    };
    Ok(frame(
        text(entry, path)?,
        seconds(entry, "timestamp")? / 1e6,
        pose("ego2global")?,
        pose(extrinsic)?,
    ))
}

fn new_frame(entry: Node) -> Read<Frame> {
    let lidar = entry.get("lidar_points").ok_or("`lidar_points` is missing")?;
    Ok(frame(
        text(lidar, "lidar_path")?,
        seconds(entry, "timestamp")?,
        matrix(entry, "ego2global")?,
        matrix(lidar, "lidar2ego")?,
    ))
}

/// It stores only how a sweep lies to its keyframe.
fn pcdet_sweep(sweep: Node, keyframe: &Frame) -> Read<Frame> {
    let key_from_sweep = match sweep.get("transform_matrix") {
        Some(_) => matrix(sweep, "transform_matrix")?,
        None => Ok(StoredPose::Matrix(Transform::IDENTITY)),
    };
    let extrinsic = keyframe.extrinsic.as_deref().copied().ok_or(Skip::PoseUnusable);
    let ego = || {
        let ego_from_scan = transform(&extrinsic?);
        let world_from_sweep =
            transform(&keyframe.pose?) * ego_from_scan * transform(&key_from_sweep?);
        Ok(StoredPose::Matrix(world_from_sweep * ego_from_scan.inverse()))
    };
    Ok(frame(
        text(sweep, "lidar_path")?,
        keyframe.time_s.unwrap_or(0.0) - seconds(sweep, "time_lag")?,
        ego(),
        extrinsic,
    ))
}

fn transform(matrix: &StoredPose) -> Transform {
    matrix.read(QuaternionOrder::Wxyz)
}

fn text(entry: Node, key: &str) -> Read<String> {
    entry
        .get(key)
        .and_then(Node::text)
        .ok_or_else(|| format!("`{key}` is missing, or is no string"))
}

fn numbers<const N: usize>(entry: Node, key: &str) -> Read<[f64; N]> {
    let numbers =
        entry.get(key).and_then(Node::numbers).and_then(|numbers| numbers.try_into().ok());
    numbers.ok_or_else(|| {
        format!("`{key}` is missing, or is not {}", crate::support::words::counted(N, "number"))
    })
}

fn seconds(entry: Node, key: &str) -> Read<f64> {
    let [time] = numbers(entry, key)?;
    Some(time).filter(|time| time.abs() < 1e19).ok_or_else(|| format!("`{key}` is no time"))
}

fn matrix(entry: Node, key: &str) -> Read<Pose> {
    Ok(StoredPose::from_matrix(&numbers(entry, key)?).map_err(|_| Skip::PoseUnusable))
}
