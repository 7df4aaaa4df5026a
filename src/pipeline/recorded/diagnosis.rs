//! Reads the two recovered transforms: where the augmentation went in, and which faults fit.

use crate::dataset::pose::PairPoses;
use crate::geometry::{Transform, Vector};
use crate::pipeline::faults::{self, Fault};
use crate::pipeline::sample::FutureAugmentation::{self, AfterMapping, BeforeMapping, Missing};

/// An explanation must put the future's returns this near to where they were emitted.
pub const FIT_M: f64 = 0.01;

/// What a pipeline could have done to one pair.
pub struct Explanations<'a> {
    /// Each list of faults with its mapping. The first is `corrected`.
    known: Vec<(&'a [Fault], Transform)>,
    /// Some of the future's returns, on which two mappings are compared.
    returns: Vec<Vector>,
}

impl<'a> Explanations<'a> {
    pub fn new(combinations: &'a [Vec<Fault>], poses: &PairPoses, returns: Vec<Vector>) -> Self {
        Self {
            known: combinations
                .iter()
                .map(|faults| (&faults[..], faults::mapping(faults, poses)))
                .collect(),
            returns,
        }
    }

    /// Every `emitted_from_future` that has a name, likeliest first.
    pub fn candidates(&self, augmentation: Transform) -> impl Iterator<Item = Transform> {
        self.known.iter().flat_map(move |&(_, mapping)| {
            [augmentation * mapping, mapping, mapping * augmentation]
        })
    }

    pub fn fitting(&self, mapping: &Transform) -> impl Iterator<Item = &'a [Fault]> {
        self.known
            .iter()
            .filter(|(_, known)| known.misfit(mapping, &self.returns) <= FIT_M)
            .map(|(faults, _)| *faults)
    }

    pub fn error_m(&self, mapping: &Transform) -> f64 {
        self.known[0].1.misfit(mapping, &self.returns)
    }

    /// Splits what carried the future into its pose handling and the place of the augmentation.
    /// An error under `harmless_m` is not pinned on the augmentation.
    pub fn split(
        &self,
        emitted_from_future: Transform,
        augmentation: Transform,
        harmless_m: f64,
    ) -> (FutureAugmentation, Transform) {
        let readings = [
            (AfterMapping, augmentation.inverse() * emitted_from_future),
            (Missing, emitted_from_future),
            (BeforeMapping, emitted_from_future * augmentation.inverse()),
        ];
        let usual = readings[0];
        if self.error_m(&usual.1) <= harmless_m {
            return usual;
        }
        let sound = readings.into_iter().find(|(_, mapping)| self.error_m(mapping) <= FIT_M);
        let named =
            || readings.into_iter().find(|(_, mapping)| self.fitting(mapping).next().is_some());
        sound.or_else(named).unwrap_or(usual)
    }
}
