//! Finds the similarity that took a scan to emitted rows, with no correspondences given.
//!
//! The rows may be shuffled, cropped, subsampled, noisy, or mixed with those of other scans. A guess
//! is confirmed on a few hundred probes. Without a guess, `align` comes near, and then `lock` finds
//! exact images of returns, or `refine` the best fit to noisy ones.

pub mod align;
pub mod evidence;
mod lock;
mod noisy;
pub mod pairing;
pub mod probes;
mod refine;
#[cfg(test)]
mod tests;

use self::align::Effort;
use self::evidence::Counts;
use self::pairing::{Pairer, Pairing, Side};
use self::probes::Probes;
use crate::geometry::fitting::fit_similarity;
use crate::geometry::neighbours::thinned;
use crate::geometry::search::ScanTree;
use crate::geometry::surfaces::principal_axes;
use crate::geometry::{Point, Transform, Vector};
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
    /// How far the evidence for a noisy fit is beyond chance, in standard deviations.
    pub significance: f64,
    /// The pairings that the fit rests on, and the side that they were made from.
    pub hits: Vec<Pairing>,
    pub side: Side,
}

impl Fit {
    fn exact(scan_from_emitted: Transform, hits: Vec<Pairing>) -> Self {
        Self {
            scan_from_emitted,
            noise: Noise::None,
            radius_m: EXACT_M,
            significance: f64::INFINITY,
            hits,
            side: Side::Rows,
        }
    }

    /// A fit that stalled beside the truth, or is of a look-alike, takes its own error for noise. So
    /// of a cloud's fits, one with three times the noise of another is wrong.
    pub fn is_looser_than(&self, other: &Self) -> bool {
        let noise_m = |fit: &Self| match fit.noise {
            Noise::Scattered => evidence::noise_radius_m(&fit.hits),
            Noise::AlongRays => Some(EXACT_M),
            // Exact rows may be objects that were pasted into a noisy cloud.
            Noise::None | Noise::Warped => None,
        };
        noise_m(self).zip(noise_m(other)).is_some_and(|(own, other)| own > 0.05f64.max(3.0 * other))
    }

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
    /// The scan's own probes against all the rows, if those may hold most of its returns.
    pub returns: Option<Pairer<'a>>,
    /// How many rows there are for each return of the scan.
    pub rows_per_return: f64,
}

impl<'a> Matcher<'a> {
    pub fn new(scan: &'a ScanTree, sensor: Vector, probes: &'a Probes) -> Self {
        Self { scan, sensor, probes, returns: None, rows_per_return: 1.0 }
    }

    pub fn rows(&self) -> Pairer<'a> {
        Pairer::of_rows(self.probes.spread_out(), self.scan)
    }

    /// Tests a guess under which some probes are exactly returns. This needs only three rows.
    pub fn exact(&self, guess: Transform) -> Option<Fit> {
        let quick = self.scan.distances_up_to(1.5 * EXACT_M as f32, self.probes.quick(), &guess);
        if quick.iter().filter(|&&distance| f64::from(distance) <= EXACT_M).count() < 3 {
            return None;
        }
        self.without_refit(guess).or_else(|| self.polish(guess))
    }

    /// Most of one scan's rows, under a guess that has nothing to gain from a refit.
    fn without_refit(&self, guess: Transform) -> Option<Fit> {
        const PROBES: usize = 64;
        let pairer = Pairer::of_rows(self.probes.first_drawn(PROBES), self.scan);
        let hits = pairer.pair_up(&guess, EXACT_M / 20.0);
        (4 * hits.len() >= 3 * PROBES).then(|| Fit::exact(guess, hits))
    }

    fn polish(&self, guess: Transform) -> Option<Fit> {
        let spread_out = self.probes.spread_out();
        let drawn = self.probes.first_drawn(if spread_out.len() < 256 { 0 } else { 256 });
        let probes = [spread_out, drawn].concat();
        let look = |at: &Transform| Pairer::of_rows(&probes, self.scan).pair_up(at, 4.0 * EXACT_M);
        let scan_from_emitted = polished(&look(&polished(&look(&guess), guess)), guess);
        let mut hits = look(&scan_from_emitted);
        // Rounding to float16 leaves near rows within the limit too, but spread all over it.
        let counts = Counts::of(hits.iter().map(|hit| hit.distance_m), [EXACT_M / 5.0, EXACT_M]);
        hits.retain(|hit| hit.distance_m <= EXACT_M);
        // Points on a line stay exact under a wrong turn about that line.
        let span_a_plane = principal_axes(&Vec::from_iter(hits.iter().map(|hit| hit.nearest)))
            .is_some_and(|(_, [_, (width_m, _), _])| width_m > 1.0);
        let is_a_share = counts.within >= 8 && counts.within >= counts.shell && span_a_plane;
        let is_nearly_all = hits.len() >= 3 && 4 * hits.len() >= 3 * probes.len();
        (is_a_share || is_nearly_all).then(|| Fit::exact(scan_from_emitted, hits))
    }

    /// Brings a rough fit nearer, and tells how well the probes then sit on returns.
    pub fn approach(&self, rough: Transform) -> (Transform, f64) {
        let few = self.rows().first(128);
        let near = few.refine(few.refine(rough, 0.4, 4), 0.2, 3);
        (near, self.closeness(&near, 0.2))
    }

    pub fn closeness(&self, at: &Transform, kernel_m: f64) -> f64 {
        self.rows().first(256).closeness(at, kernel_m)
    }

    pub fn can_search(&self) -> bool {
        self.probes.spread_out().len() >= FEWEST_TO_SEARCH && self.probes.spans_a_scene()
    }
}

/// Refits on the probes that land exactly, without those that voxel averaging moved a little. Too
/// few of them leave the guess as it is.
fn polished(pairings: &[Pairing], guess: Transform) -> Transform {
    let exact = || pairings.iter().filter(|pairing| pairing.distance_m <= EXACT_M);
    let usual =
        stats::quantiles(exact().map(|pairing| pairing.distance_m), [0.5]).unwrap_or([0.0])[0];
    let best = exact().filter(|pairing| pairing.distance_m <= 3.0 * usual);
    let pairs = Vec::from_iter(best.map(|pairing| [pairing.row, pairing.nearest]));
    let refit = || fit_similarity(&pairs, guess.is_mirrored(), lock::ANY_SCALE);
    (pairs.len() >= 12).then(refit).flatten().unwrap_or(guess)
}

pub fn coarse(points: &[Point]) -> ScanTree {
    ScanTree::new(thinned(points, COARSE_VOXEL_M))
}

/// Searches all similarities for the one that takes the probes onto `scan`, whose sensor is at zero.
pub fn find(scan: &ScanTree, probes: &Probes, guess: Transform) -> Option<Fit> {
    let matcher = Matcher::new(scan, Vector::zeros(), probes);
    matcher.exact(guess).or_else(|| {
        let coarse = matcher.can_search().then(|| coarse(scan.points()))?;
        let rough = |effort| align::rough_fits(&coarse, scan.points(), probes, &[], effort);
        let mut fits = rough(Effort::Quick).chain(rough(Effort::Thorough));
        fits.find_map(|rough| matcher.settle(rough).filter(|fit| fit.noise != Noise::Warped))
    })
}
