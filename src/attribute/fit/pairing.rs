//! Pairs emitted rows with a scan's returns, from either side.

use crate::geometry::search::ScanTree;
use crate::geometry::{Transform, Vector, narrow, widen};

/// An emitted row and the return that it may be. Lengths are in the scan's frame.
#[derive(Debug, Clone, Copy)]
pub struct Pairing {
    /// The place of the probe that it was made from.
    pub index: usize,
    pub row: Vector,
    /// The row in the scan's frame.
    pub in_scan: Vector,
    pub nearest: Vector,
    pub distance_m: f64,
    /// From the probe to its second choice, or the reach if it has none.
    pub second_m: f64,
}

/// Which side the probes are from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// Each emitted row looks for a return. This suits rows that are a small part of their scan.
    Rows,
    /// Each return looks for a row. This suits a scan that is a small part of the rows: in ten merged
    /// sweeps one row in ten is the scan's, but every return has its row.
    Returns,
}

#[derive(Clone, Copy)]
pub struct Pairer<'a> {
    pub side: Side,
    pub probes: &'a [Vector],
    /// The points of the other side.
    pub tree: &'a ScanTree,
}

impl<'a> Pairer<'a> {
    pub fn of_rows(probes: &'a [Vector], scan: &'a ScanTree) -> Self {
        Self { side: Side::Rows, probes, tree: scan }
    }

    /// With no more than the first `count` probes.
    pub fn first(&self, count: usize) -> Self {
        Self { probes: &self.probes[..count.min(self.probes.len())], ..*self }
    }

    /// For the probes that have a partner within reach.
    pub fn pair_up(&self, scan_from_emitted: &Transform, reach_m: f64) -> Vec<Pairing> {
        let (tree_from_probes, to_metres) = match self.side {
            Side::Rows => (*scan_from_emitted, 1.0),
            Side::Returns => (scan_from_emitted.inverse(), scan_from_emitted.scale()),
        };
        let queries =
            Vec::from_iter(self.probes.iter().map(|&probe| narrow(&(tree_from_probes * probe))));
        let found = self.tree.nearest_few::<2>(&queries, (reach_m / to_metres) as f32);
        let pairing = |(index, [first, second]): (usize, [Option<_>; 2])| {
            let first: crate::geometry::search::few::Near = first?;
            let (row, nearest) = match self.side {
                Side::Rows => (self.probes[index], widen(&first.point)),
                Side::Returns => (widen(&first.point), self.probes[index]),
            };
            Some(Pairing {
                index,
                row,
                in_scan: *scan_from_emitted * row,
                nearest,
                distance_m: f64::from(first.distance) * to_metres,
                second_m: second.map_or(reach_m, |second| f64::from(second.distance) * to_metres),
            })
        };
        found.into_iter().enumerate().filter_map(pairing).collect()
    }
}
