//! From one job to its row of the report.

use std::path::Path;

use xxhash_rust::xxh3::Xxh3;

use super::plan::{Job, Plan};
use crate::checks::row::{PairRow, Unmeasured};
use crate::checks::{PairChecks, origins};
use crate::dataset::scan::ScanProblem;
use crate::dataset::shared_scans::PairScans;
use crate::geometry::Transform;
use crate::geometry::motion::Motion;
use crate::pipeline::augmentation::Augmentation;
use crate::pipeline::conventions::{CORRECTED, RECORDED};
use crate::pipeline::declared::{self, Declared};
use crate::pipeline::faults;
use crate::pipeline::recorded::file::SampleFile;
use crate::pipeline::recorded::recover::{RecordedRow, Recovered, Recovery};
use crate::pipeline::sample::{Geometry, RawPair, Sample};
use crate::report::gated;
use crate::support::error::{Error, Result};
use crate::support::stats::rounded;

/// However few its pairs, a run tries the declared origins under this many augmentations.
const ORIGIN_TRIALS: usize = 256;

/// What each convention makes of a pair.
pub struct Samples<'a> {
    pub by_convention: Vec<(&'a str, Sample)>,
    /// With the hash of the sample's arrays.
    recorded: Option<(RecordedRow, u64)>,
}

impl<'a> Samples<'a> {
    pub fn new(plan: &'a Plan, job: &Job, raw: RawPair) -> Result<Self> {
        let config = &plan.config;
        let random = |purpose| job.pair.random(&plan.dataset, config.pairs.seed, purpose);
        let recovered =
            job.file.as_deref().map(|file| recover(plan, job, raw, file)).transpose()?;
        // Beside a recording, the other conventions get its augmentation, so that the rows compare.
        let augmentation = match &recovered {
            Some(recovered) => {
                Augmentation::whole(recovered.augmentation.unwrap_or(Transform::IDENTITY))
            }
            None => config.augmentation.draw(&mut random("augmentation")),
        };
        let declared =
            Declared::draw(raw, &config.rays, plan.volume, augmentation, &mut random("rays"));
        let play = |(name, own): (&'a String, &Vec<_>)| {
            (name.as_str(), declared.sample(faults::mapping(own, raw.poses)))
        };
        let mut by_convention: Vec<_> = plan.conventions.iter().map(play).collect();
        let recorded = recovered.map(|recovered| {
            by_convention.push((RECORDED, recovered.sample));
            (recovered.row, recovered.fingerprint)
        });
        Ok(Self { by_convention, recorded })
    }

    /// The geometry whose origins are checked: the gated convention's, or else `corrected`'s.
    pub fn judged(&self, plan: &Plan) -> Option<&Geometry> {
        let gated = gated(&plan.config, plan.evidence).unwrap_or(CORRECTED);
        self.by_convention.iter().find(|(name, _)| *name == gated)?.1.geometry.as_ref()
    }
}

/// Reads a measured pair again, for `look` to see what the report does not keep.
pub fn revisit<T>(
    plan: &Plan,
    row: &PairRow,
    look: impl FnOnce(RawPair, Samples) -> Result<T>,
) -> Result<T> {
    let dataset = &plan.dataset;
    let is_its_job = |job: &&Job| {
        job.pair.frames().map(|id| &dataset.frame(id).scan) == [&row.present, &row.future]
            && row
                .recorded
                .as_ref()
                .zip(job.file.as_ref())
                .is_none_or(|(recorded, file)| file.ends_with(&recorded.file))
    };
    let gone = || Error::new(format!("{} changed during the run; run it again", row.present));
    let job = plan.jobs.iter().find(is_its_job).ok_or_else(gone)?;
    let [present, future] = job.pair.frames().map(|id| dataset.read_scan(id).map_err(|_| gone()));
    let poses = dataset.pair_poses(job.pair).map_err(|_| gone())?;
    let raw = RawPair { present: &present?, future: &future?, poses: &poses };
    look(raw, Samples::new(plan, job, raw)?)
}

