//! Improves a fit that is nearly right, on rows that may be noisy or mostly of other scans.

use super::align::SCALES;
use super::evidence::{Pairing, REACH_M, pair_up};
use crate::geometry::fitting::fit_weighted;
use crate::geometry::search::ScanTree;
use crate::geometry::{Transform, Vector};
use crate::support::stats;

const SLIDE_STEP_DEG: f64 = 0.04;
const SLIDE_STEPS: i32 = 25;

/// Near 1 for a probe within `kernel_m` of a return that has no rival, and falling fast otherwise.
fn weight(pairing: &Pairing, kernel_m: f64) -> f64 {
    (1.0 + (pairing.distance_m / kernel_m).powi(2)).powi(-2)
        * (1.05 - pairing.distance_m / pairing.second_m)
}

/// Up to `iterations` steps of scaled ICP.
pub fn refine(
    scan: &ScanTree,
    probes: &[Vector],
    mut scan_from_emitted: Transform,
    kernel_m: f64,
    iterations: usize,
) -> Transform {
    for _ in 0..iterations {
        let pairings = pair_up(scan, probes, &scan_from_emitted, REACH_M.max(3.0 * kernel_m));
        let weighted = pairings.iter().map(|own| ([own.probe, own.nearest], weight(own, kernel_m)));
        let Some(better) = fit_weighted(weighted, scan_from_emitted.is_mirrored(), SCALES) else {
            break;
        };
        let moved_m = better.misfit(&scan_from_emitted, &probes[..probes.len().min(8)]);
        scan_from_emitted = better;
        if moved_m < kernel_m / 50.0 {
            break;
        }
    }
    scan_from_emitted
}

/// How well the probes sit on returns, from 0 to about 1.
pub fn closeness(
    scan: &ScanTree,
    probes: &[Vector],
    scan_from_emitted: &Transform,
    kernel_m: f64,
) -> f64 {
    let pairings = pair_up(scan, probes, scan_from_emitted, REACH_M);
    pairings.iter().map(|own| weight(own, kernel_m)).sum::<f64>() / probes.len().max(1) as f64
}

/// The best turn about the sensor's axis, within a degree. ICP stalls whole azimuth steps away from
/// the truth, where every ring lies on itself.
pub fn slide(
    scan: &ScanTree,
    sensor: &Vector,
    probes: &[Vector],
    scan_from_emitted: Transform,
    kernel_m: f64,
) -> Transform {
    let turned = |step: i32| {
        let turn = Transform::from_yaw((f64::from(step) * SLIDE_STEP_DEG).to_radians());
        turn.with_translation(sensor - turn * *sensor) * scan_from_emitted
    };
    let turns = (-SLIDE_STEPS..=SLIDE_STEPS).map(turned);
    let best = stats::largest(turns, |turned| Some(closeness(scan, probes, turned, kernel_m)));
    best.map_or(scan_from_emitted, |(turned, _)| turned)
}
