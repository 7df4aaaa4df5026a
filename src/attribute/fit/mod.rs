//! Finds the similarity that took a scan to emitted rows, with no correspondences given.
//!
//! The rows may be shuffled, cropped, subsampled, noisy, or mixed with those of other scans. A guess
//! is confirmed on a few hundred probes. Without a guess, `align` comes near, and then `lock` finds
//! exact images of returns, or `refine` the best fit to noisy ones.

pub mod align;
pub mod evidence;
mod lock;
pub mod probes;
mod refine;
#[cfg(test)]
mod tests;

use self::align::Effort;
use self::evidence::{CONVINCING, Counts, Noisy, Pairing, REACH_M, WORTH_A_LOOK, pair_up};
use self::probes::Probes;
use self::refine::{closeness, refine, slide};
use crate::geometry::fitting::fit_similarity;
use crate::geometry::neighbours::{Neighbours, thinned};
use crate::geometry::search::ScanTree;
use crate::geometry::surfaces::principal_axes;
use crate::geometry::{Transform, Vector};
use crate::support::stats;

/// An emitted point this near to a return is that return. Rounding at map-sized coordinates reaches
/// half of it.
pub const EXACT_M: f64 = 0.002;
/// The centre of a 0.2 m voxel, or 5 cm of jitter along each axis, stays within this.
pub const MOST_NOISE_M: f64 = 0.22;
/// Fewer probes than this allow no search, only the test of a guess.
const FEWEST_TO_SEARCH: usize = 20;
/// The rough search runs on a thinned scan, where a query far from any return costs much less.
const COARSE_VOXEL_M: f32 = 0.4;

/// How rows differ from their returns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Noise {
    None,
    /// Each row is on its return's ray.
    AlongRays,
    Scattered,
    /// In a way that depends on the azimuth, so the fit cannot be trusted.
    Warped,
}

#[derive(Debug, Clone)]
pub struct Fit {
    pub scan_from_emitted: Transform,
    pub noise: Noise,
    /// How far a row may lie from its return.
    pub radius_m: f64,
    /// The probes that the fit rests on.
    pub hits: Vec<Pairing>,
}

impl Fit {
    /// How far the fit itself may be off.
    pub fn precision_m(&self) -> f64 {
        match self.noise {
            Noise::None => 0.0005,
            Noise::AlongRays => EXACT_M,
            // The error of a mean, with a wide margin.
            Noise::Scattered => EXACT_M + 2.0 * self.radius_m / (self.hits.len() as f64).sqrt(),
            Noise::Warped => 1.0,
        }
    }
}

/// One scan, and the probes that are tried against it. Transforms here are `scan_from_emitted`.
#[derive(Clone, Copy)]
pub struct Matcher<'a> {
    pub scan: &'a ScanTree,
    pub sensor: Vector,
    pub probes: &'a Probes,
}

