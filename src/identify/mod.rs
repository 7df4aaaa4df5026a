//! Ranks the ways to read a dataset's poses by how well they explain its scans.
//!
//! Only readings are ranked. The composing and applying faults are not, since on one pair with a
//! poor recorded pose a fault can beat the truth by luck.

mod drift;
mod readings;
pub mod render;

use serde::Serialize;

use self::drift::Drift;
use self::readings::Candidate;
use crate::config::Config;
use crate::dataset::Dataset;
use crate::dataset::options::PointsFrame;
use crate::dataset::pairs::{self, Pair, PairOptions};
use crate::dataset::pose::{PoseDirection, Reading};
use crate::dataset::sequence::Skip;
use crate::dataset::shared_scans::map_pairs;
use crate::geometry::Transform;
use crate::geometry::motion::{MOVING_M, Motion, OVERLAPPING_M};
use crate::geometry::search::ScanTree;
use crate::support::error::{Error, Result, require};
use crate::support::progress::Progress;
use crate::support::values::Amount;
use crate::support::{random, stats};

/// Every reading is tried on this many structure returns, and the best few again on all of them.
const SCREENING_POINTS: usize = 1024;
const FINALISTS: usize = 16;
/// Among hundreds of readings, one beats no compensation by a little through luck alone.
const MOST_OF_NONE: f64 = 0.85;

#[derive(Debug, Default, Serialize)]
pub struct Identification {
    /// Moving pairs that were measured.
    pub pairs: usize,
    pub readings_tried: usize,
    pub largest_turn_deg: Option<f64>,
    /// The mean structure distance with no compensation.
    pub none_m: Option<f64>,
    /// Whether the first of `ranking` explains the scans.
    pub fits: bool,
    /// The tied readings, simplest first, and then the rest, best first.
    pub ranking: Vec<Ranked>,
    pub drift: Option<Drift>,
}

#[derive(Debug, Serialize)]
pub struct Ranked {
    #[serde(flatten)]
    pub candidate: Candidate,
    pub structure_distance_m: f64,
    pub pairs_beating_none: usize,
    /// Whether it is the best, or within noise of the best.
    pub is_tied: bool,
}

pub fn identify(
    config: &Config,
    most_pairs: usize,
    progress: &dyn Progress,
) -> Result<Identification> {
    let (dataset, moving) = moving_pairs(config).map_err(|error| config.place(error))?;
    let draw = |pairs| {
        let mut drawn = pairs::draw(&dataset, pairs, most_pairs, config.pairs.seed, "identify");
        drawn.sort_unstable();
        drawn
    };
    // Shifts can be ranked only where a pair has neighbours, and registration needs none.
    let shifted = [-1, 0, 1].map(|pose_shift| Reading { pose_shift, ..dataset.reading });
    let can_shift =
        |pair: Pair| shifted.iter().all(|reading| mapping(&dataset, pair, reading).is_some());
    let (pairs, to_register) = (draw(preferring(&moving, can_shift)), draw(moving));
    let Some(first) = pairs.first() else { return Ok(Identification::default()) };
    let mut candidates = readings::candidates(&dataset, first.present);
    candidates.retain(|candidate| {
        pairs.iter().all(|&pair| mapping(&dataset, pair, &candidate.reading).is_some())
    });
    let readings_tried = candidates.len();

    progress.start(2 * pairs.len() + to_register.len());
    let screened = Scores::measure(&dataset, &pairs, &candidates, SCREENING_POINTS, progress)?;
    let finalists = screened.rank(candidates).into_iter().enumerate();
    let finalists =
        finalists.filter(|(place, ranked)| *place < FINALISTS || ranked.candidate.complexity == 0);
    let finalists: Vec<_> = finalists.map(|(_, ranked)| ranked.candidate).collect();
    let scores = Scores::measure(&dataset, &screened.pairs, &finalists, usize::MAX, progress)?;
    let (ranking, none_m) = (scores.rank(finalists), stats::mean(scores.none.iter().copied()));
    let Some((best, none_m)) = ranking.first().zip(none_m) else {
        return Ok(Identification::default());
    };

    let reading = &best.candidate.reading;
    let drift = drift::measure(&dataset, &to_register, reading, progress)?;
    let beats_none = best.structure_distance_m < MOST_OF_NONE * none_m
        && 2 * best.pairs_beating_none >= scores.pairs.len();
    let turns = scores
        .pairs
        .iter()
        .filter_map(|&pair| Some(Motion::of(&mapping(&dataset, pair, reading)?).turn_deg));
    Ok(Identification {
        pairs: scores.pairs.len(),
        readings_tried,
        largest_turn_deg: turns.reduce(f64::max),
        none_m: Some(stats::rounded(none_m)),
        fits: beats_none && !drift.contradicts_the_poses(),
        ranking,
        drift: Some(drift),
    })
}

fn mapping(dataset: &Dataset, pair: Pair, reading: &Reading) -> Option<Transform> {
    Some(
        dataset
            .pose(pair.present, reading)
            .ok()?
            .mapping_from(&dataset.pose(pair.future, reading).ok()?),
    )
}

