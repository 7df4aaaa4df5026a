//! The frames in the info files of each training framework.

use std::sync::Arc;

use super::machine::Wanted;
use super::value::Value;
use crate::dataset::formats::{Format, once, waymo};
use crate::dataset::pose::{QuaternionOrder, StoredPose};
use crate::dataset::sequence::{Frame, Skip};
use crate::geometry::Transform;

/// Pipelines merge ten sweeps or so.
const MOST_SWEEPS: usize = 64;

/// Every key that a family reads. No path is longer.
pub const FRAME_KEYS: Wanted = Wanted {
    longest_bytes: 4096,
    keys: &[
        "annos",
        "car_from_global",
        "context_name",
        "data_path",
        "ego2global",
        "ego2global_rotation",
        "ego2global_translation",
        "frame_id",
        "lidar2ego",
        "lidar2ego_rotation",
        "lidar2ego_translation",
        "lidar2sensor",
        "lidar_path",
        "lidar_points",
        "lidar_sequence",
        "lidar_sweeps",
        "lidar_token",
        "log_name",
        "metadata",
        "num_features",
        "num_points_of_each_lidar",
        "num_pts_feats",
        "point_cloud",
        "pose",
        "ref_from_car",
        "sample_data_token",
        "sample_idx",
        "scene_token",
        "sensor2ego_rotation",
        "sensor2ego_translation",
        "sensor2lidar_rotation",
        "sensor2lidar_translation",
        "sequence_id",
        "sweeps",
        "time_lag",
        "timestamp",
        "timestamp_micros",
        "token",
        "transform_matrix",
        "velodyne_path",
    ],
};

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    /// mmdetection3d 0.x, and the temporal files of BEVFormer and ViDAR.
    Mmdet3dOld,
    Mmdet3d,
    Mmdet3dOldWaymo,
    Mmdet3dWaymo,
    PcdetNuScenes,
    PcdetOnce,
    PcdetWaymo,
    OpenScene,
}

type Read<T> = Result<T, String>;

impl Family {
    pub fn of(entry: &Value) -> Option<Self> {
        let has = |keys: &[&str]| keys.iter().all(|key| entry.get(key).is_some());
        let is_merged = entry.text_at("lidar_path").is_ok_and(|path| path.ends_with(".pcd"));
        let families = [
            (Self::OpenScene, has(&["ego2global_rotation"]) && is_merged),
            (Self::Mmdet3dOld, has(&["ego2global_rotation"])),
            (Self::Mmdet3d, has(&["ego2global", "lidar_points.lidar2ego"])),
            (Self::Mmdet3dWaymo, has(&["ego2global", "lidar_points"])),
            (Self::Mmdet3dOldWaymo, has(&["pose", "point_cloud.velodyne_path"])),
            (Self::PcdetNuScenes, has(&["car_from_global"])),
            (Self::PcdetWaymo, has(&["pose", "point_cloud.lidar_sequence"])),
            (Self::PcdetOnce, has(&["sequence_id", "pose"]) || has(&["sequence_id", "frame_id"])),
        ];
        families.into_iter().find_map(|(family, fits)| fits.then_some(family))
    }

    pub fn format(self) -> Format {
        match self {
            Self::Mmdet3dOld | Self::Mmdet3d | Self::PcdetNuScenes => Format::Nuscenes,
            Self::Mmdet3dOldWaymo | Self::Mmdet3dWaymo | Self::PcdetWaymo => Format::Waymo,
            Self::PcdetOnce => Format::Once,
            Self::OpenScene => Format::Nuplan,
        }
    }

    /// The entry's sequence, if it names one.
    pub fn sequence(self, entry: &Value, keyframe: &Frame) -> Option<String> {
        let keys: &[&str] = match self {
            Self::PcdetOnce => &["sequence_id"],
            Self::PcdetWaymo => &["point_cloud.lidar_sequence"],
            _ => &["scene_token", "context_name", "log_name"],
        };
        let stated = keys.iter().find_map(|key| entry.get(key)?.text());
        stated.or_else(|| (self.format() == Format::Waymo).then(|| waymo::segment(&keyframe.scan)))
    }

    /// The floats for each point, where a Waymo entry of mmdetection3d states them.
    pub fn columns(self, entry: &Value) -> Option<usize> {
        let key = match self {
            Self::Mmdet3dWaymo => "lidar_points.num_pts_feats",
            Self::Mmdet3dOldWaymo => "point_cloud.num_features",
            _ => return None,
        };
        entry.get(key)?.text()?.parse().ok().filter(|columns| (3..=64).contains(columns))
    }

