//! The scans that a sample may have drawn on, likeliest first. Each is read only when it is tried.

use std::cell::{OnceCell, RefCell};
use std::iter::{once, once_with};
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fit::pairing::{Pairer, Side};
use super::fit::probes::Probes;
use super::fit::{self, Fit, Matcher, Noise};
use super::queries::RayIndex;
use crate::dataset::Dataset;
use crate::dataset::scan::Scan;
use crate::dataset::sequence::FrameId;
use crate::dataset::shared_scans::Scans;
use crate::dataset::timeline::OffsetUnit;
use crate::geometry::search::ScanTree;
use crate::geometry::{Transform, Vector, selected};
use crate::support::stats;

/// Neighbours on either side of a named scan: over 3 s of a 10 Hz lidar, and 6 s of 2 Hz keyframes.
pub const SCANS_AROUND: i32 = 32;
const SLOW_SCANS_AROUND: i32 = 12;
const SWEEPS_AROUND: i32 = 12;

/// A scan with its pose, and the further indexes that tracing rows to it may need.
pub struct Candidate {
    pub frame: FrameId,
    pub scan: Rc<Scan>,
    pub world_from_scan: Transform,
    probes: OnceCell<Probes>,
    near: OnceCell<ScanTree>,
    coarse: OnceCell<ScanTree>,
    rays: OnceCell<RayIndex>,
}

impl Candidate {
    /// For guesses that are exact, and for rough fits.
    pub fn matcher<'a>(&'a self, probes: &'a Probes) -> Matcher<'a> {
        Matcher::new(&self.scan.usable, self.scan.sensor, probes)
    }

    /// For fits with noise. `probes` are of those of `rows` that are left.
    pub fn noisy_matcher<'a>(&'a self, probes: &'a Probes, rows: &'a ScanTree) -> Matcher<'a> {
        let (count, own) = (rows.points().len(), self.scan.returns.len());
        let returns =
            || Pairer { side: Side::Returns, probes: self.probes().spread_out(), tree: rows };
        // Voxels thin a scan to a fifth, and still leave a row for each far return.
        Matcher {
            returns: (4 * count >= own).then(returns),
            rows_per_return: count as f64 / own as f64,
            ..self.matcher(probes)
        }
    }

    /// The usable returns, and then those from the car itself, which are indexed on demand.
    pub fn trees(&self) -> impl Iterator<Item = &ScanTree> {
        let index_near = || {
            let usable = self.scan.are_usable(&self.scan.returns, &Transform::IDENTITY);
            let is_near = Vec::from_iter(usable.iter().map(|is| !is));
            ScanTree::new(selected(&self.scan.returns, &is_near))
        };
        once(&self.scan.usable).chain(once_with(move || self.near.get_or_init(index_near)))
    }

    pub fn probes(&self) -> &Probes {
        self.probes.get_or_init(|| Probes::new(self.scan.usable.points()))
    }

    pub fn coarse(&self) -> &ScanTree {
        self.coarse.get_or_init(|| fit::coarse(self.scan.usable.points()))
    }

    /// False for a fit that puts rows on the scan's rays, but not where those end.
    pub fn reaches_its_returns(&self, probes: &Probes, fit: &Fit) -> bool {
        fit.noise != Noise::AlongRays || self.rays().confirms(probes.first_drawn(2048), fit)
    }

    pub fn rays(&self) -> &RayIndex {
        self.rays.get_or_init(|| RayIndex::new(&self.scan))
    }
}

/// Which of the candidates are tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reach {
    /// Those that the sample names.
    Named,
    /// Their neighbours in time too.
    Neighbours,
}

pub struct Candidates<'a> {
    scans: &'a Scans<'a>,
    pub named: &'a [FrameId],
    /// The scans to try after the named ones. It may list one more than once.
    neighbours: Vec<FrameId>,
    found: Vec<FrameId>,
    read: RefCell<FxHashMap<FrameId, Option<Rc<Candidate>>>>,
}

impl<'a> Candidates<'a> {
    pub fn new(scans: &'a Scans<'a>, named: &'a [FrameId]) -> Self {
        let ends = [named.first(), named.iter().min(), named.iter().max()];
        let around = |&id: &FrameId| {
            let is_slow = scans
                .dataset
                .usual_step_s(id, OffsetUnit::Keyframes)
                .is_some_and(|step| step > 0.3);
            around(scans.dataset, id, if is_slow { SLOW_SCANS_AROUND } else { SCANS_AROUND })
        };
        let neighbours = ends.into_iter().flatten().unique().flat_map(around).collect();
        Self { scans, named, neighbours, found: Vec::new(), read: RefCell::default() }
    }