fn moving_pairs(config: &Config) -> Result<(Dataset, Vec<Pair>)> {
    let is_own_frame = config.dataset.points_frame == PointsFrame::Sensor;
    require(
        is_own_frame,
        "dataset.points_frame",
        "georeferenced scans line up under any reading, so they cannot tell one from another",
    )?;
    let dataset = Dataset::open(&config.dataset, config.pairs.frames)?;
    let own = dataset.reading;
    // A wrong reading can only add travel that is not there, so the least is the safest guess.
    let travel_m =
        |pair: Pair| {
            let ways =
                [own.quaternion, own.quaternion.other()].map(|quaternion| {
                    [PoseDirection::WorldFromEgo, PoseDirection::EgoFromWorld]
                        .map(|poses| Reading { quaternion, poses, ..own })
                });
            ways.as_flattened()
                .iter()
                .filter_map(|reading| Some(mapping(&dataset, pair, reading)?.translation.norm()))
                .fold(f64::INFINITY, f64::min)
        };
    let mut pairs =
        pairs::select(&dataset, &PairOptions { sample: Amount::All, ..config.pairs.clone() })?
            .pairs;
    pairs.retain(|&pair| travel_m(pair) >= MOVING_M);
    let pairs = preferring(&pairs, |pair| travel_m(pair) <= OVERLAPPING_M);
    Ok((dataset, pairs))
}

/// The preferred pairs, unless they are fewer than half.
fn preferring(pairs: &[Pair], is_preferred: impl Fn(Pair) -> bool) -> Vec<Pair> {
    let preferred: Vec<Pair> = pairs.iter().copied().filter(|&pair| is_preferred(pair)).collect();
    if 2 * preferred.len() >= pairs.len() { preferred } else { pairs.into() }
}

/// Mean structure distances, for each pair that has structure.
#[derive(Default)]
struct Scores {
    pairs: Vec<Pair>,
    none: Vec<f64>,
    /// For each pair, one for each candidate.
    by_pair: Vec<Vec<f64>>,
}

impl Scores {
    fn measure(
        dataset: &Dataset,
        pairs: &[Pair],
        candidates: &[Candidate],
        points: usize,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let measured = map_pairs(
            dataset,
            pairs,
            |pair| *pair,
            progress,
            |&pair, scans| {
                let [present, future] = match scans {
                    Ok(scans) => scans,
                    Err(problem) if problem.reason != Skip::ScanUnreadable => return Ok(None),
                    Err(problem) => {
                        return Err(Error::new(format!(
                            "{}: {}",
                            problem.scan,
                            problem.detail.unwrap_or_default()
                        )));
                    }
                };
                let structure =
                    ScanTree::new(random::spread(&future.structure(), points).copied().collect());
                let distance = |mapping: Transform| {
                    stats::mean(
                        present.usable.distances(&structure, &mapping).into_iter().map(f64::from),
                    )
                };
                let own: Option<Vec<f64>> = candidates
                    .iter()
                    .map(|candidate| distance(mapping(dataset, pair, &candidate.reading)?))
                    .collect();
                Ok(distance(Transform::IDENTITY).zip(own).map(|(none, own)| (pair, (none, own))))
            },
        )?;
        let (pairs, (none, by_pair)) = measured.into_iter().flatten().unzip();
        Ok(Self { pairs, none, by_pair })
    }

    fn rank(&self, candidates: Vec<Candidate>) -> Vec<Ranked> {
        let own = |candidate: usize| self.by_pair.iter().map(move |scores| scores[candidate]);
        let Some((best, _)) =
            stats::worst(0..candidates.len(), |&candidate| Some(-stats::mean(own(candidate))?))
        else {
            return Vec::new();
        };
        let mean = |values: &mut dyn Iterator<Item = f64>| stats::mean(values).unwrap_or(0.0);
        let (best_m, none_m) = (mean(&mut own(best)), mean(&mut self.none.iter().copied()));
        let ranked = |(index, candidate)| {
            let gaps: Vec<f64> = own(index).zip(own(best)).map(|(own, best)| own - best).collect();
            Ranked {
                candidate,
                structure_distance_m: stats::rounded(mean(&mut own(index))),
                pairs_beating_none: own(index)
                    .zip(&self.none)
                    .filter(|(own, none)| own < none)
                    .count(),
                is_tied: is_within_noise(&gaps, best_m, none_m - best_m),
            }
        };
        let mut ranking: Vec<Ranked> = candidates.into_iter().enumerate().map(ranked).collect();
        ranking.sort_by_key(|ranked| {
            (
                !ranked.is_tied,
                if ranked.is_tied { ranked.candidate.complexity } else { 0 },
                stats::sort_key(ranked.structure_distance_m),
            )
        });
        ranking
    }
}

/// Whether a reading that is `gaps` behind the best, pair by pair, might be as good. A few pairs say
/// nothing of the noise, and then anything that wins most of the best's `gain_m` over none might be.
fn is_within_noise(gaps: &[f64], best_m: f64, gain_m: f64) -> bool {
    let (count, gap) = (gaps.len() as f64, gaps.iter().sum::<f64>() / gaps.len() as f64);
    let standard_error =
        (gaps.iter().map(|one| (one - gap).powi(2)).sum::<f64>() / (count * (count - 1.0))).sqrt();
    let noise =
        if gaps.len() < 5 { f64::INFINITY } else { (2.5 * standard_error).max(0.02 * best_m) };
    gap <= noise.min(0.2 * gain_m.max(0.0))
}
