//! Ranks the ways to read a dataset's poses by how well they explain its scans.
//!
//! Only readings are ranked. The composing and applying faults are not, since on one pair with a
//! poor recorded pose a fault can beat the truth by luck.

mod drift;
mod readings;
pub mod render;
mod scores;

use std::collections::BTreeSet;

use serde::Serialize;

use self::drift::{Drift, Registered};
use self::readings::Candidate;
use self::scores::{Ranked, Scores};
use crate::config::Config;
use crate::dataset::Dataset;
use crate::dataset::options::PointsFrame;
use crate::dataset::pairs::{self, Pair, PairOptions};
use crate::dataset::pose::{PoseDirection, Reading};
use crate::geometry::motion::{MOVING_M, Motion, OVERLAPPING_M};
use crate::reference::poses::mapping;
use crate::support::error::{Result, require};
use crate::support::progress::Progress;
use crate::support::stats;
use crate::support::values::Amount;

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
    /// Whether the first of `ranking` explains the scans, and passes the check of the poses.
    pub fits: bool,
    /// The tied readings, simplest first, and then the rest, best first. The first that fits leads.
    pub ranking: Vec<Ranked>,
    pub drift: Option<Drift>,
}

pub fn identify(
    config: &Config,
    most_pairs: usize,
    progress: &dyn Progress,
) -> Result<Identification> {
    let (dataset, all) = open(config).map_err(|error| config.place(error))?;
    let draw = |pairs| {
        let mut drawn = pairs::draw(&dataset, pairs, most_pairs, config.pairs.seed, "identify");
        drawn.sort_unstable();
        drawn
    };
    // Increments, or poses in kilometres, seem to stand still.
    let moving = moving_pairs(&dataset, &all);
    let seems_to_stand = moving.is_empty();
    // Shifts can be ranked only where a pair has neighbours, and registration needs none.
    let shifted = [-1, 0, 1].map(|pose_shift| Reading { pose_shift, ..dataset.reading });
    let can_shift =
        |pair: Pair| shifted.iter().all(|reading| mapping(&dataset, pair, reading).is_some());
    let pairs = draw(preferring(if seems_to_stand { &all } else { &moving }, can_shift));
    let to_register = Vec::from_iter(BTreeSet::from_iter([draw(moving), draw(all)].concat()));
    let Some(first) = pairs.first() else { return Ok(Identification::default()) };
    let is_complete = |candidate: &Candidate| {
        pairs.iter().all(|&pair| mapping(&dataset, pair, &candidate.reading).is_some())
    };
    let mut candidates = readings::candidates(&dataset, first.present);
    candidates.retain(is_complete);
    let mut readings_tried = candidates.len();

    progress.start(2 * pairs.len() + to_register.len());
    let screened = Scores::measure(&dataset, &pairs, &candidates, SCREENING_POINTS, progress)?;
    let ranked = screened.rank(candidates.clone()).into_iter().enumerate();
    let finalists =
        ranked.filter(|(place, ranked)| *place < FINALISTS || ranked.candidate.complexity == 0);
    let mut finalists: Vec<_> = finalists.map(|(_, ranked)| ranked.candidate).collect();
    let Some(leader) = finalists.first().map(|leader| leader.reading) else {
        return Ok(Identification::default());
    };
    let registered = Registered::new(&dataset, &to_register, &leader, progress)?;
    if seems_to_stand && !registered.moves() {
        return Ok(Identification::default());
    }
    if !registered.drift(&leader).passes {
        let others = readings::rescaled_or_chained(&dataset.reading, &candidates);
        readings_tried += others.len();
        let close = registered.close_ones(others);
        finalists.extend(close.into_iter().filter(is_complete).take(FINALISTS));
    }

    let scores = Scores::measure(&dataset, &screened.pairs, &finalists, usize::MAX, progress)?;
    let Some(none_m) = stats::mean(scores.none.iter().copied()) else {
        return Ok(Identification::default());
    };
    let mut ranking = scores.rank(finalists);
    let fitting = ranking.iter().position(|ranked| {
        ranked.structure_distance_m < MOST_OF_NONE * none_m
            && 2 * ranked.pairs_beating_none >= scores.pairs.len()
            && registered.drift(&ranked.candidate.reading).passes
    });
    ranking[..=fitting.unwrap_or(0)].rotate_right(1);
    let reading = &ranking[0].candidate.reading;
    let turns = scores
        .pairs
        .iter()
        .filter_map(|&pair| Some(Motion::of(&mapping(&dataset, pair, reading)?).turn_deg));
    Ok(Identification {
        pairs: scores.pairs.len(),
        readings_tried,
        largest_turn_deg: turns.reduce(f64::max),
        none_m: Some(stats::rounded(none_m)),
        fits: fitting.is_some(),
        drift: Some(registered.drift(reading)),
        ranking,
    })
}

fn open(config: &Config) -> Result<(Dataset, Vec<Pair>)> {
    let is_own_frame = config.dataset.points_frame == PointsFrame::Sensor;
    require(
        is_own_frame,
        "dataset.points_frame",
        "georeferenced scans line up under any reading, so they cannot tell one from another",
    )?;
    let dataset = Dataset::open(&config.dataset, config.pairs.frames)?;
    let all = PairOptions { sample: Amount::All, ..config.pairs.clone() };
    let mut pairs = pairs::select(&dataset, &all)?.pairs;
    pairs.retain(|pair| pair.present != pair.future);
    Ok((dataset, pairs))
}

fn moving_pairs(dataset: &Dataset, pairs: &[Pair]) -> Vec<Pair> {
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
                .filter_map(|reading| Some(mapping(dataset, pair, reading)?.translation.norm()))
                .fold(f64::INFINITY, f64::min)
        };
    let moving: Vec<Pair> =
        pairs.iter().copied().filter(|&pair| travel_m(pair) >= MOVING_M).collect();
    preferring(&moving, |pair| travel_m(pair) <= OVERLAPPING_M)
}

/// The preferred pairs, unless they are fewer than half.
fn preferring(pairs: &[Pair], is_preferred: impl Fn(Pair) -> bool) -> Vec<Pair> {
    let preferred: Vec<Pair> = pairs.iter().copied().filter(|&pair| is_preferred(pair)).collect();
    if 2 * preferred.len() >= pairs.len() { preferred } else { pairs.into() }
}
