//! Figures over pairs.

use std::collections::{BTreeMap, BTreeSet};

use rand::RngExt;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checks::row::{ConventionRow, PairRow};
use crate::checks::supervision::Supervision;
use crate::config::Config;
use crate::dataset::timeline::{Horizon, OffsetUnit};
use crate::findings::Evidence;
use crate::sample::clouds::is_default;
use crate::sample::played::conventions::{CORRECTED, RECORDED};
use crate::support::random;
use crate::support::stats::{self, rounded};
use crate::support::values::Both;

const RESAMPLES: usize = 1000;

/// One figure over the pairs that have it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stat {
    pub count: usize,
    pub mean: f64,
    /// A 95% interval of the mean, bootstrapped over sequences; `null` with only one sequence.
    pub interval: Option<[f64; 2]>,
    pub median: f64,
    pub p95: f64,
    pub min: f64,
    pub max: f64,
    /// The present scan of the worst pair.
    pub worst: String,
}

/// One convention at one offset.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SummaryRow {
    pub offset: i32,
    #[serde(default)]
    pub offset_unit: OffsetUnit,
    pub convention: String,
    /// Whether the convention's faults are our guess from a reported symptom.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_guess: bool,
    pub pairs: usize,
    pub starved_pairs: usize,
    pub rays: RaySummary,
    pub distance_m: Option<Stat>,
    pub structure_distance_m: Option<Stat>,
    /// These two are over the pairs that have labels.
    #[serde(default)]
    pub moving_share: Option<Stat>,
    #[serde(default)]
    pub static_distance_m: Option<Stat>,
    pub target_error_m: Option<Stat>,
    pub translation_error_m: Option<Stat>,
    pub rotation_error_deg: Option<Stat>,
    /// How many pairs `supervision` is pooled from.
    pub supervision_pairs: usize,
    pub supervision: Option<Supervision>,
}

/// Rays for each pair. Here the worst pair is the one with the least.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RaySummary {
    pub candidates: Option<Stat>,
    pub sampled: Option<Stat>,
    pub valid: Option<Stat>,
    pub valid_share: Option<Stat>,
}

/// The corrected distance over standing pairs: what noise and moving objects leave.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Floor {
    pub offset: i32,
    #[serde(default)]
    pub offset_unit: OffsetUnit,
    pub pairs: usize,
    pub distance_m: Option<Stat>,
    pub structure_distance_m: Option<Stat>,
}

impl SummaryRow {
    /// The offset with its unit.
    pub fn horizon(&self) -> Horizon {
        Horizon { unit: self.offset_unit, offset: self.offset }
    }
}

impl Floor {
    /// The offset with its unit.
    pub fn horizon(&self) -> Horizon {
        Horizon { unit: self.offset_unit, offset: self.offset }
    }
}

/// A report's rows by offset, and the conventions that they have.
pub struct Groups<'a> {
    pub by_offset: BTreeMap<Horizon, Vec<&'a PairRow>>,
    pub conventions: Vec<&'a str>,
    config: &'a Config,
}

impl<'a> Groups<'a> {
    pub fn new(rows: &'a [PairRow], config: &'a Config, evidence: Evidence) -> Self {
        let mut conventions: Vec<&str> =
            config.conventions.iter().flatten().map(|(name, _)| name.as_str()).collect();
        // An offset that was asked for and has no pair still gets its rows, of n/a.
        let is_measured =
            |offset: i32| rows.iter().any(|row| row.offset == offset && !row.is_sweep);
        let asked =
            config.pairs.played_offsets().iter().copied().filter(|&offset| !is_measured(offset));
        let mut offsets: BTreeSet<_> =
            asked.map(|offset| Horizon { unit: OffsetUnit::Keyframes, offset }).collect();
        if evidence == Evidence::Recorded {
            conventions.push(RECORDED);
            offsets.retain(|_| rows.is_empty());
        }
        let mut by_offset: BTreeMap<_, _> =
            offsets.into_iter().map(|offset| (offset, Vec::new())).collect();
        rows.iter().for_each(|row| by_offset.entry(row.horizon()).or_default().push(row));
        Self { by_offset, conventions, config }
    }

    pub fn summary(&self) -> Vec<SummaryRow> {
        let cells: Vec<_> = (self.by_offset.iter())
            .flat_map(|(&offset, rows)| {
                self.conventions.iter().map(move |&convention| (offset, convention, rows))
            })
            .collect();
        cells
            .into_par_iter()
            .map(|(offset, convention, rows)| self.summary_row(offset, convention, rows))
            .collect()
    }

