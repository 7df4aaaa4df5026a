//! Poses as they are stored, and the ways to read them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::geometry::transform::{check_unit_length, upper_rows};
use crate::geometry::{Transform, Vector};
use crate::support::limits;

/// Where a stored quaternion has its scalar part.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum QuaternionOrder {
    Wxyz,
    Xyzw,
}

impl QuaternionOrder {
    pub fn other(self) -> Self {
        match self {
            Self::Wxyz => Self::Xyzw,
            Self::Xyzw => Self::Wxyz,
        }
    }
}

/// Which way a stored pose maps.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum PoseDirection {
    #[default]
    WorldFromEgo,
    EgoFromWorld,
}

impl PoseDirection {
    pub fn other(self) -> Self {
        match self {
            Self::WorldFromEgo => Self::EgoFromWorld,
            Self::EgoFromWorld => Self::WorldFromEgo,
        }
    }
}

/// The unit of the stored poses' translations.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum LengthUnit {
    #[default]
    M,
    Mm,
    Cm,
    Km,
    In,
    Ft,
}

impl LengthUnit {
    pub fn metres(self) -> f64 {
        match self {
            Self::M => 1.0,
            Self::Mm => 0.001,
            Self::Cm => 0.01,
            Self::Km => 1000.0,
            Self::In => 0.0254,
            Self::Ft => 0.3048,
        }
    }

    pub fn in_metres(self, pose: Transform) -> Transform {
        pose.with_translation(pose.translation * self.metres())
    }
}

/// A pose that is known to be rigid. A quaternion stays as stored, so that it can be misread.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum StoredPose {
    Quaternion { rotation: [f64; 4], translation: Vector },
    Matrix(Transform),
}

impl StoredPose {
    pub fn from_quaternion(rotation: [f64; 4], translation: [f64; 3]) -> Result<Self, String> {
        check_unit_length(rotation)?;
        Ok(Self::Quaternion { rotation, translation: checked(translation.into())? })
    }

    pub fn from_rows(rows: &[f64; 12]) -> Result<Self, String> {
        let pose = Transform::rigid_from_rows(rows)?;
        checked(pose.translation).map(|_| Self::Matrix(pose))
    }

    /// A row-major 4x4 matrix.
    pub fn from_matrix(matrix: &[f64; 16]) -> Result<Self, String> {
        Self::from_rows(&upper_rows(matrix)?)
    }

    pub fn read(&self, order: QuaternionOrder) -> Transform {
        match *self {
            Self::Matrix(pose) => pose,
            Self::Quaternion { rotation, translation } => match order {
                QuaternionOrder::Wxyz => Transform::from_quaternion_wxyz(rotation),
                QuaternionOrder::Xyzw => Transform::from_quaternion_xyzw(rotation),
            }
            .with_translation(translation),
        }
    }
}

fn checked(translation: Vector) -> Result<Vector, String> {
    if translation.norm() <= limits::COORDINATE_M {
        Ok(translation)
    } else {
        let [x, y, z] = translation.into();
        Err(format!("the translation ({x:e}, {y:e}, {z:e}) is no position in metres"))
    }
}

/// One way to turn what a dataset stores into poses.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Reading {
    pub quaternion: QuaternionOrder,
    pub poses: PoseDirection,
    /// `ego_from_scan`, in place of the stored one.
    pub extrinsic: Option<Transform>,
    pub pose_shift: i32,
    pub increments: bool,
    pub pose_unit: LengthUnit,
}

impl Reading {
    /// With increments, the world here is the frame before.
    pub fn world_from_ego(&self, ego: &StoredPose) -> Transform {
        let stored = self.pose_unit.in_metres(ego.read(self.quaternion));
        match self.poses {
            PoseDirection::WorldFromEgo => stored,
            PoseDirection::EgoFromWorld => stored.inverse(),
        }
    }

    pub fn ego_from_scan(&self, stored: Option<&StoredPose>) -> Transform {
        let stored = || stored.map(|extrinsic| extrinsic.read(self.quaternion));
        self.extrinsic.or_else(stored).unwrap_or(Transform::IDENTITY)
    }
}

/// The two factors of a frame's pose.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pose {
    pub world_from_ego: Transform,
    pub ego_from_scan: Transform,
}

impl Pose {
    pub fn world_from_scan(&self) -> Transform {
        self.world_from_ego * self.ego_from_scan
    }

    /// The corrected mapping, with this pose as the present's.
    pub fn mapping_from(&self, future: &Self) -> Transform {
        self.world_from_scan().inverse() * future.world_from_scan()
    }
}

/// The poses of a pair, present first.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PairPoses {
    pub as_stored: [Pose; 2],
    /// With every quaternion read in the other order.
    pub other_order: [Pose; 2],
}

impl PairPoses {
    pub fn present_from_future(&self) -> Transform {
        let [present, future] = &self.as_stored;
        present.mapping_from(future)
    }
}
