//! How far the ego moved between two frames, and what that counts as.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Transform;
use crate::support::stats::rounded;

pub const MOVING_M: f64 = 0.25;
pub const TURNING_DEG: f64 = 2.0;
/// Beyond this the scans overlap too little to confirm a pose.
pub const OVERLAPPING_M: f64 = 15.0;
const STANDING_M: f64 = 0.05;
const STANDING_DEG: f64 = 0.2;

/// The size of a pair's corrected mapping.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Motion {
    pub travel_m: f64,
    pub turn_deg: f64,
}

impl Motion {
    pub(crate) fn of(present_from_future: &Transform) -> Self {
        Self {
            travel_m: rounded(present_from_future.translation.norm()),
            turn_deg: rounded(present_from_future.angle_deg()),
        }
    }

    /// From 0.25 m of travel.
    pub fn is_moving(&self) -> bool {
        self.travel_m >= MOVING_M
    }

    /// From 2 degrees.
    pub fn is_turning(&self) -> bool {
        self.turn_deg >= TURNING_DEG
    }

    /// Under 0.05 m and 0.2 degrees.
    pub fn is_standing(&self) -> bool {
        self.travel_m < STANDING_M && self.turn_deg < STANDING_DEG
    }
}