    /// The frame's `scan` is the path as it is stored.
    pub fn keyframe(self, entry: &Value) -> Read<Frame> {
        let frame = match self {
            Self::Mmdet3dOld | Self::OpenScene => old_frame(entry, "lidar_path", "lidar2ego")?,
            Self::Mmdet3d => new_frame(entry)?,
            Self::Mmdet3dOldWaymo => waymo::frame(entry, "point_cloud.velodyne_path", "pose")?,
            Self::Mmdet3dWaymo => waymo::frame(entry, "lidar_points.lidar_path", "ego2global")?,
            Self::PcdetWaymo => waymo::pcdet_frame(entry)?,
            Self::PcdetNuScenes => {
                let inverse = |pose: StoredPose| StoredPose::Matrix(transform(&pose).inverse());
                frame(
                    entry.text_at("lidar_path")?,
                    entry.time_at("timestamp")?,
                    entry.pose_at("car_from_global")?.map(inverse),
                    entry.pose_at("ref_from_car")?.map(inverse),
                )
            }
            Self::PcdetOnce => {
                let pose = entry.get("pose");
                let pose = pose.map(|pose| pose.numbers().ok_or("`pose` is not 7 numbers"));
                let pose = pose.transpose()?;
                let (sequence, id) = (entry.text_at("sequence_id")?, entry.text_at("frame_id")?);
                once::frame(&sequence, &id, pose.as_deref())?
            }
        };
        let keys = ["sample_data_token", "lidar_points.sample_data_token", "lidar_token", "token"];
        let tokens = keys.iter().filter_map(|key| entry.get(key)?.text());
        Ok(Frame { tokens: frame.tokens.iter().cloned().chain(tokens).collect(), ..frame })
    }

    /// The sweeps that an entry lists, each with its scan's stored path.
    pub fn listed_sweeps(self, entry: &Value) -> impl Iterator<Item = (&Value, Read<String>)> {
        let (list, path) = match self {
            Self::Mmdet3d | Self::Mmdet3dWaymo => ("lidar_sweeps", "lidar_points.lidar_path"),
            Self::Mmdet3dOld | Self::OpenScene => ("sweeps", "data_path"),
            Self::Mmdet3dOldWaymo => ("sweeps", "velodyne_path"),
            Self::PcdetNuScenes | Self::PcdetOnce | Self::PcdetWaymo => ("sweeps", "lidar_path"),
        };
        let sweeps = entry.get(list).and_then(Value::items).unwrap_or_default();
        sweeps.iter().take(MOST_SWEEPS).map(move |sweep| (sweep, sweep.text_at(path)))
    }

    pub fn sweep(self, sweep: &Value, keyframe: &Frame) -> Read<Frame> {
        let frame = match self {
            Self::Mmdet3dOld | Self::OpenScene => old_frame(sweep, "data_path", "sensor2ego")?,
            // Its own poses are used, because `lidar2sensor` is wrong in older files.
            Self::Mmdet3d => new_frame(sweep)?,
            Self::Mmdet3dOldWaymo => waymo::frame(sweep, "velodyne_path", "pose")?,
            Self::Mmdet3dWaymo => waymo::frame(sweep, "lidar_points.lidar_path", "ego2global")?,
            Self::PcdetNuScenes | Self::PcdetOnce | Self::PcdetWaymo => {
                pcdet_sweep(sweep, keyframe)?
            }
        };
        Ok(Frame { is_keyframe: false, ..frame })
    }
}

type Pose = Result<StoredPose, Skip>;

fn frame(scan: String, time_s: f64, ego: Pose, extrinsic: Pose) -> Frame {
    Frame {
        extrinsic: extrinsic.ok().map(Arc::new),
        ..Frame::new(scan, Some(time_s), extrinsic.and(ego))
    }
}

fn old_frame(entry: &Value, path: &str, extrinsic: &str) -> Read<Frame> {
    let pose = |name: &str| -> Read<Pose> {
        let rotation = entry.numbers_at(&[name, "_rotation"].concat())?;
        let translation = entry.numbers_at(&[name, "_translation"].concat())?;
        Ok(StoredPose::from_quaternion(rotation, translation).map_err(|_| Skip::PoseUnusable))
    };
    let time_s = entry.time_at("timestamp")? / 1e6;
    Ok(frame(entry.text_at(path)?, time_s, pose("ego2global")?, pose(extrinsic)?))
}

fn new_frame(entry: &Value) -> Read<Frame> {
    Ok(frame(
        entry.text_at("lidar_points.lidar_path")?,
        entry.time_at("timestamp")?,
        entry.pose_at("ego2global")?,
        entry.pose_at("lidar_points.lidar2ego")?,
    ))
}

/// OpenPCDet stores only a sweep's transform to its keyframe.
fn pcdet_sweep(sweep: &Value, keyframe: &Frame) -> Read<Frame> {
    let key_from_sweep = match sweep.get("transform_matrix") {
        Some(_) => sweep.pose_at("transform_matrix")?,
        None => Ok(StoredPose::Matrix(Transform::IDENTITY)),
    };
    let extrinsic = keyframe.extrinsic.as_deref().copied().ok_or(Skip::PoseUnusable);
    let ego = || {
        let ego_from_scan = transform(&extrinsic?);
        let world_from_sweep =
            transform(&keyframe.pose?) * ego_from_scan * transform(&key_from_sweep?);
        Ok(StoredPose::Matrix(world_from_sweep * ego_from_scan.inverse()))
    };
    let time_s = keyframe.time_s.unwrap_or(0.0) - sweep.time_at("time_lag")?;
    Ok(frame(sweep.text_at("lidar_path")?, time_s, ego(), extrinsic))
}

fn transform(matrix: &StoredPose) -> Transform {
    matrix.read(QuaternionOrder::Wxyz)
}
