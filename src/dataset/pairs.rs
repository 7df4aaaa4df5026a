//! The `[pairs]` table, and the choice of which pairs to audit.

use std::collections::BTreeMap;

use rand::RngExt;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Dataset;
use super::lookup::find_frames;
use super::sequence::{FrameId, Skip};
use crate::support::error::{Result, require};
use crate::support::random::{self, Random};
use crate::support::values::Amount;

const MOST_OFFSETS: usize = 64;
const MOST_SWEEPS: usize = 256;

/// Which pairs of frames are audited.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PairOptions {
    /// The future is the present plus this many frames. May be 0 or negative. Default: `[1]` for
    /// declared evidence, and whatever a recording holds.
    pub offsets: Option<Vec<i32>>,
    /// Past scans that are merged into the input, beside the present.
    pub sweeps: usize,
    /// Whether nuScenes sweeps count as frames.
    pub frames: Frames,
    /// Pairs for each offset.
    pub sample: Amount,
    /// Just these present frames.
    pub only: Option<Vec<String>>,
    /// Moving pairs, for each offset, whose surface and range errors are measured. Default: one in
    /// sixteen, from 8 to 64.
    pub supervision: Option<Amount>,
    /// Keys every random draw.
    pub seed: u64,
}

/// Which of a dataset's frames there are to pair.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Frames {
    #[default]
    Keyframes,
    All,
}

impl Default for PairOptions {
    fn default() -> Self {
        let sample = Amount::Count(1000);
        Self {
            offsets: None,
            sweeps: 0,
            frames: Frames::default(),
            sample,
            only: None,
            supervision: None,
            seed: 0,
        }
    }
}

impl PairOptions {
    /// The offsets that declared evidence plays.
    pub fn played_offsets(&self) -> &[i32] {
        self.offsets.as_deref().unwrap_or(&[1])
    }

    pub fn validate(&self) -> Result<()> {
        let (key, offsets) = ("pairs.offsets", self.played_offsets());
        let expected = format!(
            "expected 1 to {MOST_OFFSETS} offsets, such as [1]; an empty list needs `pairs.sweeps`"
        );
        let fewest = usize::from(self.sweeps == 0);
        require((fewest..=MOST_OFFSETS).contains(&offsets.len()), key, expected)?;
        require(self.sweeps <= MOST_SWEEPS, "pairs.sweeps", format!("at most {MOST_SWEEPS}"))?;
        let distinct: FxHashSet<_> = offsets.iter().collect();
        require(distinct.len() == offsets.len(), key, "an offset is listed twice")?;
        let names_some = self.only.as_ref().is_none_or(|names| !names.is_empty());
        require(names_some, "pairs.only", "the list is empty; remove the key to take all")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pair {
    pub present: FrameId,
    pub future: FrameId,
}

impl Pair {
    pub fn frames(&self) -> [FrameId; 2] {
        [self.present, self.future]
    }

    pub fn is_within_a_sequence(&self) -> bool {
        self.present.sequence == self.future.sequence
    }

    /// Draws that depend on the seed, the pair's scans and the purpose alone.
    pub fn random(&self, dataset: &Dataset, seed: u64, purpose: &str) -> Random {
        let [present, future] = self.frames().map(|id| dataset.frame(id).scan.as_str());
        random::keyed(seed, &[purpose, present, future])
    }
}

/// Pairs that were set aside for one reason.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SetAside {
    pub reason: Skip,
    pub pairs: usize,
    /// The first scan at fault.
    pub example: String,
}

/// Counts pairs by reason. Each item is a reason, a number of pairs and a scan at fault.
pub fn tally<'a>(skips: impl IntoIterator<Item = (Skip, usize, &'a str)>) -> Vec<SetAside> {
    let mut by_reason = BTreeMap::new();
    for (reason, pairs, scan) in skips {
        let first = || SetAside { reason, pairs: 0, example: scan.to_owned() };
        by_reason.entry(reason).or_insert_with(first).pairs += pairs;
    }
    by_reason.into_values().collect()
}

pub struct Selection {
    /// In dataset order, so that pairs which share a scan are neighbours.
    pub pairs: Vec<Pair>,
    /// How many pairs the sample was drawn from.
    pub eligible: usize,
    pub set_aside: Vec<SetAside>,
}

pub fn select(dataset: &Dataset, options: &PairOptions) -> Result<Selection> {
    let presents = presents(dataset, options)?;
    let (mut pairs, mut eligible, mut skips) = (Vec::new(), 0, Vec::new());
    // A pipeline with no future is sampled by its presents alone.
    for &offset in Some(options.played_offsets()).filter(|all| !all.is_empty()).unwrap_or(&[0]) {
        let mut sound = Vec::new();
        for &present in &presents {
            let Some(future) = dataset.step(present, offset) else { continue };
            let pair = Pair { present, future };
            match dataset.obstacle(pair) {
                Some((reason, scan)) => skips.push((reason, 1, scan)),
                None => sound.push(pair),
            }
        }
        eligible += sound.len();
        pairs.extend(draw(dataset, sound, options.sample.limit(), options.seed, "pairs"));
    }
    pairs.par_sort_unstable();
    Ok(Selection { pairs, eligible, set_aside: tally(skips) })
}

/// A uniform sample, in no order. Each pair draws its own lot, so other pairs do not shift it.
pub fn draw(
    dataset: &Dataset,
    pairs: Vec<Pair>,
    count: usize,
    seed: u64,
    purpose: &str,
) -> Vec<Pair> {
    if pairs.len() <= count {
        return pairs;
    }
    let lot = |pair: Pair| (pair.random(dataset, seed, purpose).random::<u64>(), pair);
    let mut lots: Vec<_> = pairs.into_par_iter().map(lot).collect();
    lots.select_nth_unstable(count);
    lots[..count].iter().map(|&(_, pair)| pair).collect()
}

/// The frames that may be presents, in order.
pub fn presents(dataset: &Dataset, options: &PairOptions) -> Result<Vec<FrameId>> {
    let Some(only) = &options.only else {
        return Ok(dataset
            .frames()
            .map(|(id, _)| id)
            .filter(|&id| dataset.is_counted(id))
            .collect());
    };
    let names: Vec<&str> = only.iter().map(String::as_str).collect();
    let found = find_frames(dataset, &names);
    for (name, frames) in names.iter().zip(&found) {
        require(!frames.is_empty(), "pairs.only", dataset.unknown_frame(name))?;
    }
    let mut presents = found.concat();
    presents.sort_unstable();
    presents.dedup();
    Ok(presents)
}
