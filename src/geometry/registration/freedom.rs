//! The directions of motion that a fit's patches do not fix, such as the one along a tunnel.

use nalgebra::{Complex, Matrix6};

use super::patches::Patch;
use super::refine::Twist;
use super::support::{Support, places};

/// A patch faces a direction of motion if that moves it by this share along its normal.
const FACING: f64 = 0.45;
/// Vehicles that move as one are within this of the sensor's own line, and no higher above it.
const ROAD_HALF_WIDTH_M: f64 = 9.0;
const TRAFFIC_HEIGHT_M: f64 = 2.4;

/// What it takes to fix a direction, of the patches that face it and are credible.
#[derive(Clone, Copy)]
pub struct Demand {
    /// The places in which one must land.
    pub places: usize,
    /// The share of them that must land.
    pub share: f64,
}

/// They are orthonormal.
pub fn free_directions(support: &Support, demand: Demand) -> Vec<Twist> {
    let mut landed: Vec<&Patch> = support.landed().collect();
    let is_free = |direction: &Twist, landed: &[&Patch]| {
        let testifies = |patch: &&Patch| faces(patch, direction) && is_credible(patch, direction);
        let witnesses = || landed.iter().copied().filter(testifies);
        let all = support.patches.iter().filter(testifies).count();
        places(witnesses()) < demand.places
            || (witnesses().count() as f64) < demand.share * all as f64
    };
    let mut doubted =
        Vec::from_iter(principal_directions(&landed).into_iter().chain(road_axes(&landed)));
    doubted.retain(|direction| is_free(direction, &landed));
    if doubted.is_empty() {
        return doubted;
    }
    // Without the patches that face them, the free directions come out unmixed with the others.
    landed.retain(|patch| !doubted.iter().any(|direction| faces(patch, direction)));
    principal_directions(&landed)
        .into_iter()
        .filter(|direction| is_free(direction, &landed))
        .collect()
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

fn principal_directions(patches: &[&Patch]) -> [Twist; 6] {
    let information: Matrix6<f64> =
        patches.iter().map(|patch| patch.response * patch.response.transpose()).sum();
    let eigen = information.try_symmetric_eigen(1e-9, 200);
    let directions = eigen.map_or(Matrix6::identity(), |eigen| eigen.eigenvectors);
    std::array::from_fn(|index| directions.column(index).into())
}

/// The two level shifts, at right angles, that most upright patches face squarely.
fn road_axes(patches: &[&Patch]) -> [Twist; 2] {
    let heading = |patch: &&Patch| Complex::new(patch.normal.x, patch.normal.y).powu(4);
    let sum: Complex<f64> = patches.iter().map(heading).sum();
    let (sin, cos) = (sum.im.atan2(sum.re) / 4.0).sin_cos();
    [[cos, sin], [-sin, cos]].map(|[x, y]| Twist::new(0.0, 0.0, 0.0, x, y, 0.0))
}
