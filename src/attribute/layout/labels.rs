//! Labels that split a cloud into its scans: a column, an array of their own, or the first axis.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::view::some_rows;
use crate::attribute::time_labels::TIMESTAMP;
use crate::geometry::{Point, Vector, widen};

const MOST_LABELS: usize = 256;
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
        let real =
            of_rows.iter().zip(is_padding).map(|(&value, &is)| if is { f64::NAN } else { value });
        let tally = Tally::of(real);
        let common = tally.common()?;
        let mut rank_of = vec![NO_LABEL; tally.values.len()];
        common.iter().zip(0..).for_each(|(&place, rank)| rank_of[place] = rank);
        let values = common.iter().map(|&place| tally.values[place].0).collect();
        let ranks = tally.places.iter().map(|&place| rank_of[place as usize]).collect();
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

/// Zero has two signs. Labels differ in their high bits, and the hash is only good with low ones.
fn key(value: f64) -> u64 {
    (value + 0.0).to_bits().swap_bytes()
}

/// The different values among some rows.
struct Tally {
    /// Each with its count, in the order that they turned up.
    values: Vec<(f64, usize)>,
    /// For each row, the place of its value.
    places: Vec<u32>,
}

impl Tally {
    fn of(rows: impl Iterator<Item = f64>) -> Self {
        let (mut values, mut place_of) = (Vec::new(), FxHashMap::default());
        let place = |value: f64| {
            let place = place_of.get(&key(value)).copied().unwrap_or_else(|| {
                values.push((value + 0.0, 0));
                *place_of.entry(key(value)).or_insert(values.len() as u32 - 1)
            });
            values[place as usize].1 += 1;
            place
        };
        Self { places: rows.map(place).collect(), values }
    }

    /// The places of the finite values that many rows have, by rising value.
    fn common(&self) -> Option<Vec<usize>> {
        let mut places = self.values.iter().positions(|(value, _)| value.is_finite()).collect_vec();
        let count = |place: &usize| self.values[*place].1;
        let (largest, total) =
            (places.iter().map(count).max()?, places.iter().map(count).sum::<usize>());
        // With only a few values, a rare one is a starved scan and no pasted object.
        let fewest = if places.len() <= 16 { 1 } else { largest / 30 };
        places.retain(|place| count(place) >= fewest);
        let covers_most = 10 * places.iter().map(count).sum::<usize>() >= 7 * total;
        (covers_most && places.len() <= MOST_LABELS).then(|| {
            places.sort_by(|&a, &b| self.values[a].0.total_cmp(&self.values[b].0));
            places
        })
    }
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
    count: usize,
    /// Whether no value is much rarer than the others.
    is_even: bool,
}

impl Likeness {
    /// For the column after z, which usually holds intensities. Those have many values, and some far
    /// more often than others. Many even values may be labels, if nothing else is.
    pub fn beside_xyz(self) -> Option<Self> {
        match self.count {
            ..=32 => Some(self),
            _ => self.is_even.then_some(Self { is_alike: false, count: 0, ..self }),
        }
    }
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
        let tally = Tally::of(values.iter().copied());
        let common = tally.common()?.into_iter().map(|place| tally.values[place]).collect_vec();
        let sizes = common.iter().map(|(_, count)| *count).sorted().collect_vec();
        if let [(value, _)] = common[..] {
            return (value.abs() > TIMESTAMP).then_some(Likeness {
                is_alike: false,
                count: 1,
                is_even: true,
            });
        }
        let is_balanced = sizes.len() <= 12 || 4 * sizes[sizes.len() / 2] >= sizes[sizes.len() - 1];
        let mut groups = vec![Vec::new(); tally.values.len()];
        tally
            .places
            .iter()
            .zip(&self.points)
            .for_each(|(&place, point)| groups[place as usize].push(point));
        groups.retain(|points| points.len() >= 8);
        let reaches = groups.iter().map(|points| {
            let centre = points.iter().copied().sum::<Vector>() / points.len() as f64;
            points.iter().map(|point| ((*point - centre).norm() + 0.1).ln()).collect_vec()
        });
        let explained = share_between(&reaches.collect_vec())?;
        let is_even = common.len() == tally.values.len() && 2 * sizes[0] >= sizes[sizes.len() / 2];
        // Free and occupied query points are two groups that differ a little.
        let most = if common.len() == 2 { 0.1 } else { 0.3 };
        (is_balanced && explained < most).then_some(Likeness {
            is_alike: explained < 0.1,
            count: common.len(),
            is_even,
        })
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
