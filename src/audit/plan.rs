//! What a run will measure, settled before any scan is read.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::Xxh3;

use crate::checks::Depth;
use crate::checks::row::Coverage;
use crate::config::Config;
use crate::dataset::Dataset;
use crate::dataset::formats::Format;
use crate::dataset::pairs::{self, Frames, Pair, Selection};
use crate::findings::Evidence;
use crate::geometry::motion::Motion;
use crate::geometry::volume::Volume;
use crate::pipeline::conventions::{self, Conventions};
use crate::pipeline::faults::{self, Fault};
use crate::pipeline::recorded::Recording;
use crate::support::error::Result;

pub struct Plan {
    pub dataset: Dataset,
    /// With every default filled in.
    pub config: Config,
    pub conventions: Conventions,
    /// The lists of faults that a recorded sample is tried against.
    pub combinations: Vec<Vec<Fault>>,
    pub volume: Volume,
    pub evidence: Evidence,
    pub coverage: Coverage,
    pub jobs: Vec<Job>,
}

pub struct Job {
    pub pair: Pair,
    pub depth: Depth,
    /// The recorded sample.
    pub file: Option<PathBuf>,
}

impl Plan {
    pub fn new(config: &Config, recording: Option<&Path>) -> Result<Self> {
        Self::settle(config.clone(), recording).map_err(|error| config.place(error))
    }

    fn settle(mut config: Config, recording: Option<&Path>) -> Result<Self> {
        let recording = recording.map(Recording::open).transpose()?;
        let (dataset, Selection { pairs, eligible, set_aside }, files) =
            choose(&mut config, recording.as_ref())?;
        let (conventions, pose) =
            conventions::resolve(config.conventions.as_ref(), &config.pose, &dataset)?;
        let volume = *config.rays.volume.get_or_insert(dataset.format.loader().usual_volume());
        (config.dataset, config.pose, config.conventions) =
            (dataset.options.clone(), pose, Some(conventions.clone()));

        let supervised = supervised(&dataset, &config, &pairs);
        let depth = |pair: &Pair| match pair.offset() {
            0 if recording.is_some() && pair.is_within_a_sequence() => Depth::ErrorsOnly,
            0 => Depth::RaysOnly,
            _ if supervised.contains(pair) => Depth::Supervision,
            _ => Depth::Distances,
        };
        let mut files = files.into_iter();
        let jobs: Vec<_> = pairs
            .iter()
            .map(|pair| Job { pair: *pair, depth: depth(pair), file: files.next() })
            .collect();
        let coverage = Coverage {
            sequences: dataset.sequences.len(),
            frames: dataset.frames().count(),
            eligible_pairs: eligible,
            sampled_pairs: jobs.len(),
            set_aside,
            absent_sequences: dataset.absent_sequences.clone(),
        };
        let evidence = if recording.is_some() { Evidence::Recorded } else { Evidence::Declared };
        let combinations = faults::combinations(&dataset);
        Ok(Self { dataset, config, conventions, combinations, volume, evidence, coverage, jobs })
    }

    /// Of the whole sample, so that shards can tell whether they split the same one.
    pub fn fingerprint(&self) -> String {
        let mut hash = Xxh3::new();
        self.jobs.iter().for_each(|job| self.hash_pair(job.pair, &mut hash));
        crate::report::hex(&hash)
    }

    /// Adds a pair's names and poses.
    pub fn hash_pair(&self, pair: Pair, hash: &mut Xxh3) {
        for id in pair.frames() {
            hash.update(self.dataset.frame(id).scan.as_bytes());
            if let Ok(pose) = self.dataset.pose(id, &self.dataset.reading) {
                hash.update(pose.world_from_scan().rows().map(f64::to_le_bytes).as_flattened());
            }
        }
    }
}

/// The dataset, its pairs to audit, and for a recording the file of each.
fn choose(
    config: &mut Config,
    recording: Option<&Recording>,
) -> Result<(Dataset, Selection, Vec<PathBuf>)> {
    let dataset = Dataset::open(&config.dataset, config.pairs.frames)?;
    let chosen = match recording {
        None => Ok((pairs::select(&dataset, &config.pairs)?, Vec::new())),
        Some(recording) => recording.select(&dataset, &config.pairs),
    };
    // An id that is no keyframe's may be a sweep's.
    if chosen.is_err()
        && recording.is_some()
        && dataset.format == Format::Nuscenes
        && config.pairs.frames == Frames::Keyframes
    {
        config.pairs.frames = Frames::All;
        return choose(config, recording);
    }
    chosen.map(|(selection, files)| (dataset, selection, files))
}

/// The seeded subset of each offset's moving pairs whose surface and range errors are measured.
fn supervised(dataset: &Dataset, config: &Config, pairs: &[Pair]) -> FxHashSet<Pair> {
    let is_moving = |pair: &Pair| {
        dataset
            .pair_poses(*pair)
            .is_ok_and(|poses| Motion::of(&poses.present_from_future()).is_moving())
    };
    let mut moving: Vec<Pair> = pairs.iter().copied().filter(is_moving).collect();
    moving.sort_by_key(Pair::offset);
    let draw = |pairs: &[Pair]| {
        let count = config
            .pairs
            .supervision
            .map_or((pairs.len() / 16).clamp(8, 64), |amount| amount.limit());
        pairs::draw(dataset, pairs.to_vec(), count, config.pairs.seed, "supervision")
    };
    moving.chunk_by(|a, b| a.offset() == b.offset()).flat_map(draw).collect()
}
