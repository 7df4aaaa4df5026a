//! The directions of motion that a fit's patches do not fix, such as the one along a tunnel.

use nalgebra::{Complex, Matrix3};

use super::patches::Patch;
use super::refine::Twist;
use super::support::{Support, places};
use crate::geometry::Vector;

/// A patch faces a direction of motion if that moves it by this share along its normal.
const FACING: f64 = 0.45;
/// Vehicles that move as one are within this of the sensor's own line, and no higher above it.
const ROAD_HALF_WIDTH_M: f64 = 9.0;
const TRAFFIC_HEIGHT_M: f64 = 2.4;
/// This share is enough for roll, pitch and height. They have no second fit to rule out, and much of
/// the ground falls between the other scan's rings.
const TILT_SHARE: f64 = 0.25;

/// What it takes to fix a direction, of the patches that face it and are credible.
#[derive(Clone, Copy)]
pub struct Demand {
    /// The places in which one must land.
    pub places: usize,
    /// The share of them that must land, for a level direction.
    pub share: f64,
}

/// They are orthonormal.
pub fn free_directions(support: &Support, demand: Demand) -> Vec<Twist> {
    let mut landed: Vec<&Patch> = support.landed().collect();
    let is_free = |direction: &Twist, landed: &[&Patch]| {
        let testifies = |patch: &&Patch| faces(patch, direction) && is_credible(patch, direction);
        let witnesses = || landed.iter().copied().filter(testifies);
        let all = support.patches.iter().filter(testifies).count();
        let share = if level_count(&[*direction]) == 0 { TILT_SHARE } else { demand.share };
        places(witnesses()) < demand.places || (witnesses().count() as f64) < share * all as f64
    };
    let mut doubted = Vec::from_iter(principal_directions(&landed).chain(road_axes(&landed)));
    doubted.retain(|direction| is_free(direction, &landed));
    if doubted.is_empty() {
        return doubted;
    }
    // Without the patches that face them, the free directions come out unmixed with the others.
    landed.retain(|patch| !doubted.iter().any(|direction| faces(patch, direction)));
    principal_directions(&landed).filter(|direction| is_free(direction, &landed)).collect()
}

/// How many of the yaw and the two level shifts are among `free`.
pub fn level_count(free: &[Twist]) -> usize {
    free.iter().map(|direction| direction.fixed_rows::<3>(2).norm_squared()).sum::<f64>().round()
        as usize
}

fn faces(patch: &Patch, direction: &Twist) -> bool {
    patch.response.dot(direction).abs() > FACING
}

/// For a level shift, a patch is not credible if it could be on a vehicle that drives that way. Nor
/// if it leans, as one does that was fitted to the rings where a tunnel's wall meets its roof.
fn is_credible(patch: &Patch, direction: &Twist) -> bool {
    let (x, y, from_sensor) = (direction[3], direction[4], patch.from_sensor);
    let level = (x * x + y * y).sqrt();
    let is_off_the_road = (from_sensor.x * y - from_sensor.y * x).abs() > ROAD_HALF_WIDTH_M * level
        || from_sensor.z > TRAFFIC_HEIGHT_M;
    level < 0.7 || (is_off_the_road && patch.is_upright())
}

/// Three of roll, pitch and height, then three of yaw, x and y. The two kinds are kept apart, or a
/// free tilt would take up a part of a large error in the travel.
fn principal_directions(patches: &[&Patch]) -> impl Iterator<Item = Twist> {
    [[0, 1, 5], [2, 3, 4]].into_iter().flat_map(|axes| {
        let part = |patch: &&Patch| Vector::from(axes.map(|axis| patch.response[axis]));
        let information: Matrix3<f64> = patches.iter().map(part).map(|v| v * v.transpose()).sum();
        let eigen = information.try_symmetric_eigen(1e-9, 200);
        let directions = eigen.map_or(Matrix3::identity(), |eigen| eigen.eigenvectors);
        [0, 1, 2]
            .map(|column| (0..3).map(|row| Twist::ith(axes[row], directions[(row, column)])).sum())
    })
}

/// The two level shifts, at right angles, that most upright patches face squarely.
fn road_axes(patches: &[&Patch]) -> [Twist; 2] {
    let heading = |patch: &&Patch| Complex::new(patch.normal.x, patch.normal.y).powu(4);
    let sum: Complex<f64> = patches.iter().map(heading).sum();
    let (sin, cos) = (sum.im.atan2(sum.re) / 4.0).sin_cos();
    [[cos, sin], [-sin, cos]].map(|[x, y]| Twist::new(0.0, 0.0, 0.0, x, y, 0.0))
}
