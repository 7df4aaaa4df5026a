//! Whether probes are the returns of a scan, and with how much noise.
//!
//! Near the sensor any scan explains any other, so the evidence comes from isolated returns. A row
//! of another scan that lies near such a return is at least as likely to fall in the shell from `r`
//! to `2 r` as within `r`. The scan's own rows all fall within `r`.

use std::f64::consts::TAU;

use itertools::Itertools;

use super::pairing::Pairing;
use super::{EXACT_M, MOST_NOISE_M};
use crate::geometry::Vector;
use crate::support::stats;

/// A probe with no return within this is no evidence either way: it may be a pasted object's.
pub const REACH_M: f64 = 0.5;
const RADII_M: [f64; 9] = [0.005, 0.01, 0.02, 0.03, 0.045, 0.07, 0.1, 0.14, 0.19];
/// Gaussian noise stays within this many times its median in all but one row of 3,000.
const RADIUS_OVER_MEDIAN: f64 = 2.8;
const SECTORS: usize = 12;

/// How many values are within a radius, and how many in the shell around it.
#[derive(Debug, Clone, Copy)]
pub struct Counts {
    pub within: usize,
    pub shell: usize,
}

impl Counts {
    pub fn of(values: impl Iterator<Item = f64>, [radius, outer]: [f64; 2]) -> Self {
        values.fold(Self { within: 0, shell: 0 }, |counts, value| Self {
            within: counts.within + usize::from(value <= radius),
            shell: counts.shell + usize::from(radius < value && value <= outer),
        })
    }

    /// Over the isolated returns.
    fn around(pairings: &[Pairing], radius_m: f64) -> Self {
        let isolated = pairings.iter().filter(|pairing| pairing.second_m > 2.0 * radius_m);
        Self::of(isolated.map(|pairing| pairing.distance_m), [radius_m, 2.0 * radius_m])
    }

    /// In standard deviations above an even split.
    fn significance(self) -> f64 {
        (self.within as f64 - self.shell as f64) / ((self.within + self.shell).max(1) as f64).sqrt()
    }

    fn share_within(self) -> f64 {
        stats::share(self.within, self.within + self.shell).unwrap_or(0.0)
    }
}

/// Evidence that probes are a scan's returns with noise.
#[derive(Debug, Clone, Copy)]
pub struct Noisy {
    /// The radius at which the evidence is strongest.
    pub scale_m: f64,
    pub significance: f64,
}

/// How much evidence is asked for.
#[derive(Clone, Copy)]
pub struct Bar {
    significance: f64,
    isolated_share: f64,
    /// For a scan with too few isolated returns, of which nearly all must then be matched.
    overall_share: f64,
}

/// To look more closely at a guess.
pub const WORTH_A_LOOK: Bar = Bar { significance: 2.0, isolated_share: 0.62, overall_share: 0.85 };
pub const CONVINCING: Bar = Bar { significance: 3.5, isolated_share: 0.68, overall_share: 0.9 };

impl Bar {
    /// Among the rows of many scans, most returns of any other scan have a row near them too.
    pub fn among_many_rows(self) -> Self {
        Self { overall_share: 1.0 - (1.0 - self.overall_share) / 5.0, ..self }
    }

    pub fn on_isolated_returns_alone(self) -> Self {
        Self { overall_share: f64::INFINITY, ..self }
    }
}

/// `probes` is how many were paired up, those out of reach included.
pub fn noisy(pairings: &[Pairing], probes: usize, bar: Bar) -> Option<Noisy> {
    let at_radius = |scale_m: f64| {
        let counts = Counts::around(pairings, scale_m);
        let significance = counts.significance();
        (significance >= bar.significance && counts.share_within() >= bar.isolated_share)
            .then_some(Noisy { scale_m, significance })
    };
    let strongest =
        stats::largest(RADII_M.into_iter().filter_map(at_radius), |own| Some(own.significance));
    strongest.map(|(evidence, _)| evidence).or_else(|| {
        let scale_m = RADII_M[RADII_M.len() - 1];
        let counts =
            Counts::of(pairings.iter().map(|pairing| pairing.distance_m), [scale_m, REACH_M]);
        (counts.within >= 24.max(probes / 3) && counts.share_within() >= bar.overall_share)
            .then_some(Noisy { scale_m, significance: 0.0 })
    })
}

/// The pairings that show the noise best: those within it whose returns are the most isolated.
pub fn clearest(pairings: &[Pairing], scale_m: f64) -> Vec<Pairing> {
    let mut hits = pairings.to_vec();
    hits.retain(|pairing| pairing.distance_m <= 1.5 * scale_m);
    hits.sort_by(|a, b| b.second_m.total_cmp(&a.second_m));
    let isolated = hits.partition_point(|pairing| pairing.second_m > 2.0 * scale_m);
    hits.truncate(isolated.max(hits.len() / 4).max(16));
    hits
}

/// How far a row may lie from its return.
pub fn noise_radius_m(hits: &[Pairing]) -> Option<f64> {
    let [median] = stats::quantiles(hits.iter().map(|hit| hit.distance_m), [0.5])?;
    Some((RADIUS_OVER_MEDIAN * median).clamp(EXACT_M, MOST_NOISE_M))
}

/// Whether rows that were fired at the same time are off in the same direction. Noise has no such
/// order, but deskewing has, and so has a fit that is a little wrong.
pub fn is_warped(hits: &[Pairing], sensor: &Vector) -> bool {
    let sector = |hit: &&Pairing| {
        let ray = hit.nearest - sensor;
        ((ray.y.atan2(ray.x) / TAU + 0.5) * SECTORS as f64) as usize
    };
    let residual = |hit: &Pairing| (hit.in_scan - hit.nearest).xy();
    let sectors = hits.iter().into_group_map_by(sector);
    let of_sector = |(_, own): (&usize, &Vec<&Pairing>)| {
        own.iter().map(|hit| residual(hit)).sum::<nalgebra::Vector2<f64>>().norm_squared()
            / own.len() as f64
    };
    let ordered: f64 = sectors.iter().sorted_by_key(|(sector, _)| **sector).map(of_sector).sum();
    let total: f64 = hits.iter().map(|hit| residual(hit).norm_squared()).sum();
    let by_chance = sectors.len() as f64 / hits.len() as f64;
    ordered > (0.3 + 1.5 * by_chance) * total && ordered / hits.len() as f64 > 0.01f64.powi(2)
}

/// How far a probe is from the line through the sensor and its nearest return.
pub fn off_ray_m(pairing: &Pairing, sensor: &Vector) -> f64 {
    (pairing.in_scan - sensor).cross(&(pairing.nearest - sensor).normalize()).norm()
}
