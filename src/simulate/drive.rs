//! The ego's path along the street. Its frame has x forward and z up from the ground.

use crate::geometry::{Transform, Vector};

pub const SPEED_M_PER_S: f64 = 6.0;

#[derive(Clone, Copy)]
pub enum Drive {
    /// Straight on, then left into the side street.
    Turn,
    /// Straight on, then braking to a stop.
    Stop,
}

impl Drive {
    pub fn street_from_ego(self, time_s: f64) -> Transform {
        let (position, yaw_rad, speed) = match self {
            Self::Turn => {
                const RADIUS_M: f64 = 14.0;
                let along_m = SPEED_M_PER_S * (time_s - 1.5);
                let yaw_rad = (along_m / RADIUS_M).max(0.0);
                let arc = Vector::new(yaw_rad.sin(), 1.0 - yaw_rad.cos(), 0.0) * RADIUS_M;
                (Vector::new(19.0 + along_m.min(0.0), -2.0, 0.0) + arc, yaw_rad, SPEED_M_PER_S)
            }
            Self::Stop => {
                const BRAKING_M_PER_S2: f64 = 4.0;
                let braked_s = (time_s - 0.5).clamp(0.0, SPEED_M_PER_S / BRAKING_M_PER_S2);
                let speed = SPEED_M_PER_S - BRAKING_M_PER_S2 * braked_s;
                let along_m =
                    SPEED_M_PER_S * time_s.min(0.5) + (SPEED_M_PER_S + speed) / 2.0 * braked_s;
                (Vector::new(along_m - 4.0, -2.0, 0.0), 0.0, speed)
            }
        };
        // Before time zero the car weaves in its lane, so that a long drive keeps turning.
        let phase = 0.8 * time_s.min(0.0);
        let position = position + Vector::y() * 0.9 * (1.0 - phase.cos());
        let yaw_rad = yaw_rad + (0.9 * 0.8 * phase.sin() / SPEED_M_PER_S).atan();
        // The body rocks a little while it moves.
        let rocking = Vector::new((3.1 * time_s).sin(), (2.3 * time_s).cos(), 0.0) * 0.0005 * speed;
        Transform::from_yaw(yaw_rad).with_translation(position)
            * Transform::from_axis_angle(rocking)
    }
}
