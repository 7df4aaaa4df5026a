//! Labels that split a cloud into its scans: a column, an array of their own, or the first axis.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::view::some_rows;
use crate::attribute::time_labels::TIMESTAMP;
use crate::geometry::{Point, Vector, widen};

const MOST_LABELS: usize = 256;
/// A column of intensities has more common values than this.
pub const MOST_LABELS_BESIDE_XYZ: usize = 32;
const NO_LABEL: u16 = u16::MAX;

pub struct Labels {
    /// Where they are, for the report.
    pub name: String,
    /// The common values, rising. Pasted objects bring rare ones, which count as no label.
    pub values: Vec<f64>,
    /// Whether `[sample]` or their name says that they are times, so that they must be.
    pub are_named: bool,
    ranks: Vec<u16>,
}

impl Labels {
    /// `None` if the rows have too many different values, or none.
    pub fn new(name: String, of_rows: &[f64], is_padding: &[bool]) -> Option<Self> {
        let real = of_rows.iter().zip(is_padding).filter(|(_, is_padding)| !**is_padding);
        let values = common(real.map(|(value, _)| *value))?
            .into_iter()
            .map(|(value, _)| value)
            .collect_vec();
        let rank_of: FxHashMap<u64, u16> =
            values.iter().map(|value| key(*value)).zip(0..).collect();
        let ranks = of_rows
            .iter()
            .map(|value| rank_of.get(&key(*value)).copied().unwrap_or(NO_LABEL))
            .collect();
        Some(Self { name, values, are_named: false, ranks })
    }

    pub fn rank_of(&self, row: usize) -> Option<usize> {
        Some(self.ranks[row]).filter(|&rank| rank != NO_LABEL).map(usize::from)
    }

    /// Whether they count the scans from 0 or 1.
    pub fn are_indices(&self) -> bool {
        [0.0, 1.0].iter().any(|first| {
            self.values.iter().zip(0..).all(|(value, rank)| *value == first + f64::from(rank))
        })
    }
}

/// Zero has two signs.
fn key(value: f64) -> u64 {
    (value + 0.0).to_bits()
}

/// The values that many rows have, rising, each with its count.
fn common(values: impl Iterator<Item = f64>) -> Option<Vec<(f64, usize)>> {
    let mut counts = FxHashMap::<u64, usize>::default();
    values
        .filter(|value| value.is_finite())
        .for_each(|value| *counts.entry(key(value)).or_default() += 1);
    let (largest, total) = (*counts.values().max()?, counts.values().sum::<usize>());
    // With only a few values, a rare one is a starved scan and no pasted object.
    let fewest = if counts.len() <= 16 { 1 } else { largest / 30 };
    counts.retain(|_, count| *count >= fewest);
    let covers_most = 10 * counts.values().sum::<usize>() >= 7 * total;
    let rising = counts
        .into_iter()
        .map(|(key, count)| (f64::from_bits(key), count))
        .sorted_by(|a, b| a.0.total_cmp(&b.0));
    Some(rising.collect_vec()).filter(|all| covers_most && all.len() <= MOST_LABELS)
}

/// Some of a cloud's rows, on which possible labels are compared.
pub struct Trial {
    pub rows: Vec<usize>,
    points: Vec<Vector>,
}

/// How much some values look like time labels. A larger one is likelier.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Likeness {
    is_alike: bool,
    pub count: usize,
}

impl Trial {
    pub fn new(points: &[Point], is_padding: &[bool]) -> Self {
        let mut rows = some_rows(points.len());
        rows.retain(|&row| !is_padding[row]);
        Self { points: rows.iter().map(|&row| widen(&points[row])).collect(), rows }
    }

    /// Each scan covers the whole scene, so its rows lie as far out as any other's, and there are
    /// about as many. Rings, classes and intensities do not split a cloud like that.
    pub fn likeness(&self, values: &[f64]) -> Option<Likeness> {
        let common = common(values.iter().copied())?;
        let sizes = common.iter().map(|(_, count)| *count).sorted().collect_vec();
        if let [(value, _)] = common[..] {
            return (value.abs() > TIMESTAMP).then_some(Likeness { is_alike: false, count: 1 });
        }
        let is_balanced = sizes.len() <= 12 || 4 * sizes[sizes.len() / 2] >= sizes[sizes.len() - 1];
        let mut groups = values
            .iter()
            .map(|value| key(*value))
            .zip(&self.points)
            .into_group_map()
            .into_iter()
            .collect_vec();
        groups.retain(|(_, points)| points.len() >= 8);
        groups.sort_by_key(|(key, _)| *key);
        let reaches = groups.iter().map(|(_, points)| {
            let centre = points.iter().copied().sum::<Vector>() / points.len() as f64;
            points.iter().map(|point| ((*point - centre).norm() + 0.1).ln()).collect_vec()
        });
        let explained = share_between(&reaches.collect_vec())?;
        // Free and occupied query points are two groups that differ a little.
        let most = if common.len() == 2 { 0.1 } else { 0.3 };
        (is_balanced && explained < most)
            .then_some(Likeness { is_alike: explained < 0.1, count: common.len() })
    }
}

/// The share of the values' variance that lies between the groups.
fn share_between(groups: &[Vec<f64>]) -> Option<f64> {
    let mean = |values: &[f64]| crate::support::stats::mean(values.iter().copied());
    let all = groups.concat();
    let overall = mean(&all)?;
    let between: f64 = groups
        .iter()
        .filter_map(|own| Some(own.len() as f64 * (mean(own)? - overall).powi(2)))
        .sum();
    Some(between / all.iter().map(|value| (value - overall).powi(2)).sum::<f64>())
        .filter(|share| share.is_finite())
}
