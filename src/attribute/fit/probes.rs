//! The few emitted points that a match is tried on.

use std::cell::OnceCell;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use itertools::Itertools;

use crate::geometry::search::ScanTree;
use crate::geometry::{Point, Vector, narrow, widen};
use crate::support::random;

const PROBES: usize = 512;
pub const DRAWN: usize = 4096;
const QUICK: usize = 128;
/// Normalised points fit in a cube of side 2, and no scan does.
pub const SMALLEST_SCENE_M: f64 = 3.5;

/// Most groups are settled by the drawn probes, so the others are chosen on demand.
pub struct Probes {
    /// A uniform draw, which is dense near the sensor as the scan is.
    pub drawn: Vec<Vector>,
    /// Where each of `drawn` stands among the emitted points.
    rows: Vec<usize>,
    /// The spread-out probes, and their places in `drawn`.
    spread: OnceCell<(Vec<Vector>, Vec<usize>)>,
    quick: OnceCell<ScanTree>,
}

impl Probes {
    /// `emitted` must be finite.
    pub fn new(emitted: &[Point]) -> Self {
        let count = emitted.len().min(DRAWN);
        let rows = (0..count).map(|index| index * emitted.len() / count).collect();
        let rows = random::first_of_shuffle(rows, count, &mut random::keyed(0, &["probes"]));
        let drawn = rows.iter().map(|&row| widen(&emitted[row])).collect();
        Self { drawn, rows, spread: OnceCell::new(), quick: OnceCell::new() }
    }

    /// Each is the farthest from those before it. Such points tend to be far from any other return,
    /// where only their own scan can explain them, and any first few of them span the cloud.
    pub fn spread_out(&self) -> &[Vector] {
        &self.spread().0
    }

    /// Where each of [`Self::spread_out`] stands among the emitted points.
    pub fn spread_rows(&self) -> impl Iterator<Item = usize> {
        self.spread().1.iter().map(|&place| self.rows[place])
    }

    /// Some of each kind, for a quick look for exact matches.
    pub fn quick(&self) -> &ScanTree {
        self.quick.get_or_init(|| {
            let (spread_out, _) = self.farthest(QUICK);
            let both = spread_out.iter().chain(self.first_drawn(QUICK)).map(narrow);
            ScanTree::new(both.unique_by(|point| point.map(f32::to_bits)).collect())
        })
    }

    fn spread(&self) -> &(Vec<Vector>, Vec<usize>) {
        self.spread.get_or_init(|| self.farthest(PROBES))
    }

    fn farthest(&self, count: usize) -> (Vec<Vector>, Vec<usize>) {
        let drawn = Vec::from_iter(self.drawn.iter().map(narrow));
        let places = dispatch!(Level::new(), simd => farthest_points(simd, &drawn, count));
        (places.iter().map(|&place| self.drawn[place]).collect(), places)
    }

    pub fn first_spread_out(&self, count: usize) -> &[Vector] {
        &self.spread_out()[..count.min(self.spread_out().len())]
    }

    pub fn first_drawn(&self, count: usize) -> &[Vector] {
        &self.drawn[..count.min(self.drawn.len())]
    }

    /// If the rows were rounded to float16, how far that can have moved the farthest of them.
    pub fn rounding_m(&self) -> Option<f64> {
        let is_half = |value: &f64| f64::from(half::f16::from_f64(*value)) == *value;
        // Objects that were pasted in later need not be rounded.
        let rounded = self.spread_out().iter().filter(|point| point.iter().all(is_half));
        let sizes = Vec::from_iter(rounded.map(Vector::amax));
        let is_rounded = 4 * sizes.len() > self.spread_out().len();
        // A few rows may be further out than any probe, where the step is twice as long.
        let largest = 1.3 * sizes.into_iter().reduce(f64::max).filter(|_| is_rounded)?;
        let step = largest.log2().floor().exp2() * f64::from(half::f16::EPSILON);
        Some(0.8 * step)
    }

    pub fn spans_a_scene(&self) -> bool {
        matches!(self.spread_out(), [_, one, other, ..] if (one - other).norm() > SMALLEST_SCENE_M)
    }
}

/// Gives their indices. Stops early when only repeats are left, so padding rows count once.
#[inline(always)]
fn farthest_points<S: Simd>(simd: S, points: &[Point], count: usize) -> Vec<usize> {
    let Some(&first) = points.first() else { return Vec::new() };
    let mut groups = Vec::new();
    for lanes in points.chunks(16) {
        let column =
            |axis: usize| f32x16::from_fn(simd, |lane| lanes.get(lane).unwrap_or(&first)[axis]);
        groups.push(([column(0), column(1), column(2)], f32x16::splat(simd, f32::INFINITY)));
    }
    let mut chosen = vec![0];
    while let Some(&last) = chosen.last().filter(|_| chosen.len() < count) {
        let [x, y, z] = points[last];
        let mut most = f32x16::splat(simd, 0.0);
        for ([xs, ys, zs], gap) in &mut groups {
            let (dx, dy, dz) = (*xs - x, *ys - y, *zs - z);
            *gap = gap.min(dx * dx + dy * dy + dz * dz);
            most = most.max(*gap);
        }
        let most = most.reduce_max();
        if most == 0.0 {
            break;
        }
        for (group, (_, gap)) in groups.iter().enumerate() {
            let lanes = gap.simd_eq(most).to_bitmask();
            if lanes != 0 {
                chosen.push(16 * group + lanes.trailing_zeros() as usize);
                break;
            }
        }
    }
    chosen
}