impl Matcher<'_> {
    /// Tests a guess under which some probes are exactly returns. This needs only three rows.
    pub fn exact(&self, guess: Transform) -> Option<Fit> {
        let quick = self.scan.distances_up_to(1.5 * EXACT_M as f32, &self.probes.tree, &guess);
        if quick.iter().filter(|&&distance| f64::from(distance) <= EXACT_M).count() < 3 {
            return None;
        }
        let spread_out = &self.probes.spread_out;
        let drawn = self.probes.first_drawn(if spread_out.len() < 256 { 0 } else { 256 });
        let probes = [spread_out, drawn].concat();
        let look = |at: &Transform| pair_up(self.scan, &probes, at, 10.0 * EXACT_M);
        let scan_from_emitted = polished(&look(&polished(&look(&guess), guess)), guess);
        let mut hits = look(&scan_from_emitted);
        let counts = Counts::of(hits.iter().map(|hit| hit.distance_m), [EXACT_M, 3.0 * EXACT_M]);
        hits.retain(|hit| hit.distance_m <= EXACT_M);
        // Points on a line stay exact under a wrong turn about that line.
        let span_a_plane = principal_axes(&Vec::from_iter(hits.iter().map(|hit| hit.nearest)))
            .is_some_and(|(_, [_, (width_m, _), _])| width_m > 1.0);
        let is_a_share = counts.within >= 8 && counts.within >= 2 * counts.shell && span_a_plane;
        let is_nearly_all = counts.within >= 3 && 4 * counts.within >= 3 * probes.len();
        (is_a_share || is_nearly_all).then_some(Fit {
            scan_from_emitted,
            noise: Noise::None,
            radius_m: EXACT_M,
            hits,
        })
    }

    /// Tests a guess under which the probes are returns with noise, or which is a little off.
    pub fn noisy(&self, guess: Transform) -> Option<Fit> {
        if let Some(fit) = self.along_rays(guess) {
            return Some(fit);
        }
        let probes = self.probes.first_spread_out(256);
        let first = evidence::noisy(
            &pair_up(self.scan, probes, &guess, REACH_M),
            probes.len(),
            WORTH_A_LOOK,
        )?;
        let near = refine(self.scan, &self.probes.spread_out, guess, first.scale_m, 4);
        // Noise far below the spacing of returns leaves no doubt of which return a row is.
        let is_plain = |evidence: &Noisy| evidence.scale_m <= 0.045 && evidence.significance >= 5.0;
        self.exact(near).or_else(|| match self.evidence(&near).filter(is_plain) {
            Some(evidence) => self.finished(near, evidence),
            None => self.settle(near),
        })
    }

    /// Query points, and jitter in range, leave each row exactly on its ray.
    fn along_rays(&self, guess: Transform) -> Option<Fit> {
        let mut hits = pair_up(self.scan, self.probes.first_drawn(192), &guess, MOST_NOISE_M);
        let off_ray_m = |hit: &Pairing| evidence::off_ray_m(hit, &self.sensor);
        let counts = Counts::of(hits.iter().map(off_ray_m), [EXACT_M, 3.0 * EXACT_M]);
        hits.retain(|hit| off_ray_m(hit) <= EXACT_M);
        (counts.within >= 10 && counts.within >= 3 * counts.shell).then_some(Fit {
            scan_from_emitted: guess,
            noise: Noise::AlongRays,
            radius_m: EXACT_M,
            hits,
        })
    }

    /// Brings a rough fit nearer, and tells how well the probes then sit on returns.
    pub fn approach(&self, rough: Transform) -> (Transform, f64) {
        let probes = self.probes.first_spread_out(128);
        let near = refine(self.scan, probes, rough, 0.4, 4);
        let near = refine(self.scan, probes, near, 0.2, 3);
        (near, self.closeness(&near, 0.2))
    }

    pub fn closeness(&self, at: &Transform, kernel_m: f64) -> f64 {
        closeness(self.scan, self.probes.first_spread_out(256), at, kernel_m)
    }

    /// Turns a fit that is within a few decimetres into the true one.
    pub fn settle(&self, near: Transform) -> Option<Fit> {
        let probes = &self.probes.spread_out;
        let mut at = refine(self.scan, self.probes.first_spread_out(256), near, 0.2, 4);
        let mut best: Option<(Transform, Noisy)> = None;
        for (stage, kernel_m) in [0.12, 0.06, 0.03].into_iter().enumerate() {
            if let Some(fit) = self.exact(at) {
                return Some(fit);
            }
            if stage < 2 && best.is_none_or(|(_, evidence)| evidence.significance < 8.0) {
                at =
                    slide(self.scan, &self.sensor, self.probes.first_spread_out(160), at, kernel_m);
            }
            at = refine(self.scan, probes, at, kernel_m, 6);
            let Some(evidence) = self.evidence(&at) else { continue };
            if best.is_none_or(|(_, best)| evidence.significance > best.significance) {
                best = Some((at, evidence));
            }
            if evidence.scale_m >= kernel_m && evidence.significance >= 8.0 {
                break;
            }
        }
        let noisy = best.and_then(|(at, evidence)| self.finished(at, evidence));
        let is_sure = best.is_some_and(|(_, evidence)| evidence.significance >= 8.0)
            && noisy.as_ref().is_some_and(|fit| fit.noise != Noise::Warped);
        let locked = || lock::lock(self.scan, probes, &near, |locked| self.exact(locked));
        self.exact(at).or_else(|| if is_sure { None } else { locked() }).or(noisy)
    }

    fn evidence(&self, at: &Transform) -> Option<Noisy> {
        let probes = &self.probes.spread_out;
        evidence::noisy(&pair_up(self.scan, probes, at, REACH_M), probes.len(), CONVINCING)
    }

    fn finished(&self, near: Transform, Noisy { scale_m, .. }: Noisy) -> Option<Fit> {
        let at = refine(self.scan, &self.probes.spread_out, near, scale_m, 6);
        let hits =
            evidence::clearest(&pair_up(self.scan, &self.probes.spread_out, &at, REACH_M), scale_m);
        let noise =
            if evidence::is_warped(&hits, &self.sensor) { Noise::Warped } else { Noise::Scattered };
        let radius_m = evidence::noise_radius_m(&hits)?;
        self.exact(at).or(Some(Fit { scan_from_emitted: at, noise, radius_m, hits }))
    }

    pub fn can_search(&self) -> bool {
        self.probes.spread_out.len() >= FEWEST_TO_SEARCH && self.probes.spans_a_scene()
    }
}

/// Refits on the probes that land exactly, without those that voxel averaging moved a little. Too
/// few of them leave the guess as it is.
fn polished(pairings: &[Pairing], guess: Transform) -> Transform {
    let exact = || pairings.iter().filter(|pairing| pairing.distance_m <= EXACT_M);
    let usual =
        stats::quantiles(exact().map(|pairing| pairing.distance_m), [0.5]).unwrap_or([0.0])[0];
    let best = exact().filter(|pairing| pairing.distance_m <= 3.0 * usual);
    let pairs = Vec::from_iter(best.map(|pairing| [pairing.probe, pairing.nearest]));
    let refit = || fit_similarity(&pairs, guess.is_mirrored(), lock::ANY_SCALE);
    (pairs.len() >= 12).then(refit).flatten().unwrap_or(guess)
}

pub fn coarse(scan: &ScanTree) -> Option<Neighbours> {
    Neighbours::new(thinned(scan.points(), COARSE_VOXEL_M))
}

/// Searches all similarities for the one that takes the probes onto `scan`, whose sensor is at zero.
pub fn find(scan: &ScanTree, probes: &Probes, guess: Transform) -> Option<Fit> {
    let matcher = Matcher { scan, sensor: Vector::zeros(), probes };
    matcher.exact(guess).or_else(|| {
        let coarse = coarse(scan).filter(|_| matcher.can_search())?;
        let rough = |effort| align::rough_fits(&coarse, scan.points(), probes, &[], effort);
        let mut fits = rough(Effort::Quick).chain(rough(Effort::Thorough));
        fits.find_map(|rough| matcher.settle(rough).filter(|fit| fit.noise != Noise::Warped))
    })
}
