//! The whole run.

pub mod export;
mod measure;
mod overlays;
pub mod plan;

use std::path::PathBuf;

use self::plan::Plan;
use crate::config::Config;
use crate::dataset::shared_scans::map_pairs;
use crate::report::merge::Shard;
use crate::report::{Measured, Report};
use crate::support::error::Result;
use crate::support::progress::Progress;

/// What a run takes besides its config.
#[derive(Debug, Clone, Default)]
pub struct CheckOptions {
    /// A folder of recorded samples. Without it the evidence is declared.
    pub recording: Option<PathBuf>,
    /// Measures only this part of the sample, for [`merge`](crate::merge).
    pub shard: Option<Shard>,
    /// Also draws the worst pairs and a typical one, for the HTML report.
    pub overlays: bool,
}

/// Audits a pipeline, on the current rayon pool.
pub fn check(config: &Config, options: &CheckOptions, progress: &dyn Progress) -> Result<Report> {
    let plan = Plan::new(config, options.recording.as_deref())?;
    let mut report = run(&plan, options.shard, progress)?;
    if options.overlays {
        report.overlays = overlays::draw(&plan, &report)?;
    }
    Ok(report)
}

fn run(plan: &Plan, shard: Option<Shard>, progress: &dyn Progress) -> Result<Report> {
    let jobs = shard.map_or(&plan.jobs[..], |shard| &plan.jobs[shard.range(plan.jobs.len())]);
    progress.start(jobs.len());
    let outcomes = map_pairs(
        &plan.dataset,
        jobs,
        |job| job.pair,
        progress,
        |job, scans| measure::row(plan, job, scans),
    )?;
    let unmeasured =
        outcomes.iter().filter_map(|outcome| outcome.as_ref().err().cloned()).collect();
    Ok(Report::new(Measured {
        config: plan.config.clone(),
        evidence: plan.evidence,
        sample_fingerprint: plan.fingerprint(),
        shard,
        coverage: plan.coverage.clone(),
        pairs: outcomes.into_iter().filter_map(Result::ok).collect(),
        unmeasured,
    }))
}
