//! Queries about the surroundings of one point, which read the tree's points a packet at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use nalgebra::Matrix3;

use super::build::Node;
use super::{LANES, Packet, ScanTree, squared_length};
use crate::geometry::{Point, Vector, widen};

/// The points within `radius` of `centre`.
#[derive(Clone, Copy)]
pub struct Ball {
    pub centre: Point,
    pub radius: f32,
}

/// How the points in a ball lie.
pub struct Moments {
    pub count: usize,
    pub centroid: Vector,
    pub covariance: Matrix3<f64>,
}

impl ScanTree {
    /// For each ball, the point in it that is nearest to its centre.
    pub fn nearest_in(&self, balls: &[Ball]) -> Vec<Option<Point>> {
        let mut found = vec![None; balls.len()];
        dispatch!(Level::new(), simd => self.fill_nearest(simd, balls, &mut found));
        found
    }

    /// For each ball, the moments of its points, if it has any.
    pub fn moments_in(&self, balls: &[Ball]) -> Vec<Option<Moments>> {
        let mut sums = vec![[0.0; 10]; balls.len()];
        dispatch!(Level::new(), simd => self.fill_sums(simd, balls, &mut sums));
        let moments = |(sums, ball): ([f32; 10], &Ball)| {
            let [_, x, y, z, xx, xy, xz, yy, yz, zz] = sums.map(|sum| f64::from(sum / sums[0]));
            let mean = Vector::new(x, y, z);
            (sums[0] > 0.0).then(|| Moments {
                count: sums[0] as usize,
                centroid: widen(&ball.centre) + mean,
                covariance: Matrix3::new(xx, xy, xz, xy, yy, yz, xz, yz, zz)
                    - mean * mean.transpose(),
            })
        };
        sums.into_iter().zip(balls).map(moments).collect()
    }

    #[inline(always)]
    fn fill_nearest<S: Simd>(&self, simd: S, balls: &[Ball], found: &mut [Option<Point>]) {
        let mut walk = Walk::new(self);
        for (ball, found) in balls.iter().zip(found) {
            let mut best = ball.radius * ball.radius;
            walk.restart();
            while let Some(leaf) = walk.next_leaf(&ball.centre, best) {
                for packet in &self.packets[packets_of(leaf)] {
                    let squared = squared_length(offsets(simd, packet, &ball.centre));
                    if squared.simd_lt(best).any_true() {
                        best = squared.reduce_min();
                        let lane = squared.simd_eq(best).to_bitmask().trailing_zeros() as usize;
                        *found = Some([packet[0][lane], packet[1][lane], packet[2][lane]]);
                    }
                }
            }
        }
    }

    /// The count, then the sums of each offset from the centre and of each product of two.
    #[inline(always)]
    fn fill_sums<S: Simd>(&self, simd: S, balls: &[Ball], found: &mut [[f32; 10]]) {
        let (zero, one) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 1.0));
        let lanes = f32x16::load_array(simd, std::array::from_fn(|lane| lane as f32));
        let mut walk = Walk::new(self);
        for (ball, found) in balls.iter().zip(found) {
            let (reach, mut sums) = (ball.radius * ball.radius, [zero; 10]);
            walk.restart();
            while let Some(leaf) = walk.next_leaf(&ball.centre, reach) {
                for index in packets_of(leaf) {
                    let [x, y, z] = offsets(simd, &self.packets[index], &ball.centre);
                    // The first and the last packet also hold points of other leaves.
                    let place = lanes + ((index * LANES) as f32 - leaf.first as f32);
                    let is_in = squared_length([x, y, z]).simd_lt(reach)
                        & place.simd_ge(0.0)
                        & place.simd_lt(leaf.points as f32);
                    let count = is_in.select(one, zero);
                    let (x, y, z) = (x * count, y * count, z * count);
                    let terms = [count, x, y, z, x * x, x * y, x * z, y * y, y * z, z * z];
                    for term in 0..terms.len() {
                        sums[term] += terms[term];
                    }
                }
            }
            for term in 0..sums.len() {
                found[term] = sums[term].reduce_sum();
            }
        }
    }
}

