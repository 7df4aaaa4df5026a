//! The check of the poses, under any reading of them.

use serde::Serialize;

use super::readings::Candidate;
use crate::dataset::Dataset;
use crate::dataset::pairs::Pair;
use crate::dataset::pose::Reading;
use crate::dataset::shared_scans::map_pairs;
use crate::geometry::Transform;
use crate::geometry::motion::{MOVING_M, Motion};
use crate::geometry::registration::{Registration, register};
use crate::reference::opinion::{Judged, Opinion};
use crate::reference::pattern::Pattern;
use crate::reference::poses::{PoseCheck, mapping};
use crate::support::error::Result;
use crate::support::progress::Progress;
use crate::support::{random, stats};

/// Thousands of readings are sorted by their misfit on this many pairs.
const SORTING_PAIRS: usize = 8;
/// Of the travel. It is tighter than the check, under which poses 2.5 times too long pass as feet.
const CLOSE_SHARE: f64 = 0.15;

/// How far the poses, under one reading, are from what the scans say.
#[derive(Debug, Serialize)]
pub struct Drift {
    /// Whether the scene fixes the whole motion of some pair, and `check` would accept the poses.
    pub passes: bool,
    pub bad_pairs: usize,
    pub pattern: Option<&'static str>,
    #[serde(skip)]
    pub pattern_in_words: Option<String>,
    /// Furthest first, then those whose scene cannot fix the motion.
    pub pairs: Vec<PairDrift>,
}

#[derive(Debug, Serialize)]
pub struct PairDrift {
    pub present: String,
    pub future: String,
    pub travel_m: f64,
    /// `null` if the scene cannot fix the motion.
    pub translation_error_m: Option<f64>,
    pub rotation_error_deg: Option<f64>,
}

/// Pairs with the registration of their scans, which serves every reading.
pub struct Registered<'a> {
    dataset: &'a Dataset,
    pairs: Vec<(Pair, Option<Registration>)>,
}

impl<'a> Registered<'a> {
    pub fn new(
        dataset: &'a Dataset,
        pairs: &[Pair],
        guess: &Reading,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let registered = map_pairs(
            dataset,
            pairs,
            |pair| *pair,
            progress,
            |&pair, scans| {
                let guess = mapping(dataset, pair, guess).unwrap_or(Transform::IDENTITY);
                Ok(scans.ok().map(|[present, future]| {
                    (pair, register(&present.usable, future.as_source(), guess).ok())
                }))
            },
        )?;
        Ok(Self { dataset, pairs: registered.into_iter().flatten().collect() })
    }

    fn moving(&self) -> impl Iterator<Item = (Pair, &Registration)> {
        let all = self.pairs.iter().filter_map(|(pair, found)| Some((*pair, found.as_ref()?)));
        all.filter(|(_, found)| Motion::of(&found.nearest_to(&Transform::IDENTITY)).is_moving())
    }

    pub fn moves(&self) -> bool {
        self.moving().next().is_some()
    }

    /// Those of `candidates` that are close to registration, closest first.
    pub fn close_ones(&self, candidates: Vec<Candidate>) -> Vec<Candidate> {
        let moving: Vec<_> = self.moving().collect();
        let misfit_m = |reading: &Reading| {
            let misfit = |(pair, found): &(Pair, &Registration)| {
                Some(found.misfit_m(&mapping(self.dataset, *pair, reading)?))
            };
            stats::mean(random::spread(&moving, SORTING_PAIRS).filter_map(misfit))
        };
        let travel_m =
            |(_, found): &(Pair, &Registration)| found.target_from_source.translation.norm();
        let travel_m = stats::mean(random::spread(&moving, SORTING_PAIRS).map(travel_m));
        let most_m = CLOSE_SHARE * travel_m.unwrap_or(0.0);
        let close = |candidate: Candidate| {
            let misfit_m = misfit_m(&candidate.reading).filter(|&own_m| own_m < most_m)?;
            // On a straight road many readings fit alike, and the simplest must be among the first.
            Some((misfit_m + 0.01 * candidate.complexity as f64, candidate))
        };
        let mut close: Vec<_> = candidates.into_iter().filter_map(close).collect();
        close.sort_by(|a, b| a.0.total_cmp(&b.0));
        close.into_iter().map(|(_, candidate)| candidate).collect()
    }

    pub fn drift(&self, reading: &Reading) -> Drift {
        let dataset = self.dataset;
        let checked = |(pair, found): &(Pair, Option<Registration>)| {
            let travel_m = Motion::of(&mapping(dataset, *pair, reading)?).travel_m;
            let check =
                found.as_ref().and_then(|found| PoseCheck::new(dataset, *pair, reading, found));
            Some((*pair, travel_m, check))
        };
        let checked: Vec<_> = self.pairs.iter().filter_map(checked).collect();
        let scans = |pair: &Pair| pair.frames().map(|id| dataset.frame(id).scan.as_str());
        let opinion = Opinion::of(checked.iter().filter_map(|(pair, travel_m, check)| {
            let sequence = &dataset.sequences[pair.present.sequence].name;
            Some(Judged {
                sequence,
                scans: scans(pair),
                travel_m: *travel_m,
                check: check.as_ref()?,
            })
        }));
        let row = |(pair, travel_m, check): &(Pair, f64, Option<PoseCheck>)| {
            let check = check.as_ref().filter(|check| check.free_directions == 0 || check.is_bad);
            let [present, future] = scans(pair).map(String::from);
            PairDrift {
                present,
                future,
                travel_m: *travel_m,
                translation_error_m: check.map(|check| check.translation_error_m),
                rotation_error_deg: check.map(|check| check.rotation_error_deg),
            }
        };
        let mut pairs: Vec<PairDrift> = checked.iter().map(row).collect();
        pairs.sort_by_key(|pair| std::cmp::Reverse(pair.translation_error_m.map(stats::sort_key)));
        let is_judged = pairs.first().is_some_and(|pair| pair.translation_error_m.is_some());
        Drift {
            passes: is_judged && !opinion.disagrees(),
            bad_pairs: opinion.bad.len(),
            pattern: opinion.pattern.as_ref().map(Pattern::name),
            pattern_in_words: opinion.pattern.as_ref().map(Pattern::to_string),
            pairs,
        }
    }
}

impl Drift {
    /// The median of the registered moving pairs' errors over their travel.
    pub fn share_of_travel(&self) -> Option<f64> {
        let moving = self.pairs.iter().filter(|pair| pair.travel_m >= MOVING_M);
        let shares = moving.filter_map(|pair| Some(pair.translation_error_m? / pair.travel_m));
        stats::quantiles(shares, [0.5]).map(|[median]| median)
    }
}
