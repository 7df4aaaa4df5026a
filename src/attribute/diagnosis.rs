//! Reads a part's transform against the present's: where the augmentation went in, and which
//! faults fit.

use crate::dataset::pose::PairPoses;
use crate::dataset::scan::Scan;
use crate::geometry::motion::Motion;
use crate::geometry::{Transform, Vector, widen};
use crate::reference::faults::{self, Fault};
use crate::sample::attribution::FutureAugmentation::{self, AfterMapping, BeforeMapping, Missing};
use crate::support::random;

/// An explanation must put the scan's returns this near to where they were emitted, noise aside.
const FIT_M: f64 = 0.01;
/// The most that an error may be and yet not be pinned on the augmentation, however wide the gate.
const HARMLESS_M: f64 = 0.1;

/// Each `emitted_from_scan` that has a name, with the number of mistakes that it takes.
pub fn predictions<'a>(
    lists: impl Iterator<Item = &'a Vec<Fault>>,
    poses: &PairPoses,
    augmentation: Transform,
) -> impl Iterator<Item = (Transform, usize)> {
    lists.flat_map(move |faults| {
        let (mapping, count) = (faults::mapping(faults, poses), faults.len());
        [(augmentation * mapping, count), (mapping, count + 1), (mapping * augmentation, count + 1)]
    })
}

pub struct Diagnosis {
    /// Where the scan lies relative to the emitted present.
    pub present_from_scan: Transform,
    pub future_augmentation: FutureAugmentation,
    /// The mapping with any fault of the augmentation taken out, against the right one.
    pub residual: Transform,
    pub pose_error_m: f64,
    /// `None` if the part is in place and does not move.
    pub fitting_faults: Option<Vec<Vec<Fault>>>,
}

/// What a pipeline could have done to one scan.
pub struct Explanations<'a> {
    /// Each list of faults with its mapping. The first is `corrected`.
    known: Vec<(&'a [Fault], Transform)>,
    /// Some of the scan's returns, on which two mappings are compared.
    returns: Vec<Vector>,
    /// How far the fits of the scan and the present may be off together.
    precision_m: f64,
}

impl<'a> Explanations<'a> {
    pub fn new(
        combinations: &'a [Vec<Fault>],
        poses: &PairPoses,
        scan: &Scan,
        precision_m: f64,
    ) -> Self {
        let known = combinations.iter().map(|faults| (&faults[..], faults::mapping(faults, poses)));
        let returns = random::spread(scan.usable.points(), 64).map(widen).collect();
        Self { known: known.collect(), returns, precision_m }
    }

    pub fn diagnose(
        &self,
        emitted_from_scan: Transform,
        augmentation: Transform,
        gate_m: f64,
    ) -> Diagnosis {
        let corrected = self.known[0].1;
        let as_emitted = augmentation.inverse() * emitted_from_scan;
        let readings = [
            (AfterMapping, as_emitted),
            (Missing, emitted_from_scan),
            (BeforeMapping, emitted_from_scan * augmentation.inverse()),
        ];
        let within =
            |limit_m: f64| readings.into_iter().find(|(_, own)| self.error_m(own) <= limit_m);
        let harmless = within(gate_m.min(HARMLESS_M));
        let usual = harmless.filter(|(how, _)| *how == AfterMapping);
        let sound = || within(FIT_M + self.precision_m);
        let named = || readings.into_iter().find(|(_, own)| !self.fitting(own).is_empty());
        let (future_augmentation, mapping) =
            usual.or_else(sound).or_else(named).or(harmless).unwrap_or(readings[0]);
        let pose_error_m = self.error_m(&mapping);
        let is_telling =
            Motion::of(&corrected).is_moving() || pose_error_m > FIT_M + self.precision_m;
        Diagnosis {
            // A difference that the fit cannot tell from none would cost a search of its own.
            present_from_scan: if self.error_m(&as_emitted) <= self.precision_m.min(FIT_M) {
                corrected
            } else {
                as_emitted
            },
            future_augmentation,
            residual: corrected.inverse() * mapping,
            pose_error_m,
            fitting_faults: is_telling.then(|| self.fitting(&mapping)),
        }
    }

    /// A small error is only explained by a fault that leaves a quarter of it or less.
    fn fitting(&self, mapping: &Transform) -> Vec<Vec<Fault>> {
        let tolerance_m = self.precision_m + FIT_M.min(self.error_m(mapping) / 4.0);
        let fitting = self
            .known
            .iter()
            .filter(|(_, known)| known.misfit(mapping, &self.returns) <= tolerance_m);
        fitting.map(|(faults, _)| faults.to_vec()).collect()
    }

    fn error_m(&self, mapping: &Transform) -> f64 {
        self.known[0].1.misfit(mapping, &self.returns)
    }
}
