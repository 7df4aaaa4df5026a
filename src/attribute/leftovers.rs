//! Explains the rows that are no returns of the scans found so far, and decides when a group is done.

use std::rc::Rc;

use itertools::Itertools;

use super::assign::{Found, Group, Owner, distances};
use super::fit::evidence::REACH_M;
use super::fit::probes::{DRAWN, Probes};
use super::fit::{MOST_NOISE_M, Noise};
use super::pasted;
use crate::geometry::{Point, narrow};
use crate::support::stats;

/// The mean of the returns in a voxel of up to 0.2 m is this near to one of them.
const AVERAGES_M: f64 = 0.15;
/// Two distances that differ by less are equal, up to rounding.
const MIDWAY_M: f64 = 1e-4;

impl Group {
    /// Puts the review off while one exact scan after another is found, until the rest has shrunk by a third.
    pub fn review_soon(&mut self) {
        if self.idle_reviews < 2 || self.is_noisy() || 3 * self.rows_left() < 2 * self.reviewed_rows
        {
            return self.review();
        }
        (self.open, self.is_review_due) = (self.probes_of_the_rest(), true);
    }

    /// Explains what it can of the rows that are left, and closes the group if little remains.
    pub fn review(&mut self) {
        let steps = [
            Self::find_padding,
            Self::find_queries,
            Self::widen,
            Self::find_averages,
            Self::find_objects,
            // What the objects hid may be the far tail of the noise.
            Self::widen,
        ];
        (self.open, self.is_review_due) = (self.probes_of_the_rest(), false);
        let before = self.rows_left();
        for step in steps {
            let Some(probes) = self.open.take() else { break };
            self.open = if step(self, &probes) { self.probes_of_the_rest() } else { Some(probes) };
        }
        self.reviewed_rows = self.rows_left();
        self.idle_reviews = if self.reviewed_rows < before { 0 } else { self.idle_reviews + 1 };
        self.pasted_rows = self.owners.iter().filter(|&&owner| owner == Owner::Pasted).count();
    }

    fn probes_of_the_rest(&self) -> Option<Rc<Probes>> {
        let left = self.rows_left();
        let is_done = match self.is_noisy() {
            true => left <= self.rows.len() / 200 && self.missed_share() <= 0.01,
            false => left <= self.rows.len() / 500,
        };
        (!is_done).then(|| {
            let some = self.owners.iter().zip(self.points()).step_by((left / DRAWN).max(1));
            let rest = some.filter(|(owner, _)| **owner == Owner::Nothing).map(|(_, point)| *point);
            Rc::new(Probes::new(&rest.collect_vec()))
        })
    }

    /// Padding that was mapped or augmented with the points is a few rows, each many times over.
    fn find_padding(&mut self, probes: &Probes) -> bool {
        let bits = |point: &Point| point.map(f32::to_bits);
        let mut repeated =
            probes.first_drawn(1024).iter().map(|probe| bits(&narrow(probe))).counts();
        repeated.retain(|_, count| *count >= 8);
        if !(1..=32).contains(&repeated.len()) || (self.found.is_empty() && repeated.len() > 1) {
            return false;
        }
        for row in self.left_over() {
            if repeated.contains_key(&bits(&self.points()[row])) {
                self.owners[row] = Owner::Padding;
            }
        }
        true
    }

    /// Raises the noise radius if nearly all that is left lies just outside it, as another scan's
    /// rows do not.
    fn widen(&mut self, probes: &Probes) -> bool {
        let radii = self.found.iter().map(|found| found.fit.radius_m);
        let Some(radius_m) = radii.reduce(f64::max).filter(|&radius_m| radius_m < MOST_NOISE_M)
        else {
            return false;
        };
        if self.rows_left() >= self.rows.len() / 2
            || (self.may_lack_a_scan() && self.missed_share() > 0.05)
        {
            return false;
        }
        let near =
            Vec::from_iter(distances(&self.found, probes.first_drawn(256)).map(|[first, _]| first));
        // Pasted objects are mostly out of reach, and have a test of their own.
        let in_reach = near.iter().filter(|&&first| first < REACH_M).count().max(near.len() / 2);
        let is_a_tail = |wider_m: &f64| {
            100 * near.iter().filter(|&first| first <= wider_m).count() >= 88 * in_reach
        };
        let wider = [2.0, 4.0].map(|times| (times * radius_m).min(MOST_NOISE_M));
        wider.into_iter().filter(is_a_tail).any(|wider_m| self.closes_with(wider_m))
    }

