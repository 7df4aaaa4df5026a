//! Gives each row of a group to the scan that explains it.

use std::mem::replace;
use std::rc::Rc;

use itertools::Itertools;

use super::candidates::Candidate;
use super::fit::evidence::REACH_M;
use super::fit::pairing::Pairer;
use super::fit::probes::Probes;
use super::fit::{EXACT_M, Fit, Noise};
use super::pasted;
use crate::geometry::search::ScanTree;
use crate::geometry::{Point, Vector, mapped};
use crate::sample::clouds::WIDE_NOISE_M;
use crate::support::{random, stats};

/// With more scans than this in a group, each return is looked up among the rows. Looking up every
/// row in every scan would take quadratic time.
const MANY_SCANS: usize = 24;

/// A scan that was found in a group.
#[derive(Clone)]
pub struct Found {
    pub candidate: Rc<Candidate>,
    pub fit: Fit,
    /// Whether another scan of a standing car fits as well.
    pub has_twin: bool,
}

/// What explains a row. A number is a place in the group's `found`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Nothing,
    Return(u16),
    Query(u16),
    Padding,
    Pasted,
}

/// What a row had before it changed hands.
pub struct Was {
    row: usize,
    owner: Owner,
    distance: f32,
}

/// The rows of a cloud that share a label and an origin.
pub struct Group {
    pub cloud: usize,
    /// The label's rank in its cloud.
    pub label: Option<usize>,
    pub tree: ScanTree,
    /// Each row's place in its cloud. This and the next two are in the tree's order.
    pub rows: Vec<u32>,
    pub owners: Vec<Owner>,
    pub distances: Vec<f32>,
    pub found: Vec<Found>,
    /// Of the rows that are left, while more is to be found among them.
    pub open: Option<Rc<Probes>>,
    /// Of all the group's rows.
    pub probes: Rc<Probes>,
    /// How many rows may be taken for pasted objects.
    pub room_for_objects: usize,
    /// How many were, when the group was last reviewed.
    pub pasted_rows: usize,
    /// How many reviews in a row have explained nothing.
    pub idle_reviews: usize,
    /// The rows that the last review left.
    pub reviewed_rows: usize,
    pub is_review_due: bool,
    /// Whether every candidate has been tried on it, in its right place.
    pub has_met_its_neighbours: bool,
    /// Whether the car stood still around its first scan.
    pub stands: bool,
}

impl Group {
    pub fn new(cloud: usize, label: Option<usize>, rows: &[u32], points: &[Point]) -> Self {
        let tree = ScanTree::new(rows.iter().map(|&row| points[row as usize]).collect());
        let probes = Rc::new(Probes::new(tree.points()));
        Self {
            cloud,
            label,
            rows: tree.indices().map(|index| rows[index]).collect(),
            owners: vec![Owner::Nothing; rows.len()],
            distances: vec![f32::INFINITY; rows.len()],
            found: Vec::new(),
            open: Some(Rc::clone(&probes)),
            probes,
            room_for_objects: 0,
            pasted_rows: 0,
            idle_reviews: 0,
            reviewed_rows: rows.len(),
            is_review_due: false,
            has_met_its_neighbours: false,
            stands: false,
            tree,
        }
    }

    pub fn points(&self) -> &[Point] {
        self.tree.points()
    }

    pub fn rows_left(&self) -> usize {
        self.owners.iter().map(|&owner| usize::from(owner == Owner::Nothing)).sum()
    }

    pub fn left_over(&self) -> Vec<usize> {
        self.owners.iter().positions(|&owner| owner == Owner::Nothing).collect()
    }

    /// The rows that are no scan's returns, each with its place in the cloud.
    pub fn others(&self) -> impl Iterator<Item = (u32, Owner)> {
        let all = self.rows.iter().copied().zip(self.owners.iter().copied());
        all.filter(|(_, owner)| !matches!(owner, Owner::Return(_)))
    }

    pub fn points_at(&self, rows: &[usize]) -> Vec<Point> {
        rows.iter().map(|&row| self.points()[row]).collect()
    }

    pub fn is_noisy(&self) -> bool {
        self.found.iter().any(|found| found.fit.radius_m > EXACT_M)
    }

