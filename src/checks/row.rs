//! What is kept of each pair. Findings, tables and merged reports need nothing else.

use indexmap::IndexMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::distance::Placement;
use super::origins::OriginCheck;
use super::rays::RayCounts;
use super::supervision::Supervision;
use crate::dataset::pairs::SetAside;
use crate::dataset::sequence::Skip;
use crate::dataset::timeline::{Horizon, OffsetUnit};
use crate::geometry::motion::Motion;
use crate::geometry::strata::BANDS;
use crate::reference::infos::InfoCheck;
use crate::reference::opinion::Judged;
use crate::reference::poses::PoseCheck;
use crate::sample::attribution::{FutureAugmentation, RecordedRow};
use crate::sample::clouds::is_default;
use crate::support::values::Both;

/// One part of a sample, measured against the present. Scans are named by their path under the dataset's root.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PairRow {
    pub sequence: String,
    pub present: String,
    /// The part's scan, which for a past sweep is the earlier one.
    pub future: String,
    pub offset: i32,
    #[serde(default)]
    pub offset_unit: OffsetUnit,
    /// The cloud that holds the part.
    #[serde(default)]
    pub cloud: String,
    /// Whether the scan is history, and not what the model is asked to predict.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_sweep: bool,
    pub gap_s: Option<f64>,
    /// The sequence's median time between frames, times the offset's size.
    pub usual_gap_s: Option<f64>,
    #[serde(flatten)]
    pub motion: Motion,
    /// The dataset's poses against the scans; `null` if registration could not judge the pair.
    #[serde(default)]
    pub registration: Option<Box<PoseCheck>>,
    /// Whether the scans have plenty to match, and match under no motion that registration tried.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scans_differ: bool,
    #[serde(flatten)]
    pub origins: OriginCheck,
    /// Declared only: the largest origin error over further draws, with chance steps at even odds.
    pub origin_risk_m: Option<f64>,
    pub future_augmentation: FutureAugmentation,
    /// NaN and infinite returns, which were dropped.
    pub non_finite_returns: Both<usize>,
    /// The future's usable returns in each band of range.
    pub returns_by_range: [usize; BANDS],
    /// The share of those returns that are on moving objects; `null` without labels.
    #[serde(default)]
    pub moving_share: Option<f64>,
    /// Why the future's labels could not be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels_problem: Option<String>,
    /// A hash of the scans, the poses and any recorded sample.
    pub fingerprint: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded: Option<Box<RecordedRow>>,
    pub conventions: IndexMap<String, ConventionRow>,
}

/// One pair under one convention.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConventionRow {
    /// `null` for a scan that only the model sees.
    pub rays: Option<RayCounts>,
    #[serde(flatten)]
    pub placement: Placement,
    /// Only for a seeded subset of the moving pairs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub supervision: Option<Box<Supervision>>,
}

impl PairRow {
    /// The offset with its unit.
    pub fn horizon(&self) -> Horizon {
        Horizon { unit: self.offset_unit, offset: self.offset }
    }

    /// The recorded sample's file.
    pub(crate) fn file(&self) -> Option<&str> {
        Some(&self.recorded.as_ref()?.file)
    }

    pub(crate) fn judged(&self) -> Option<Judged<'_>> {
        Some(Judged {
            sequence: &self.sequence,
            scans: [&self.present, &self.future],
            travel_m: self.motion.travel_m,
            check: self.registration.as_ref()?,
        })
    }

    /// Travel over time.
    pub fn speed_m_per_s(&self) -> Option<f64> {
        self.per_second(self.motion.travel_m)
    }

    /// Turn over time.
    pub fn turn_deg_per_s(&self) -> Option<f64> {
        self.per_second(self.motion.turn_deg)
    }

    /// A recorded future's sequence, if it is not the present's.
    pub(crate) fn other_sequence(&self) -> Option<&str> {
        self.recorded.as_ref()?.other_sequence.as_deref()
    }

    /// Whether the future's points are known to be its scan's, as they are unless recorded.
    pub(crate) fn is_matched(&self) -> bool {
        self.recorded.as_ref().is_none_or(|recorded| recorded.matched.future)
    }

    fn per_second(&self, amount: f64) -> Option<f64> {
        self.gap_s.filter(|&gap| gap != 0.0 && self.offset != 0).map(|gap| amount / gap.abs())
    }

    /// A figure of one convention, if that was measured.
    pub(crate) fn figure(
        &self,
        convention: &str,
        figure: impl Fn(&ConventionRow) -> Option<f64>,
    ) -> Option<f64> {
        figure(self.conventions.get(convention)?)
    }
}

impl ConventionRow {
    /// A figure of the rays, if the part has any.
    pub(crate) fn of_rays(&self, figure: impl Fn(&RayCounts) -> usize) -> Option<f64> {
        Some(figure(self.rays.as_ref()?) as f64)
    }

    /// The valid share of the rays.
    pub fn valid_share(&self) -> Option<f64> {
        self.rays.as_ref()?.valid_share()
    }

    /// The mean nearest-neighbour distance.
    pub fn distance_m(&self) -> Option<f64> {
        Some(self.placement.distance_m?.mean)
    }

    /// The mean structure distance, which every judgement of the poses uses.
    pub fn structure_distance_m(&self) -> Option<f64> {
        Some(self.placement.structure_distance_m?.mean)
    }

    /// The mean distance of the returns that are not on moving objects.
    pub fn static_distance_m(&self) -> Option<f64> {
        Some(self.placement.static_distance_m?.mean)
    }

    /// The mean distance from where `corrected` puts the future's returns.
    pub fn target_error_m(&self) -> Option<f64> {
        self.placement.target_error_m
    }
}

/// How many pairs of two scans there are, and for how many registration could judge the poses.
pub(crate) struct PosesJudged {
    pub pairs: usize,
    /// In every direction of motion.
    pub wholly: usize,
    pub partly: usize,
}

impl PosesJudged {
    /// A pair that is in several samples counts once.
    pub fn of(rows: &[PairRow]) -> Self {
        let pairs =
            rows.iter().filter(|row| row.offset != 0).unique_by(|row| (&row.present, &row.future));
        let free = pairs.map(|row| Some(row.registration.as_ref()?.free_directions)).collect_vec();
        let wholly = free.iter().filter(|&&free| free == Some(0)).count();
        Self { pairs: free.len(), wholly, partly: free.iter().flatten().count() - wholly }
    }
}

/// A sample that turned out not to be measurable.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unmeasured {
    pub reason: Skip,
    /// The scan at fault.
    pub scan: String,
    pub detail: Option<String>,
}

/// How much of the dataset the sample stands for. It is the same in every shard.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    pub sequences: usize,
    pub frames: usize,
    /// The pairs that the sample was drawn from, or the recorded samples.
    pub eligible_pairs: usize,
    /// The samples that were to be measured. A played sample has one future.
    pub sampled_pairs: usize,
    /// Pairs left out before the draw.
    pub set_aside: Vec<SetAside>,
    /// Sequences that the split names and that are not on disk.
    pub absent_sequences: Vec<String>,
    /// The whole info file against the dataset's tables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub infos: Option<InfoCheck>,
    /// Says which published lidar mounting stands in for one that the dataset does not store.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub published_mounting: Option<String>,
}
