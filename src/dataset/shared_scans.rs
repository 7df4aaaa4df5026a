//! Works through jobs in parallel, reading and indexing a scan once for the neighbours that share it.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Dataset;
use super::pairs::Pair;
use super::scan::{Scan, ScanProblem};
use super::sequence::FrameId;
use crate::support::error::Result;
use crate::support::progress::{Progress, step};

/// A longer run shares more scans, and holds more of them at once.
const LONGEST_RUN: usize = 24;

pub type PairScans<'a> = Result<[&'a Scan; 2], ScanProblem>;

/// The scans that one thread has read.
pub struct Scans<'a> {
    pub dataset: &'a Dataset,
    held: RefCell<FxHashMap<FrameId, Result<Rc<Scan>, ScanProblem>>>,
}

impl<'a> Scans<'a> {
    pub fn new(dataset: &'a Dataset) -> Self {
        Self { dataset, held: RefCell::default() }
    }

    pub fn get(&self, id: FrameId) -> Result<Rc<Scan>, ScanProblem> {
        let read = || self.dataset.read_scan(id).map(Rc::new);
        self.held.borrow_mut().entry(id).or_insert_with(read).clone()
    }

    /// Reads all of `ids`, and gives the gravest problem: an unreadable scan outranks an empty one,
    /// since it fails the audit.
    pub fn require(&self, ids: impl IntoIterator<Item = FrameId>) -> Result<(), ScanProblem> {
        let problems = ids.into_iter().filter_map(|id| self.get(id).err());
        problems.min_by_key(|problem| std::cmp::Reverse(problem.reason)).map_or(Ok(()), Err)
    }
}

/// `work` on each of `jobs`, in order. A scan stays in memory while a later job of the same run
/// `may_read` it. The first error, in the jobs' order, ends the work.
pub fn map_jobs<Job: Sync, Output: Send>(
    dataset: &Dataset,
    jobs: &[Job],
    may_read: impl Fn(&Job, FrameId) -> bool + Sync,
    progress: &dyn Progress,
    work: impl Fn(&Job, &Scans) -> Result<Output> + Sync,
) -> Result<Vec<Output>> {
    let first_failed = AtomicUsize::new(usize::MAX);
    let run = |(index, run): (usize, &[Job])| {
        let mut scans = Scans::new(dataset);
        let mut outputs = Vec::with_capacity(run.len());
        for (position, job) in
            run.iter().enumerate().take_while(|_| index < first_failed.load(Relaxed))
        {
            let is_wanted = |id: FrameId| run[position..].iter().any(|later| may_read(later, id));
            scans.held.get_mut().retain(|&id, _| is_wanted(id));
            let output = step(progress, || work(job, &scans));
            outputs.push(output.inspect_err(|_| _ = first_failed.fetch_min(index, Relaxed))?);
        }
        Ok(outputs)
    };
    let mut runs: Vec<(usize, Result<Vec<Output>>)> =
        runs(jobs).enumerate().par_bridge().map(|own| (own.0, run(own))).collect();
    runs.sort_by_key(|(index, _)| *index);
    let mut outputs = Vec::with_capacity(jobs.len());
    for (_, run) in runs {
        outputs.extend(run?);
    }
    Ok(outputs)
}

/// The runs get shorter towards the end, so that the threads finish together.
fn runs<Job>(mut jobs: &[Job]) -> impl Iterator<Item = &[Job]> {
    let threads = rayon::current_num_threads();
    std::iter::from_fn(move || jobs.split_off(..(jobs.len() / (2 * threads)).clamp(1, LONGEST_RUN)))
}

/// [`map_jobs`] for jobs that read the two scans of a pair.
pub fn map_pairs<Job: Sync, Output: Send>(
    dataset: &Dataset,
    jobs: &[Job],
    pair: impl Fn(&Job) -> Pair + Sync,
    progress: &dyn Progress,
    work: impl Fn(&Job, PairScans) -> Result<Output> + Sync,
) -> Result<Vec<Output>> {
    let may_read = |job: &Job, id| pair(job).frames().contains(&id);
    map_jobs(dataset, jobs, may_read, progress, |job, scans| {
        let Pair { present, future } = pair(job);
        let both = || Ok([scans.get(present)?, scans.get(future)?]);
        match scans.require([present, future]).and_then(|()| both()) {
            Ok([present, future]) => work(job, Ok([&present, &future])),
            Err(problem) => work(job, Err(problem)),
        }
    })
}
