//! The few points that are nearest to one query, or within a small reach of it.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::near::{Walk, offsets, packets_of};
use super::{LANES, ScanTree, squared_length};
use crate::geometry::Point;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Near {
    pub point: Point,
    /// Its place in [`ScanTree::points`].
    pub index: usize,
    pub distance: f32,
}

impl ScanTree {
    /// For each query, the `K` nearest points within `reach`, nearest first. Equal points count once.
    pub fn nearest_few<const K: usize>(
        &self,
        queries: &[Point],
        reach: f32,
    ) -> Vec<[Option<Near>; K]> {
        let mut found = vec![[None; K]; queries.len()];
        dispatch!(Level::new(), simd => self.fill_few(simd, queries, reach, &mut found));
        found
            .as_flattened_mut()
            .iter_mut()
            .flatten()
            .for_each(|near| near.distance = near.distance.sqrt());
        found
    }

    /// The place and distance of each point that is within `reach` of a query. It may list one again.
    pub fn all_within(&self, queries: &[Point], reach: f32) -> Vec<(usize, f32)> {
        let mut found = Vec::with_capacity(queries.len());
        dispatch!(Level::new(), simd => {
            let mut walk = Walk::new(self);
            for query in queries {
                self.visit(simd, &mut walk, query, reach, |near| {
                    found.push((near.index, near.distance.sqrt()));
                    None
                });
            }
        });
        // The last packet is filled up with repeats.
        found.retain(|(index, _)| *index < self.points().len());
        // A long run of equal points has only its first in the tree.
        for entry in 0..found.len() {
            let (index, distance) = found[entry];
            let (points, is_last) =
                (self.points(), found.get(entry + 1).is_none_or(|next| next.0 != index + 1));
            let equal = (index + 1..points.len())
                .take_while(|&next| is_last && points[next] == points[index]);
            found.extend(equal.map(|next| (next, distance)));
        }
        found
    }

    /// Leaves the distances squared.
    #[inline(always)]
    fn fill_few<S: Simd, const K: usize>(
        &self,
        simd: S,
        queries: &[Point],
        reach: f32,
        found: &mut [[Option<Near>; K]],
    ) {
        let mut walk = Walk::new(self);
        for (query, few) in queries.iter().zip(found) {
            self.visit(simd, &mut walk, query, reach, |near| {
                insert(few, near);
                few[K - 1].map(|last| last.distance)
            });
        }
    }

    /// Gives `meet` the points within reach, with squared distances. It may answer with a
    /// smaller squared reach.
    #[inline(always)]
    fn visit<S: Simd>(
        &self,
        simd: S,
        walk: &mut Walk,
        query: &Point,
        reach: f32,
        mut meet: impl FnMut(Near) -> Option<f32>,
    ) {
        let mut bound = reach * reach;
        walk.restart();
        while let Some(leaf) = walk.next_leaf(query, bound) {
            for place in packets_of(leaf) {
                let packet = &self.packets[place];
                let squared = squared_length(offsets(simd, packet, query));
                let mut lanes = squared.simd_lt(bound).to_bitmask();
                while lanes != 0 {
                    let lane = lanes.trailing_zeros() as usize;
                    lanes &= lanes - 1;
                    let point = [packet[0][lane], packet[1][lane], packet[2][lane]];
                    let near = Near { point, index: place * LANES + lane, distance: squared[lane] };
                    bound = meet(near).unwrap_or(bound);
                }
            }
        }
    }
}

#[inline(always)]
fn insert<const K: usize>(few: &mut [Option<Near>; K], near: Near) {
    for place in 0..K {
        match few[place] {
            Some(held) if held.point == near.point => return,
            Some(held) if held.distance <= near.distance => {}
            _ => {
                few.copy_within(place..K - 1, place + 1);
                few[place] = Some(near);
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use rand::RngExt;

    use super::*;
    use crate::geometry::widen;
    use crate::support::random::keyed;

    #[test]
    fn all_within_reach_are_those_of_brute_force_however_often_repeated() {
        for seed in 0..30 {
            let random = &mut keyed(seed, &[]);
            let mut point = |_| [(); 3].map(|_| random.random_range(-5.0..5.0f32));
            let queries: Vec<Point> = (0..5).map(&mut point).collect();
            let mut points: Vec<Point> = (0..seed * 37).map(point).collect();
            points.extend(vec![queries[0]; seed as usize * 9]);
            let tree = ScanTree::new(points);
            let is_near = |point: &Point| {
                queries.iter().any(|query| (widen(point) - widen(query)).norm() < 1.5)
            };
            let found = tree.all_within(&queries, 1.5).into_iter().map(|(index, _)| index);
            assert!(found.sorted().dedup().eq(tree.points().iter().positions(is_near)), "{seed}");
        }
    }

    #[test]
    fn the_nearest_three_are_those_of_brute_force() {
        for seed in 0..30 {
            let random = &mut keyed(seed, &[]);
            let mut point = |_| [(); 3].map(|_| random.random_range(-5.0..5.0f32));
            let points: Vec<Point> = (0..seed * 37).map(&mut point).collect();
            let queries: Vec<Point> = (0..20).map(point).collect();
            let tree = ScanTree::new([&points[..], &points].concat());
            for (query, few) in queries.iter().zip(tree.nearest_few::<3>(&queries, 1.5)) {
                let apart = |point: &Point| (widen(point) - widen(query)).norm();
                let mut expected = points.clone();
                expected.retain(|point| apart(point) < 1.5);
                expected.sort_by(|a, b| apart(a).total_cmp(&apart(b)));
                expected.truncate(3);
                let found = few.iter().flatten().map(|near| tree.points()[near.index]);
                assert_eq!(Vec::from_iter(found), expected);
            }
        }
    }
}
