//! Takes a batch of packets through the tree together.
//!
//! A packet that walks the tree alone spends most of its time on mispredicted branches. Here each
//! node is visited once for all the packets that need it, and a set of packets is a mask of bits.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::build::Node;
use super::near::squared_apart;
use super::{LANES, POINTS_IN_STEP, Packet, ScanTree, mapped, squared_length};
use crate::geometry::Point;

const BATCH: usize = u64::BITS as usize;

/// The plane between a node's children. A leaf's leads back to the leaf.
#[derive(Clone, Copy)]
pub struct Split {
    first: u32,
    axis: u8,
    at: f32,
}

impl Split {
    pub fn of_each(nodes: &[Node]) -> Vec<Self> {
        let split = |(index, node): (usize, &Node)| {
            let children = nodes.get(node.first as usize..).filter(|_| node.points == 0);
            let Some([left, right, ..]) = children else {
                return Self { first: index as u32, axis: 0, at: f32::INFINITY };
            };
            let gap = |axis: usize| right.low[axis] - left.high[axis];
            let wider = usize::from(gap(1) > gap(0));
            let axis = if gap(2) > gap(wider) { 2 } else { wider };
            Self {
                first: node.first,
                axis: axis as u8,
                at: left.high[axis].midpoint(right.low[axis]),
            }
        };
        nodes.iter().enumerate().map(split).collect()
    }

    #[inline(always)]
    fn side(&self, point: &[f32; 4]) -> u32 {
        u32::from(point[usize::from(self.axis) % 4] > self.at)
    }
}

#[derive(Clone, Copy)]
struct Query<S: Simd> {
    at: [f32x16<S>; 3],
    /// The least squared distance so far.
    best: f32x16<S>,
}

impl<S: Simd> Query<S> {
    #[inline(always)]
    fn needs(&self, node: &Node) -> bool {
        let [x, y, z] = self.at;
        let squared = squared_length([
            x - x.max(node.low[0]).min(node.high[0]),
            y - y.max(node.low[1]).min(node.high[1]),
            z - z.max(node.low[2]).min(node.high[2]),
        ]);
        squared.simd_lt(self.best).any_true()
    }

    #[inline(always)]
    fn squared_to(&self, point: &Point) -> f32x16<S> {
        let [x, y, z] = self.at;
        squared_length([x - point[0], y - point[1], z - point[2]])
    }

    #[inline(always)]
    fn read(&mut self, steps: &[[Point; POINTS_IN_STEP]]) {
        let mut best = self.best;
        for [a, b, c, d] in steps {
            // In pairs, so that no minimum waits for the one before it.
            let one = self.squared_to(a).min(self.squared_to(b));
            let other = self.squared_to(c).min(self.squared_to(d));
            best = best.min(one.min(other));
        }
        self.best = best;
    }
}

impl ScanTree {
    /// Lowers each of `found` to the distance from that point of `packets`, mapped by `rows`.
    #[inline(always)]
    pub(super) fn search<S: Simd>(
        &self,
        simd: S,
        packets: &[Packet],
        rows: &[f32; 12],
        found: &mut [[f32; LANES]],
    ) {
        let zero = f32x16::splat(simd, 0.0);
        let mut batch = [Query { at: [zero; 3], best: zero }; BATCH];
        let (mut middles, mut pending) = ([[0.0; 4]; BATCH], Vec::with_capacity(64));
        for (packets, found) in packets.chunks(BATCH).zip(found.chunks_mut(BATCH)) {
            for (index, (packet, cap)) in packets.iter().zip(&*found).enumerate() {
                let (at, cap) = (mapped(simd, packet, rows), f32x16::load_array_ref(simd, cap));
                batch[index] = Query { at, best: cap * cap };
                middles[index] = [at[0][LANES / 2], at[1][LANES / 2], at[2][LANES / 2], 0.0];
            }
            // The leaf around a packet's middle bounds its search well enough for any order after.
            let homes = self.homes(&middles[..packets.len()]);
            for (query, &home) in batch[..packets.len()].iter_mut().zip(&homes) {
                query.read(self.steps(&self.nodes[home as usize]));
            }
            pending.push((0, u64::MAX >> (BATCH - packets.len())));
            self.descend(&mut batch, &middles, &homes, &mut pending);
            for (query, found) in batch.iter().zip(found) {
                query.best.sqrt().store_array(found);
            }
        }
    }

    /// The leaf that each point falls in. All go down a level at a time, so none waits for another.
    #[inline(always)]
    fn homes(&self, points: &[[f32; 4]]) -> [u32; BATCH] {
        let (mut homes, mut changes) = ([0; BATCH], 1);
        while std::mem::take(&mut changes) != 0 {
            for (home, point) in homes.iter_mut().zip(points) {
                let split = &self.splits[*home as usize];
                let next = split.first + split.side(point);
                changes |= next ^ std::mem::replace(home, next);
            }
        }
        homes
    }

    /// Empties `pending`, which holds nodes and the packets that need them.
    #[inline(always)]
    fn descend<S: Simd>(
        &self,
        batch: &mut [Query<S>; BATCH],
        middles: &[[f32; 4]; BATCH],
        homes: &[u32; BATCH],
        pending: &mut Vec<(u32, u64)>,
    ) {
        while let Some((index, packets)) = pending.pop() {
            let node = &self.nodes[index as usize];
            if node.points > 0 {
                let mut have_read = 0;
                for (packet, &home) in homes.iter().enumerate() {
                    have_read |= u64::from(home == index) << packet;
                }
                let steps = self.steps(node);
                for packet in Members(packets & !have_read) {
                    batch[packet].read(steps);
                }
                continue;
            }
            let (left, right) =
                (self.nodes[node.first as usize], self.nodes[node.first as usize + 1]);
            let mut needed_by = [0; 2];
            for packet in Members(packets) {
                needed_by[0] |= u64::from(batch[packet].needs(&left)) << packet;
                needed_by[1] |= u64::from(batch[packet].needs(&right)) << packet;
            }
            let [x, y, z, _] = middles[packets.trailing_zeros() as usize % BATCH];
            let nearer =
                u32::from(squared_apart(&right, &[x, y, z]) < squared_apart(&left, &[x, y, z]));
            for side in [1 - nearer, nearer] {
                // Pushed and then taken back, which needs no branch.
                let packets = needed_by[side as usize];
                pending.push((node.first + side, packets));
                pending.truncate(pending.len() - usize::from(packets == 0));
            }
        }
    }

    #[inline(always)]
    fn steps(&self, leaf: &Node) -> &[[Point; POINTS_IN_STEP]] {
        let count = (leaf.points as usize).next_multiple_of(POINTS_IN_STEP);
        self.points[leaf.first as usize..][..count].as_chunks().0
    }
}

/// The positions of a mask's set bits.
struct Members(u64);

impl Iterator for Members {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lowest = std::num::NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(lowest as usize)
    }
}
