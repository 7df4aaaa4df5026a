//! The known ways to mishandle a pose: what each does, and how it is explained.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::dataset::Dataset;
use crate::dataset::pose::{PairPoses, Pose};
use crate::geometry::{Transform, Vector};

/// A pose fault. Several are applied in this order.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    QuaternionOrder,
    EgoPoseInverted,
    ExtrinsicOmitted,
    ExtrinsicInverted,
    PoseInverted,
    NoCompensation,
    DirectionReversed,
    AppliedTwice,
    LeftInWorld,
    WorldInverseOnly,
    WorldAxes,
    TranslationUnrotated,
    TranslationBackRotated,
    TranslationDropped,
    RotationDropped,
}

/// What the symbols in the formulas stand for.
pub const NOTATION: &str = "Wp and Wf are world_from_scan of the present and the future, with \
    rotations Rp, Rf and translations tp, tf. T is present_from_future, with rotation R and \
    translation t.";

pub struct Description {
    pub what: &'static str,
    pub why: &'static str,
    pub wrong: &'static str,
    pub right: &'static str,
}

/// `present_from_future` as a pipeline with these faults computes it.
pub fn mapping(faults: &[Fault], poses: &PairPoses) -> Transform {
    use Fault::*;
    let has = |fault| faults.contains(&fault);
    let world_from_scan = |Pose { mut world_from_ego, mut ego_from_scan }| {
        if has(EgoPoseInverted) {
            world_from_ego = world_from_ego.inverse();
        }
        if has(ExtrinsicOmitted) {
            ego_from_scan = Transform::IDENTITY;
        }
        if has(ExtrinsicInverted) {
            ego_from_scan = ego_from_scan.inverse();
        }
        let pose = world_from_ego * ego_from_scan;
        if has(PoseInverted) { pose.inverse() } else { pose }
    };
    let read = if has(QuaternionOrder) { poses.other_order } else { poses.as_stored };
    let [present, future] = read.map(world_from_scan);
    let world_step = future.translation - present.translation;

    let composed = present.inverse() * future;
    let mut mapping = match faults.iter().find(|fault| fault.is_composing()) {
        Some(NoCompensation) => Transform::IDENTITY,
        Some(DirectionReversed) => composed.inverse(),
        Some(AppliedTwice) => composed * composed,
        Some(LeftInWorld) => future,
        Some(WorldInverseOnly) => future.inverse(),
        Some(WorldAxes) => future.with_translation(world_step),
        _ => composed,
    };

    if has(TranslationUnrotated) {
        mapping.translation = world_step;
    }
    if has(TranslationBackRotated) {
        mapping.translation = mapping.linear.transpose() * mapping.translation;
    }
    if has(TranslationDropped) {
        mapping.translation = Vector::zeros();
    }
    if has(RotationDropped) {
        mapping = Transform::from_translation(mapping.translation);
    }
    mapping
}

/// Every list of at most two faults that the dataset can have, shortest first.
pub fn combinations(dataset: &Dataset) -> Vec<Vec<Fault>> {
    let possible: Vec<Fault> =
        Fault::VARIANTS.iter().copied().filter(|fault| fault.lacks(dataset).is_none()).collect();
    let mut lists = vec![Vec::new()];
    lists.extend(possible.iter().map(|&fault| vec![fault]));
    for (index, &first) in possible.iter().enumerate() {
        let seconds = possible[index + 1..]
            .iter()
            .filter(|second| !(first.is_composing() && second.is_composing()));
        lists.extend(seconds.map(|&second| vec![first, second]));
    }
    lists
}

impl Fault {
    /// A pipeline composes two poses in one way, so it has at most one of these.
    pub fn is_composing(self) -> bool {
        (Self::NoCompensation..=Self::WorldAxes).contains(&self)
    }

