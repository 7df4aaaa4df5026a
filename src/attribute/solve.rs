//! Finds the scans in a sample's groups. Once one is known, the poses predict each other one, and
//! then the known faults do. Only what no prediction explains is searched for.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::assign::{Found, Group};
use super::candidates::{Candidates, Reach};
use super::fit::align::Effort;
use super::layout::Cloud;
use super::pasted;
use super::predict::Guess;
use crate::dataset::sequence::FrameId;
use crate::reference::faults::Fault;
use crate::sample::recorded::NamedScans;

/// More parts than any loader has in one group, which bounds the work on rows that are junk.
const MOST_PARTS_IN_GROUP: usize = 128;

pub struct Solver<'a> {
    pub clouds: &'a [Cloud],
    pub named: &'a NamedScans,
    pub combinations: &'a [Vec<Fault>],
    pub candidates: Candidates<'a>,
    pub groups: Vec<Group>,
    /// The group that last gained a scan.
    pub last_group: usize,
    /// For each group, a fit that came near but whose rows are warped.
    pub warped: Vec<Option<Found>>,
    /// For each group, the nearest that a rough fit has brought it to a scan.
    pub closeness: Vec<Option<f64>>,
    /// Each group with the number of scans that it had then, the present, and the candidate.
    pub tried_for_faults: FxHashSet<(usize, usize, [FrameId; 2])>,
    /// The searches that failed, each with the number of scans that its group had then.
    pub searched: FxHashSet<(usize, usize, Reach, Effort)>,
}

impl Solver<'_> {
    pub fn solve(&mut self) {
        use {Effort::*, Guess::*, Reach::*};
        let stages: [fn(&mut Self) -> bool; 11] = [
            |solver| solver.predict(Named, Sound),
            Self::share_within_clouds,
            // The present alone is rarely in a sample twice, so its faults wait for its neighbours.
            |solver| solver.candidates.named.len() > 1 && solver.predict(Named, Faults(2)),
            |solver| solver.candidates.has_named_scans_left() && solver.search(Named, Quick),
            |solver| solver.has_found_any() && solver.predict(Neighbours, Sound),
            Self::review_after_neighbours,
            |solver| solver.predict(Named, Faults(2)),
            |solver| solver.predict(Neighbours, Faults(1)),
            |solver| solver.search(Neighbours, Quick),
            |solver| !solver.has_found_any() && solver.predict(Neighbours, Sound),
            |solver| solver.search(Neighbours, Thorough),
        ];
        // Each success is a new lead for the cheaper stages.
        while self.is_open() && stages.iter().any(|stage| stage(self)) {}
        for (group, warped) in self.groups.iter_mut().zip(&mut self.warped) {
            if let Some(mut found) = warped.take().filter(|_| group.found.is_empty()) {
                // Only the rows that the warp happens to leave in place count as explained.
                found.fit.radius_m = found.fit.radius_m.min(0.01);
                group.add_as_it_is(found);
            }
            group.prune();
        }
    }

    pub fn open_groups(&self) -> impl Iterator<Item = usize> + use<> {
        let is_open =
            |group: &Group| group.open.is_some() && group.found.len() < MOST_PARTS_IN_GROUP;
        self.groups.iter().positions(is_open).collect_vec().into_iter()
    }

    pub fn is_open(&self) -> bool {
        self.open_groups().next().is_some()
    }

    pub fn has_found_any(&self) -> bool {
        self.groups.iter().any(|group| !group.found.is_empty())
    }

    pub fn found_in(&self, cloud: usize) -> impl Iterator<Item = &Found> {
        self.groups.iter().filter(move |group| group.cloud == cloud).flat_map(|group| &group.found)
    }

    /// Lets each group explain what had to wait until every candidate was tried.
    fn review_after_neighbours(&mut self) -> bool {
        let mut has_explained = false;
        for index in self.open_groups() {
            let group = &mut self.groups[index];
            if !group.found.is_empty()
                && !std::mem::replace(&mut group.has_met_its_neighbours, true)
            {
                let before = group.rows_left();
                group.review();
                has_explained |= group.rows_left() < before;
            }
        }
        has_explained
    }

    /// A small group is often no scan of its own: it has a rare origin, or a pasted object's label.
    fn share_within_clouds(&mut self) -> bool {
        let mut has_explained = false;
        for index in self.open_groups() {
            let Group { cloud, rows, found, .. } = &self.groups[index];
            let others =
                self.groups.iter().filter(|group| group.cloud == *cloud && !group.found.is_empty());
            let largest = others.map(|group| group.rows.len()).max().unwrap_or(0);
            let (is_small, lenders) =
                (4 * rows.len() < largest, self.found_in(*cloud).cloned().collect_vec());
            // The groups of a cloud have the same noise, which another may have shown better.
            let widest_m = |all: &[Found]| all.iter().map(|own| own.fit.radius_m).reduce(f64::max);
            if let Some((own_m, others_m)) = widest_m(found).zip(widest_m(&lenders)) {
                if own_m < others_m && self.groups[index].closes_with(others_m) {
                    self.groups[index].review();
                    has_explained = true;
                }
                continue;
            }
            if !is_small {
                continue;
            }
            self.allow_objects(index);
            let group = &mut self.groups[index];
            let before = group.rows_left();
            if !lenders.iter().any(|lender| group.borrow(lender)) {
                group.review();
            }
            has_explained |= group.rows_left() < before;
        }
        has_explained
    }

    pub fn allow_objects(&mut self, index: usize) {
        let cloud = self.groups[index].cloud;
        let groups = || self.groups.iter().filter(|group| group.cloud == cloud);
        let rows: usize = groups().map(|group| group.rows.len()).sum();
        let taken: usize = groups().map(|group| group.pasted_rows).sum();
        self.groups[index].room_for_objects =
            ((pasted::MOST_SHARE * rows as f64) as usize).saturating_sub(taken);
    }
}
