//! Builds the tree. Each box is halved along its longest side, which keeps the boxes near cubes.
//! Many levels of that are done in one counting sort, over a grid that is fitted to the points.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16, i32x4};

const LEAF_POINTS: usize = 64;
const MOST_HALVINGS: usize = 15;
/// Points closer than this are one point: the square of their distance is below any `f32`.
const SMALLEST_SIDE: f32 = 1e-24;

/// A point and its index, which a float holds exactly for any scan within the size limit.
pub type Entry = [f32; 4];

#[derive(Clone, Copy, Default)]
pub struct Node {
    pub low: [f32; 4],
    pub high: [f32; 4],
    /// A leaf's first point, or the first of an inner node's two children.
    pub first: u32,
    /// Zero for an inner node.
    pub points: u32,
}

/// Puts `entries` in tree order. The root is the first node, and children follow their parent.
#[inline(always)]
pub fn build<S: Simd>(simd: S, entries: &mut [Entry]) -> Vec<Node> {
    let mut nodes = vec![Node::default()];
    let mut grid = Grid::default();
    let mut unsorted = vec![(0, 0..entries.len())];
    let mut runs_of_cells = Vec::new();
    while let Some((node, range)) = unsorted.pop() {
        let (low, high) = bounds(simd, &entries[range.clone()]);
        let is_one_point = (0..3).all(|axis| high[axis] - low[axis] < SMALLEST_SIDE);
        if range.len() <= LEAF_POINTS || is_one_point {
            // Of any number of equal points, one is enough to search.
            let points = if is_one_point { 1 } else { range.len() as u32 };
            nodes[node] = Node { low, high, first: range.start as u32, points };
            continue;
        }
        let starts = grid.sort(simd, &mut entries[range.clone()], low, high);
        runs_of_cells.push((node, 0, starts.len() - 1));
        while let Some((node, cell, cells)) = runs_of_cells.pop() {
            let half = cells / 2;
            let [start, middle, end] = [0, half, cells].map(|step| starts[cell + step] as usize);
            if cells == 1 || end - start <= LEAF_POINTS {
                unsorted.push((node, range.start + start..range.start + end));
            } else if middle == start || middle == end {
                runs_of_cells.push((node, if middle == start { cell + half } else { cell }, half));
            } else {
                let first = nodes.len();
                nodes[node].first = first as u32;
                nodes.extend([Node::default(); 2]);
                runs_of_cells.extend([(first, cell, half), (first + 1, cell + half, half)]);
            }
        }
    }
    enclose_children(simd, &mut nodes);
    nodes
}

#[inline(always)]
fn enclose_children<S: Simd>(simd: S, nodes: &mut [Node]) {
    for node in (0..nodes.len()).rev() {
        if let Node { first, points: 0, .. } = nodes[node] {
            let (left, right) = (nodes[first as usize], nodes[first as usize + 1]);
            (nodes[node].low, nodes[node].high) =
                bounds(simd, &[left.low, left.high, right.low, right.high]);
        }
    }
}

/// Buffers that every sort of one build reuses.
#[derive(Default)]
struct Grid {
    /// For each axis, the bits that each step along it adds to a cell's number.
    bits: [Vec<u16>; 3],
    cells: Vec<u16>,
    starts: Vec<u32>,
    copy: Vec<Entry>,
}

impl Grid {
    /// Sorts `entries` by cell, and gives where each cell starts and the last ends. Each bit of a
    /// cell's number, from the highest, is one halving.
    #[inline(always)]
    fn sort<S: Simd>(
        &mut self,
        simd: S,
        entries: &mut [Entry],
        low: [f32; 4],
        high: [f32; 4],
    ) -> &[u32] {
        let halvings = MOST_HALVINGS.min((entries.len() / 2).ilog2() as usize);
        let steps_per_metre = self.lay_out(halvings, [0, 1, 2].map(|axis| high[axis] - low[axis]));
        let (low, steps_per_metre) =
            (f32x4::load_array(simd, low), f32x4::load_array(simd, steps_per_metre));
        self.starts.clear();
        self.starts.resize((1 << halvings) + 1, 0);
        self.cells.resize(entries.len(), 0);
        self.copy.clear();
        self.copy.extend_from_slice(entries);

        let ([xs, ys, zs], starts) =
            (self.bits.each_ref().map(Vec::as_slice), &mut self.starts[..]);
        for (entry, cell) in entries.iter().zip(&mut self.cells) {
            let steps = (f32x4::load_array_ref(simd, entry) - low) * steps_per_metre;
            let [x, y, z, _] = steps.to_int::<i32x4<S>>().to_array();
            *cell = xs[x as usize] | ys[y as usize] | zs[z as usize];
            starts[usize::from(*cell)] += 1;
        }
        let mut end = 0;
        for start in starts.iter_mut() {
            end += *start;
            *start = end;
        }
        for (entry, &cell) in self.copy.iter().zip(&self.cells).rev() {
            starts[usize::from(cell)] -= 1;
            entries[starts[usize::from(cell)] as usize] = *entry;
        }
        starts
    }

    fn lay_out(&mut self, halvings: usize, mut sides: [f32; 3]) -> [f32; 4] {
        let (mut axes, mut steps_per_metre) = ([0; MOST_HALVINGS], [0.0; 4]);
        for axis in &mut axes[..halvings] {
            let longer = usize::from(sides[1] > sides[0]);
            *axis = if sides[2] > sides[longer] { 2 } else { longer };
            sides[*axis] /= 2.0;
            // Just under one step for a cell's side, so that the highest point is in the last cell.
            steps_per_metre[*axis] = 0.9999 / sides[*axis];
        }
        for bits in &mut self.bits {
            bits.clear();
            bits.push(0);
        }
        for (bit, &axis) in axes[..halvings].iter().rev().enumerate() {
            let steps = self.bits[axis].len();
            self.bits[axis].extend_from_within(..);
            self.bits[axis][steps..].iter_mut().for_each(|bits| *bits |= 1 << bit);
        }
        steps_per_metre
    }
}

#[inline(always)]
fn bounds<S: Simd>(simd: S, entries: &[Entry]) -> ([f32; 4], [f32; 4]) {
    let mut low = f32x16::splat(simd, f32::INFINITY);
    let mut high = -low;
    let (fours, rest) = entries.as_chunks::<4>();
    for four in fours {
        let four = f32x16::from_slice(simd, four.as_flattened());
        (low, high) = (low.min(four), high.max(four));
    }
    let ((low, other_low), (high, other_high)) = (low.split(), high.split());
    let (low, other_low) = low.min(other_low).split();
    let (high, other_high) = high.max(other_high).split();
    let (mut low, mut high) = (low.min(other_low), high.max(other_high));
    for entry in rest {
        let entry = f32x4::load_array_ref(simd, entry);
        (low, high) = (low.min(entry), high.max(entry));
    }
    (low.to_array(), high.to_array())
}
