//! Works through pairs in parallel, reading and indexing a scan once for the neighbours that share it.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Dataset;
use super::pairs::Pair;
use super::scan::{Scan, ScanProblem};
use crate::support::error::Result;
use crate::support::progress::{Progress, step};

/// A longer run shares more scans, and holds more of them at once.
const LONGEST_RUN: usize = 24;

pub type PairScans<'a> = Result<[&'a Scan; 2], ScanProblem>;

/// `work` on each of `jobs` with its pair's scans, in order. The first error, in that order, ends it.
pub fn map_pairs<Job: Sync, Output: Send>(
    dataset: &Dataset,
    jobs: &[Job],
    pair: impl Fn(&Job) -> Pair + Sync,
    progress: &dyn Progress,
    work: impl Fn(&Job, PairScans) -> Result<Output> + Sync,
) -> Result<Vec<Output>> {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    let first_failed = AtomicUsize::new(usize::MAX);
    let run = |(index, run): (usize, &[Job])| {
        let mut scans = FxHashMap::default();
        let mut outputs = Vec::with_capacity(run.len());
        for (position, job) in
            run.iter().enumerate().take_while(|_| index < first_failed.load(Relaxed))
        {
            scans.retain(|id, _| {
                run[position..].iter().any(|later| pair(later).frames().contains(id))
            });
            let output = step(progress, || {
                let [present, future] = pair(job).frames();
                for id in [present, future] {
                    scans.entry(id).or_insert_with(|| dataset.read_scan(id));
                }
                work(job, both(&scans[&present], &scans[&future]))
            });
            outputs.push(output.inspect_err(|_| _ = first_failed.fetch_min(index, Relaxed))?);
        }
        Ok(outputs)
    };
    let length = (jobs.len() / (6 * rayon::current_num_threads())).clamp(1, LONGEST_RUN);
    let runs: Vec<Result<Vec<Output>>> =
        jobs.par_chunks(length).with_max_len(1).enumerate().map(run).collect();
    let mut outputs = Vec::with_capacity(jobs.len());
    for run in runs {
        outputs.extend(run?);
    }
    Ok(outputs)
}

/// An unreadable scan outranks an empty one, since it fails the audit.
fn both<'a>(
    present: &'a Result<Scan, ScanProblem>,
    future: &'a Result<Scan, ScanProblem>,
) -> PairScans<'a> {
    match (present, future) {
        (Ok(present), Ok(future)) => Ok([present, future]),
        (Err(one), Err(other)) => {
            Err(std::cmp::max_by_key(other, one, |problem| problem.reason).clone())
        }
        (Err(problem), _) | (_, Err(problem)) => Err(problem.clone()),
    }
}