    /// What the dataset would need in order to have this fault, if it lacks it.
    pub fn lacks(self, dataset: &Dataset) -> Option<&'static str> {
        match self {
            Self::QuaternionOrder if !dataset.has_quaternions() => {
                Some("poses stored as quaternions")
            }
            Self::EgoPoseInverted | Self::ExtrinsicOmitted | Self::ExtrinsicInverted
                if !dataset.has_extrinsic() =>
            {
                Some("an extrinsic")
            }
            _ => None,
        }
    }

    pub fn description(self) -> Description {
        const POSE: &str = "W = world_from_ego * ego_from_scan";
        const MAPPING: &str = "T = inv(Wp) * Wf";
        const TRANSLATION: &str = "t = transpose(Rp) * (tf - tp)";
        let (what, why, wrong, right) = match self {
            Self::QuaternionOrder => (
                "Every stored quaternion is read in the other order.",
                "ONCE stores xyzw and nuScenes wxyz; scipy takes xyzw and pyquaternion wxyz. A misread \
                 quaternion still has unit length, so nothing complains, and a turn becomes a tilt.",
                "R = rotation(q taken as wxyz when it is xyzw, or the reverse)",
                "R = rotation(q in the order that the dataset stores)",
            ),
            Self::EgoPoseInverted => (
                "The ego pose is used the wrong way round.",
                "Some info files store car_from_global, the inverse of the dataset's pose. The error \
                 grows with the distance from the map's origin.",
                "W = inv(world_from_ego) * ego_from_scan",
                POSE,
            ),
            Self::ExtrinsicOmitted => (
                "The ego pose is applied straight to points that are in the sensor's frame.",
                "The nuScenes lidar is turned by 90 degrees and KITTI's poses are in camera axes, so \
                 forward motion goes sideways or up.",
                "W = world_from_ego",
                POSE,
            ),
            Self::ExtrinsicInverted => (
                "The sensor's mounting is used the wrong way round.",
                "With a lidar turned by 90 degrees, forward motion goes backward.",
                "W = world_from_ego * inv(ego_from_scan)",
                POSE,
            ),
            Self::PoseInverted => (
                "Each frame's whole pose is used the wrong way round.",
                "The motion is then expressed about the map's origin, so a small turn far from it \
                 moves the scan by many metres.",
                "T = Wp * inv(Wf)",
                MAPPING,
            ),
            Self::NoCompensation => (
                "The future scan stays in its own frame.",
                "Every static target is off by the car's travel. Ground rings move with the sensor, \
                 so the scans still seem to agree. A pipeline that keeps futures in their own frame \
                 on purpose must record `present_from_future`.",
                "T = I",
                MAPPING,
            ),
            Self::DirectionReversed => (
                "The mapping goes from present to future, and is applied to the future.",
                "Targets are off by twice the travel, which is worse than no compensation.",
                "T = inv(Wf) * Wp",
                MAPPING,
            ),
            Self::AppliedTwice => (
                "The mapping is applied twice, as when both the loader and the model apply it.",
                "Targets overshoot by the travel.",
                "T = inv(Wp) * Wf * inv(Wp) * Wf",
                MAPPING,
            ),
            Self::LeftInWorld => (
                "The future is moved to the world frame and never brought to the present's.",
                "On map-sized coordinates it lands far outside the volume, and the mask drops it.",
                "T = Wf",
                MAPPING,
            ),
            Self::WorldInverseOnly => (
                "Only the inverse of the future's world pose is applied.",
                "On map-sized coordinates the scan lands far outside the volume, and the mask drops it.",
                "T = inv(Wf)",
                MAPPING,
            ),
            Self::WorldAxes => (
                "The future is moved to the present's position, but stays in world axes.",
                "The ONCE devkit's `frame_concat` returns this. Beside a raw present scan it is off \
                 by the car's heading.",
                "T = [Rf, tf - tp]",
                MAPPING,
            ),
            Self::TranslationUnrotated => (
                "The translation is the difference of world positions, left in world axes.",
                "It is right only while the car heads the way the world's axes do, as at the start of \
                 a sequence.",
                "t = tf - tp",
                TRANSLATION,
            ),
            Self::TranslationBackRotated => (
                "The translation is turned by the inverse of the relative rotation.",
                "The sweep loader of mmdetection3d 1.x does this. The error is about the travel times \
                 the turn in radians, so it is zero on a straight road.",
                "p' = R * p + transpose(R) * t",
                "p' = R * p + t",
            ),
            Self::TranslationDropped => (
                "Only the rotation is applied.",
                "Every target is off by the car's travel. Most surfaces run along the road, so the \
                 loss still falls.",
                "p' = R * p",
                "p' = R * p + t",
            ),
            Self::RotationDropped => (
                "Only the translation is applied.",
                "It is invisible on a straight road. In a turn, each degree moves a target at 50 m by 0.9 m.",
                "p' = p + t",
                "p' = R * p + t",
            ),
        };
        Description { what, why, wrong, right }
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use super::{Fault::*, *};

    /// The car heads along world y from (10, 0), goes 2 m and turns left by 90 degrees. Its sensor
    /// is 1 m ahead. So the sensor goes from (10, 1) to (9, 2). The point is 1 m ahead of it.
    #[test]
    fn each_fault_moves_a_point_as_worked_by_hand() {
        let pose = |turns: f64, x, y| Pose {
            world_from_ego: Transform::from_yaw(turns * FRAC_PI_2)
                .with_translation(Vector::new(x, y, 0.0)),
            ego_from_scan: Transform::from_translation(Vector::x()),
        };
        let poses = PairPoses {
            as_stored: [pose(1.0, 10.0, 0.0), pose(2.0, 10.0, 2.0)],
            other_order: [pose(0.0, 10.0, 0.0), pose(0.0, 10.0, 2.0)],
        };
        let cases: [(&[Fault], [f64; 2]); 17] = [
            (&[], [1.0, 2.0]),
            (&[QuaternionOrder], [1.0, 2.0]),
            (&[EgoPoseInverted], [7.0, 8.0]),
            (&[ExtrinsicOmitted], [2.0, 1.0]),
            (&[ExtrinsicInverted], [3.0, 0.0]),
            (&[PoseInverted], [8.0, 9.0]),
            (&[NoCompensation], [1.0, 0.0]),
            (&[DirectionReversed], [-1.0, 0.0]),
            (&[AppliedTwice], [-1.0, 2.0]),
            (&[LeftInWorld], [8.0, 2.0]),
            (&[WorldInverseOnly], [8.0, 2.0]),
            (&[WorldAxes], [-2.0, 1.0]),
            (&[TranslationUnrotated], [-1.0, 2.0]),
            (&[TranslationBackRotated], [1.0, 0.0]),
            (&[TranslationDropped], [0.0, 1.0]),
            (&[RotationDropped], [2.0, 1.0]),
            (&[TranslationDropped, QuaternionOrder], [1.0, 0.0]),
        ];
        for (faults, [x, y]) in cases {
            let found = mapping(faults, &poses) * Vector::x();
            assert!((found - Vector::new(x, y, 0.0)).norm() < 1e-12, "{faults:?}: {found}");
        }
    }
}
