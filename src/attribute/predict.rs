//! Tries each candidate where the poses, or a known fault, would have put it.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::assign::{Found, Group};
use super::candidates::{Candidate, Reach};
use super::diagnosis;
use super::fit::{Fit, Noise};
use super::present::{self, Seen};
use super::solve::Solver;
use crate::dataset::pairs::Pair;
use crate::geometry::Transform;
use crate::support::stats;

/// What is predicted of a scan.
#[derive(Clone, Copy, PartialEq)]
pub enum Guess {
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

impl Solver<'_> {
    /// Tries each candidate on each open group, and tells whether any was found.
    pub fn predict(&mut self, reach: Reach, guess: Guess) -> bool {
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
        // Until a scan is found, the only guess is an unaugmented sample, which is unlikely. So it
        // is tried with noise only after a search has failed.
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
