//! Which patches a fit puts on the target.

use rustc_hash::FxHashSet;

use super::patches::Patch;
use super::refine::residuals;
use crate::geometry::Transform;
use crate::geometry::search::ScanTree;

pub struct Support<'a> {
    pub fit: Transform,
    pub patches: &'a [Patch],
    has_landed: Vec<bool>,
}

impl<'a> Support<'a> {
    pub fn of(target: &ScanTree, patches: &'a [Patch], fit: Transform) -> Self {
        let tolerance_m = |patch: &Patch| 0.07 + 0.002 * patch.range_m;
        // The nearest return on a surface that crosses the patch's plane always lies in that plane.
        // Seen from a little in front of the patch, only a return on a parallel surface does.
        let residuals = residuals(target, patches, &fit, |patch| 2.0 * tolerance_m(patch), 0.15);
        let has_landed = |(residual, patch): (Option<f64>, _)| {
            residual.is_some_and(|residual| residual.abs() < tolerance_m(patch))
        };
        Self {
            fit,
            patches,
            has_landed: residuals.into_iter().zip(patches).map(has_landed).collect(),
        }
    }

    pub fn landed(&self) -> impl Iterator<Item = &Patch> {
        self.patches
            .iter()
            .zip(&self.has_landed)
            .filter_map(|(patch, landed)| landed.then_some(patch))
    }

    /// The places where an upright patch lands under this fit and not under the other.
    pub fn places_beyond(&self, other: &Self) -> usize {
        let only_here =
            (0..self.patches.len()).filter(|&i| self.has_landed[i] && !other.has_landed[i]);
        places(only_here.map(|index| &self.patches[index]).filter(|patch| patch.is_upright()))
    }

    /// The places that have an upright patch, and those of them where most such patches land.
    pub fn upright_places(&self) -> [usize; 2] {
        let mut tallies = vec![[0; 2]; self.patches.len()];
        for (patch, &landed) in self.patches.iter().zip(&self.has_landed) {
            tallies[patch.place][usize::from(landed)] += usize::from(patch.is_upright());
        }
        tallies.retain(|tally| *tally != [0, 0]);
        [tallies.len(), tallies.iter().filter(|[missed, landed]| landed >= missed).count()]
    }
}

/// How many places the patches are in.
pub fn places<'a>(patches: impl Iterator<Item = &'a Patch>) -> usize {
    patches.map(|patch| patch.place).collect::<FxHashSet<_>>().len()
}
