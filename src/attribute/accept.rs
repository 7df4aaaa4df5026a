//! Decides whether a fit is of a scan that a group holds, or of a look-alike.

use std::rc::Rc;

use super::assign::Found;
use super::candidates::Candidate;
use super::fit::pairing::Side;
use super::fit::{Fit, Noise};
use super::solve::Solver;
use crate::geometry::Transform;
use crate::sample::clouds::WIDE_NOISE_M;

/// Scans that were taken this near to each other share their rays.
const STANDING_M: f64 = 0.03;

impl Solver<'_> {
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
        let is_same_scan = |other: &Found| other.candidate.frame == found.candidate.frame;
        let gap_m = |other: &Found| other.fit.scan_from_emitted.gap_m(&found.fit.scan_from_emitted);
        // Rows stay on their rays under a scale that is a little off, which is no second place.
        let is_beside = |other: &Found| is_same_scan(other) && gap_m(other) < 0.3;
        if found.fit.noise == Noise::AlongRays && group.found.iter().any(is_beside) {
            return false;
        }
        if found.fit.noise == Noise::Scattered {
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
        if self.found_in(cloud).any(|other| found.fit.is_looser_than(&other.fit)) {
            return false;
        }
        self.drop_looser_than(cloud, &found.fit);
        let is_expected = self.named.all.contains(&frame)
            && self.found_in(cloud).all(|other| other.candidate.frame != frame);
        let may_be_objects =
            found.fit.noise == Noise::None && !is_expected && self.found_in(cloud).next().is_some();
        if self.groups[index].found.is_empty() {
            self.groups[index].stands =
                !self.candidates.twins(&found.candidate, STANDING_M).is_empty();
        }
        self.candidates.note_found(frame);
        self.last_group = index;
        self.allow_objects(index);
        let has_explained = self.groups[index].add(found, may_be_objects);
        // Only now is it known whether the scan has query points, which other scans nearly fit.
        let mut own = self.groups[index].found.iter().map(|found| &found.fit);
        if let Some(fit) = own.rfind(|fit| fit.noise == Noise::AlongRays).cloned() {
            self.drop_looser_than(cloud, &fit);
        }
        has_explained
    }

    fn drop_looser_than(&mut self, cloud: usize, fit: &Fit) {
        for group in self.groups.iter_mut().filter(|group| group.cloud == cloud) {
            if group.found.extract_if(.., |other| other.fit.is_looser_than(fit)).count() > 0 {
                group.assign_anew();
            }
        }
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
            let (radius_m, own) = (best.fit.radius_m, &best.candidate);
            let has_twin =
                radius_m > 0.05 && !self.candidates.twins(own, radius_m / 2.0).is_empty();
            return Found { has_twin, ..best };
        }
        let (first, first_fit) = (Rc::clone(&best.candidate), best.fit.scan_from_emitted);
        let kernel_m = (best.fit.radius_m / 2.0).max(0.01);
        let mut closeness = first.matcher(probes).closeness(&first_fit, kernel_m);
        let within_m = if best.fit.radius_m > WIDE_NOISE_M { 1.0 } else { 0.25 };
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
}