    /// The mean of a voxel lies between returns, and that of two returns is equally far from both.
    /// A row of another scan is so by chance alone, about one time in fifty.
    fn find_averages(&mut self, probes: &Probes) -> bool {
        if self.found.is_empty() || self.is_noisy() || self.may_lack_a_scan() {
            return false;
        }
        let near = distances(&self.found, probes.first_drawn(1024)).collect_vec();
        let between = near.iter().filter(|[first, second]| *first <= 0.12 && *second <= 0.25);
        let midway = between.clone().filter(|[first, second]| second - first <= MIDWAY_M).count();
        let between = between.count();
        if 4 * between < near.len() || 20 * midway < between {
            return false;
        }
        if 2 * midway >= between {
            self.closes_with(AVERAGES_M)
        } else {
            self.closes_with_averages()
        }
    }

    /// Returns are close together near the sensor, so far rows stay exact under averaging. Another
    /// scan's rows are left over as often far away as near.
    fn closes_with_averages(&mut self) -> bool {
        let left_share = self.rows_left() as f64 / self.rows.len() as f64;
        let was_left =
            Vec::from_iter(self.probes.spread_rows().map(|row| self.owners[row] == Owner::Nothing));
        let before = self.state();
        let closes = self.closes_with(AVERAGES_M);
        let judged = self
            .probes
            .spread_rows()
            .zip(was_left)
            .filter(|(row, _)| self.owners[*row] != Owner::Pasted);
        let missed_share = stats::mean(judged.map(|(_, was_left)| f64::from(was_left)));
        let is_near_the_sensor = missed_share.is_some_and(|share| share < 0.7 * left_share);
        if closes && !is_near_the_sensor {
            (self.found, self.owners, self.distances) = before;
        }
        closes && is_near_the_sensor
    }

    /// Takes a wider radius only if that leaves nothing but pasted objects. The far rows of another
    /// scan would still be left.
    pub fn closes_with(&mut self, radius_m: f64) -> bool {
        let before = self.state();
        for index in 0..self.found.len() {
            self.found[index].fit.radius_m = radius_m;
            self.assign(index);
        }
        let closes = self.probes_of_the_rest().is_none_or(|rest| self.find_objects(&rest));
        if !closes {
            (self.found, self.owners, self.distances) = before;
        }
        closes
    }

    pub fn state(&self) -> (Vec<Found>, Vec<Owner>, Vec<f32>) {
        (self.found.clone(), self.owners.clone(), self.distances.clone())
    }

    fn find_queries(&mut self, probes: &Probes) -> bool {
        let Some(last) = self.found.len().checked_sub(1) else { return false };
        // Indexing the rays is worth it only if some rows float in free space, and under noise many.
        let (afloat_m, least_share) = if self.is_noisy() { (0.25, 0.2) } else { (0.05, 0.0) };
        let afloat = distances(&self.found, probes.first_drawn(128))
            .map(|[first, _]| f64::from(first > afloat_m));
        if stats::mean(afloat).is_none_or(|share| share <= least_share) {
            return false;
        }
        let has_any = self.found.iter().any(|found| found.fit.noise == Noise::AlongRays);
        let mut has_found = false;
        for index in if has_any { 0 } else { last }..=last {
            let Found { candidate, fit, .. } = &mut self.found[index];
            if fit.noise != Noise::AlongRays
                && candidate.rays().has_queries(probes.first_drawn(512), fit)
            {
                fit.noise = fit.noise.max(Noise::AlongRays);
                self.assign_queries(index);
                has_found = true;
            }
        }
        has_found
    }

    /// Wide noise explains most rows of a scan that is still to be found, and leaves clumps of it.
    /// So averages, objects and wider noise wait until every candidate has been tried. A standing car's
    /// candidates would all fit, so there it is no use to wait.
    fn may_lack_a_scan(&self) -> bool {
        self.label.is_none() && !self.has_met_its_neighbours && !self.stands
    }

    fn find_objects(&mut self, probes: &Probes) -> bool {
        if self.rows_left() > self.room_for_objects
            || (self.has_wide_noise() && self.may_lack_a_scan())
        {
            return false;
        }
        // Among query points, clumps are queries that lie too far behind their returns.
        let queries = self.owners.iter().filter(|owner| matches!(owner, Owner::Query(_))).count();
        if 10 * queries > self.rows.len() {
            return false;
        }
        let rest = self.left_over();
        // The rows of a scan lie on the scene's surfaces, even when it is a little misplaced.
        let probes = probes.first_spread_out(256);
        let on_surfaces = distances(&self.found, probes).filter(|[first, _]| *first < 0.25).count();
        let may_be = 10 * on_surfaces < 6 * probes.len();
        let Some(is_pasted) = may_be.then(|| pasted::objects(&self.points_at(&rest))).flatten()
        else {
            return false;
        };
        rest.iter()
            .zip(is_pasted)
            .filter(|(_, is)| *is)
            .for_each(|(&row, _)| self.owners[row] = Owner::Pasted);
        true
    }
}
