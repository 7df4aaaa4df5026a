//! What a run will measure, settled before any scan is read.

use std::path::Path;

use xxhash_rust::xxh3::Xxh3;

use super::jobs::{self, Job, Source};
use crate::attribute::Attributor;
use crate::checks::row::Coverage;
use crate::checks::{Checks, hash_frames, hex};
use crate::config::Config;
use crate::dataset::Dataset;
use crate::dataset::scan::ScanProblem;
use crate::dataset::shared_scans::Scans;
use crate::findings::Evidence;
use crate::geometry::volume::Volume;
use crate::reference::faults::{self, Fault};
use crate::reference::infos;
use crate::reference::moving::MovingObjects;
use crate::sample::attribution::{Attribution, Part};
use crate::sample::played::Player;
use crate::sample::played::conventions::{self, Conventions};
use crate::sample::recorded;
use crate::support::error::Result;

/// However few its samples, a run tries the declared origins under this many augmentations.
const ORIGIN_TRIALS: usize = 256;

pub struct Plan {
    pub dataset: Dataset,
    /// A copy of the user's, with the dataset's defaults filled in.
    pub config: Config,
    /// The keys whose values are only our guess.
    pub assumed: Vec<String>,
    pub evidence: Evidence,
    pub coverage: Coverage,
    pub jobs: Vec<Job>,
    pub volume: Volume,
    moving: MovingObjects,
    conventions: Conventions,
    /// The lists of faults that a recorded part is tried against.
    combinations: Vec<Vec<Fault>>,
}

impl Plan {
    pub fn new(config: &Config, recording: Option<&Path>) -> Result<Self> {
        Self::settle(config, recording).map_err(|error| config.place(error))
    }

    fn settle(stated: &Config, recording: Option<&Path>) -> Result<Self> {
        let entries =
            recording.map(|folder| recorded::entries(folder, &stated.sample)).transpose()?;
        let evidence = if entries.is_some() { Evidence::Recorded } else { Evidence::Declared };
        let needs_sweeps = entries.is_some() || stated.pairs.sweeps > 0;
        let open = if needs_sweeps { Dataset::open_with_sweeps } else { Dataset::open };
        let mut dataset = open(&stated.dataset, stated.pairs.frames)?;
        let infos = infos::adopt_tables(&mut dataset)?;
        let selection = match entries {
            Some(entries) => jobs::recorded(&dataset, &stated.pairs, entries)?,
            None => jobs::played(&dataset, &stated.pairs)?,
        };
        let (conventions, pose) =
            conventions::resolve(stated.conventions.as_ref(), &stated.pose, &dataset)?;
        let volume = stated.rays.volume.unwrap_or(dataset.format.loader().usual_volume());
        let played_offsets =
            (evidence == Evidence::Declared).then(|| stated.pairs.played_offsets().to_vec());
        let coverage = Coverage {
            sequences: dataset.sequences.len(),
            frames: dataset.frames().filter(|&(id, _)| dataset.is_counted(id)).count(),
            eligible_pairs: selection.eligible,
            sampled_pairs: selection.jobs.len(),
            set_aside: selection.set_aside,
            absent_sequences: dataset.absent_sequences.clone(),
            infos,
            published_mounting: dataset.published_mounting.map(Into::into),
        };
        let labelled = selection.jobs.iter().flat_map(|job| job.frames_to_label(&dataset));
        let moving = MovingObjects::read(&dataset, labelled);
        Ok(Self {
            config: stated.resolved(
                dataset.options.clone(),
                played_offsets,
                (pose, conventions.clone()),
                volume,
            ),
            assumed: Vec::from_iter(stated.rays.volume.is_none().then(|| "rays.volume".into())),
            combinations: faults::combinations(&dataset),
            jobs: selection.jobs,
            dataset,
            evidence,
            coverage,
            volume,
            moving,
            conventions,
        })
    }

    /// The one step that differs between declared and recorded evidence.
    pub fn attribution(
        &self,
        job: &Job,
        scans: &Scans,
    ) -> Result<Result<Attribution, ScanProblem>> {
        let config = &self.config;
        match &job.source {
            Source::Played(window) => {
                let player = Player {
                    faults: self.conventions.get(self.checks().own_row).map_or(&[], Vec::as_slice),
                    rays: &config.rays,
                    volume: self.volume,
                    augmentation: &config.augmentation,
                    seed: config.pairs.seed,
                    origin_trials: ORIGIN_TRIALS.div_ceil(self.jobs.len()),
                };
                Ok(player.play(window, scans))
            }
            Source::Recorded(entry, named) => {
                if let Err(problem) = scans.require(named.drawn_on.iter().copied()) {
                    return Ok(Err(problem));
                }
                let attributor = Attributor {
                    options: &config.sample,
                    combinations: &self.combinations,
                    max_target_error_m: config.gates.max_target_error_m,
                    rays: &config.rays,
                    volume: self.volume,
                    seed: config.pairs.seed,
                };
                attributor
                    .attribute(&entry.sample(&config.sample)?, &entry.name, named, scans)
                    .map(Ok)
            }
        }
    }

    /// Whether each of a part's usable returns is moving, if it has sound labels.
    pub fn moving_returns(&self, part: &Part) -> Option<Vec<bool>> {
        self.moving.flags(&self.dataset, part.frame, &part.scan).ok()?
    }

    pub fn checks(&self) -> Checks<'_> {
        Checks {
            dataset: &self.dataset,
            moving: &self.moving,
            conventions: &self.conventions,
            own_row: self.config.own_row(self.evidence),
            volume: self.volume,
            mask: self.config.rays.mask,
            max_origin_error_m: self.config.gates.max_origin_error_m,
        }
    }

    /// Of all the samples, so that shards can tell whether they split the same run.
    pub fn fingerprint(&self) -> String {
        let mut hash = Xxh3::new();
        self.jobs.iter().for_each(|job| hash_frames(&self.dataset, job.frames(), &mut hash));
        hex(&hash)
    }
}