    fn summary_row(&self, horizon: Horizon, convention: &str, rows: &[&PairRow]) -> SummaryRow {
        let own = || rows.iter().filter_map(|row| row.conventions.get(convention));
        let errors =
            |figure: fn(&ConventionRow) -> Option<f64>| self.figure(rows, convention, figure);
        let rays = |figure: fn(&ConventionRow) -> Option<f64>| {
            self.stat(rows, -1.0, |row| row.figure(convention, figure))
        };
        let supervised: Vec<_> = own().filter_map(|own| own.supervision.as_deref()).collect();
        SummaryRow {
            offset: horizon.offset,
            offset_unit: horizon.unit,
            convention: convention.into(),
            is_guess: false,
            pairs: rows.len(),
            starved_pairs: own()
                .filter_map(|own| own.rays.as_ref())
                .filter(|rays| self.config.gates.is_starved(rays))
                .count(),
            rays: RaySummary {
                candidates: rays(|own| own.of_rays(|rays| rays.candidates)),
                sampled: rays(|own| own.of_rays(|rays| rays.sampled)),
                valid: rays(|own| own.of_rays(|rays| rays.valid)),
                valid_share: rays(ConventionRow::valid_share),
            },
            distance_m: errors(ConventionRow::distance_m),
            structure_distance_m: errors(ConventionRow::structure_distance_m),
            moving_share: self.stat(rows, 1.0, |row| row.moving_share),
            static_distance_m: errors(ConventionRow::static_distance_m),
            target_error_m: errors(ConventionRow::target_error_m),
            translation_error_m: errors(|own| own.placement.translation_error_m),
            rotation_error_deg: errors(|own| own.placement.rotation_error_deg),
            supervision_pairs: supervised.len(),
            supervision: (!supervised.is_empty()).then(|| Supervision::pooled(&supervised)),
        }
    }

    pub fn floor(&self) -> Vec<Floor> {
        let floor = |(horizon, rows): (&Horizon, &Vec<&PairRow>)| {
            let standing: Vec<_> =
                rows.iter().copied().filter(|row| row.motion.is_standing()).collect();
            Floor {
                offset: horizon.offset,
                offset_unit: horizon.unit,
                pairs: standing.len(),
                distance_m: self.figure(&standing, CORRECTED, ConventionRow::distance_m),
                structure_distance_m: self.figure(
                    &standing,
                    CORRECTED,
                    ConventionRow::structure_distance_m,
                ),
            }
        };
        self.by_offset.iter().filter(|(horizon, _)| horizon.offset != 0).map(floor).collect()
    }

    pub fn origin_errors(&self) -> Both<Option<Stat>> {
        let rows: Vec<_> = self.by_offset.values().flatten().copied().collect();
        [0, 1]
            .map(|scan| self.stat(&rows, 1.0, |row| row.origins.origin_error_m.into_array()[scan]))
            .into()
    }

    /// A convention's figure of which more is worse.
    pub fn figure(
        &self,
        rows: &[&PairRow],
        convention: &str,
        figure: impl Fn(&ConventionRow) -> Option<f64>,
    ) -> Option<Stat> {
        self.stat(rows, 1.0, |row| row.figure(convention, &figure))
    }

    /// The worst pair is the one with the highest value times `direction`.
    fn stat(
        &self,
        rows: &[&PairRow],
        direction: f64,
        value: impl Fn(&PairRow) -> Option<f64>,
    ) -> Option<Stat> {
        let valued: Vec<_> = rows.iter().filter_map(|&row| Some((row, value(row)?))).collect();
        let values = || valued.iter().map(|(_, value)| *value);
        let [min, median, p95, max] =
            stats::quantiles(values(), [0.0, 0.5, 0.95, 1.0])?.map(rounded);
        let ((worst, _), _) = stats::largest(&valued, |(_, value)| Some(direction * value))?;
        let by_sequence = valued.iter().map(|(row, value)| (row.sequence.as_str(), *value));
        Some(Stat {
            count: valued.len(),
            mean: rounded(stats::mean(values())?),
            interval: interval(by_sequence, self.config.pairs.seed),
            median,
            p95,
            min,
            max,
            worst: worst.present.clone(),
        })
    }
}

/// The pairs of a sequence are alike, so whole sequences are resampled.
fn interval<'a>(values: impl Iterator<Item = (&'a str, f64)>, seed: u64) -> Option<[f64; 2]> {
    let mut by_sequence = BTreeMap::<&str, (f64, f64)>::new();
    for (sequence, value) in values {
        let (sum, count) = by_sequence.entry(sequence).or_default();
        (*sum, *count) = (*sum + value, *count + 1.0);
    }
    let sequences: Vec<_> = Some(by_sequence).filter(|all| all.len() > 1)?.into_values().collect();
    let mut random = random::keyed(seed, &["bootstrap"]);
    let resampled_mean = |_| {
        let drawn = sequences
            .iter()
            .map(|_| sequences[random.random_range(0..sequences.len() as u32) as usize]);
        let (sum, count) = drawn.fold((0.0, 0.0), |all, one| (all.0 + one.0, all.1 + one.1));
        sum / count
    };
    Some(stats::quantiles((0..RESAMPLES).map(resampled_mean), [0.025, 0.975])?.map(rounded))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 100 sequences, half at 0 and half at 1, have a standard error of 0.05 however long they are.
    #[test]
    fn the_interval_counts_sequences_not_pairs() {
        let names: Vec<String> = (0..100).map(|index| index.to_string()).collect();
        let values = (0..5000).map(|pair| (names[pair % 100].as_str(), (pair % 2) as f64));
        let [low, high] = interval(values, 0).unwrap();
        assert!((low - 0.402).abs() < 0.015 && (high - 0.598).abs() < 0.015, "{low} to {high}");
        assert_eq!(interval([("a", 1.0), ("a", 2.0)].into_iter(), 0), None);
    }
}
