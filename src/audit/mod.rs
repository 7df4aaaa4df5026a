//! The whole run: each sample goes to its attribution, then to numbers, and all those to findings.

pub mod export;
mod jobs;
pub mod merge;
mod overlays;
pub mod plan;

use std::path::PathBuf;

use itertools::Itertools;

use self::jobs::Job;
use self::plan::Plan;
use crate::checks::Handling;
use crate::checks::row::{PairRow, Unmeasured};
use crate::config::Config;
use crate::dataset::pairs::Pair;
use crate::dataset::scan::ScanProblem;
use crate::dataset::shared_scans::{Scans, map_jobs};
use crate::findings;
use crate::report::shard::Shard;
use crate::report::{Measured, Report};
use crate::sample::attribution::{Attribution, Part};
use crate::sample::clouds::SampleRow;
use crate::support::error::{Error, Result};
use crate::support::progress::Progress;

/// What a run takes besides its config.
#[derive(Debug, Clone, Default)]
pub struct CheckOptions {
    /// A folder of recorded samples. Without it the evidence is declared.
    pub recording: Option<PathBuf>,
    /// Measures only this part of the sample, for [`merge`](crate::merge).
    pub shard: Option<Shard>,
    /// Also reads the worst samples again, for their pictures in the HTML report. A shard always does.
    pub overlays: bool,
}

/// Audits a pipeline, on the current rayon pool.
pub fn check(config: &Config, options: &CheckOptions, progress: &dyn Progress) -> Result<Report> {
    let plan = Plan::new(config, options.recording.as_deref())?;
    let mut report = run(&plan, options.shard, progress)?;
    if options.shard.is_some() {
        report.shard_pictures = overlays::gather(&plan, &report)?;
    } else if options.overlays {
        report.pictures = overlays::gather(&plan, &report)?;
    }
    Ok(report)
}

fn run(plan: &Plan, shard: Option<Shard>, progress: &dyn Progress) -> Result<Report> {
    let jobs = shard.map_or(&plan.jobs[..], |shard| &plan.jobs[shard.range(plan.jobs.len())]);
    progress.start(jobs.len());
    let outcomes = map_jobs(&plan.dataset, jobs, Job::may_read, progress, |job, scans| {
        measure(plan, job, scans)
    })?;
    let (measured, unmeasured): (Vec<_>, _) = outcomes.into_iter().partition_result();
    let (samples, rows): (_, Vec<_>) = measured.into_iter().unzip();
    Ok(conclude(Measured {
        config: plan.config.clone(),
        assumed: plan.assumed.clone(),
        from_training: plan.config.mask_from_training(),
        evidence: plan.evidence,
        sample_fingerprint: plan.fingerprint(),
        shard,
        coverage: plan.coverage.clone(),
        samples,
        pairs: rows.into_iter().flatten().collect(),
        unmeasured,
    }))
}

fn measure(
    plan: &Plan,
    job: &Job,
    scans: &Scans,
) -> Result<Result<(SampleRow, Vec<PairRow>), Unmeasured>> {
    let measured = plan.attribution(job, scans)?.and_then(|attribution| {
        let rows = plan.checks().measure(&attribution, job.with_supervision)?;
        Ok((SampleRow { pairs: rows.len(), ..attribution.sample }, rows))
    });
    Ok(measured.map_err(|ScanProblem { reason, scan, detail }| Unmeasured { reason, scan, detail }))
}

fn conclude(measured: Measured) -> Report {
    let judgement = findings::judge(&measured.audited());
    Report::new(measured, judgement)
}

/// A measured part, read again for what the report does not keep.
struct Revisited<'a> {
    attribution: Attribution,
    present: Part,
    part: Part,
    /// What each convention makes of the part.
    handlings: Vec<Handling<'a>>,
}

fn revisit<'a>(plan: &'a Plan, row: &PairRow) -> Result<Revisited<'a>> {
    let (dataset, scans) = (&plan.dataset, Scans::new(&plan.dataset));
    let is_named = |id, scan: &str| dataset.frame(id).scan == scan;
    let is_its_job = |job: &&Job| match (job.file(), &job.frames()[..]) {
        (None, [present, others @ ..]) => {
            is_named(*present, &row.present)
                && (row.present == row.future || others.iter().any(|&id| is_named(id, &row.future)))
        }
        (file, _) => file == row.file(),
    };
    for job in plan.jobs.iter().filter(is_its_job) {
        let Ok(attribution) = plan.attribution(job, &scans)? else { continue };
        let is_its_part = |part: &&Part| {
            is_named(part.frame, &row.future)
                && attribution.sample.clouds[part.cloud].name == row.cloud
        };
        let part = attribution.parts.iter().find(is_its_part).cloned();
        if let Some((present, part)) = attribution.present.clone().zip(part)
            && let Ok(poses) =
                dataset.pair_poses(Pair { present: present.frame, future: part.frame })
        {
            let handlings = plan.checks().handlings(&part, &poses);
            return Ok(Revisited { attribution, present, part, handlings });
        }
    }
    Err(Error::new(format!("{} changed during the run; run it again", row.present)))
}