    pub fn has_wide_noise(&self) -> bool {
        self.found.iter().any(|found| found.fit.radius_m > WIDE_NOISE_M)
    }

    /// The unexplained share of the spread-out rows. Under noise, most rows of a missing scan are
    /// near some return of another, and only these show that it is missing.
    pub fn missed_share(&self) -> f64 {
        let owners = self.probes.spread_rows().map(|row| self.owners[row]);
        let judged = owners.filter(|owner| !matches!(owner, Owner::Pasted | Owner::Padding));
        stats::mean(judged.map(|owner| f64::from(owner == Owner::Nothing))).unwrap_or(0.0)
    }

    /// Whether scans were found in it, and many of its spread-out rows are still unexplained.
    pub fn is_partly_traced(&self) -> bool {
        !self.found.is_empty() && self.open.is_some() && self.missed_share() > 0.15
    }

    /// In a group that is partly traced, a noisy fit may be a look-alike, and a fit of few rows may
    /// be one sector of a deskewed scan. Neither vouches for any row.
    pub fn is_doubtful(&self) -> bool {
        let is_noisy = self.found.iter().any(|found| found.fit.noise >= Noise::Scattered);
        self.is_partly_traced() && (is_noisy || 10 * self.rows_left() > 9 * self.rows.len())
    }

    /// Tells whether the scan explains any row that was left. If not, it is not kept.
    pub fn add(&mut self, found: Found, may_be_objects: bool) -> bool {
        let most_in_objects =
            self.room_for_objects.min(found.candidate.scan.usable.points().len() / 2);
        let before = self.add_as_it_is(found);
        let own = Vec::from_iter(
            before.iter().filter(|was| was.owner == Owner::Nothing).map(|was| was.row),
        );
        // Pasted objects were cut from other scans, and are exact images of those scans' returns.
        let are_objects = may_be_objects
            && (1..=most_in_objects).contains(&own.len())
            && pasted::objects(&self.points_at(&random::spread(&own, 4096).copied().collect_vec()))
                .is_some();
        if own.is_empty() || are_objects {
            self.found.pop();
            for was in before.into_iter().rev() {
                (self.owners[was.row], self.distances[was.row]) = (was.owner, was.distance);
            }
            own.iter().for_each(|&row| self.owners[row] = Owner::Pasted);
        }
        if are_objects {
            self.review();
        } else if !own.is_empty() {
            self.review_soon();
        }
        !own.is_empty()
    }

    /// Tells whether that explained any more rows.
    pub fn raise_noise(&mut self, index: usize, radius_m: f64) -> bool {
        let before = self.rows_left();
        let fit = &mut self.found[index].fit;
        fit.radius_m = radius_m.clamp(fit.radius_m, 4.0 * fit.radius_m);
        self.assign(index);
        let has_explained = self.rows_left() < before;
        self.review();
        has_explained
    }

    /// Without widening its noise, or explaining the rest in any other way.
    pub fn add_as_it_is(&mut self, found: Found) -> Vec<Was> {
        self.found.push(found);
        self.assign(self.found.len() - 1)
    }

    pub fn assign_anew(&mut self) {
        self.owners.fill(Owner::Nothing);
        self.distances.fill(f32::INFINITY);
        (0..self.found.len()).for_each(|index| _ = self.assign(index));
        self.review();
    }

    /// Takes a scan that another group of the cloud holds, if it explains nearly all of this one.
    pub fn borrow(&mut self, found: &Found) -> bool {
        let Some(probes) = &self.open else { return false };
        let probes = probes.first_spread_out(128);
        let near = distances(std::slice::from_ref(found), probes)
            .filter(|[first, _]| *first <= found.fit.radius_m);
        let fits = 10 * near.count() >= 9 * probes.len()
            || (found.fit.noise <= Noise::AlongRays
                && found.candidate.rays().has_queries(probes, &found.fit));
        fits && self.add(found.clone(), false)
    }

