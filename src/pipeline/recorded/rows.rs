//! Tells the emitted rows that are the named scan's from those of other sweeps and pasted objects.

use indexmap::IndexMap;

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

pub fn own_rows(
    scan: &Scan,
    points: &[Point],
    origins: Option<&Origins>,
    scan_from_points: &Transform,
) -> OwnRows {
    let exact = exact_rows(&scan.usable, points, scan_from_points);
    let usable = scan.are_usable(points, scan_from_points);
    let rows = || (0..points.len()).filter(|&row| exact[row] || usable[row]);
    let exact_share = stats::share(rows().filter(|&row| exact[row]).count(), rows().count());
    let origins = match origins {
        None => Vec::new(),
        Some(Origins::Shared(origin)) => vec![*origin],
        Some(Origins::EachRay(origins)) => {
            let mut by_origin =
                IndexMap::<_, (Vector, usize, usize), rustc_hash::FxBuildHasher>::default();
            for row in rows() {
                let (_, own, all) =
                    by_origin.entry(origins[row].map(f64::to_bits)).or_insert((origins[row], 0, 0));
                (*own, *all) = (*own + usize::from(exact[row]), *all + 1);
            }
            // A stray row of another sweep can fall on a return, but not a like share of its rows.
            let is_own = |(_, own, all): &(Vector, usize, usize)| {
                *own > 0 && stats::share(2 * own, *all) >= exact_share
            };
            by_origin.into_values().filter(is_own).map(|(origin, ..)| origin).collect()
        }
    };
    OwnRows { origins, unchecked_share: exact_share.map(|share| stats::rounded(1.0 - share)) }
}
