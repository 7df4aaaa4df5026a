//! From one job to its row of the report.

use xxhash_rust::xxh3::Xxh3;

use super::plan::{Job, Plan};
use crate::checks::row::{PairRow, Unmeasured};
use crate::checks::{PairChecks, origins};
use crate::dataset::scan::ScanProblem;
use crate::dataset::shared_scans::PairScans;
use crate::geometry::motion::Motion;
use crate::pipeline::conventions::CORRECTED;
use crate::pipeline::declared::Declared;
use crate::pipeline::faults;
use crate::pipeline::sample::{RawPair, Sample};
use crate::support::error::Result;
use crate::support::stats::rounded;

/// What each convention makes of a pair.
pub fn samples<'a>(plan: &'a Plan, job: &Job, raw: RawPair) -> Result<Vec<(&'a str, Sample)>> {
    let config = &plan.config;
    let random = |purpose| job.pair.random(&plan.dataset, config.pairs.seed, purpose);
    let augmentation = config.augmentation.draw(&mut random("augmentation"));
    let declared =
        Declared::draw(raw, &config.rays, plan.volume, augmentation, &mut random("rays"));
    Ok(plan
        .conventions
        .iter()
        .map(|(name, own)| (name.as_str(), declared.sample(faults::mapping(own, raw.poses))))
        .collect())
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
    let samples = samples(plan, job, raw)?;
    let gated = plan.config.pose.convention.as_deref().unwrap_or(CORRECTED);
    let geometry = samples
        .iter()
        .find(|(name, _)| *name == gated)
        .and_then(|(_, sample)| sample.geometry.as_ref());
    let mut checks = PairChecks::new(raw, plan.volume, plan.config.rays.mask, job.depth);

    let mut hash = Xxh3::new();
    plan.hash_pair(job.pair, &mut hash);
    hash.update([present, future].map(|scan| scan.fingerprint.to_le_bytes()).as_flattened());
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
        usual_gap_s: sequence.usual_step_s.map(|step| rounded(step * f64::from(offset).abs())),
        motion: Motion::of(&poses.present_from_future()),
        origins: geometry.map(|geometry| origins::measure(raw, geometry)).unwrap_or_default(),
        future_augmentation: geometry
            .map(|geometry| geometry.future_augmentation)
            .unwrap_or_default(),
        non_finite_returns: [present.non_finite, future.non_finite].into(),
        returns_by_range: std::array::from_fn(|band| {
            future.strata().band(band).iter().map(|range| range.len()).sum()
        }),
        fingerprint: crate::report::hex(&hash),
        recorded: None,
        conventions: samples
            .iter()
            .map(|(name, sample)| (name.to_string(), checks.measure(sample)))
            .collect(),
    }))
}