    pub fn dataset(&self) -> &'a Dataset {
        self.scans.dataset
    }

    /// `None` if the scan or its pose cannot be had.
    pub fn get(&self, frame: FrameId) -> Option<Rc<Candidate>> {
        let read = || {
            let dataset = self.dataset();
            let pose = dataset
                .pose(frame, &dataset.reading)
                .ok()
                .filter(|_| dataset.frame(frame).on_disk)?;
            Some(Rc::new(Candidate {
                frame,
                scan: self.scans.get(frame).ok()?,
                world_from_scan: pose.world_from_scan(),
                probes: OnceCell::new(),
                near: OnceCell::new(),
                coarse: OnceCell::new(),
                rays: OnceCell::new(),
            }))
        };
        self.read.borrow_mut().entry(frame).or_insert_with(read).clone()
    }

    pub fn frames(&self, reach: Reach) -> impl Iterator<Item = FrameId> {
        let neighbours = if reach == Reach::Neighbours { &self.neighbours[..] } else { &[] };
        self.named.iter().chain(neighbours).copied().unique()
    }

    /// The likeliest candidate that is not yet in `tried`, which it joins.
    pub fn next(&self, reach: Reach, tried: &mut FxHashSet<FrameId>) -> Option<Rc<Candidate>> {
        self.frames(reach).filter(|&frame| tried.insert(frame)).find_map(|frame| self.get(frame))
    }

    pub fn has_named_scans_left(&self) -> bool {
        self.named.iter().any(|frame| !self.found.contains(frame))
    }

    /// A loader takes scans at even steps, so the next step on from this one becomes the likeliest.
    pub fn note_found(&mut self, frame: FrameId) {
        if self.found.contains(&frame) {
            return;
        }
        let dataset = self.dataset();
        let others = self.found.iter().filter(|other| other.sequence == frame.sequence);
        let nearest = others.min_by_key(|other| other.index.abs_diff(frame.index));
        let step = nearest.map(|&nearest| dataset.horizon(nearest, frame));
        let onward = step.and_then(|step| dataset.step_in(step.unit, frame, step.offset));
        self.neighbours.splice(0..0, onward);
        self.neighbours.extend(around(dataset, frame, 2));
        self.found.push(frame);
    }

    /// The candidates that were taken nearest to a place in the world.
    pub fn nearest_to(&self, place: Vector, count: usize) -> Vec<FrameId> {
        let apart =
            |frame: FrameId| Some((stats::sort_key((self.position(frame)? - place).norm()), frame));
        self.frames(Reach::Neighbours)
            .filter_map(apart)
            .k_smallest(count)
            .map(|(_, frame)| frame)
            .collect()
    }

    fn position(&self, frame: FrameId) -> Option<Vector> {
        let dataset = self.dataset();
        let pose =
            dataset.pose(frame, &dataset.reading).ok().filter(|_| dataset.frame(frame).on_disk)?;
        Some(pose.world_from_scan().translation)
    }

    /// The other scans that were taken within this distance of one.
    pub fn twins(&self, of: &Candidate, within_m: f64) -> Vec<FrameId> {
        const MOST: usize = 16;
        let is_near = |&frame: &FrameId| {
            let is_there =
                |place: Vector| (place - of.world_from_scan.translation).norm() <= within_m;
            frame != of.frame
                && frame.sequence == of.frame.sequence
                && self.position(frame).is_some_and(is_there)
        };
        self.frames(Reach::Neighbours).filter(is_near).take(MOST).collect()
    }
}

/// The keyframes and sweeps on either side, nearest first.
fn around(dataset: &Dataset, id: FrameId, keyframes: i32) -> Vec<FrameId> {
    let has_sweeps = dataset.sequences[id.sequence].keyframes.len()
        < dataset.sequences[id.sequence].frames.len();
    let steps = |unit, count: i32| {
        let offsets = (1..=count).flat_map(|offset| [-offset, offset]);
        offsets.filter_map(move |offset| dataset.step_in(unit, id, offset))
    };
    let sweeps = steps(OffsetUnit::Sweeps, if has_sweeps { SWEEPS_AROUND } else { 0 });
    sweeps.interleave(steps(OffsetUnit::Keyframes, keyframes)).collect()
}
