//! Tells the emitted rows that are the named scan's from those of other sweeps and pasted objects.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::file::Emitted;
use crate::dataset::scan::Scan;
use crate::geometry::matching::exact_rows;
use crate::geometry::{Point, Transform, Vector};
use crate::pipeline::sample::Origins;
use crate::support::stats;

pub struct OwnRows {
    /// The distinct origins of the scan's own rows.
    pub origins: Vec<Vector>,
    /// Of the rows beyond the car itself.
    pub unchecked_share: Option<f64>,
}

pub fn own_rows(scan: &Scan, emitted: &Emitted, scan_from_points: &Transform) -> OwnRows {
    let Emitted { points, origins, valid } = emitted;
    let exact = exact_rows(&scan.usable, points, scan_from_points);
    let usable = scan.are_usable(points, scan_from_points);
    let rows = || (0..points.len()).filter(|&row| exact[row] || usable[row]);
    let exact_count = exact.iter().filter(|&&is_exact| is_exact).count();
    let exact_share = stats::share(exact_count, rows().count());
    let origins = match origins {
        None => Vec::new(),
        Some(Origins::Shared(origin)) => vec![*origin],
        Some(Origins::EachRay(origins)) => {
            let mut by_origin = IndexMap::<_, (Vector, usize, usize), FxBuildHasher>::default();
            for row in rows().filter(|&row| valid.as_ref().is_none_or(|valid| valid[row])) {
                let (_, own, all) =
                    by_origin.entry(origins[row].map(f64::to_bits)).or_insert((origins[row], 0, 0));
                (*own, *all) = (*own + usize::from(exact[row]), *all + 1);
            }
            // A stray row of another sweep can fall on a return, but not a like share of that
            // sweep's rows, and not a fiftieth of all that do.
            let is_own = |&(_, own, all): &(Vector, usize, usize)| {
                (own > 0 && stats::share(2 * own, all) >= exact_share)
                    || own >= (exact_count / 50).max(20)
            };
            by_origin.into_values().filter(is_own).map(|(origin, ..)| origin).collect()
        }
    };
    OwnRows { origins, unchecked_share: exact_share.map(|share| stats::rounded(1.0 - share)) }
}

/// The rows that are equal to an earlier one.
pub fn repeats(points: &[Point]) -> Vec<usize> {
    let mut seen = FxHashSet::with_capacity_and_hasher(points.len(), FxBuildHasher);
    (0..points.len()).filter(|&row| !seen.insert(points[row].map(f32::to_bits))).collect()
}
