//! Brings emitted points roughly onto their raw scan, by scaled ICP from many starts.

use std::f64::consts::TAU;

use nalgebra::Rotation3;
use rand::RngExt;

use super::probes::Probes;
use crate::geometry::fitting::fit_similarity;
use crate::geometry::search::ScanTree;
use crate::geometry::search::near::Ball;
use crate::geometry::surfaces::principal_axes;
use crate::geometry::{Point, Transform, Vector, narrow, widen};
use crate::support::random::{self, Random};

const YAWS: u32 = 24;
/// Left free, ICP shrinks the cloud onto one dense patch.
pub const SCALES: std::ops::RangeInclusive<f64> = 0.7..=1.4;
/// A start that leaves the cloud's middle further than this from the scan's is not tried.
const FURTHEST_START_M: f64 = 80.0;

/// Every start is refined, and the best few go on to the next round.
struct Round {
    /// ICP stalls at a wrong scale, so some rounds start each survivor again at several.
    rescales: &'static [f64],
    probes: usize,
    iterations: usize,
    survivors: usize,
}

const QUICK: [Round; 3] = [
    Round { rescales: &[1.0], probes: 48, iterations: 3, survivors: 6 },
    Round { rescales: &[1.0], probes: 64, iterations: 8, survivors: 2 },
    Round { rescales: &[0.93, 1.0, 1.07], probes: 96, iterations: 8, survivors: 1 },
];
const THOROUGH: [Round; 3] = [
    Round { rescales: &[1.0], probes: 64, iterations: 8, survivors: 6 },
    Round { rescales: &[0.85, 0.92, 1.0, 1.08, 1.17], probes: 128, iterations: 15, survivors: 3 },
    Round { rescales: &[1.0], probes: 512, iterations: 15, survivors: 3 },
];

#[derive(Clone, Copy)]
enum Starts {
    Hints,
    /// Any yaw and flip about zero, as augmentations are.
    AboutZero,
    /// The same about the clouds' own middles and up axes, for any rigid fault.
    Levelled {
        jitter_m: f64,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Effort {
    Quick,
    /// About ten times the work, for the few clouds that the quick attempts miss.
    Thorough,
}

const QUICK_ATTEMPTS: usize = 3;

/// Where to start, how hard to try, and the share of the probes that is fitted. Leaving out the
/// worst lets pasted objects be ignored.
const ATTEMPTS: [(Starts, &[Round], f64); 8] = [
    (Starts::Hints, &QUICK, 1.0),
    (Starts::AboutZero, &QUICK, 0.9),
    (Starts::Levelled { jitter_m: 0.0 }, &QUICK, 0.9),
    (Starts::AboutZero, &THOROUGH, 1.0),
    (Starts::Levelled { jitter_m: 0.0 }, &THOROUGH, 1.0),
    (Starts::AboutZero, &THOROUGH, 0.75),
    (Starts::Levelled { jitter_m: 8.0 }, &THOROUGH, 0.8),
    (Starts::Levelled { jitter_m: 8.0 }, &THOROUGH, 1.0),
];

/// Guesses at `raw_from_emitted`, cheapest first. Each attempt is made only when it is asked for.
pub fn rough_fits<'a>(
    raw: &'a ScanTree,
    unthinned: &[Point],
    probes: &'a Probes,
    hints: &'a [Transform],
    effort: Effort,
) -> impl Iterator<Item = Transform> + 'a {
    let mut random = random::keyed(0, &["starts"]);
    let drawn: Vec<Vector> = random::spread(unthinned, 2048).map(widen).collect();
    let (raw_frame, emitted_frame) = (level_frame(&drawn), level_frame(&probes.drawn));
    let (quick, thorough) = ATTEMPTS.split_at(QUICK_ATTEMPTS);
    let attempts = if effort == Effort::Quick { quick } else { thorough };
    Vec::from(attempts).into_iter().flat_map(move |(starts, rounds, fitted_share)| {
        let mut fits: Vec<Transform> = match starts {
            Starts::Hints => hints.into(),
            Starts::AboutZero => turns(0.0, &[1.0]).collect(),
            Starts::Levelled { jitter_m } => {
                let phase = if jitter_m > 0.0 { random.random() } else { 0.0 };
                let start = |turn: Transform| {
                    raw_frame
                        * turn.with_translation(jitter(jitter_m, &mut random))
                        * emitted_frame.inverse()
                };
                turns(phase, &[1.0, -1.0]).map(start).collect()
            }
        };
        fits.retain(|start| {
            (*start * emitted_frame.translation - raw_frame.translation).norm() < FURTHEST_START_M
        });
        rounds
            .iter()
            .fold(fits, |fits, round| play(round, &fits, raw, probes.spread_out(), fitted_share))
    })
}

