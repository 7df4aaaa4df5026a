//! The few emitted points that a match is tried on.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};

use crate::geometry::search::ScanTree;
use crate::geometry::{Point, Vector, is_real, widen};
use crate::support::random;

const PROBES: usize = 512;
const DRAWN: usize = 4096;
/// Normalised points fit in a cube of side 2, and no scan does.
const SMALLEST_SCENE_M: f64 = 3.5;

pub struct Probes {
    /// A uniform draw, which is dense near the sensor as the scan is.
    pub drawn: Vec<Vector>,
    /// Each is the farthest from those before it. Such points tend to be alone in their voxel, so
    /// they survive averaging, and any first few of them span the cloud.
    pub spread_out: Vec<Vector>,
    pub tree: ScanTree,
}

impl Probes {
    pub fn new(emitted: &[Point]) -> Self {
        let mut real = emitted.to_vec();
        real.retain(is_real);
        let drawn = random::first_of_shuffle(real, DRAWN, &mut random::keyed(0, &["probes"]));
        let spread_out = dispatch!(Level::new(), simd => farthest_points(simd, &drawn));
        Self {
            drawn: drawn.iter().map(widen).collect(),
            spread_out: spread_out.iter().map(widen).collect(),
            tree: ScanTree::new(spread_out),
        }
    }

    pub fn spans_a_scene(&self) -> bool {
        matches!(self.spread_out[..], [_, one, other, ..] if (one - other).norm() > SMALLEST_SCENE_M)
    }
}

/// Stops early when only repeats are left, so padding rows count once.
#[inline(always)]
fn farthest_points<S: Simd>(simd: S, points: &[Point]) -> Vec<Point> {
    let Some(&first) = points.first() else { return Vec::new() };
    let mut groups = Vec::new();
    for eight in points.chunks(8) {
        let column =
            |axis: usize| f32x8::from_fn(simd, |lane| eight.get(lane).unwrap_or(&first)[axis]);
        groups.push(([column(0), column(1), column(2)], f32x8::splat(simd, f32::INFINITY)));
    }
    let mut chosen = vec![first];
    while let Some(&[x, y, z]) = chosen.last().filter(|_| chosen.len() < PROBES) {
        let mut most = f32x8::splat(simd, 0.0);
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
                chosen.push(points[8 * group + lanes.trailing_zeros() as usize]);
                break;
            }
        }
    }
    chosen
}