fn recover(plan: &Plan, job: &Job, raw: RawPair, file: &Path) -> Result<Recovered> {
    let recovery =
        Recovery { combinations: &plan.combinations, gate_m: plan.config.gates.max_target_error_m };
    let candidates = plan.config.rays.candidates(raw.future).len();
    let mut recovered = recovery.recover(raw, SampleFile::open(file)?.sample()?, candidates);
    recovered.row.file = file.file_name().unwrap_or_default().to_string_lossy().into();
    if !job.pair.is_within_a_sequence() {
        recovered.row.other_sequence =
            Some(plan.dataset.sequences[job.pair.future.sequence].name.clone());
        recovered.row.fitting_faults = None;
    }
    Ok(recovered)
}

/// The largest origin error over further draws, so that a lucky seed cannot hide a declared fault.
fn origin_risk_m(plan: &Plan, job: &Job, raw: RawPair, mapping: Transform) -> Option<f64> {
    let random = &mut job.pair.random(&plan.dataset, plan.config.pairs.seed, "origin trials");
    let augmentation = plan.config.augmentation.at_even_odds();
    let errors = |_| {
        let geometry = declared::geometry(raw, &augmentation.draw(random), mapping);
        origins::measure(raw, &geometry).origin_error_m.into_array()
    };
    (0..ORIGIN_TRIALS.div_ceil(plan.jobs.len())).flat_map(errors).flatten().reduce(f64::max)
}

pub fn row(plan: &Plan, job: &Job, scans: PairScans) -> Result<Result<PairRow, Unmeasured>> {
    let dataset = &plan.dataset;
    let ([present, future], poses) =
        match scans.and_then(|scans| Ok((scans, dataset.pair_poses(job.pair)?))) {
            Ok(inputs) => inputs,
            Err(ScanProblem { reason, scan, detail }) => {
                return Ok(Err(Unmeasured { reason, scan, detail }));
            }
        };
    let raw = RawPair { present, future, poses: &poses };
    let samples = Samples::new(plan, job, raw)?;
    let geometry = samples.judged(plan);
    let mut checks = PairChecks::new(raw, plan.volume, plan.config.rays.mask, job.depth);

    let mut hash = Xxh3::new();
    plan.hash_pair(job.pair, &mut hash);
    hash.update([present, future].map(|scan| scan.fingerprint.to_le_bytes()).as_flattened());
    samples.recorded.iter().for_each(|(_, arrays)| hash.update(&arrays.to_le_bytes()));
    let sequence = &dataset.sequences[job.pair.present.sequence];
    let [present_frame, future_frame] = job.pair.frames().map(|id| dataset.frame(id));
    let offset = job.pair.offset();
    Ok(Ok(PairRow {
        sequence: sequence.name.clone(),
        present: present_frame.scan.clone(),
        future: future_frame.scan.clone(),
        offset,
        gap_s: future_frame
            .time_s
            .zip(present_frame.time_s)
            .map(|(later, earlier)| rounded(later - earlier)),
        usual_gap_s: dataset
            .usual_step_s(job.pair.present, dataset.unit_at(job.pair.present))
            .map(|step| rounded(step * f64::from(offset).abs())),
        motion: Motion::of(&poses.present_from_future()),
        origins: geometry.map(|geometry| origins::measure(raw, geometry)).unwrap_or_default(),
        origin_risk_m: geometry
            .filter(|_| job.file.is_none())
            .and_then(|geometry| origin_risk_m(plan, job, raw, geometry.present_from_future)),
        future_augmentation: geometry
            .map(|geometry| geometry.future_augmentation)
            .unwrap_or_default(),
        non_finite_returns: [present.non_finite, future.non_finite].into(),
        returns_by_range: std::array::from_fn(|band| {
            future.strata().band(band).iter().map(|range| range.len()).sum()
        }),
        fingerprint: crate::report::hex(&hash),
        recorded: samples.recorded.map(|(row, _)| Box::new(row)),
        conventions: samples
            .by_convention
            .iter()
            .map(|(name, sample)| (name.to_string(), checks.measure(sample)))
            .collect(),
    }))
}
