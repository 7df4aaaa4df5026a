//! The flat patches of a scan, which are all that registration uses of the scan that it moves.

use std::sync::OnceLock;

use nalgebra::{Matrix3, Vector6};
use rustc_hash::FxHashMap;

use crate::geometry::neighbours::thinned;
use crate::geometry::search::ScanTree;
use crate::geometry::search::near::{Ball, Moments};
use crate::geometry::strata::Strata;
use crate::geometry::{Point, Vector, widen};
use crate::support::random::spread;

/// A turn is measured by how far it moves a point at this range, so that it is in metres too.
pub const LEVER_M: f64 = 10.0;
/// A patch narrower than this may be one ring, which lies in any number of planes.
const LEAST_WIDTH_M: f64 = 0.06;
/// The most that a patch's thickness may be, over its width.
const MOST_THICKNESS: f64 = 0.35;
/// One ring lies in a cone around the sensor. So does a false patch that was fitted to it.
const LEAST_INCIDENCE: f64 = 0.15;
/// About this many returns are in a ball on a wall that faces the sensor. Where two surfaces meet,
/// a ring on one and a few returns on the other also lie in a plane, but are far fewer.
const RETURNS_IN_BALL: f64 = 50.0;
const LEAST_FILL: f64 = 0.3;
/// The side of a place: about the length of a car.
const PLACE_M: f64 = 5.0;

/// How many patches are looked for.
#[derive(Clone, Copy)]
pub enum Density {
    Few,
    Many,
}

#[derive(Clone, Copy)]
pub struct Patch {
    pub centre: Vector,
    /// Of unit length, towards the sensor.
    pub normal: Vector,
    pub from_sensor: Vector,
    pub range_m: f64,
    /// How far each turn and each shift of the scan moves the patch along its normal.
    pub response: Vector6<f64>,
    /// Patches that stand close together, and so may be one object, have the same number.
    pub place: usize,
}

impl Patch {
    /// Whether it is more like a wall than like the ground.
    pub fn is_upright(&self) -> bool {
        self.normal.z.abs() < 0.5
    }

    /// How far from the patch the other scan's nearest ring may pass. On the ground they are sparse.
    pub fn ring_gap_m(&self) -> f64 {
        self.range_m * if self.is_upright() { 0.02 } else { 0.1 }
    }
}

/// Keeps a scan's patches, since one scan is in several pairs.
#[derive(Default)]
pub struct PatchCache([OnceLock<Vec<Patch>>; 2]);

/// The scan that registration moves.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub tree: &'a ScanTree,
    pub strata: &'a Strata,
    pub sensor: Vector,
    pub cache: &'a PatchCache,
}

impl<'a> Source<'a> {
    pub(super) fn patches(&self, density: Density) -> &'a [Patch] {
        self.cache.0[density as usize].get_or_init(|| self.find_patches(density))
    }

    fn find_patches(&self, density: Density) -> Vec<Patch> {
        let (on_structure, on_ground, spacing_m) = match density {
            Density::Few => (384, 48, 1.5),
            Density::Many => (1800, 200, 0.7),
        };
        // Wide enough for a few rings, which are further apart in a scan with fewer returns.
        let radius_per_m = 8.0 / (self.tree.points().len() as f64).sqrt();
        let ball = |centre: Point, widening: f64| {
            let radius = radius_per_m * (widen(&centre) - self.sensor).norm();
            Ball { centre, radius: (widening * radius.clamp(0.35, 1.5)) as f32 }
        };
        let structure = self.seeds(self.strata.structure_indices(), on_structure, spacing_m);
        let ground = self.seeds(self.strata.ground_indices(), on_ground, 2.0 * spacing_m);
        let balls: Vec<Ball> = (structure.iter().map(|&seed| ball(seed, 1.0)))
            .chain(ground.iter().map(|&seed| ball(seed, 2.5)))
            .collect();
        let surface = |(index, (moments, ball)): (usize, (Option<Moments>, &Ball))| {
            let moments = moments?;
            let (normal, to_sensor) = (flat_normal(&moments)?, self.sensor - moments.centroid);
            let incidence = normal.dot(&to_sensor.normalize());
            let filled = RETURNS_IN_BALL * incidence.abs() * f64::from(ball.radius).powi(2)
                / (radius_per_m * to_sensor.norm()).powi(2);
            // The ground is always seen at a grazing angle, and says nothing of the travel.
            let is_real = normal.z.abs() > 0.98
                || (index < structure.len()
                    && incidence.abs() > LEAST_INCIDENCE
                    && moments.count as f64 > LEAST_FILL * filled);
            is_real.then(|| (moments.centroid, normal * incidence.signum()))
        };
        let mut places = FxHashMap::default();
        let patch = |(centre, normal): (Vector, Vector)| {
            let (turn, from_sensor) = (centre.cross(&normal) / LEVER_M, centre - self.sensor);
            let cell = [centre.x, centre.y].map(|metres| (metres / PLACE_M).round() as i32);
            let next = places.len();
            Patch {
                centre,
                normal,
                from_sensor,
                range_m: from_sensor.norm(),
                response: Vector6::new(turn.x, turn.y, turn.z, normal.x, normal.y, normal.z),
                place: *places.entry(cell).or_insert(next),
            }
        };
        let found = self.tree.moments_in(&balls).into_iter().zip(&balls);
        found.enumerate().filter_map(surface).map(patch).collect()
    }

    /// Returns that are spread evenly in space, so that a truck alongside gets no more than its share.
    fn seeds(&self, indices: &[u32], count: usize, spacing_m: f32) -> Vec<Point> {
        let points = self.tree.points();
        let some: Vec<Point> = spread(indices, 8 * count).map(|&i| points[i as usize]).collect();
        spread(&thinned(&some, spacing_m), count).copied().collect()
    }
}

/// The unit normal, of either sign, if the points are flat.
fn flat_normal(Moments { count, covariance, .. }: &Moments) -> Option<Vector> {
    if *count < 8 {
        return None;
    }
    // The adjugate has the same axes with the thinnest as its longest, and squaring it brings that
    // one out. This is several times faster than a whole decomposition.
    let column = |a: usize, b: usize| covariance.column(a).cross(&covariance.column(b));
    let adjugate = Matrix3::from_columns(&[column(1, 2), column(2, 0), column(0, 1)]);
    let squared = adjugate * adjugate;
    let normal = (squared * squared.column(squared.diagonal().imax())).try_normalize(0.0)?;
    // The other two variances follow from their sum and their product.
    let thin = normal.dot(&(covariance * normal));
    let (sum, product) = (covariance.trace() - thin, normal.dot(&(adjugate * normal)));
    let wide = (sum - (sum * sum - 4.0 * product).max(0.0).sqrt()) / 2.0;
    (wide > LEAST_WIDTH_M.powi(2) && thin < MOST_THICKNESS.powi(2) * wide).then_some(normal)
}
