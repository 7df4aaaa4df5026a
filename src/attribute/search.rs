//! Finds a scan that nothing predicts. Any scan of the same place brings a group roughly onto the
//! scene; the poses then carry that fit to each candidate, and the one that it sits on best is settled.

use std::cmp::Reverse;
use std::rc::Rc;

use itertools::Itertools;

use super::candidates::{Candidate, Reach};
use super::fit;
use super::fit::align::{Effort, rough_fits};
use super::solve::Solver;
use crate::geometry::Transform;
use crate::sample::clouds::Role;
use crate::support::{random, stats};

/// Under this closeness, a rough fit has not brought the rows onto the scene.
const ON_THE_SCENE: f64 = 0.045;
/// A group that no quick fit brings this near is of another scene, or in other units.
const NEAR_THE_SCENE: f64 = 0.025;
const MOST_CANDIDATES: usize = 24;
const SETTLED: usize = 3;
/// Failed searches of each kind, after which a sample is given up. It is inconclusive by then.
const MOST_FAILURES: usize = 2;
/// Until a first scan is found, this many groups are tried on the named ones, which is quick.
const MOST_FIRST_TRIES: usize = 16;

impl Solver<'_> {
    /// Searches the open groups until one gains a scan.
    pub fn search(&mut self, reach: Reach, effort: Effort) -> bool {
        let most_failures = match (reach, effort) {
            (Reach::Named, Effort::Quick) if !self.has_found_any() => MOST_FIRST_TRIES,
            (_, Effort::Quick) => MOST_FAILURES,
            (_, Effort::Thorough) => 1,
        };
        for index in self.likeliest_groups() {
            let attempt = (index, self.groups[index].found.len(), reach, effort);
            let is_current =
                |&&(group, found, own_reach, own_effort): &&(usize, usize, Reach, Effort)| {
                    (own_reach, own_effort) == (reach, effort)
                        && self.groups[group].open.is_some()
                        && self.groups[group].found.len() == found
                };
            if self.searched.iter().filter(is_current).count() >= most_failures {
                break;
            }
            if !self.searched.contains(&attempt) && self.search_group(index, reach, effort) {
                return true;
            }
            self.searched.insert(attempt);
        }
        false
    }

    /// The open groups that are worth a search, starting with the one most likely to be the present.
    fn likeliest_groups(&self) -> Vec<usize> {
        let is_worth_it = |&index: &usize| {
            let group = &self.groups[index];
            let cloud_rows = self.clouds[group.cloud].points.len();
            200 * group.rows_left() >= cloud_rows
                || (group.is_noisy() && group.missed_share() > 0.02)
        };
        let order = |&index: &usize| {
            let (group, cloud) = (&self.groups[index], &self.clouds[self.groups[index].cloud]);
            let labels = cloud.labels.as_ref().zip(group.label);
            // Of indices, the present is an input's last. Of lags, it is the one at zero.
            let lateness = labels.map_or(0.0, |(labels, rank)| match labels.are_indices() {
                true => (labels.values.len() - 1 - rank) as f64,
                false => labels.values[rank].abs(),
            });
            let is_rare = cloud.labels.is_some() && group.label.is_none();
            (
                cloud.likely_role() == Some(Role::Target),
                is_rare,
                stats::sort_key(lateness),
                group.cloud,
                Reverse(group.rows.len()),
            )
        };
        self.open_groups().filter(is_worth_it).sorted_by_key(order).collect()
    }

    /// Whether a group has the shape of the scene, even if no scan was found in it.
    pub fn fits_the_scene(&self, index: usize) -> bool {
        self.closeness[index].is_some_and(|closeness| closeness > 0.03)
    }

    /// Whether it was searched, and no fit brought it near the scene.
    pub fn is_far(&self, index: usize) -> bool {
        self.closeness[index].is_some_and(|closeness| closeness < NEAR_THE_SCENE)
    }

    fn search_group(&mut self, index: usize, reach: Reach, effort: Effort) -> bool {
        // More candidates do not help a group that the same rough fits left far from the scene.
        if self.is_far(index) && effort == Effort::Quick && !self.has_found_any() {
            return false;
        }
        self.references(index, effort).iter().any(|reference| {
            let Some(probes) = self.groups[index].open.clone() else { return false };
            if !reference.matcher(&probes).can_search() {
                return false;
            }
            let (hints, returns) = (self.sound_guesses(reference), reference.scan.usable.points());
            let fits = rough_fits(reference.coarse(), returns, &probes, &hints, effort);
            // A noisy scan predicts another too roughly, and query points lead a rough fit astray.
            let predicted =
                hints.first().filter(|_| effort == Effort::Thorough && self.has_found_any());
            predicted.is_some_and(|&near| self.settle_best(index, reference, near, reach))
                || self.settle_any(index, reference, fits, reach)
                || self.search_from_returns(index, reference, reach, effort)
        })
    }

    /// Merged scans reach beyond any one of them, which drags a fit of their rows away. But each
    /// return of one has its row.
    fn search_from_returns(
        &mut self,
        index: usize,
        reference: &Rc<Candidate>,
        reach: Reach,
        effort: Effort,
    ) -> bool {
        let group = &self.groups[index];
        let is_one_scan = group.label.is_some() && group.rows.len() <= reference.scan.returns.len();
        if is_one_scan || self.is_far(index) {
            return false;
        }
        let rows =
            group.points_at(&random::spread(&group.left_over(), 1 << 18).copied().collect_vec());
        let coarse = fit::coarse(&rows);
        let fits = rough_fits(&coarse, &rows, reference.probes(), &[], effort);
        self.settle_any(index, reference, fits.map(|fit| fit.inverse()), reach)
    }

    fn settle_any(
        &mut self,
        index: usize,
        reference: &Rc<Candidate>,
        mut rough_fits: impl Iterator<Item = Transform>,
        reach: Reach,
    ) -> bool {
        let Some(probes) = self.groups[index].open.clone() else { return false };
        let (matcher, mut seen) = (reference.matcher(&probes), Vec::<Transform>::new());
        rough_fits.any(|rough| {
            let (near, closeness) = matcher.approach(rough);
            self.closeness[index] = Some(closeness.max(self.closeness[index].unwrap_or(0.0)));
            if closeness < ON_THE_SCENE || seen.iter().any(|other| other.gap_m(&near) < 0.05) {
                return false;
            }
            seen.push(near);
            matcher.exact(near).is_some_and(|fit| self.accept(index, Rc::clone(reference), fit))
                || self.settle_best(index, reference, near, reach)
        })
    }

    /// The scans to align a group with. It must be within a few metres of one.
    fn references(&self, index: usize, effort: Effort) -> Vec<Rc<Candidate>> {
        let by_time = self.candidates.named.iter().copied().sorted().collect_vec();
        // If every scan is named and has a group, the groups before this one are most likely earlier.
        let same_place = by_time.get(index).filter(|_| by_time.len() == self.groups.len());
        let ends = [same_place, by_time.last(), by_time.get(by_time.len() / 2), by_time.first()];
        let is_found = |frame: &_| {
            self.groups
                .iter()
                .flat_map(|group| &group.found)
                .any(|found| found.candidate.frame == *frame)
        };
        let unused = by_time
            .iter()
            .copied()
            .filter(|frame| !is_found(frame) && self.named.futures.contains(frame));
        let has_any = self.has_found_any();
        let frames = unused
            .filter(|_| has_any)
            .chain(self.named.present())
            .chain(ends.into_iter().flatten().copied());
        let mut references: Vec<Rc<Candidate>> = Vec::new();
        for candidate in frames.filter_map(|frame| self.candidates.get(frame)) {
            let apart_m = |other: &Rc<Candidate>| {
                (other.world_from_scan.translation - candidate.world_from_scan.translation).norm()
            };
            if references.iter().all(|other| apart_m(other) > 1.5) {
                references.push(candidate);
            }
        }
        references.truncate(if effort == Effort::Quick { 4 } else { 2 });
        references
    }

    /// Tries this group on each candidate, and the cloud's other groups on the reference.
    fn settle_best(
        &mut self,
        index: usize,
        reference: &Rc<Candidate>,
        near: Transform,
        reach: Reach,
    ) -> bool {
        let world_from_emitted = reference.world_from_scan * near;
        // A scan that is in its own frame was taken where that frame's zero is.
        let at_zero = self
            .candidates
            .nearest_to(world_from_emitted.translation, if reach == Reach::Named { 0 } else { 4 });
        let frames = at_zero.into_iter().chain(self.candidates.frames(reach)).unique();
        let frames = frames.filter_map(|frame| self.candidates.get(frame));
        let own = frames
            .take(MOST_CANDIDATES.max(self.candidates.named.len()))
            .map(|candidate| (index, candidate));
        let others = self
            .open_groups()
            .filter(|&other| other != index && self.groups[other].found.is_empty());
        let approached = own.chain(others.map(|other| (other, Rc::clone(reference)))).filter_map(
            |(group, candidate)| {
                let start = candidate.world_from_scan.inverse() * world_from_emitted;
                let (near, closeness) =
                    candidate.matcher(self.groups[group].open.as_ref()?).approach(start);
                Some((closeness, group, candidate, near))
            },
        );
        let best = approached.sorted_by(|a, b| b.0.total_cmp(&a.0)).take(SETTLED).collect_vec();
        best.into_iter().any(|(_c, group, candidate, near)| {
            let fit = self.groups[group].open.as_ref().and_then(|probes| {
                candidate.noisy_matcher(probes, &self.groups[group].tree).settle(near)
            });
            fit.is_some_and(|fit| self.accept(group, candidate, fit))
        })
    }
}
