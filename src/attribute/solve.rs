//! Finds the scans in a sample's groups. Once one is known, the poses predict each other one, and
//! then the known faults do. Only what no prediction explains is searched for.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::assign::{Found, Group};
use super::candidates::{Candidate, Candidates, Reach};
use super::fit::align::Effort;
use super::fit::evidence::noise_radius_m;
use super::fit::pairing::Side;
use super::fit::{Fit, Noise};
use super::layout::Cloud;
use super::present::{self, Seen};
use super::{diagnosis, pasted};
use crate::dataset::pairs::Pair;
use crate::dataset::sequence::FrameId;
use crate::geometry::Transform;
use crate::reference::faults::Fault;
use crate::sample::recorded::NamedScans;
use crate::support::stats;

/// More parts than any loader has in one group, which bounds the work on rows that are junk.
const MOST_PARTS_IN_GROUP: usize = 128;

/// What is predicted of a scan.
#[derive(Clone, Copy, PartialEq)]
enum Guess {
    /// It is in the frame of a scan that was found, or was not mapped at all.
    Sound,
    /// It has up to this many known faults, or its augmentation is misplaced.
    Faults(usize),
}

/// What came of trying one candidate.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Missed,
    Found,
    FilledAGroup,
}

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

    fn is_open(&self) -> bool {
        self.open_groups().next().is_some()
    }

    pub fn has_found_any(&self) -> bool {
        self.groups.iter().any(|group| !group.found.is_empty())
    }

    fn found_in(&self, cloud: usize) -> impl Iterator<Item = &Found> {
        self.groups.iter().filter(move |group| group.cloud == cloud).flat_map(|group| &group.found)
    }

    /// Tries each candidate on each open group, and tells whether any was found.
    fn predict(&mut self, reach: Reach, guess: Guess) -> bool {
        let (mut tried, mut has_found) = (FxHashSet::default(), false);
        let present = match guess {
            Guess::Sound => None,
            Guess::Faults(most) => match self.present_so_far() {
                Some(present) => Some((present, most)),
                None => return false,
            },
        };
        // A scan that fills one group is rarely in another, so it is tried on those only at a dead end.
        let mut placed = Vec::new();
        while self.is_open() {
            let next = self.candidates.next(reach, &mut tried);
            let outcome = next.as_ref().map(|own| self.try_on_groups(own, present.as_ref(), true));
            match outcome {
                Some(Outcome::FilledAGroup) => placed.extend(next),
                Some(Outcome::Found) => {}
                Some(Outcome::Missed) | None => {
                    for candidate in placed.drain(..) {
                        self.try_on_groups(&candidate, present.as_ref(), false);
                    }
                }
            }
            let Some(outcome) = outcome else { break };
            has_found |= outcome != Outcome::Missed;
        }
        self.groups.iter_mut().filter(|group| group.is_review_due).for_each(Group::review);
        has_found
    }

    /// `faulty` has the present and the most faults to guess at. Without it, the guesses are sound.
    fn try_on_groups(
        &mut self,
        candidate: &Rc<Candidate>,
        faulty: Option<&(Found, usize)>,
        stops_at_a_filled_group: bool,
    ) -> Outcome {
        let guesses = match faulty {
            Some((present, most)) => self.faulty_guesses(present, candidate, *most),
            None => self.sound_guesses(candidate).into_iter().map(|guess| (guess, true)).collect(),
        };
        let (mut outcome, last) = (Outcome::Missed, self.last_group);
        // Labels run with time, so the next scan is most likely in the next group.
        for index in self.open_groups().sorted_by_key(|index| index.abs_diff(last)) {
            let attempt = faulty.map(|(present, _)| {
                (index, self.groups[index].found.len(), [present.candidate.frame, candidate.frame])
            });
            if attempt.is_some_and(|attempt| !self.tried_for_faults.insert(attempt)) {
                continue;
            }
            let Some(fit) = self.confirm(index, candidate, &guesses) else { continue };
            let is_exact = fit.noise == Noise::None;
            if self.accept(index, Rc::clone(candidate), fit) {
                if stops_at_a_filled_group && is_exact && self.groups[index].open.is_none() {
                    return Outcome::FilledAGroup;
                }
                outcome = Outcome::Found;
            }
        }
        outcome
    }

    /// Each guess comes with whether it is also tried with noise, which costs ten times as much.
    fn confirm(
        &self,
        index: usize,
        candidate: &Candidate,
        guesses: &[(Transform, bool)],
    ) -> Option<Fit> {
        let group = &self.groups[index];
        let probes = group.open.as_ref()?;
        let is_exact = |found: &Found| found.fit.noise == Noise::None;
        // Until a scan is found, the guesses are that nothing was augmented, which a search also tries.
        let is_promising =
            self.has_found_any() || !(self.searched.is_empty() || self.is_far(index));
        let may_be_noisy = is_promising && !self.found_in(group.cloud).any(is_exact);
        let has_queries =
            self.found_in(group.cloud).any(|found| found.fit.noise == Noise::AlongRays);
        let is_new = |guess: &Transform| {
            let is_it = |found: &Found| {
                found.candidate.frame == candidate.frame
                    && found.fit.scan_from_emitted.gap_m(guess) < 0.3
            };
            !group.found.iter().any(is_it)
        };
        let mut likely =
            guesses.iter().filter(|(guess, is_likely)| *is_likely && may_be_noisy && is_new(guess));
        (guesses.iter().find_map(|(guess, _)| candidate.matcher(probes).exact(*guess))).or_else(
            || {
                likely.find_map(|(guess, _)| {
                    let matcher = candidate.noisy_matcher(probes, &group.tree);
                    let on_rays = has_queries.then(|| matcher.near_rays(*guess)).flatten();
                    let fit = on_rays.or_else(|| matcher.noisy(*guess));
                    fit.filter(|fit| candidate.reaches_its_returns(probes, fit))
                })
            },
        )
    }

    /// Values of `scan_from_emitted`.
    pub fn sound_guesses(&self, candidate: &Candidate) -> Vec<Transform> {
        let scan_from_world = candidate.world_from_scan.inverse();
        let found = || self.groups.iter().flat_map(|group| &group.found);
        // Of guesses that nearly agree only the first is kept, so the most precise comes first.
        let precise_first = found().sorted_by_key(|own| stats::sort_key(own.fit.precision_m()));
        let mapped = precise_first
            .map(|own| scan_from_world * own.candidate.world_from_scan * own.fit.scan_from_emitted);
        let unmapped = found().take(1).map(|own| own.fit.scan_from_emitted);
        // With no augmentation, the emitted frame is that of a named scan, which is usually the present.
        let reference = self.candidates.named.first().and_then(|&frame| self.candidates.get(frame));
        let unaugmented = reference.map(|reference| scan_from_world * reference.world_from_scan);
        let plain = [Transform::IDENTITY]
            .into_iter()
            .chain(unaugmented)
            .filter(|_| found().next().is_none());
        distinct(mapped.chain(unmapped).chain(plain).map(|guess| (guess, ())), 0.02)
            .map(|(guess, ())| guess)
            .collect()
    }

    fn faulty_guesses(
        &self,
        present: &Found,
        candidate: &Candidate,
        most: usize,
    ) -> Vec<(Transform, bool)> {
        let pair = Pair { present: present.candidate.frame, future: candidate.frame };
        let Ok(poses) = self.candidates.dataset().pair_poses(pair) else { return Vec::new() };
        let lists = self.combinations.iter().filter(|faults| faults.len() <= most);
        let guesses =
            diagnosis::predictions(lists, &poses, present.fit.scan_from_emitted.inverse());
        distinct(guesses.map(|(guess, mistakes)| (guess.inverse(), mistakes <= 1)), 0.001).collect()
    }

    fn present_so_far(&self) -> Option<Found> {
        let found = self
            .groups
            .iter()
            .flat_map(|group| group.found.iter().map(move |found| (group, found)));
        let (seen, found): (Vec<_>, Vec<_>) =
            found.map(|(group, found)| (Seen::of(group, found), found)).unzip();
        let choice = present::choose(&seen, self.clouds, self.named, self.candidates.dataset())?;
        Some(found[choice.part].clone())
    }

    /// Adds a scan to a group, and tells whether that explained any row.
    pub fn accept(&mut self, index: usize, candidate: Rc<Candidate>, fit: Fit) -> bool {
        let found = self.best_of_twins(index, Found { candidate, fit, has_twin: false });
        let group = &self.groups[index];
        if found.fit.noise == Noise::Warped {
            self.warped[index].get_or_insert(found);
            return false;
        }
        if group
            .open
            .as_ref()
            .is_none_or(|probes| !found.candidate.reaches_its_returns(probes, &found.fit))
        {
            return false;
        }
        if found.fit.noise == Noise::Scattered {
            let is_same_scan = |other: &Found| other.candidate.frame == found.candidate.frame;
            let gap_m =
                |other: &Found| other.fit.scan_from_emitted.gap_m(&found.fit.scan_from_emitted);
            // Noise that grows with range leaves far rows over, in which the same scan is found again.
            if let Some(same) =
                group.found.iter().position(|other| is_same_scan(other) && gap_m(other) < 0.03)
            {
                return self.groups[index].raise_noise(same, found.fit.radius_m);
            }
            // Rows of one group have one kind of noise, so a fit with far more is a look-alike. A second
            // fit of one scan in nearly the same place would explain a warp piece by piece.
            let rules_out = |other: &Found| {
                3.0 * other.fit.radius_m < found.fit.radius_m
                    || (is_same_scan(other) && gap_m(other) < 1.0)
            };
            if group.found.iter().any(rules_out) {
                return false;
            }
        }
        let (frame, cloud) = (found.candidate.frame, group.cloud);
        if !self.is_as_tight_as_others(cloud, &found.fit) {
            return false;
        }
        let is_expected = self.named.all.contains(&frame)
            && self.found_in(cloud).all(|other| other.candidate.frame != frame);
        let may_be_objects =
            found.fit.noise == Noise::None && !is_expected && self.found_in(cloud).next().is_some();
        self.candidates.note_found(frame);
        self.last_group = index;
        self.allow_objects(index);
        self.groups[index].add(found, may_be_objects)
    }

    /// A fit that stalled beside the truth takes its own error for noise. So among a cloud's fits, one
    /// with three times the noise of another is dropped, whichever came first.
    fn is_as_tight_as_others(&mut self, cloud: usize, fit: &Fit) -> bool {
        let noise_m =
            |fit: &Fit| noise_radius_m(&fit.hits).filter(|_| fit.noise == Noise::Scattered);
        let is_looser = |one: &Fit, other: &Fit| {
            noise_m(one)
                .zip(noise_m(other))
                .is_some_and(|(one, other)| one > 3.0 * other && one > 0.05)
        };
        if self.found_in(cloud).any(|other| is_looser(fit, &other.fit)) {
            return false;
        }
        for group in self.groups.iter_mut().filter(|group| group.cloud == cloud) {
            if group.found.extract_if(.., |other| is_looser(&other.fit, fit)).count() > 0 {
                group.assign_anew();
            }
        }
        true
    }

    /// Under noise, a scan that was taken from nearly the same place may fit too, or better.
    fn best_of_twins(&self, index: usize, mut best: Found) -> Found {
        let Some(probes) =
            self.groups[index].open.as_ref().filter(|_| best.fit.noise != Noise::None)
        else {
            return best;
        };
        // Of merged scans many are in the group, and only a standing car's look alike.
        let group = &self.groups[index];
        if best.fit.side == Side::Returns && group.rows.len() > best.candidate.scan.returns.len() {
            let has_twin =
                best.fit.radius_m > 0.05 && !self.candidates.twins(&best.candidate, 0.1).is_empty();
            return Found { has_twin, ..best };
        }
        let (first, first_fit) = (Rc::clone(&best.candidate), best.fit.scan_from_emitted);
        let kernel_m = (best.fit.radius_m / 2.0).max(0.01);
        let mut closeness = first.matcher(probes).closeness(&first_fit, kernel_m);
        let within_m = if best.fit.radius_m > 0.1 { 1.0 } else { 0.25 };
        for twin in self
            .candidates
            .twins(&first, within_m)
            .into_iter()
            .filter_map(|frame| self.candidates.get(frame))
        {
            let matcher = twin.noisy_matcher(probes, &group.tree);
            let guesses =
                [twin.world_from_scan.inverse() * first.world_from_scan * first_fit, first_fit];
            if let Some(fit) = guesses.iter().find_map(|guess| matcher.exact(*guess)) {
                return Found { candidate: twin, fit, has_twin: false };
            }
            let is_close =
                |guess: &&Transform| matcher.closeness(guess, kernel_m) > 0.7 * closeness;
            let Some(fit) = guesses.iter().filter(is_close).find_map(|guess| matcher.noisy(*guess))
            else {
                continue;
            };
            let own = matcher.closeness(&fit.scan_from_emitted, kernel_m);
            let is_a_tie = (0.93..1.0 / 0.93).contains(&(own / closeness));
            if is_a_tie {
                best.has_twin = true;
            } else if own > closeness {
                (best, closeness) = (Found { candidate: twin, fit, has_twin: false }, own);
            }
        }
        best
    }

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

    fn allow_objects(&mut self, index: usize) {
        let cloud = self.groups[index].cloud;
        let groups = || self.groups.iter().filter(|group| group.cloud == cloud);
        let rows: usize = groups().map(|group| group.rows.len()).sum();
        let taken: usize = groups().map(|group| group.pasted_rows).sum();
        self.groups[index].room_for_objects =
            ((pasted::MOST_SHARE * rows as f64) as usize).saturating_sub(taken);
    }
}

/// Without those whose transform is within about `apart_m` of an earlier one's.
fn distinct<T>(
    all: impl Iterator<Item = (Transform, T)>,
    apart_m: f64,
) -> impl Iterator<Item = (Transform, T)> {
    let mut seen: Vec<Transform> = Vec::new();
    all.filter(move |(own, _)| {
        let is_new = seen.iter().all(|other| own.gap_m(other) > apart_m);
        seen.extend(is_new.then_some(*own));
        is_new
    })
}