fn turns(phase: f64, up_signs: &[f64]) -> impl Iterator<Item = Transform> {
    let flips = up_signs
        .iter()
        .flat_map(|&z| [1.0, -1.0].map(|y| Transform::from_scales(Vector::new(1.0, y, z))));
    flips.flat_map(move |flip| {
        (0..YAWS).map(move |step| {
            Transform::from_yaw(TAU * (f64::from(step) + phase) / f64::from(YAWS)) * flip
        })
    })
}

fn jitter(size_m: f64, random: &mut Random) -> Vector {
    Vector::new(random.random_range(-1.0..1.0), random.random_range(-1.0..1.0), 0.0) * size_m
}

/// A frame at the points' median, with z along the axis in which they are thinnest.
fn level_frame(points: &[Vector]) -> Transform {
    let Some((_, [(_, up), ..])) = principal_axes(points) else { return Transform::IDENTITY };
    let tilt = Rotation3::rotation_between(&Vector::z(), &up).unwrap_or_default();
    let median = Vector::from_fn(|axis, _| {
        let mut values: Vec<f64> = points.iter().map(|point| point[axis]).collect();
        *values.select_nth_unstable_by(points.len() / 2, f64::total_cmp).1
    });
    Transform::from_linear(tilt.into_inner()).with_translation(median)
}

fn play(
    round: &Round,
    fits: &[Transform],
    raw: &ScanTree,
    probes: &[Vector],
    fitted_share: f64,
) -> Vec<Transform> {
    let probes = &probes[..round.probes.min(probes.len())];
    let starts = fits.iter().flat_map(|&fit| {
        round.rescales.iter().map(move |&scale| Transform::from_scales(Vector::repeat(scale)) * fit)
    });
    let mut refined: Vec<_> = starts
        .filter_map(|start| icp(start, raw, probes, round.iterations, fitted_share))
        .collect();
    refined.sort_by(|a, b| a.1.total_cmp(&b.1));
    refined.into_iter().take(round.survivors).map(|(fit, _)| fit).collect()
}

/// The fit, and its mean residual in emitted units, which shrinking cannot lower.
fn icp(
    mut fit: Transform,
    raw: &ScanTree,
    probes: &[Vector],
    iterations: usize,
    fitted_share: f64,
) -> Option<(Transform, f64)> {
    let fitted = (probes.len() as f64 * fitted_share) as usize;
    let mut pairs = Vec::with_capacity(probes.len());
    let residual = |fit: &Transform, [from, to]: &[Vector; 2]| (*fit * *from - to).norm();
    for _ in 0..iterations {
        pairs.clear();
        let ball = |probe: &Vector| Ball { centre: narrow(&(fit * *probe)), radius: f32::INFINITY };
        for (probe, nearest) in
            probes.iter().zip(raw.nearest_in(&Vec::from_iter(probes.iter().map(ball))))
        {
            pairs.push([*probe, widen(&nearest?)]);
        }
        if fitted < pairs.len() {
            pairs.sort_by_cached_key(|pair| residual(&fit, pair).to_bits());
            pairs.truncate(fitted);
        }
        let before = fit;
        fit = fit_similarity(&pairs, before.is_mirrored(), SCALES)?;
        if fit.misfit(&before, &probes[..8]) < 1e-3 {
            break;
        }
    }
    Some((
        fit,
        pairs.iter().map(|pair| residual(&fit, pair)).sum::<f64>() / fitted as f64 / fit.scale(),
    ))
}
