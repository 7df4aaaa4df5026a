//! Point-to-plane ICP of one scan's patches against another scan's returns.

use nalgebra::{Matrix6, Vector6};

use super::patches::{LEVER_M, Patch};
use crate::geometry::search::ScanTree;
use crate::geometry::search::near::Ball;
use crate::geometry::{Transform, narrow, widen};

/// A step is held back as if by this many patches, so that a free direction stays at its start.
const DAMPING: f64 = 0.15;
const COARSE_RANGE_M: f64 = 20.0;
const MOST_SEARCHES: usize = 3;
const STEPS_FOR_A_SEARCH: usize = 3;

/// A small motion in the source's frame: a turn in metres at the lever's end, and then a shift.
pub type Twist = Vector6<f64>;

pub fn motion_of(twist: &Twist) -> Transform {
    Transform::from_axis_angle(twist.xyz() / LEVER_M)
        .with_translation(twist.fixed_rows::<3>(3).into())
}

pub fn twist_of(motion: &Transform) -> Twist {
    let (turn, shift) = (motion.axis_angle() * LEVER_M, motion.translation);
    Twist::new(turn.x, turn.y, turn.z, shift.x, shift.y, shift.z)
}

/// For each patch, how far in front of it the target's return lies that is nearest to a point
/// `ahead_m` in front of it. `None` if that return is over `reach_m` further than the rings explain.
pub fn residuals(
    target: &ScanTree,
    patches: &[Patch],
    target_from_source: &Transform,
    ahead_m: impl Fn(&Patch) -> f64,
    reach_m: f64,
) -> Vec<Option<f64>> {
    let ball = |patch: &Patch| Ball {
        centre: narrow(&(*target_from_source * (patch.centre + patch.normal * ahead_m(patch)))),
        radius: (ahead_m(patch) + reach_m + patch.ring_gap_m()) as f32,
    };
    let nearest = target.nearest_in(&Vec::from_iter(patches.iter().map(ball)));
    let source_from_target = target_from_source.inverse();
    let residual = |(nearest, patch): (Option<_>, &Patch)| {
        Some(patch.normal.dot(&(source_from_target * widen(&nearest?) - patch.centre)))
    };
    nearest.into_iter().zip(patches).map(residual).collect()
}

/// Goes through `kernels_m`. Residuals count less from about that size on: a loose kernel pulls a
/// poor start in, and a tight one lets go of cars that move.
pub fn refine(
    target: &ScanTree,
    patches: &[Patch],
    start: Transform,
    kernels_m: &[f64],
) -> Transform {
    let mut fit = start;
    for &kernel_m in kernels_m {
        for _ in 0..MOST_SEARCHES {
            let residuals = residuals(target, patches, &fit, |_| 0.0, 0.2 + 2.0 * kernel_m);
            let twist = best_twist(patches, &residuals, kernel_m);
            fit = fit * motion_of(&twist);
            if twist.norm() < 0.4 * kernel_m {
                break;
            }
        }
    }
    fit
}

/// Reweighted least squares, with the nearest returns held fixed.
fn best_twist(patches: &[Patch], residuals: &[Option<f64>], kernel_m: f64) -> Twist {
    let mut twist = Twist::zeros();
    for _ in 0..STEPS_FOR_A_SEARCH {
        let (mut hessian, mut gradient) = (Matrix6::identity() * DAMPING, Twist::zeros());
        for (Patch { response, range_m, .. }, residual) in patches.iter().zip(residuals) {
            let Some(residual) = residual.map(|first| first - response.dot(&twist)) else {
                continue;
            };
            // Far patches are coarser, and bent more by the sensor's motion during a scan.
            let trust = 1.0 / (1.0 + (range_m / COARSE_RANGE_M).powi(2));
            let weighted =
                response * trust * (1.0 + trust * (residual / kernel_m).powi(2)).powi(-2);
            hessian += weighted * response.transpose();
            gradient += weighted * residual;
        }
        twist += hessian.cholesky().map_or(Twist::zeros(), |factors| factors.solve(&gradient));
    }
    twist
}
