//! Improves a fit that is nearly right, on rows that may be noisy or mostly of other scans.

use super::align::SCALES;
use super::evidence::REACH_M;
use super::pairing::{Pairer, Pairing};
use crate::geometry::fitting::fit_weighted;
use crate::geometry::{Transform, Vector};
use crate::support::stats;

const SLIDE_STEP_DEG: f64 = 0.04;
const SLIDE_STEPS: i32 = 25;

/// Near 1 within `kernel_m`, and falling fast beyond it.
fn kernel(distance_m: f64, kernel_m: f64) -> f64 {
    (1.0 + (distance_m / kernel_m).powi(2)).powi(-2)
}

/// A pairing counts less if another would do nearly as well.
fn weight(pairing: &Pairing, kernel_m: f64) -> f64 {
    kernel(pairing.distance_m, kernel_m) * (1.05 - pairing.distance_m / pairing.second_m)
}

/// Transforms here are `scan_from_emitted`.
impl Pairer<'_> {
    /// Up to `iterations` steps of scaled ICP.
    pub fn refine(&self, mut at: Transform, kernel_m: f64, iterations: usize) -> Transform {
        for _ in 0..iterations {
            let pairings = self.pair_up(&at, REACH_M.max(3.0 * kernel_m));
            let weighted =
                pairings.iter().map(|own| ([own.row, own.nearest], weight(own, kernel_m)));
            let Some(better) = fit_weighted(weighted, at.is_mirrored(), SCALES) else { break };
            if std::mem::replace(&mut at, better).gap_m(&better) < kernel_m / 50.0 {
                break;
            }
        }
        at
    }

    /// Moves rows sideways onto the rays of their returns, which keeps the scale.
    pub fn onto_rays(&self, sensor: &Vector, mut at: Transform) -> Transform {
        let scale = at.scale();
        for kernel_m in [0.03, 0.01, 0.003] {
            let pairings = self.pair_up(&at, super::MOST_NOISE_M);
            for _ in 0..8 {
                let onto_ray = |own: &Pairing| {
                    let (in_scan, ray) = (at * own.row, (own.nearest - sensor).normalize());
                    let on_ray = sensor + ray * (in_scan - sensor).dot(&ray);
                    ([own.row, on_ray], kernel((on_ray - in_scan).norm(), kernel_m))
                };
                let pairs = Vec::from_iter(pairings.iter().map(onto_ray));
                at = fit_weighted(pairs.iter().copied(), at.is_mirrored(), scale..=scale)
                    .unwrap_or(at);
            }
        }
        at
    }

    /// How well the probes sit on returns, from 0 to about 1.
    pub fn closeness(&self, at: &Transform, kernel_m: f64) -> f64 {
        let pairings = self.pair_up(at, (4.0 * kernel_m).clamp(0.25, REACH_M));
        pairings.iter().map(|own| weight(own, kernel_m)).sum::<f64>()
            / self.probes.len().max(1) as f64
    }

    /// The best turn about the sensor's axis, within a degree. ICP stalls whole azimuth steps away
    /// from the truth, where every ring lies on itself.
    pub fn slide(&self, sensor: &Vector, at: Transform, kernel_m: f64) -> Transform {
        let turned = |step: i32| {
            let turn = Transform::from_yaw((f64::from(step) * SLIDE_STEP_DEG).to_radians());
            turn.with_translation(sensor - turn * *sensor) * at
        };
        let turns = (-SLIDE_STEPS..=SLIDE_STEPS).map(turned);
        stats::largest(turns, |turned| Some(self.closeness(turned, kernel_m)))
            .map_or(at, |(turned, _)| turned)
    }
}
