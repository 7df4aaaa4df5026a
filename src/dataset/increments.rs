//! Poses that are stored as the motion since the frame before, chained into world poses.

use std::sync::OnceLock;

use super::pose::{LengthUnit, Reading};
use super::sequence::{Frame, Skip};
use crate::geometry::Transform;

type Chain = Vec<Result<Transform, Skip>>;

/// A sequence's world poses in the stored unit, for each quaternion order and direction that is
/// asked for.
#[derive(Default)]
pub struct Chains([[OnceLock<Chain>; 2]; 2]);

impl Chains {
    /// `world_from_ego` of one of `frames`. After a missing increment no pose is known.
    pub fn pose(
        &self,
        frames: &[Frame],
        index: usize,
        reading: &Reading,
    ) -> Result<Transform, Skip> {
        let as_stored = Reading { pose_unit: LengthUnit::M, ..*reading };
        let chain = self.0[reading.quaternion as usize][reading.poses as usize].get_or_init(|| {
            let mut pose = Ok(Transform::IDENTITY);
            // The first frame is the world's origin, whatever increment is stored for it.
            let later = frames.iter().skip(1).map(|frame| {
                pose =
                    pose.and_then(|earlier| Ok(earlier * as_stored.world_from_ego(&frame.pose?)));
                pose
            });
            std::iter::once(Ok(Transform::IDENTITY)).chain(later).collect()
        });
        chain[index].map(|pose| reading.pose_unit.in_metres(pose))
    }
}
