//! Finds the similarity that took a raw scan to emitted points, with no correspondences given.
//!
//! The emitted points may be shuffled, cropped, subsampled, averaged in voxels or mixed with others.
//! What makes the match certain is that some of them are still exact images of raw returns. So a
//! coarse search only has to come near (`align`), and `lock` then finds those exact images.

mod align;
mod lock;
mod probes;

pub use self::probes::Probes;
use super::neighbours::{Neighbours, thinned};
use super::search::ScanTree;
use super::surfaces::principal_axes;
use super::{Point, Transform, is_real, mapped, narrow, selected, widen};
use crate::support::stats;

/// An emitted point this near to a raw return is that return. Rounding at map-sized coordinates
/// reaches half of it.
pub const EXACT_M: f64 = 0.002;
/// This many exact probes do not come by chance.
const LEAST_EXACT: usize = 20;

/// The rough search runs on a thinned scan, where a query far from any return costs much less.
const COARSE_VOXEL_M: f32 = 0.4;

/// How much of a cloud must be the named scan's.
#[derive(Clone, Copy, PartialEq)]
pub enum Portion {
    /// Any part, as in merged sweeps.
    Partial,
    /// More than the tenth of its returns that a standing car's scans have in common.
    Substantial,
}

pub struct Matcher<'a> {
    pub raw: &'a ScanTree,
    pub probes: Probes,
    pub portion: Portion,
}

/// All transforms here are `emitted_from_raw`.
impl Matcher<'_> {
    /// The one of `candidates` that fits, if any does. This needs only three points.
    pub fn choose(&self, candidates: impl IntoIterator<Item = Transform>) -> Option<Transform> {
        // Drawn uniformly, since spread-out probes would give a small part the weight of a large one.
        let few = ScanTree::new(self.probes.drawn.iter().take(128).map(narrow).collect());
        let mut scored = Vec::new();
        for candidate in candidates {
            let exact = self.count_exact(&few, &candidate);
            scored.push((candidate, exact));
            if 4 * exact >= 3 * few.points().len() {
                break;
            }
        }
        // The first is the likeliest, and yields only to one that places far more of the scan.
        let (&(best, most), _) = stats::worst(&scored, |(_, exact)| Some(*exact as f64))?;
        let likeliest =
            scored.first().filter(|(_, exact)| 3 * exact.max(&2) >= most).map(|(first, _)| *first);
        likeliest.into_iter().chain([best]).find(|candidate| self.accepts(candidate))
    }

    /// Searches all similarities, starting near `hints`.
    pub fn search(&self, hints: &[Transform]) -> Option<Transform> {
        if self.probes.spread_out.len() < LEAST_EXACT || !self.probes.spans_a_scene() {
            return None;
        }
        let raw = Neighbours::new(self.raw.points().to_vec())?;
        let coarse = Neighbours::new(thinned(self.raw.points(), COARSE_VOXEL_M))?;
        let hints: Vec<_> = hints.iter().map(Transform::inverse).collect();
        align::rough_fits(&coarse, self.raw.points(), &self.probes, &hints).find_map(
            |raw_from_emitted| {
                let locked =
                    lock::lock(&raw, &self.probes.spread_out, &raw_from_emitted)?.inverse();
                self.accepts(&locked).then_some(locked)
            },
        )
    }

    fn accepts(&self, emitted_from_raw: &Transform) -> bool {
        let probes = &self.probes.tree;
        let flags: Vec<bool> = are_exact(self.raw, probes, &emitted_from_raw.inverse()).collect();
        let exact: Vec<_> = selected(probes.points(), &flags).iter().map(widen).collect();
        let share = exact.len() as f64 / flags.len() as f64;
        // Points on a line stay exact under a wrong turn about that line.
        let span_a_plane =
            principal_axes(&exact).is_some_and(|(_, [_, (width_m, _), _])| width_m > 1.0);
        let is_enough = self.portion == Portion::Partial || share >= 0.3;
        (exact.len() >= LEAST_EXACT && span_a_plane && is_enough)
            || (exact.len() >= 3 && share >= 0.75)
    }

    fn count_exact(&self, points: &ScanTree, emitted_from_raw: &Transform) -> usize {
        are_exact(self.raw, points, &emitted_from_raw.inverse())
            .filter(|&is_exact| is_exact)
            .count()
    }
}

fn are_exact(
    raw: &ScanTree,
    points: &ScanTree,
    raw_from_points: &Transform,
) -> impl Iterator<Item = bool> {
    let distances = raw.distances_up_to(1.5 * EXACT_M as f32, points, raw_from_points);
    distances.into_iter().map(|distance| f64::from(distance) <= EXACT_M)
}

/// Whether each of `emitted` is an image of a raw return.
pub fn exact_rows(raw: &ScanTree, emitted: &[Point], raw_from_emitted: &Transform) -> Vec<bool> {
    let mut in_raw = mapped(emitted, raw_from_emitted);
    // A row that is no position becomes one that is far from any return.
    in_raw.iter_mut().filter(|point| !is_real(point)).for_each(|point| *point = [1e9; 3]);
    let tree = ScanTree::new(in_raw);
    let mut exact = vec![false; emitted.len()];
    tree.indices()
        .zip(are_exact(raw, &tree, &Transform::IDENTITY))
        .for_each(|(row, is_exact)| exact[row] = is_exact);
    exact
}
