//! Scores readings by the mean structure distance that they leave, and ranks them.

use serde::Serialize;

use super::readings::Candidate;
use crate::dataset::Dataset;
use crate::dataset::pairs::Pair;
use crate::dataset::sequence::Skip;
use crate::dataset::shared_scans::map_pairs;
use crate::geometry::Transform;
use crate::geometry::search::ScanTree;
use crate::reference::poses::mapping;
use crate::support::error::{Error, Result};
use crate::support::progress::Progress;
use crate::support::{random, stats};

#[derive(Debug, Serialize)]
pub struct Ranked {
    #[serde(flatten)]
    pub candidate: Candidate,
    pub structure_distance_m: f64,
    pub pairs_beating_none: usize,
    /// Whether it is the best, or within noise of the best.
    pub is_tied: bool,
}

/// Mean structure distances, for each pair that has structure.
#[derive(Default)]
pub struct Scores {
    pub pairs: Vec<Pair>,
    pub none: Vec<f64>,
    /// For each pair, one for each candidate.
    by_pair: Vec<Vec<f64>>,
}

impl Scores {
    pub fn measure(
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

    pub fn rank(&self, candidates: Vec<Candidate>) -> Vec<Ranked> {
        let own = |candidate: usize| self.by_pair.iter().map(move |scores| scores[candidate]);
        let Some((best, _)) =
            stats::largest(0..candidates.len(), |&candidate| Some(-stats::mean(own(candidate))?))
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
