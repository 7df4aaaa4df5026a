//! Confirms and settles fits to rows that are not exactly their returns.

use super::evidence::{self, Bar, CONVINCING, Counts, Noisy, REACH_M, WORTH_A_LOOK};
use super::pairing::{Pairer, Pairing, Side};
use super::{EXACT_M, Fit, MOST_NOISE_M, Matcher, Noise, lock};
use crate::geometry::Transform;

/// Evidence beyond this is not improved by sliding or locking.
const SURE: f64 = 8.0;

impl Matcher<'_> {
    /// Tests a guess under which the probes are returns with noise, or which is a little off.
    pub fn noisy(&self, guess: Transform) -> Option<Fit> {
        self.probes.spans_a_scene().then_some(())?;
        let rescaled = || self.exact(self.rows().refine(guess, 0.1, 8));
        self.along_rays(guess).map(|fit| rescaled().unwrap_or(fit)).or_else(|| {
            self.sides().find_map(|side| {
                let first = self.evidence(&side.first(256), &guess, WORTH_A_LOOK)?;
                let near = side.refine(guess, first.scale_m, 4);
                // Noise far below the spacing of returns leaves no doubt of which return a row is.
                let is_plain =
                    |evidence: &Noisy| evidence.scale_m <= 0.07 && evidence.significance >= 5.0;
                (self.exact(near).or_else(|| self.near_rays(guess))).or_else(|| {
                    match self.evidence(&side, &near, CONVINCING).filter(is_plain) {
                        Some(evidence) => self.finished(&side, near, evidence),
                        None => self.settle_from(&side, near),
                    }
                })
            })
        })
    }

    /// Turns a fit that is within a few decimetres into the true one.
    pub fn settle(&self, near: Transform) -> Option<Fit> {
        let mut fits = self.sides().filter_map(|side| self.settle_from(&side, near));
        let first = fits.next();
        let is_trusted = |fit: &Fit| fit.noise != Noise::Warped;
        // Weak evidence may be of a look-alike, beside exact rows that are still to be locked onto.
        let is_sure =
            |fit: &Fit| fit.noise == Noise::None || (is_trusted(fit) && fit.significance >= SURE);
        if first.as_ref().is_some_and(is_sure) {
            return first;
        }
        let locked =
            lock::lock(self.scan, self.probes.spread_out(), &near, |locked| self.exact(locked));
        locked
            .or_else(|| first.clone().filter(is_trusted))
            .or_else(|| fits.find(is_trusted))
            .or(first)
    }

    fn sides(&self) -> impl Iterator<Item = Pairer<'_>> {
        self.returns.into_iter().chain([self.rows()])
    }

    fn settle_from(&self, side: &Pairer, near: Transform) -> Option<Fit> {
        let mut at = side.first(256).refine(near, 0.2, 4);
        let mut best: Option<(Transform, Noisy)> = None;
        for (stage, kernel_m) in [0.12, 0.06, 0.03].into_iter().enumerate() {
            if let Some(fit) = self.exact(at) {
                return Some(fit);
            }
            if stage < 2 && best.is_none_or(|(_, evidence)| evidence.significance < SURE) {
                at = side.first(128).slide(&self.sensor, at, kernel_m);
            }
            at = side.refine(at, kernel_m, 6);
            let Some(evidence) = self.evidence(side, &at, CONVINCING) else { continue };
            if best.is_none_or(|(_, best)| evidence.significance > best.significance) {
                best = Some((at, evidence));
            }
            if evidence.scale_m >= kernel_m && evidence.significance >= SURE {
                break;
            }
        }
        self.exact(at).or_else(|| best.and_then(|(at, evidence)| self.finished(side, at, evidence)))
    }

    fn evidence(&self, side: &Pairer, at: &Transform, bar: Bar) -> Option<Noisy> {
        let bar = match side.side {
            // So many rows cover every surface, and lie near the returns of a misplaced scan too.
            Side::Returns if self.rows_per_return > 7.0 => bar.on_isolated_returns_alone(),
            Side::Returns => bar.among_many_rows(),
            Side::Rows if self.rows_per_return > 1.0 => bar.on_isolated_returns_alone(),
            Side::Rows => bar,
        };
        evidence::noisy(&side.pair_up(at, REACH_M), side.probes.len(), bar)
    }

    fn finished(
        &self,
        side: &Pairer,
        near: Transform,
        Noisy { scale_m, significance }: Noisy,
    ) -> Option<Fit> {
        let at = side.refine(near, scale_m, 6);
        let hits = evidence::clearest(&side.pair_up(&at, REACH_M), scale_m);
        let noise =
            if evidence::is_warped(&hits, &self.sensor) { Noise::Warped } else { Noise::Scattered };
        let rounding_m = self.probes.rounding_m().unwrap_or(0.0).min(MOST_NOISE_M);
        let radius_m = evidence::noise_radius_m(&hits)?.max(rounding_m);
        let fit =
            Fit { scan_from_emitted: at, noise, radius_m, significance, side: side.side, hits };
        self.exact(at).or_else(|| self.near_rays(at)).or(Some(fit))
    }

    /// Query points, and jitter in range, leave each row exactly on its ray.
    fn along_rays(&self, guess: Transform) -> Option<Fit> {
        let mut hits =
            Pairer::of_rows(self.probes.first_drawn(256), self.scan).pair_up(&guess, MOST_NOISE_M);
        let off_ray_m = |hit: &Pairing| evidence::off_ray_m(hit, &self.sensor);
        let counts = Counts::of(hits.iter().map(off_ray_m), [EXACT_M / 4.0, EXACT_M]);
        hits.retain(|hit| off_ray_m(hit) <= EXACT_M);
        (counts.within >= 8 && counts.within >= 2 * counts.shell)
            .then(|| Fit { noise: Noise::AlongRays, ..Fit::exact(guess, hits) })
    }

    /// The same for a guess that is a few millimetres off, as one from a noisy input is.
    pub fn near_rays(&self, guess: Transform) -> Option<Fit> {
        let at =
            Pairer::of_rows(self.probes.first_drawn(512), self.scan).onto_rays(&self.sensor, guess);
        self.exact(at).or_else(|| self.along_rays(at))
    }
}