/// Visits the leaves around a point, the nearer child first.
pub(super) struct Walk<'a> {
    tree: &'a ScanTree,
    /// Each with the square of its distance.
    pending: Vec<(&'a Node, f32)>,
}

impl<'a> Walk<'a> {
    pub fn new(tree: &'a ScanTree) -> Self {
        Self { tree, pending: Vec::with_capacity(64) }
    }

    #[inline(always)]
    pub fn restart(&mut self) {
        if !self.tree.packets.is_empty() {
            self.pending.push((&self.tree.nodes[0], 0.0));
        }
    }

    /// The next leaf whose squared distance is under `reach`.
    #[inline(always)]
    pub fn next_leaf(&mut self, centre: &Point, reach: f32) -> Option<&'a Node> {
        loop {
            let (mut node, mut squared) = self.pending.pop()?;
            while squared < reach {
                if node.points > 0 {
                    return Some(node);
                }
                let children = &self.tree.nodes[node.first as usize..][..2];
                let apart =
                    [squared_apart(&children[0], centre), squared_apart(&children[1], centre)];
                let nearer = usize::from(apart[1] < apart[0]);
                if apart[1 - nearer] < reach {
                    self.pending.push((&children[1 - nearer], apart[1 - nearer]));
                }
                (node, squared) = (&children[nearer], apart[nearer]);
            }
        }
    }
}

#[inline(always)]
pub(super) fn squared_apart(node: &Node, point: &Point) -> f32 {
    // Comparisons, since `f32::max` spends time on NaN.
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    let gap = |axis: usize| {
        larger(larger(node.low[axis] - point[axis], point[axis] - node.high[axis]), 0.0)
    };
    gap(0) * gap(0) + gap(1) * gap(1) + gap(2) * gap(2)
}

#[inline(always)]
pub(super) fn packets_of(leaf: &Node) -> std::ops::Range<usize> {
    leaf.first as usize / LANES..((leaf.first + leaf.points) as usize).div_ceil(LANES)
}

#[inline(always)]
pub(super) fn offsets<S: Simd>(simd: S, packet: &Packet, centre: &Point) -> [f32x16<S>; 3] {
    [
        f32x16::load_array_ref(simd, &packet[0]) - centre[0],
        f32x16::load_array_ref(simd, &packet[1]) - centre[1],
        f32x16::load_array_ref(simd, &packet[2]) - centre[2],
    ]
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::support::random::keyed;

    #[test]
    fn balls_hold_what_brute_force_finds() {
        for seed in 0..30 {
            let random = &mut keyed(seed, &[]);
            let mut point = |_| [(); 3].map(|_| random.random_range(-5.0..5.0f32));
            let points: Vec<Point> = (0..seed * 37).map(&mut point).collect();
            let balls = Vec::from_iter((0..20).map(|i| Ball { centre: point(i), radius: 1.5 }));
            let tree = ScanTree::new(points.clone());
            let found = tree.nearest_in(&balls).into_iter().zip(tree.moments_in(&balls));
            for (ball, (nearest, moments)) in balls.iter().zip(found) {
                let apart = |point: &Vector| (point - widen(&ball.centre)).norm();
                let inside = Vec::from_iter(points.iter().map(widen).filter(|p| apart(p) < 1.5));
                let expected = inside.iter().min_by(|a, b| apart(a).total_cmp(&apart(b)));
                assert_eq!(nearest.as_ref().map(widen).as_ref(), expected);
                assert_eq!(moments.as_ref().map_or(0, |moments| moments.count), inside.len());
                let Some(moments) = moments else { continue };
                let centroid = inside.iter().sum::<Vector>() / inside.len() as f64;
                let outer = |p: &Vector| (p - centroid) * (p - centroid).transpose();
                let covariance = inside.iter().map(outer).sum::<Matrix3<_>>() / inside.len() as f64;
                assert!((moments.centroid - centroid).norm() < 1e-5);
                assert!((moments.covariance - covariance).norm() < 1e-5);
            }
        }
    }
}
