//! What a run will measure, settled before any scan is read.

use std::path::Path;

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::Xxh3;

use crate::checks::Depth;
use crate::checks::row::Coverage;
use crate::config::Config;
use crate::dataset::Dataset;
use crate::dataset::pairs::{self, Pair, Selection};
use crate::findings::Evidence;
use crate::geometry::motion::Motion;
use crate::geometry::volume::Volume;
use crate::pipeline::conventions::{self, Conventions};
use crate::support::error::Result;

pub struct Plan {
    pub dataset: Dataset,
    /// With every default filled in.
    pub config: Config,
    pub conventions: Conventions,
    pub volume: Volume,
    pub evidence: Evidence,
    pub coverage: Coverage,
    pub jobs: Vec<Job>,
}

pub struct Job {
    pub pair: Pair,
    pub depth: Depth,
}

impl Plan {
    pub fn new(config: &Config, recording: Option<&Path>) -> Result<Self> {
        Self::settle(config.clone(), recording).map_err(|error| config.place(error))
    }

    fn settle(mut config: Config, _recording: Option<&Path>) -> Result<Self> {
        let dataset = Dataset::open(&config.dataset, config.pairs.frames)?;
        let (conventions, pose) =
            conventions::resolve(config.conventions.as_ref(), &config.pose, &dataset)?;
        let volume = *config.rays.volume.get_or_insert(dataset.format.loader().usual_volume());
        (config.dataset, config.pose, config.conventions) =
            (dataset.options.clone(), pose, Some(conventions.clone()));

        let Selection { pairs, eligible, set_aside } = pairs::select(&dataset, &config.pairs)?;
        let supervised = supervised(&dataset, &config, &pairs);
        let depth = |pair: &Pair| match pair.offset() {
            0 => Depth::RaysOnly,
            _ if supervised.contains(pair) => Depth::Supervision,
            _ => Depth::Distances,
        };
        let jobs: Vec<_> =
            pairs.iter().map(|pair| Job { pair: *pair, depth: depth(pair) }).collect();
        let coverage = Coverage {
            sequences: dataset.sequences.len(),
            frames: dataset.frames().count(),
            eligible_pairs: eligible,
            sampled_pairs: jobs.len(),
            set_aside,
            absent_sequences: dataset.absent_sequences.clone(),
        };
        Ok(Self {
            dataset,
            config,
            conventions,
            volume,
            evidence: Evidence::Declared,
            coverage,
            jobs,
        })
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