    /// Gives a scan the rows that it explains best, and tells what those were before.
    pub fn assign(&mut self, index: usize) -> Vec<Was> {
        let Found { candidate, fit, .. } = self.found[index].clone();
        let (radius, returns) = (fit.radius_m as f32, &candidate.scan.returns);
        let (owner, mut before) = (Owner::Return(index as u16), Vec::new());
        let mut offer = |group: &mut Self, row: usize, distance: f32| {
            if distance <= radius && distance < group.distances[row] {
                before.push(group.give(row, owner, distance));
            }
        };
        let (is_exact, scale) = (fit.radius_m <= EXACT_M, fit.scan_from_emitted.scale() as f32);
        for tree in candidate.trees() {
            if is_exact && self.rows.len() > MANY_SCANS * returns.len() {
                let mut emitted = mapped(tree.points(), &fit.scan_from_emitted.inverse());
                emitted.dedup();
                for (row, distance) in self.tree.all_within(&emitted, 1.01 * radius / scale) {
                    offer(self, row, distance * scale);
                }
            } else {
                let distances =
                    tree.distances_up_to(1.01 * radius, &self.tree, &fit.scan_from_emitted);
                distances
                    .into_iter()
                    .enumerate()
                    .for_each(|(row, distance)| offer(self, row, distance));
            }
            if is_exact && !self.owners.contains(&Owner::Nothing) {
                break;
            }
        }
        if fit.noise == Noise::AlongRays {
            before.extend(self.assign_queries(index));
        }
        before
    }

    pub fn assign_queries(&mut self, index: usize) -> Vec<Was> {
        let (Found { candidate, fit, .. }, rows) = (self.found[index].clone(), self.left_over());
        let places = candidate.rays().locate(&self.points_at(&rows), &fit);
        let queries = rows.into_iter().zip(places).filter_map(|(row, place)| {
            let is_at_the_return = place.filter(|place| place.is_a_query(&fit))?.is_at_the_return();
            let owner = if is_at_the_return { Owner::Return } else { Owner::Query };
            Some(self.give(row, owner(index as u16), f32::INFINITY))
        });
        queries.collect()
    }

    fn give(&mut self, row: usize, owner: Owner, distance: f32) -> Was {
        let (owner, distance) =
            (replace(&mut self.owners[row], owner), replace(&mut self.distances[row], distance));
        Was { row, owner, distance }
    }

    /// Drops each scan whose evidence the others explain at least as well. A standing car's scans
    /// share some returns, and ground rings can fit the wrong scan.
    pub fn prune(&mut self) {
        let before = self.found.len();
        for index in (0..before).rev() {
            let own = self.found.remove(index);
            let count = if own.fit.noise == Noise::None { 48 } else { usize::MAX };
            let hits = || random::spread(&own.fit.hits, count);
            let probes = Vec::from_iter(hits().map(|hit| hit.row));
            let others = distances(&self.found, &probes).zip(hits());
            let as_well =
                others.filter(|([first, _], hit)| *first <= hit.distance_m.max(EXACT_M)).count();
            // Another scan's query points fall on a few returns of a standing car's.
            let are_queries = |Found { candidate, fit, .. }: &Found| {
                fit.noise == Noise::AlongRays
                    && 4 * own.fit.hits.len() < fit.hits.len()
                    && candidate.rays().holds_nearly_all(&probes, fit)
            };
            let is_needed = 10 * as_well < 6 * probes.len() && !self.found.iter().any(are_queries);
            if self.found.is_empty() || is_needed {
                self.found.insert(index, own);
            }
        }
        if self.found.len() < before {
            self.assign_anew();
        }
    }
}

/// For each probe, the distances to the two nearest returns of all these scans, up to the reach.
pub fn distances(found: &[Found], probes: &[Vector]) -> impl Iterator<Item = [f64; 2]> + use<> {
    let mut nearest = vec![[REACH_M; 2]; probes.len()];
    for Found { candidate, fit, .. } in found {
        for tree in candidate.trees() {
            for pairing in Pairer::of_rows(probes, tree).pair_up(&fit.scan_from_emitted, REACH_M) {
                let own = &mut nearest[pairing.index];
                let mut all = [own[0], own[1], pairing.distance_m, pairing.second_m];
                all.sort_by(f64::total_cmp);
                *own = [all[0], all[1]];
            }
        }
    }
    nearest.into_iter()
}
