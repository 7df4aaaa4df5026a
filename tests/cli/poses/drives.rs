//! Folder datasets with known poses, and the ways in which poses go wrong.

use nalgebra::{Isometry3, Matrix3x4, Rotation3, Translation3, UnitQuaternion, Vector3};

use super::scene::{Place, Road, Scene};
use crate::harness::*;

pub type Pose = Isometry3<f64>;

pub fn level([x, y, yaw]: Place) -> Pose {
    Pose::new(Vector3::new(x, y, 0.0), Vector3::z() * yaw)
}

/// A folder dataset, and its true `world_from_scan`.
pub struct Drive {
    pub folder: Folder,
    pub poses: Vec<Pose>,
}

impl Drive {
    /// Half a second apart, in traffic that flows at 8 m/s.
    pub fn through(road: Road, seed: u64, places: &[Place]) -> Self {
        let (folder, mut scene) = (Folder::with(&[]), Scene::new(road, seed, 8.0));
        for (index, &place) in places.iter().enumerate() {
            let points = scene.scan(place, index as f64 / 2.0, 360);
            let rows = points.into_iter().flat_map(|[x, y, z]| [x, y, z, 0.0]);
            folder.write(&format!("scans/{index:03}.bin"), bytes(rows));
        }
        let world_from_road = level([300.0, -120.0, 0.7]);
        Self::new(folder, places.iter().map(|&place| world_from_road * level(place)).collect())
    }

    /// The car weaves, and goes from 6 to 10 m/s and back.
    pub fn weaving(road: Road, frames: usize) -> Self {
        let place = |index: usize| {
            let step = index as f64;
            [
                4.0 * step + 1.2 * (0.9 * step).sin(),
                0.3 * (0.7 * step).sin(),
                0.05 * (0.7 * step).cos(),
            ]
        };
        Self::through(road, 1, &Vec::from_iter((0..frames).map(place)))
    }

    pub fn new(folder: Folder, poses: Vec<Pose>) -> Self {
        let drive = Self { folder, poses };
        drive.store(&drive.poses);
        drive
    }

    pub fn store(&self, poses: &[Pose]) {
        let row = |pose: &Pose| {
            let rows = pose.to_homogeneous().transpose();
            Vec::from_iter(rows.iter().take(12).map(f64::to_string)).join(" ") + "\n"
        };
        self.folder.write("poses.txt", poses.iter().map(row).collect::<String>());
    }
}

/// A row-major 3x4 matrix.
pub fn parsed(text: &str) -> Pose {
    let rows = Matrix3x4::from_row_iterator(
        text.split_whitespace().map(|word| word.parse::<f64>().unwrap()),
    );
    let rotation = Rotation3::from_matrix_unchecked(rows.fixed_columns::<3>(0).into());
    let rotation = UnitQuaternion::new_normalize(*UnitQuaternion::from(rotation));
    Pose::from_parts(Translation3::from(Vector3::from(rows.column(3))), rotation)
}

pub fn scaled(poses: &[Pose], factor: f64) -> Vec<Pose> {
    let scale =
        |pose: &Pose| Pose::from_parts((pose.translation.vector * factor).into(), pose.rotation);
    poses.iter().map(scale).collect()
}

/// Each scan has the pose of the one before it. The first pose is extrapolated.
pub fn late(poses: &[Pose]) -> Vec<Pose> {
    [&[poses[0] * poses[1].inverse() * poses[0]], &poses[..poses.len() - 1]].concat()
}

pub fn increments(poses: &[Pose]) -> Vec<Pose> {
    let steps = poses.windows(2).map(|two| two[0].inverse() * two[1]);
    std::iter::once(Pose::identity()).chain(steps).collect()
}

pub fn inverted(poses: &[Pose]) -> Vec<Pose> {
    poses.iter().map(Pose::inverse).collect()
}

/// One pose is turned by 3 degrees.
pub fn with_yaw_jump(poses: &[Pose], frame: usize) -> Vec<Pose> {
    let mut poses = poses.to_vec();
    poses[frame] *= level([0.0, 0.0, 3f64.to_radians()]);
    poses
}
