//! What the judged pairs together say of a dataset's poses. It needs only the report's rows.

use std::collections::BTreeMap;

use super::pattern::{self, Pattern};
use super::poses::PoseCheck;
use crate::support::stats;

/// The poses disagree with the scans if a larger share of the judged pairs is bad.
pub const MOST_BAD_SHARE: f64 = 0.05;
/// A sample of a large dataset has one or two pairs of a sequence, which do not speak for it.
const FEWEST_BAD_IN_SEQUENCE: usize = 3;

/// A pair that registration could judge.
#[derive(Clone, Copy)]
pub struct Judged<'a> {
    pub sequence: &'a str,
    /// The present scan, then the future one.
    pub scans: [&'a str; 2],
    /// By the poses.
    pub travel_m: f64,
    pub check: &'a PoseCheck,
}

pub struct Opinion<'a> {
    pub judged: usize,
    /// Worst first.
    pub bad: Vec<Judged<'a>>,
    /// The sequences in which most pairs are bad, or the poses lag.
    pub sequences: Vec<&'a str>,
    pub pattern: Option<Pattern<'a>>,
}

impl<'a> Opinion<'a> {
    /// A pair that is in several samples counts once.
    pub fn of(pairs: impl IntoIterator<Item = Judged<'a>>) -> Self {
        let distinct: BTreeMap<_, _> =
            pairs.into_iter().map(|pair| ((pair.sequence, pair.scans), pair)).collect();
        let pairs: Vec<Judged> = distinct.into_values().collect();
        let by_sequence = || pairs.chunk_by(|a, b| a.sequence == b.sequence);
        let count_bad = |pairs: &[Judged]| pairs.iter().filter(|pair| pair.check.is_bad).count();
        let is_mostly_bad = |pairs: &[Judged]| {
            count_bad(pairs) >= FEWEST_BAD_IN_SEQUENCE && 2 * count_bad(pairs) > pairs.len()
        };
        let sequences =
            by_sequence().filter(|own| is_mostly_bad(own) || pattern::lag(own).is_some());
        let lag = pattern::lag(&pairs).or_else(|| by_sequence().find_map(pattern::lag));
        let suspects: Vec<Judged> =
            by_sequence().filter(|own| count_bad(own) > 0).flatten().copied().collect();
        let mut bad: Vec<Judged> = pairs.iter().copied().filter(|pair| pair.check.is_bad).collect();
        bad.sort_by_key(|pair| std::cmp::Reverse(stats::sort_key(pair.check.own_misfit_m())));
        Self {
            judged: pairs.len(),
            sequences: sequences.map(|own| own[0].sequence).collect(),
            pattern: lag.or_else(|| pattern::of_bad_pairs(&suspects, &bad, pairs.len())),
            bad,
        }
    }

    /// Whether the poses are too far from the scans to be the reference.
    pub fn disagrees(&self) -> bool {
        self.bad.len() as f64 > MOST_BAD_SHARE * self.judged as f64
            || !self.sequences.is_empty()
            || matches!(self.pattern, Some(Pattern::Lag { .. }))
    }
}
