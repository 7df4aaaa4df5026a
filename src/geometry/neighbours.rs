//! K-nearest queries, through kiddo, and the thinning that goes before them.

use std::num::NonZero;

use kiddo::{ImmutableKdTree, SquaredEuclidean};
use rustc_hash::FxHashSet;

use super::{Point, Vector, narrow, widen};

pub struct Neighbours {
    points: Vec<Point>,
    tree: ImmutableKdTree<f32, 3>,
}

impl Neighbours {
    /// `None` if there are no points.
    pub fn new(points: Vec<Point>) -> Option<Self> {
        let tree = ImmutableKdTree::new_from_slice(&points).ok().filter(|_| !points.is_empty())?;
        Some(Self { points, tree })
    }

    /// Nearest first.
    pub fn nearest_few(&self, query: &Vector, count: NonZero<usize>) -> Vec<Vector> {
        let found =
            self.tree.query(&narrow(query)).nearest_n::<SquaredEuclidean<f32>>(count).execute();
        found.iter().map(|neighbour| widen(&self.points[neighbour.item as usize])).collect()
    }
}

/// The first point in each cube of side `voxel_m`.
pub fn thinned(points: &[Point], voxel_m: f32) -> Vec<Point> {
    // Shifted so that truncation, which is cheaper than `floor`, rounds every return the same way.
    let voxel = |point: &Point| point.map(|value| (f64::from(value / voxel_m) + 1e7) as u32);
    let mut seen = FxHashSet::with_capacity_and_hasher(points.len() / 8, Default::default());
    // Most returns are in the voxel of the one before, which needs no look-up.
    let mut last = None;
    let is_first = |point: &Point| {
        let voxel = voxel(point);
        last.replace(voxel) != Some(voxel) && seen.insert(voxel)
    };
    points.iter().copied().filter(is_first).collect()
}
