//! How far the recorded poses are from what the scans say: the dataset's own error.

use serde::Serialize;

use super::mapping;
use crate::dataset::Dataset;
use crate::dataset::pairs::Pair;
use crate::dataset::pose::Reading;
use crate::dataset::shared_scans::map_pairs;
use crate::geometry::motion::Motion;
use crate::geometry::registration::register;
use crate::support::error::Result;
use crate::support::progress::Progress;
use crate::support::stats;

#[derive(Debug, Serialize)]
pub struct Drift {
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

pub fn measure(
    dataset: &Dataset,
    pairs: &[Pair],
    reading: &Reading,
    progress: &dyn Progress,
) -> Result<Drift> {
    let measured = map_pairs(
        dataset,
        pairs,
        |pair| *pair,
        progress,
        |&pair, scans| {
            let Some(([present, future], recorded)) =
                scans.ok().zip(mapping(dataset, pair, reading))
            else {
                return Ok(None);
            };
            let registered = register(present.usable.points(), future.usable.points(), recorded);
            let error = registered.map(|registered| Motion::of(&(registered.inverse() * recorded)));
            Ok(Some(PairDrift {
                present: dataset.frame(pair.present).scan.clone(),
                future: dataset.frame(pair.future).scan.clone(),
                travel_m: Motion::of(&recorded).travel_m,
                translation_error_m: error.map(|error| error.travel_m),
                rotation_error_deg: error.map(|error| error.turn_deg),
            }))
        },
    )?;
    let mut pairs: Vec<PairDrift> = measured.into_iter().flatten().collect();
    pairs.sort_by_key(|pair| std::cmp::Reverse(pair.translation_error_m.map(stats::sort_key)));
    Ok(Drift { pairs })
}

impl Drift {
    /// Whether most registered pairs are off by over half of their travel.
    pub fn contradicts_the_poses(&self) -> bool {
        self.share_of_travel().is_some_and(|share| share > 0.5)
    }

    /// The median of the registered pairs' errors over their travel.
    pub fn share_of_travel(&self) -> Option<f64> {
        let shares = self
            .pairs
            .iter()
            .filter_map(|pair| Some(pair.translation_error_m? / pair.travel_m.max(1e-6)));
        stats::quantiles(shares, [0.5]).map(|[median]| median)
    }
}
